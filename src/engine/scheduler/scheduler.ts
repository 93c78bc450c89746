import { ensure } from '../../kube/collections.js';
import { sameJson, valueAt } from '../../kube/json.js';
import { DEFAULT_SCHEDULER, isUnscheduled } from '../../kube/pods.js';
import { controllerOf, keyOf } from '../../kube/reference.js';
import type { Node, Pod, Service } from '../../kube/types.js';
import type { Cluster } from '../core/cluster.js';
import type { Change } from '../core/store.js';
import { COSTS } from '../core/work.js';
import { Attempt, type Nominees } from './attempt.js';
import { readSchedulerConfig, type SchedulerConfig } from './config.js';
import { DeadEnd } from './dead-end.js';
import { mayBeDisk } from './demand.js';
import type { Profile, Rejection } from './framework.js';
import { Lookups, SELECTING_KINDS } from './lookups.js';
import { NO_NODES_MESSAGE } from './message.js';
import { NodeTable, type Resident } from './node-table.js';
import { openshiftProfile } from './openshift-profiles.js';
import { PlanCache } from './plan-cache.js';
import { Plan, planKeyOf } from './plan.js';
import { resolveProfile } from './profile.js';
import { Search } from './search.js';
import { failureOf, evaluate, type Failure, type Evaluation } from './evaluation.js';

const NO_NODES: Failure = { message: NO_NODES_MESSAGE, candidates: [], plugins: new Set() };
const NO_NOMINEES: Nominees = new Map();
const SELECTOR_INPUT_KINDS = new Set<string>(SELECTING_KINDS);
/** Plans hold on to what they read from these. */
const PLAN_INPUT_KINDS = new Set(['Namespace', 'CSINode', 'VolumeAttachment', 'DeviceClass']);

/** The plan of a pod that may mount a claim holds on to these too. */
const STORAGE_KINDS = new Set([
  'PersistentVolume',
  'PersistentVolumeClaim',
  'StorageClass',
  'CSIDriver',
  'CSIStorageCapacity',
]);

function isNominee(pod: Pod | undefined): pod is Pod {
  return !!pod?.status.nominatedNodeName && isUnscheduled(pod);
}

/** kube-scheduler's decisions over one cluster's store. It decides; the queue acts. */
export class Scheduler {
  private builtTable: NodeTable | undefined;
  private ownConfig: SchedulerConfig | undefined;
  private resolvedProfiles: readonly Profile[] | undefined;
  private readonly search: Search;
  private readonly nominees: Map<string, Pod>;
  private readonly plans = new PlanCache();
  private readonly lookups: Lookups;
  private plansEpoch = 0;
  private storageVersion = 0;

  constructor(
    private readonly cluster: Cluster,
    parent?: Scheduler,
  ) {
    const { store, behaviour, settings } = cluster;
    const { schedulerConfig } = settings.options;
    this.builtTable = parent?.builtTable && new NodeTable(store, behaviour, parent.builtTable);
    this.ownConfig = parent ? parent.ownConfig : schedulerConfig && readSchedulerConfig(schedulerConfig);
    this.lookups = new Lookups(store, parent?.lookups);
    this.search = parent?.search.fork() ?? new Search();
    this.nominees = new Map(
      parent?.nominees ??
        store
          .unboundPods()
          .filter(isNominee)
          .map((pod) => [keyOf(pod), pod]),
    );
  }

  get table(): NodeTable {
    return (this.builtTable ??= new NodeTable(this.cluster.store, this.cluster.behaviour));
  }

  /** The configuration that was given; else OpenShift's profile; else the version's defaults. */
  get config(): SchedulerConfig {
    const { store, behaviour } = this.cluster;
    const profile = openshiftProfile(store.get('Scheduler', 'cluster')?.spec.profile, behaviour);
    return this.ownConfig ?? { version: behaviour.schedulerConfigVersion, profiles: [profile ?? {}] };
  }

  get profiles(): readonly Profile[] {
    if (this.resolvedProfiles) return this.resolvedProfiles;
    const { config } = this;
    const profiles = config.profiles?.length ? config.profiles : [{}];
    return (this.resolvedProfiles = profiles.map((profile) => resolveProfile(config, profile)));
  }

  /** How many unfinished pods a node has, if that is known without indexing the cluster. */
  podCountOn(nodeName: string): number | undefined {
    const node = this.builtTable?.numberOf(nodeName);
    return node === undefined ? undefined : this.builtTable!.podCounts[node];
  }

  /** Whether it is known, without indexing the cluster, that the node has room for all the pods that are bound to it. */
  hasRoomForAll(nodeName: string): boolean {
    const node = this.builtTable?.numberOf(nodeName);
    return node !== undefined && !this.builtTable!.isOvercommitted(node);
  }

  configure(config: SchedulerConfig): void {
    this.ownConfig = config;
    this.forgetProfiles();
  }

  /** Undefined for a pod that asks for another scheduler. Such a pod is judged by the first profile. */
  profileOf(pod: Pod): Profile | undefined {
    const name = pod.spec.schedulerName ?? DEFAULT_SCHEDULER;
    return this.profiles.find(({ schedulerName }) => schedulerName === name);
  }

