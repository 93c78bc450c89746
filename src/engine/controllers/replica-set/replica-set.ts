import { sumOf } from '../../../kube/collections.js';
import { conditionOf, withCondition } from '../../../kube/conditions.js';
import type { Pod } from '../../../kube/kinds/pod.js';
import { isActive, isReady } from '../../../kube/pods.js';
import { controllerOf, describeRef, keyOf, ownerRefOf, refOf } from '../../../kube/reference.js';
import { hasLabels } from '../../../kube/selectors.js';
import type { Condition, Labels } from '../../../kube/views/meta.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import type { Cluster } from '../../core/cluster.js';
import type { Component } from '../../core/component.js';
import { ForkedStates } from '../../core/forked-states.js';
import type { Change } from '../../core/store.js';
import { replicaOf, templateOf } from '../../pod-factory.js';
import { countsTheSame, PodTally } from '../availability.js';
import { admittedPod } from '../injection.js';
import { PodControl } from '../pod-control.js';
import {
  controllerKey,
  idFor,
  idOf,
  isManaged,
  listPodsCommand,
  markAtStart,
  podsOf,
  wakeOrRest,
  writeStatus,
  type Replicated,
} from '../workload.js';
import { inDeletionOrder } from './deletion-order.js';

const KINDS = ['ReplicaSet', 'ReplicationController'] as const;
const CONTROLLER_PREFIX = 'ReplicationController ';
/** In a workload above this size, a set that only shrinks keeps its ranking between steps instead of sorting again. */
const ALWAYS_RANKED_SIZE = 200;

/** Pods that a set's status records and the source does not hold. */
interface UnseenReplicas {
  readonly replicas: number;
  readonly ready: number;
  readonly available: number;
}

const NONE_UNSEEN: UnseenReplicas = { replicas: 0, ready: 0, available: 0 };

/** Running counts of one set's pods. */
class Ledger {
  /** Replicas share their labels, so most need no comparing. */
  private lastFullLabels: Labels | undefined = undefined;
  /** Keys of the pods to delete, last first. */
  ranked: string[] | undefined = undefined;

  constructor(
    readonly tally: PodTally,
    private readonly labels: Labels | undefined,
    public fullyLabeled = 0,
  ) {}

  copy(): Ledger {
    const { tally } = this;
    return new Ledger(new PodTally(tally.minReadySeconds, tally), this.labels, this.fullyLabeled);
  }

  count(pod: Pod, sign: 1 | -1): void {
    this.tally.count(pod, sign);
    if (!isActive(pod)) return;
    if (this.isFullyLabeled(pod)) this.fullyLabeled += sign;
    if (sign > 0) this.ranked = undefined;
  }

  private isFullyLabeled({ metadata: { labels } }: Pod): boolean {
    if (labels && labels === this.lastFullLabels) return true;
    if (!hasLabels(this.labels, labels)) return false;
    this.lastFullLabels = labels;
    return true;
  }
}

function ownerIdOf(pod: Pod | undefined): string | undefined {
  const kind = pod && controllerOf(pod)?.kind;
  if (kind !== 'ReplicaSet' && kind !== 'ReplicationController') return undefined;
  const key = controllerKey(pod, kind);
  return key && idFor(kind, key);
}

function unseenIn(objects: ObjectSet, set: Replicated): UnseenReplicas {
  const { replicas: recorded = 0, readyReplicas = 0, availableReplicas = 0 } = set.status;
  if (recorded === 0) return NONE_UNSEEN;
  const pods = podsOf(objects, set).filter(isActive);
  const replicas = Math.max(0, recorded - pods.length);
  const seenReady = pods.filter(isReady).length;
  const ready = Math.max(0, Math.min(replicas, readyReplicas - seenReady));
  return { replicas, ready, available: Math.max(0, Math.min(ready, availableReplicas - seenReady)) };
}

/** Keeps the pod count of ReplicaSets and ReplicationControllers. */
export class ReplicaSetController implements Component {
  static readonly id = 'replicaset';
  readonly watches = [...KINDS, 'Pod'];
  private readonly ledgers: ForkedStates<Ledger>;
  private readonly unseen: Map<string, UnseenReplicas>;

  constructor(
    private readonly cluster: Cluster,
    parent?: ReplicaSetController,
  ) {
    this.ledgers = new ForkedStates(parent?.ledgers);
    this.unseen = new Map(parent?.unseen);
  }

  start(): void {
    const sets = KINDS.flatMap((kind) => this.cluster.snapshot.objects.list(kind));
    for (const set of sets) this.inherit(set);
    const present = KINDS.flatMap((kind) => this.cluster.store.list(kind));
    markAtStart(this.cluster, ReplicaSetController, present.map(idOf));
  }

  /** Takes the set's status as true of the moment of capture: the pods that it counts and the source lacks exist. */
  inherit(set: Replicated): void {
    const unseen = unseenIn(this.cluster.snapshot.objects, set);
    if (unseen.replicas > 0) this.unseen.set(idOf(set), unseen);
  }

  unseenOf(set: Replicated): UnseenReplicas {
    return (this.unseen.size > 0 ? this.unseen.get(idOf(set)) : undefined) ?? NONE_UNSEEN;
  }

  /** Whether any pod still runs, if only to shut down. */
  hasLivePods(set: Replicated): boolean {
    const { tally } = this.ledgerOf(set);
    return tally.active + tally.stopping + this.unseenOf(set).replicas > 0;
  }

