import { describeRefusal, tryAdmitting } from '../../engine/admission/refusal.js';
import { manifestRef, normalizeManifest } from '../../engine/api.js';
import type { Cluster } from '../../engine/cluster.js';
import { growFor } from '../../engine/controllers/node-autoscaler/node-autoscaler.js';
import { runningStatus } from '../../engine/kubelet/running-status.js';
import { foreseenObstacle } from '../../engine/kubelet/start/container-start.js';
import { successorOf } from '../../engine/pod-factory.js';
import { bindPod } from '../../engine/scheduler/binding.js';
import { notePreemption } from '../../engine/scheduler/placement-needs.js';
import { groupBy, sumOf } from '../../kube/collections.js';
import { InputError } from '../../kube/errors.js';
import { valueAt, type Json } from '../../kube/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { checkMemory } from '../../kube/limits.js';
import { isReady } from '../../kube/pods.js';
import { controllerOf, describeRef, keyOf, refOf } from '../../kube/reference.js';
import { countOf, listOf } from '../../kube/wording.js';
import { assess, type Assessment, type Availability } from '../availability/availability.js';
import { standingOf } from '../availability/standing.js';
import { trackedFork } from '../availability/tracker.js';
import { describeMiss } from '../explain/obstacle-wording.js';
import { isUndecided, missesOf } from '../explain/obstacles.js';
import { admittedCopy, applySupporting, hasPods, podSourceOf, type PodSource } from '../manifest-pods.js';
import { conclude, recordOf, type Blocker, type PendingPod, type Simulation } from '../simulation.js';
import { cannotJudge, unmodelledFor } from '../unmodelled.js';

export const MAX_PLACED_PODS = 1_000_000;
const MAX_PODS_TO_GROW_FOR = 10_000;

export interface PlaceOptions {
  /** In place of each manifest's own count. A DaemonSet always gets one pod per node. */
  readonly replicas?: number;
  /** For manifests that name none. */
  readonly namespace?: string;
}

/** Binds a pod, if need be after preempting. Returns the scheduler's message if there is no node for it. */
export function placePod(cluster: Cluster, pod: Pod): string | undefined {
  if (cluster.behaviour.schedulingGates && pod.spec.schedulingGates?.length) {
    return 'Scheduling is blocked due to non-empty scheduling gates';
  }
  const choice = cluster.scheduler.choose(pod);
  if (typeof choice === 'string') return void bindPod(cluster, pod, choice);
  if (choice.candidates.length === 0) return choice.message;
  const { node, victims } = cluster.random.pick(choice.candidates);
  notePreemption(cluster, pod);
  cluster.assume('Preempted pods leave at once.');
  for (const victim of victims) {
    const message = `Preempted by ${keyOf(pod)} on node ${node}`;
    cluster.record({ type: 'Warning', reason: 'Preempted', subject: refOf(victim), node, message });
    cluster.store.remove(victim);
  }
  return void bindPod(cluster, pod, node);
}

/** Like `placePod`, but autoscalers may first add nodes, for this pod and those like it: `alike` in all. */
export function placeOrGrow(cluster: Cluster, pod: Pod, alike = 1): string | undefined {
  const message = placePod(cluster, pod);
  if (message === undefined || pod.spec.schedulingGates?.length) return message;
  const pods = (): Pod[] =>
    Array.from({ length: Math.min(alike, MAX_PODS_TO_GROW_FOR) }, (_, index) =>
      index === 0 ? pod : successorOf(cluster, pod, `${pod.metadata.name}-${index}`),
    );
  return growFor(cluster, pods) ? placePod(cluster, pod) : message;
}

interface Leftovers {
  readonly pending: PendingPod[];
  readonly blockers: Blocker[];
  /** The first of each workload. */
  readonly unplaced: Pod[];
  /** The workloads whose pods get a node, and cannot start on it. */
  readonly unstarted: Blocker[];
}

function placeAll(
  cluster: Cluster,
  source: PodSource,
  count: number,
  { pending, blockers, unplaced, unstarted }: Leftovers,
): void {
  // Once a replica fails, nothing changes for the next, unless each has a node or claims of its own.
  const identical = !isKind(source.object, 'DaemonSet') && !isKind(source.object, 'StatefulSet');
  const hasQuota = cluster.store.listIn('ResourceQuota', source.object.metadata.namespace).length > 0;
  let failure: string | undefined;
  let obstacle: string | undefined;
  for (let index = 0; index < count; index++) {
    const { admitted: pod, refusal } = tryAdmitting(() => admittedCopy(cluster, source, index));
    if (refusal)
      return void blockers.push({ subject: refOf(source.object), reason: describeRefusal(refusal) });
    if (index === 0) for (const { text, check } of unmodelledFor(cluster, pod)) cluster.assume(text, check);
    if (cluster.store.current(pod))
      throw new InputError(
        `${describeRef(refOf(pod))} already exists`,
        'Rename the workload, or remove it first with --delete.',
      );
    const alike = identical && !hasQuota ? count - index : 1;
    const message = (identical && failure) || placeOrGrow(cluster, pod, alike);
    // Replicas start alike, unless it is the node that decides.
    if (message === undefined && !obstacle && (index === 0 || pod.spec.os)) {
      obstacle = foreseenObstacle(cluster, cluster.store.current(pod)!);
      if (obstacle)
        unstarted.push({ subject: refOf(source.object), reason: `Its pods cannot start: ${obstacle}.` });
    }
    if (message === undefined) continue;
    checkMemory();
    // A Pending pod counts towards a quota too.
    if (hasQuota) cluster.store.put(pod);
    pending.push({ ...refOf(pod), message });
    if (failure === undefined) {
      const misses = missesOf(cluster, pod);
      if (misses.some(isUndecided))
        throw cannotJudge(cluster, describeRef(refOf(source.object)), "the nodes' allocatable resources");
      unplaced.push(pod);
      const [nearest] = misses;
      blockers.push({
        subject: refOf(source.object),
        reason: nearest ? `${message} Nearest: ${describeMiss(nearest)}.` : message,
      });
    }
    failure = message;
  }
}

