import type { Action } from '../../engine/actions.js';
import type { Cluster } from '../../engine/cluster.js';
import {
  endpointStageOf,
  isReadyEndpoint,
  selectsPods,
  servicesOf,
} from '../../engine/controllers/endpoints/endpoints.js';
import type { Cluster as Core } from '../../engine/core/cluster.js';
import type { Observer } from '../../engine/core/component.js';
import type { Change } from '../../engine/core/store.js';
import { isNodeDown } from '../../engine/kubelet/state.js';
import { sumOf } from '../../kube/collections.js';
import { failureOf } from '../../kube/jobs.js';
import { hasTrait, isKind } from '../../kube/kinds.js';
import { isActive, isStaticPod } from '../../kube/pods.js';
import { addressOf, controllerOf, describeRef, type ObjectRef } from '../../kube/reference.js';
import { hasLabels } from '../../kube/selectors.js';
import type { Condition, Job, KubeObject, Pod, Service } from '../../kube/types.js';
import type { NamedOwner } from '../../snapshot/workloads.js';
import { asUnit, haveSameSpec, isServing, unitOf } from './units.js';

/** The count from a moment on. Forks share the steps that they have in common. */
export interface Step {
  readonly atMs: number;
  readonly change: number;
  readonly previous: Step | undefined;
}

/** What has become of a unit or a Service. Counts are differences from the start, so following needs no census. */
export interface Tally {
  readonly ref: ObjectRef;
  change: number;
  lowestChange: number;
  last: Step | undefined;
  /** Pods that were made, that were deleted or failed, and that ran to their end. */
  made: number;
  lost: number;
  done: number;
  /** The keys of the pods that stopped being Ready where they stood, on a node that is up. */
  faltered: Set<string> | undefined;
  /** Of a Job that failed in the run. */
  failure: Condition | undefined;
}

/** Follows the Ready pods of every workload and Service through a run. It holds only those that the run touches. */
export class AvailabilityTracker implements Observer {
  /** The cluster that the run is compared with. Nothing writes to it. */
  origin!: Cluster;
  readonly tallies = new Map<string, Tally>();
  /** What the user deleted on purpose. */
  readonly deleted: Set<string>;
  /** By a pod's own controller, which may be deleted before the pod is. */
  private readonly units: Map<string, NamedOwner | undefined>;
  private readonly serviceUnits = new WeakMap<Service, NamedOwner>();

  constructor(
    private readonly cluster: Core,
    parent?: AvailabilityTracker,
  ) {
    if (parent) this.origin = parent.origin;
    for (const [id, tally] of parent?.tallies ?? [])
      this.tallies.set(id, { ...tally, faltered: tally.faltered && new Set(tally.faltered) });
    this.deleted = new Set(parent?.deleted);
    this.units = new Map(parent?.units);
  }

  observe(change: Change): void {
    const { kind, before, after } = change;
    if (kind === 'Pod') this.observePod(change as Change<Pod>);
    else if (kind === 'Service') this.observeService(change as Change<Service>);
    else if (after && hasTrait(kind, 'podTemplate')) this.observeWorkload(before, after);
  }

  private tallyOf({ id, ref }: NamedOwner): Tally {
    let tally = this.tallies.get(id);
    if (!tally) {
      const counts = { change: 0, lowestChange: 0, made: 0, lost: 0, done: 0 };
      tally = { ref, ...counts, last: undefined, faltered: undefined, failure: undefined };
      this.tallies.set(id, tally);
    }
    return tally;
  }

  private move(tally: Tally, by: number): void {
    if (by === 0) return;
    const { last } = tally;
    const atMs = this.cluster.nowMs;
    tally.change += by;
    tally.lowestChange = Math.min(tally.lowestChange, tally.change);
    tally.last = { atMs, change: tally.change, previous: last?.atMs === atMs ? last.previous : last };
  }

  private unitFor(pod: Pod): NamedOwner | undefined {
    const { store } = this.cluster;
    const owner = controllerOf(pod);
    if (!owner || isStaticPod(pod)) return unitOf(store, pod);
    const { id, ref } = addressOf(pod, owner);
    if (!this.units.has(id)) this.units.set(id, unitOf(store.find(ref) ? store : this.origin.store, pod));
    return this.units.get(id);
  }