  observe({ kind, key, before, after }: Change): void {
    if (kind === 'Pod') return this.observePod(before as Pod | undefined, after as Pod | undefined);
    const old = before as Replicated | undefined;
    const next = after as Replicated | undefined;
    if (old?.spec === next?.spec) return;
    const id = idFor(kind, key);
    const resized =
      old?.spec.template === next?.spec.template && old?.spec.minReadySeconds === next?.spec.minReadySeconds;
    if (!resized) this.ledgers.delete(id);
    if (!next) this.unseen.delete(id);
    this.cluster.markDirty(ReplicaSetController, id);
  }

  reconcile(id: string): void {
    const { cluster } = this;
    const set = id.startsWith(CONTROLLER_PREFIX)
      ? cluster.store.at('ReplicationController', id.slice(CONTROLLER_PREFIX.length))
      : cluster.store.at('ReplicaSet', id);
    if (!set || !isManaged(set)) return cluster.cancelWake(ReplicaSetController, id);
    const ledger = this.ledgerOf(set);
    const { tally } = ledger;
    const lacking = (set.spec.replicas ?? 1) - tally.active - this.unseenOf(set).replicas;
    if (lacking > 0) this.grow(set, lacking);
    if (lacking < 0) this.shrink(set, ledger, -lacking);

    const unseen = this.unseenOf(set);
    writeStatus(cluster, set, {
      replicas: tally.active + unseen.replicas,
      fullyLabeledReplicas: ledger.fullyLabeled + unseen.replicas,
      readyReplicas: tally.ready + unseen.ready,
      availableReplicas: tally.available(cluster.nowMs) + unseen.available,
      conditions: this.conditionsOf(set, lacking > 0 ? this.pods.refusalOf(set)?.message : undefined),
    });
    wakeOrRest(cluster, ReplicaSetController, id, tally.nextAvailableMs);
  }

  private get pods(): PodControl {
    return this.cluster.component(PodControl);
  }

  private ledgerOf(set: Replicated): Ledger {
    const known = this.ledgers.get(idOf(set));
    if (known) return known;
    const ledger = new Ledger(
      new PodTally(set.spec.minReadySeconds ?? 0),
      set.spec.template?.metadata.labels,
    );
    for (const pod of podsOf(this.cluster.store, set)) ledger.count(pod, 1);
    this.ledgers.set(idOf(set), ledger);
    return ledger;
  }

  private observePod(before: Pod | undefined, after: Pod | undefined): void {
    const to = ownerIdOf(after);
    const joined = to === undefined ? undefined : this.ledgers.get(to);
    if (countsTheSame(before, after)) {
      if (joined && isActive(after!)) joined.ranked = undefined;
      return;
    }
    const sameOwner = before?.metadata.ownerReferences === after?.metadata.ownerReferences;
    const from = sameOwner ? to : ownerIdOf(before);
    const left = sameOwner ? joined : from === undefined ? undefined : this.ledgers.get(from);
    if (left && before) left.count(before, -1);
    if (joined) joined.count(after!, 1);
    if (from !== undefined && from !== to) this.cluster.markDirty(ReplicaSetController, from);
    if (to !== undefined) this.cluster.markDirty(ReplicaSetController, to);
  }

  private grow(set: Replicated, lacking: number): void {
    const { cluster, pods } = this;

    const retry = { component: ReplicaSetController.id, key: idOf(set) };
    const make = (): Pod => admittedPod(cluster, set, templateOf(set));
    const prototype = pods.prototype(set, undefined, retry, make, lacking);
    for (let made = 0; prototype && made < lacking; made++)
      if (!pods.create(set, replicaOf(cluster, prototype))) return;
  }

  private shrink(set: Replicated, ledger: Ledger, surplus: number): void {
    const { store } = this.cluster;
    const unseen = this.unseenOf(set);
    // Pods that are not ready go first, so seen ones of that kind go before the unseen.
    const unready = ledger.tally.active - ledger.tally.ready;
    const dropped = Math.min(unseen.replicas, Math.max(0, surplus - unready));
    if (dropped > 0) this.dropUnseen(set, unseen, dropped);

    const owner = controllerOf(set);
    const family = owner ? store.controlledBy(set.kind, ownerRefOf(set, owner)) : [set];
    if (
      !ledger.ranked ||
      sumOf(family as Replicated[], ({ status }) => status.replicas ?? 0) <= ALWAYS_RANKED_SIZE
    ) {
      const related = family.flatMap((each) => podsOf(store, each));
      ledger.ranked = inDeletionOrder(this.cluster, podsOf(store, set).filter(isActive), related)
        .map(keyOf)
        .reverse();
    }
    const { ranked } = ledger;
    for (let left = surplus - dropped; left > 0 && ranked.length > 0;) {
      const pod = store.at('Pod', ranked.pop()!);
      if (!pod || !isActive(pod)) continue;
      this.pods.delete(set, pod);
      left--;
    }
  }

  private dropUnseen(set: Replicated, unseen: UnseenReplicas, dropped: number): void {
    const replicas = unseen.replicas - dropped;
    const [ready, available] = [Math.min(replicas, unseen.ready), Math.min(replicas, unseen.available)];
    this.unseen.set(idOf(set), { replicas, ready, available });
    this.cluster.assume(
      `Pods of ${describeRef(refOf(set))} that are not in the source stop without trouble.`,
      listPodsCommand(this.cluster, set),
    );
  }

  private conditionsOf(set: Replicated, refusal: string | undefined): readonly Condition[] | undefined {
    const { conditions } = set.status;
    if (refusal !== undefined) {
      const failure = { type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: refusal };
      return withCondition(conditions, failure, this.cluster.now);
    }
    const failure = conditionOf(set, 'ReplicaFailure');
    return failure ? conditions?.filter((each) => each !== failure) : conditions;
  }
}