function describeSpread(podsPerNode: Simulation['podsPerNode']): string[] {
  const byCount = [...groupBy(Object.values(podsPerNode), (pods) => pods)].sort(
    (left, right) => right[0] - left[0],
  );
  return byCount.length > 0
    ? [`${byCount.map(([pods, nodes]) => `${countOf(nodes.length, 'node')} got ${pods}`).join(', ')}.`]
    : [];
}

/** Tries a successor for each preempted pod that has a controller, once all the new pods have their places. */
function assessVictims(start: Cluster, fork: Cluster): Assessment {
  const preempted = (run: Cluster, from: number): Pod[] =>
    run.trace
      .slice(from)
      .flatMap(({ reason, subject }) => (reason === 'Preempted' ? (start.store.find(subject) as Pod) : []))
      .filter((pod) => !!pod && !!controllerOf(pod));
  const victims = preempted(fork, 0);
  const later = victims.length > 0 ? fork.needs.includingForks(() => fork.fork()) : fork;
  for (const victim of victims) {
    const seen = later.trace.length;
    const successor = successorOf(later, victim, victim.metadata.name);
    const message = placeOrGrow(later, successor);
    const pod = later.store.current(successor) ?? successor;
    const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }];
    if (message !== undefined) later.store.put({ ...pod, status: { phase: 'Pending', conditions } });
    else if (isReady(victim)) later.store.put({ ...pod, status: runningStatus(later.nowMs, pod) });
    victims.push(...preempted(later, seen));
  }
  const { availability, waitsFor } = assess(later, {
    hasSettled: true,
    skipsRollouts: true,
    // No kubelet starts the new pods.
    only: ({ id, harm }) => harm !== 'short' || !!standingOf(start, id),
  });
  const untimed = (entry: Availability): Availability =>
    entry.lowest === 0 && !entry.secondsDown ? { ...entry, secondsDown: null } : entry;
  return { availability: availability.map(untimed), waitsFor };
}

/** Places the pods of each manifest one after another, on a fork. No controller or kubelet runs. */
export function simulatePlace(
  cluster: Cluster,
  manifests: readonly Json[],
  options: PlaceOptions = {},
): Simulation {
  const withPods = manifests.filter(hasPods);
  if (withPods.length === 0)
    throw new InputError('the file holds no pod, and no workload with a pod template');
  const start = trackedFork(cluster);
  const fork = start.fork();
  applySupporting(fork, manifests, options.namespace);
  // A DaemonSet has no pod to place where the source has no nodes.
  fork.needs.list('Node');
  const leftovers: Leftovers = { pending: [], blockers: [], unplaced: [], unstarted: [] };
  let wanted = 0;
  for (const manifest of withPods) {
    const { admitted: source, refusal } = tryAdmitting(() => podSourceOf(fork, manifest, options.namespace));
    if (refusal) {
      const subject = manifestRef(normalizeManifest(manifest, options.namespace));
      leftovers.blockers.push({ subject, reason: describeRefusal(refusal) });
      wanted += options.replicas ?? Number(valueAt(manifest, 'spec', 'replicas') ?? 1);
      continue;
    }
    const count = isKind(source.object, 'DaemonSet')
      ? source.replicas
      : (options.replicas ?? source.replicas);
    wanted += count;
    if (wanted > MAX_PLACED_PODS)
      throw new InputError(`at most ${countOf(MAX_PLACED_PODS, 'pod')} can be placed in one run`);
    placeAll(fork, source, count, leftovers);
  }

  const record = recordOf(fork, fork.nowMs);
  const placed = sumOf(Object.values(record.podsPerNode), (pods) => pods);
  const preempted = record.timeline.filter(({ reason }) => reason === 'Preempted').length;
  const { pending, unplaced, unstarted } = leftovers;
  const blockers = [...leftovers.blockers, ...unstarted];
  const tally = `Placed ${placed.toLocaleString('en-US')} of ${countOf(wanted, 'pod')}${preempted > 0 ? `, preempting ${preempted}` : ''}.`;
  const stuck = listOf(
    unstarted.map(({ subject }) => describeRef(subject)),
    3,
  );
  const result = unstarted.length > 0 ? `${tally} Those of ${stuck} cannot start.` : tally;
  const details = describeSpread(record.podsPerNode);
  return {
    scenario: 'place',
    ...conclude(fork, result, {
      failed: blockers.length > 0,
      waitsFor: unstarted.length > 0 ? undefined : unplaced,
      assessment: assessVictims(start, fork),
    }),
    details,
    seconds: null,
    waves: null,
    ...record,
    pending,
    blockers,
  };
}
