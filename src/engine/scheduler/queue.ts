import { withCondition } from '../../kube/conditions.js';
import { sameJson } from '../../kube/json.js';
import {
  DEFAULT_SCHEDULER,
  isFinished,
  isUnscheduled,
  pinnedNode,
  priorityOf,
  unschedulableCondition,
} from '../../kube/pods.js';
import { keyOf, refOf } from '../../kube/reference.js';
import { MINUTE_MS, SECOND_MS } from '../../kube/time.js';
import type { Node, Pod } from '../../kube/types.js';
import { disruptPod } from '../controllers/disruption/eviction.js';
import type { Cluster } from '../core/cluster.js';
import type { Component } from '../core/component.js';
import type { Change } from '../core/store.js';
import { bindPod } from './binding.js';
import { notePreemption } from './placement-needs.js';
import type { Candidate } from './preemption.js';
import { Scheduler } from './scheduler.js';
import type { Failure } from './evaluation.js';

const INITIAL_BACKOFF_MS = SECOND_MS;
const MAX_BACKOFF_MS = 10 * SECOND_MS;
/** After this long, a pod is tried again though nothing has woken it. */
const FLUSH_MS = 5 * MINUTE_MS;
const QUEUE_KEY = 'queue';
const FLUSH_KEY = 'flush';
/** A pod that these rejected may fit once another pod arrives or changes its labels. */
const POD_SENSITIVE_PLUGINS = ['InterPodAffinity', 'PodTopologySpread'];
/** The others that ask to hear of a pod's deletion. */
const ROOM_PLUGINS = [
  'NodeResourcesFit',
  'NodePorts',
  'PodTopologySpread',
  'VolumeRestrictions',
  'NodeVolumeLimits',
];

/** A pod that found no node, and waits for the cluster to change. */
interface Parked {
  readonly failures: number;
  readonly retryAtMs: number;
  readonly wakesOnArrivals: boolean;
  /** Set if no deletion wakes it: when it is next tried for having waited long. */
  readonly flushAtMs?: number;
  /** Set if only this node can ever take it. */
  readonly onlyNode: string | undefined;
}

const AS_CAPTURED: Parked = { failures: 0, retryAtMs: 0, wakesOnArrivals: true, onlyNode: undefined };

/**
 * InterPodAffinity's queueing hint heeds a deletion only for the waiting pod's own anti-affinity. So a pod is not told when
 * the last of those that it must stay near has gone, or one that kept it away.
 */
function missesDeletions({ spec }: Pod, { plugins }: Failure): boolean {
  return (
    plugins.has('InterPodAffinity') &&
    !spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length &&
    !ROOM_PLUGINS.some((plugin) => plugins.has(plugin))
  );
}

function nodeMayFitMore(before: Node | undefined, after: Node | undefined): boolean {
  const facts = (node: Node | undefined): unknown =>
    node && [node.spec, node.metadata.labels, node.status.allocatable, node.status.declaredFeatures];
  return !sameJson(facts(before), facts(after));
}

/** The scheduler's queue: it tries pods by priority, binds or preempts, and retries when something changes. */
export class SchedulingQueue implements Component {
  static readonly id = 'scheduler';
  readonly watches = [
    ...['Pod', 'Node', 'Namespace', 'Scheduler', 'DeviceClass'],
    ...['PersistentVolume', 'PersistentVolumeClaim', 'StorageClass', 'CSINode', 'CSIStorageCapacity'],
  ];
  /** Pod keys, to be tried as soon as their back-off allows. */
  private readonly active: Set<string>;
  private readonly parked: Map<string, Parked>;
  /** Every parked pod that is not active, and perhaps some that have since woken or gone. Undefined if out of date. */
  private sleepers: [string, Parked][] | undefined;

  constructor(
    private readonly cluster: Cluster,
    parent?: SchedulingQueue,
  ) {
    this.active = new Set(parent?.active);
    this.parked = new Map(parent?.parked);
  }