  private observePod({ key, before, after }: Change<Pod>): void {
    this.moveEndpoints(before, after);
    const wasActive = !!before && isActive(before);
    const stays = !!after && isActive(after);
    const was = Number(wasActive && isServing(before));
    const is = Number(stays && isServing(after));
    if (wasActive && stays && before.metadata.ownerReferences !== after.metadata.ownerReferences)
      return this.handOver(before, was, after, is);
    if (wasActive === stays && was === is) return;
    const unit = this.unitFor((wasActive ? before : after)!);
    if (!unit) return;
    const tally = this.tallyOf(unit);
    this.move(tally, is - was);
    if (!wasActive) tally.made++;
    else if (!stays) tally[after?.status.phase === 'Succeeded' ? 'done' : 'lost']++;
    else if (was > is && this.isOnLiveNode(after)) (tally.faltered ??= new Set()).add(key);
  }

  private handOver(before: Pod, was: number, after: Pod, is: number): void {
    const [from, to] = [this.unitFor(before), this.unitFor(after)];
    if (from && from.id === to?.id) return this.move(this.tallyOf(from), is - was);
    if (to) this.move(this.tallyOf(to), is);
    if (!from) return;
    this.move(this.tallyOf(from), -was);
    // It runs on under another owner.
    this.tallyOf(from).done++;
  }

  private isOnLiveNode({ spec }: Pod): boolean {
    return !isNodeDown(this.cluster.store.get('Node', spec.nodeName ?? ''));
  }

  private moveService(service: Service, by: number): void {
    if (by === 0) return;
    if (!this.serviceUnits.has(service)) this.serviceUnits.set(service, asUnit(service));
    this.move(this.tallyOf(this.serviceUnits.get(service)!), by);
  }

  private moveEndpoints(before: Pod | undefined, after: Pod | undefined): void {
    const was = endpointStageOf(before);
    const is = endpointStageOf(after);
    const isAlike = before?.metadata.labels === after?.metadata.labels;
    if (was === is && (is === 'none' || (isAlike && before!.spec === after!.spec))) return;
    const had = was === 'none' ? [] : servicesOf(this.cluster, before!);
    const has = is === 'none' ? [] : isAlike && was !== 'none' ? had : servicesOf(this.cluster, after!);
    for (const service of has) {
      const served = had.includes(service) && isReadyEndpoint(service, before!);
      this.moveService(service, Number(isReadyEndpoint(service, after!)) - Number(served));
    }
    for (const service of had)
      if (!has.includes(service)) this.moveService(service, -Number(isReadyEndpoint(service, before!)));
  }

  private observeService({ before, after }: Change<Service>): void {
    if (haveSameSpec(before, after)) return;
    const service = (after ?? before)!;
    const pods = this.cluster.store.listIn('Pod', service.metadata.namespace);
    const endpointsOf = (each: Service | undefined): number =>
      each && selectsPods(each)
        ? sumOf(pods, (pod) =>
            Number(hasLabels(each.spec.selector, pod.metadata.labels) && isReadyEndpoint(each, pod)),
          )
        : 0;
    this.moveService(service, endpointsOf(after) - endpointsOf(before));
  }

  /** A workload whose new pods are all refused shows in no pod's change. */
  private observeWorkload(before: KubeObject | undefined, after: KubeObject): void {
    const failure = isKind(after, 'Job') && failureOf(after);
    if (failure && !(before && failureOf(before as Job))) this.tallyOf(asUnit(after)).failure = failure;
    if (controllerOf(after) && isKind(after, 'ReplicaSet')) return;
    if (!haveSameSpec(before, after)) this.tallyOf(asUnit(after));
  }
}

/** A fork whose availability is followed: from now, or from whenever that of `cluster` has been. */
export function trackedFork(cluster: Cluster): Cluster {
  const fork = cluster.fork();
  fork.observer(AvailabilityTracker).origin ??= cluster;
  return fork;
}

/** A fork whose availability is followed from now, whatever came before. */
export function newlyTrackedFork(cluster: Cluster): Cluster {
  const fork = cluster.fork();
  const tracker = fork.observer(AvailabilityTracker);
  tracker.origin = cluster;
  tracker.tallies.clear();
  return fork;
}

/** Call it with what the user asks for, since a pod that they delete on purpose is no loss. */
export function noteIntent(run: Cluster, actions: readonly Action[]): void {
  for (const action of actions)
    if (action.type === 'delete') run.observer(AvailabilityTracker).deleted.add(describeRef(action.target));
}