  /** The verdict on every node, for a pod that is on none. It changes nothing. */
  judge(pod: Pod): Evaluation {
    if (this.table.size === 0) return { nodes: [], best: [], failure: NO_NODES };
    return evaluate(this.cluster, this.attempt(pod));
  }

  /** All that keeps the pod off each node, by node number. It changes nothing. */
  allRejections(pod: Pod): Rejection[][] {
    const attempt = this.attempt(pod);
    this.cluster.work.add(COSTS.rejection * this.table.size);
    return this.table.nodes.map((_, node) => {
      const all = attempt.plan.allRejections(node);
      return all.length > 0 ? all : [attempt.rejection(node) ?? []].flat();
    });
  }

  /** The filters' verdict on a node by its name, until the cluster next changes. */
  filtersFor(pod: Pod): (nodeName: string) => Rejection | undefined {
    const attempt = this.attempt(pod);
    return (nodeName) => attempt.rejection(this.table.numberOf(nodeName)!);
  }

  /** Set if the pod is turned away before any node is looked at. */
  earlyRejectionOf(pod: Pod): Rejection | undefined {
    return this.attempt(pod).plan.earlyRejection;
  }

  /** Whether any node passes the filters as things are. It changes nothing. */
  fitsSomewhere(pod: Pod): boolean {
    const attempt = this.attempt(pod);
    return !attempt.plan.earlyRejection && this.table.nodes.some((_, node) => attempt.fits(node));
  }

  /** One scheduling cycle, with sampling and a seeded choice among ties: the node's name, or why there is none. */
  choose(pod: Pod): string | Failure {
    if (this.table.size === 0) return NO_NODES;
    const attempt = this.attempt(pod);
    const plan = attempt.plan as Plan<DeadEnd>;
    const known = plan.deadEnd?.confirm(this.cluster, attempt);
    // A search of all nodes that finds none ends where it began, so only a narrower one moves the next start.
    if (known && !plan.namedNodes) return known;
    const node = this.search.choose(attempt, this.cluster.random);
    if (node !== undefined) {
      plan.deadEnd = undefined;
      return this.table.nameOf(node);
    }
    const failure = known ?? failureOf(this.cluster, attempt, true);
    if (failure.candidates.length === 0) plan.deadEnd ??= new DeadEnd(attempt);
    return failure;
  }

  observe({ kind, key, before, after }: Change): void {
    if (kind === 'Pod') {
      this.builtTable?.updatePod(before as Pod | undefined, after as Pod | undefined);
      if (isNominee(after as Pod | undefined)) this.nominees.set(key, after as Pod);
      else if (this.nominees.size > 0) this.nominees.delete(key);
    } else if (kind === 'Node' && before && after) {
      this.builtTable?.updateNode(after as Node);
    } else if (kind === 'Node') {
      this.forgetPlans();
      this.builtTable = undefined;
    } else if (kind === 'Scheduler') {
      this.forgetProfiles();
    } else if (SELECTOR_INPUT_KINDS.has(kind)) {
      if (before && (before as Service).spec === (after as Service | undefined)?.spec) return;
      if (sameJson(valueAt(before, 'spec', 'selector'), valueAt(after, 'spec', 'selector'))) return;
      this.lookups.forgetSelectors(kind, (after ?? before)!.metadata.namespace);
      this.plans.clear();
    } else if (PLAN_INPUT_KINDS.has(kind)) {
      this.forgetPlans();
    } else if (STORAGE_KINDS.has(kind)) {
      this.storageVersion++;
    }
  }

  private attempt(pod: Pod): Attempt {
    this.cluster.work.add(COSTS.node * this.table.size + this.nominees.size);
    // Nominees come first: their affinity terms must be known before the plan is made.
    const nominees = this.nomineesByNode();
    return new Attempt(pod, this.planFor(pod), this.cluster.behaviour, nominees);
  }

  private nomineesByNode(): Nominees {
    if (this.nominees.size === 0) return NO_NOMINEES;
    const byNode = new Map<number, Resident[]>();
    for (const pod of this.nominees.values()) {
      const node = this.table.numberOf(pod.status.nominatedNodeName);
      if (node !== undefined) ensure(byNode, node, () => []).push(this.table.residentOf(pod));
    }
    return byNode;
  }

  private planFor(pod: Pod): Plan {
    const { table, plans } = this;
    if (this.plansEpoch !== table.epoch) this.plans.clear();
    this.plansEpoch = table.epoch;
    // The claim of an ephemeral volume is named after its pod.
    const storage = pod.spec.volumes?.some(mayBeDisk)
      ? ` ${this.storageVersion} ${pod.spec.volumes.some(({ ephemeral }) => ephemeral) && pod.metadata.name}`
      : '';
    return plans.get(
      planKeyOf(pod) + storage,
      storage === '' && controllerOf(pod)?.kind === 'ReplicaSet',
      () => new Plan(this.cluster, table, this.lookups, this.profileOf(pod) ?? this.profiles[0]!, pod),
    );
  }

  private forgetProfiles(): void {
    this.resolvedProfiles = undefined;
    this.builtTable?.facts.clear();
    this.forgetPlans();
  }

  /** It changes no decision. A fork that is done with thereby leaves the memory of its tallies to the next. */
  forgetPlans(): void {
    this.plans.clear();
    this.builtTable?.census.forgetClosed();
    this.lookups.forgetStorage();
  }
}