  start(): void {
    const { cluster } = this;
    for (const pod of cluster.store.unboundPods().filter(isUnscheduled)) {
      const verdict = unschedulableCondition(pod);
      if (!verdict || pod.status.nominatedNodeName) this.activate(keyOf(pod));
      else if (!cluster.observer(Scheduler).fitsSomewhere(pod)) this.parked.set(keyOf(pod), AS_CAPTURED);
      // One that the cluster could not place, though the double can, stays Pending: the cluster knows more.
      else if (!this.fitsCapturedNode(pod)) this.activate(keyOf(pod));
    }
  }

  /** The cluster's verdict says nothing of nodes that were added to the double since. */
  private fitsCapturedNode(pod: Pod): boolean {
    const { store, snapshot } = this.cluster;
    const scheduler = this.cluster.observer(Scheduler);
    if (store.count('Node') === snapshot.objects.count('Node')) return true;
    return scheduler
      .judge(pod)
      .nodes.some(({ name, rejection }) => !rejection && snapshot.objects.get('Node', name));
  }

  /** Tries every parked pod again, as after a change of the scheduler's configuration. */
  retryAll(): void {
    this.wake(() => true);
  }

  observe({ kind, key, before, after }: Change): void {
    if (kind === 'Pod') this.observePod(key, before as Pod | undefined, after as Pod | undefined);
    else if (kind !== 'Node' || (this.parked.size > 0 && nodeMayFitMore(before as Node, after as Node)))
      this.retryAll();
  }

  reconcile(task: string): void {
    const { cluster } = this;
    if (task !== QUEUE_KEY) return this.wake(({ flushAtMs = Infinity }) => flushAtMs <= cluster.nowMs);
    const due: Pod[] = [];
    let nextMs = Infinity;
    for (const key of this.active) {
      const retryAtMs = this.parked.get(key)?.retryAtMs ?? 0;
      if (retryAtMs > cluster.nowMs) nextMs = Math.min(nextMs, retryAtMs);
      else due.push(cluster.store.at('Pod', key)!);
    }
    if (nextMs < Infinity) cluster.wakeAt(SchedulingQueue, QUEUE_KEY, nextMs);
    else cluster.cancelWake(SchedulingQueue, QUEUE_KEY);
    const arrived = cluster.takesChances ? cluster.random.shuffled(due) : due;
    for (const pod of arrived.sort((left, right) => priorityOf(right) - priorityOf(left))) {
      cluster.work.check();
      this.active.delete(keyOf(pod));
      if (this.parked.has(keyOf(pod))) this.sleepers = undefined;
      this.schedule(cluster.store.current(pod) ?? pod);
    }
  }

  private observePod(key: string, before: Pod | undefined, after: Pod | undefined): void {
    if (after && isUnscheduled(after)) {
      if (before?.spec !== after.spec || before.metadata.labels !== after.metadata.labels) this.activate(key);
    } else {
      if (this.active.size > 0) this.active.delete(key);
      if (this.parked.size > 0) this.parked.delete(key);
    }
    if (this.parked.size === 0) return;
    const holds = (pod: Pod | undefined): string | undefined =>
      pod && !isFinished(pod) ? (pod.spec.nodeName ?? pod.status.nominatedNodeName) : undefined;
    const [from, to] = [holds(before), holds(after)];
    const resized = from === to && before?.spec.containers !== after?.spec.containers;
    if (from && (from !== to || resized)) {
      this.wake(
        (parked) =>
          !this.awaitsFlush(parked) && (parked.wakesOnArrivals || (parked.onlyNode ?? from) === from),
      );
    } else if (to && (before?.spec.nodeName !== after?.spec.nodeName || !sameVisibility(before, after))) {
      this.wake(({ wakesOnArrivals }) => wakesOnArrivals);
    }
  }

  private awaitsFlush({ flushAtMs }: Parked): boolean {
    if (flushAtMs !== undefined) this.cluster.wakeAt(SchedulingQueue, `${FLUSH_KEY} ${flushAtMs}`, flushAtMs);
    return flushAtMs !== undefined;
  }

  private activate(key: string): void {
    this.active.add(key);
    this.cluster.markDirty(SchedulingQueue, QUEUE_KEY);
  }

  private wake(mayFitNow: (parked: Parked) => boolean): void {
    // Every pod that moves asks this, so those already woken are not looked at again.
    this.sleepers ??= [...this.parked].filter(([key]) => !this.active.has(key));
    if (!this.sleepers.some(([, parked]) => mayFitNow(parked))) return;
    this.sleepers = this.sleepers.filter(([key, parked]) => {
      if (!this.parked.has(key) || this.active.has(key)) return false;
      if (!mayFitNow(parked)) return true;
      this.activate(key);
      return false;
    });
  }

  private schedule(pod: Pod): void {
    const { cluster } = this;
    if (cluster.behaviour.schedulingGates && pod.spec.schedulingGates?.length) {
      this.report(pod, 'SchedulingGated', 'Scheduling is blocked due to non-empty scheduling gates');
      return;
    }
    const choice = cluster.observer(Scheduler).choose(pod);
    if (typeof choice === 'string') bindPod(cluster, pod, choice);
    else this.park(pod, choice);
  }

  private park(pod: Pod, failure: Failure): void {
    const { message, candidates, plugins } = failure;
    const { cluster } = this;
    this.sleepers = undefined;
    const failures = (this.parked.get(keyOf(pod))?.failures ?? 0) + 1;
    const backoffMs = Math.min(MAX_BACKOFF_MS, INITIAL_BACKOFF_MS * 2 ** (failures - 1));
    this.parked.set(keyOf(pod), {
      failures,
      // An idle scheduler may cut a back-off short.
      retryAtMs: cluster.nowMs + backoffMs - cluster.jitterMs(backoffMs),
      wakesOnArrivals: POD_SENSITIVE_PLUGINS.some((plugin) => plugins.has(plugin)),
      flushAtMs:
        cluster.behaviour.queueingHints && missesDeletions(pod, failure)
          ? cluster.nowMs + FLUSH_MS
          : undefined,
      onlyNode: pinnedNode(pod.spec),
    });
    const candidate = candidates.length > 0 ? cluster.random.pick(candidates) : undefined;
    const nominated = pod.status.nominatedNodeName;
    const stillLeaving =
      nominated && cluster.store.podsOn(nominated).some((other) => other.metadata.deletionTimestamp);
    this.report(pod, 'Unschedulable', message, candidate?.node ?? (stillLeaving ? nominated : undefined));
    if (!candidate) return;
    notePreemption(cluster, pod);
    this.evict(candidate, pod);
  }

  private evict({ node, victims }: Candidate, preemptor: Pod): void {
    for (const victim of victims) {
      const message = `Preempted by ${keyOf(preemptor)} on node ${node}`;
      this.cluster.record({ type: 'Normal', reason: 'Preempted', subject: refOf(victim), node, message });
      const why = `${preemptor.spec.schedulerName ?? DEFAULT_SCHEDULER}: preempting to accommodate a higher priority pod`;
      disruptPod(this.cluster, victim, 'PreemptionByScheduler', why);
    }
  }

  private report(pod: Pod, reason: string, message: string, nominatedNodeName?: string): void {
    const { cluster } = this;
    const condition = { type: 'PodScheduled', status: 'False', reason, message };
    const conditions = withCondition(pod.status.conditions, condition, cluster.now);
    if (conditions === pod.status.conditions && nominatedNodeName === pod.status.nominatedNodeName) return;
    cluster.store.put({ ...pod, status: { ...pod.status, conditions, nominatedNodeName } });
    if (reason === 'Unschedulable')
      cluster.record({ type: 'Warning', reason: 'FailedScheduling', subject: refOf(pod), message });
  }
}

/** Whether spread and affinity count the pod as they did. */
function sameVisibility(before: Pod | undefined, after: Pod | undefined): boolean {
  return (
    before?.metadata.labels === after?.metadata.labels &&
    before?.metadata.deletionTimestamp === after?.metadata.deletionTimestamp
  );
}
