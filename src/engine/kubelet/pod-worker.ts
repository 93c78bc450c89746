import { allContainers, isFinished, isSidecar, isReady, isTerminating } from '../../kube/pods.js';
import { keyOf, refOf } from '../../kube/reference.js';
import { parseTimestamp, SECOND_MS } from '../../kube/time.js';
import type { Node, Pod } from '../../kube/types.js';
import { withStatus } from '../../kube/view.js';
import { podStartTime, workloadIdOf } from '../core/durations.js';
import { HEALTHY } from './behaviour.js';
import { restartsAfter } from '../../kube/containers.js';
import { advanceContainer, nextChangeMs } from './container-run.js';
import type { KubeletState, Subject } from './kubelet-state.js';
import { caughtUp } from './loops.js';
import { isAdmitted, rejectionOf, type Rejection } from './pod-admission.js';
import { adoptContainer, failedStatus, hasSucceeded, statusFor, waitingRun } from './pod-status.js';
import { obstacleTo } from './start/container-start.js';
import { isOutOfService } from './start/attachments.js';
import { isNodeDown, type ContainerRun, type PodRun } from './state.js';
import { terminate } from './termination.js';

/** A controller answers each rejection with a new pod, for ever. After this many, the next is left waiting. */
const MAX_REJECTIONS = 3;
/** Enough for either of two pods to be Ready first. */
const START_JITTER_MS = 2 * SECOND_MS;
/** What a runtime reports for a container that a reboot took. */
const LOST_EXIT = { exitCode: 255, reason: 'Unknown' };

export function subjectsOf(kubelet: KubeletState, pod: Pod): Subject[] {
  const behaviours = kubelet.behaviours.of(pod);
  return allContainers(pod.spec).map((container, index) => ({
    kubelet,
    pod,
    container,
    behaviour: behaviours[index]!,
  }));
}

function newRun(
  { cluster }: KubeletState,
  pod: Pod,
  containers: readonly ContainerRun[],
  boundMs = cluster.nowMs,
): PodRun {
  const { durationMs, includesProbes } = podStartTime(cluster, pod);
  return {
    uid: pod.metadata.uid,
    createdMs: boundMs + durationMs + cluster.jitterMs(START_JITTER_MS),
    startIncludesProbes: includesProbes,
    containers,
  };
}

/** The pod's record, made from its status if the kubelet has not been following it. */
export function runOf(kubelet: KubeletState, pod: Pod): PodRun {
  const known = kubelet.run(pod);
  if (known) return known;
  const { nowMs } = kubelet.cluster;
  const subjects = subjectsOf(kubelet, pod);
  const containers = subjects.map((subject): ContainerRun => {
    const run = adoptContainer(pod, subject.container, nowMs);
    const waiting =
      run.state === 'waiting' && subject.behaviour.sinceMs < nowMs && obstacleTo(subject)?.waiting;
    return waiting ? { ...run, state: 'blocked', waiting } : run;
  });
  const isStarting = ({ state, ready }: ContainerRun): boolean =>
    state === 'waiting' || (state === 'running' && !ready);
  const isBlocked = containers.some(({ state }) => state === 'blocked');
  if (!containers.some(isStarting) || isBlocked || subjects.some(({ behaviour }) => behaviour !== HEALTHY))
    return { uid: pod.metadata.uid, createdMs: nowMs, startIncludesProbes: false, containers };

  kubelet.cluster.assume(
    'A pod that had only just begun to start when it was captured goes on to become Ready.',
  );
  const run = newRun(kubelet, pod, containers, parseTimestamp(pod.status.startTime));
  if (!run.startIncludesProbes) return run;
  const timed = (each: ContainerRun): ContainerRun =>
    isStarting(each) ? { ...each, readyAfterMs: run.createdMs - each.sinceMs } : each;
  return { ...run, containers: containers.map(timed) };
}

export function failPod(
  { cluster }: KubeletState,
  pod: Pod,
  { reason, message }: Rejection,
  prefix = '',
): void {
  cluster.record({ type: 'Warning', reason, subject: refOf(pod), node: pod.spec.nodeName, message });
  cluster.store.put({ ...pod, status: failedStatus(pod, reason, prefix + message, cluster.now) });
}

function admit(kubelet: KubeletState, pod: Pod, node: Node | undefined): boolean {
  const { cluster } = kubelet;
  const rejection = node && rejectionOf(cluster, pod, node);
  if (!rejection) return true;
  const workload = workloadIdOf(cluster.store, pod);
  const rejections = new Map(kubelet.node(node.metadata.name).rejections);
  const count = rejections.get(workload) ?? 0;
  if (count >= MAX_REJECTIONS && pod.metadata.ownerReferences) {
    cluster.assume(
      'Where a kubelet keeps refusing the pods of a workload, one Pending pod stands for the endless retries.',
    );
    return false;
  }
  kubelet.updateNode(node.metadata.name, { rejections: rejections.set(workload, count + 1) });
  failPod(kubelet, pod, rejection, cluster.behaviour.rejectionPrefix);
  return false;
}

/** A changed image restarts the container at once, with a clean back-off. */
function withImage({ container, kubelet }: Subject, run: ContainerRun): ContainerRun {
  if (run.image === container.image || run.state === 'exited') return run;
  const { nowMs } = kubelet.cluster;
  const stopped = { exitCode: 0, reason: 'Completed', startedMs: run.sinceMs, finishedMs: nowMs };
  const last = run.state === 'running' ? stopped : run.last;
  return { ...waitingRun(container, nowMs), restartCount: run.restartCount, last };
}

function isSteady({ ready, state }: ContainerRun): boolean {
  return ready || state === 'exited';
}

function advance(kubelet: KubeletState, pod: Pod, before: PodRun, mustWrite: boolean): void {
  const { cluster } = kubelet;
  const subjects = subjectsOf(kubelet, pod);
  const initCount = pod.spec.initContainers?.length ?? 0;
  let mayStart = cluster.nowMs >= before.createdMs;
  let wakeMs = mayStart ? Infinity : before.createdMs;
  const containers = subjects.map((subject, index) => {
    const run = advanceContainer(subject, withImage(subject, before.containers[index]!), before, mayStart);
    if (index < initCount) mayStart &&= isSidecar(subject.container) ? run.started : hasSucceeded(run);
    wakeMs = Math.min(wakeMs, nextChangeMs(subject, run));
    return run;
  });
  const { uid, createdMs, startIncludesProbes } = before;
  const run = { uid, createdMs, startIncludesProbes, containers };
  const looksTheSame = containers.every((each, index) => {
    const earlier = before.containers[index]!;
    return each === earlier || (each.state === 'pulling' && earlier.state === 'waiting');
  });
  const isAtRest = wakeMs === Infinity && containers.every(isSteady);
  kubelet.setRun(pod, isAtRest && subjects.every(({ behaviour }) => behaviour === HEALTHY) ? undefined : run);
  kubelet.wakePodAt(keyOf(pod), wakeMs);
  if (subjects.some(({ behaviour }) => behaviour.memory))
    kubelet.updateNode(pod.spec.nodeName!, { watchesMemory: true });
  const onlyLacksCondition =
    !isReady(pod) && containers.every(isSteady) && !subjects.some(({ behaviour }) => behaviour.neverReady);
  if (mustWrite || !looksTheSame || onlyLacksCondition)
    cluster.store.put(withStatus(pod, statusFor(pod, run, cluster.now)));
}

export function syncPod(kubelet: KubeletState, pod: Pod): void {
  const { store, nowMs } = kubelet.cluster;
  const node = store.get('Node', pod.spec.nodeName!);
  // The pod garbage collector does not wait for a kubelet that an operator has declared gone.
  if (isTerminating(pod) && isOutOfService(kubelet.cluster, node)) return store.remove(pod);
  if (isNodeDown(node)) return kubelet.wakePodAt(keyOf(pod), Infinity);
  if (isTerminating(pod)) return terminate(kubelet, pod, subjectsOf(kubelet, pod));
  // Its template names a node that has been deleted, so no kubelet starts it.
  if (!node && kubelet.cluster.snapshot.objects.get('Node', pod.spec.nodeName!)) return;
  if (isFinished(pod) || pod.spec.containers.length === 0) return kubelet.setRun(pod, undefined);
  if (isAdmitted(pod)) return advance(kubelet, pod, runOf(kubelet, pod), false);
  if (!admit(kubelet, pod, node)) return;
  const containers = allContainers(pod.spec).map((container) => waitingRun(container, nowMs));
  advance(kubelet, pod, newRun(kubelet, pod, containers), true);
}

/** Wakes a pod's settled loops, because what they depend on has changed. A new kubelet also forgets back-off. */
export function disturb(kubelet: KubeletState, pod: Pod, forgetBackOff = false): void {
  const run = kubelet.run(pod);
  const { nowMs } = kubelet.cluster;
  const woken = (before: ContainerRun): ContainerRun => {
    const each = { ...caughtUp(before, nowMs), loop: undefined };
    return forgetBackOff && each.state === 'back-off' ? { ...each, dueMs: nowMs, backOffMs: 0 } : each;
  };
  if (run) kubelet.setRun(pod, { ...run, containers: run.containers.map(woken) });
  kubelet.markPod(keyOf(pod));
}

/** Starts a pod's containers again in place, after its node has been down. */
export function restartPod(kubelet: KubeletState, pod: Pod): void {
  const { nowMs } = kubelet.cluster;
  if (isFinished(pod) || isTerminating(pod) || !isAdmitted(pod)) return kubelet.markPod(keyOf(pod));
  const before = kubelet.run(pod)?.containers;
  const containers = allContainers(pod.spec).map((container, index): ContainerRun => {
    const run = caughtUp(before?.[index] ?? adoptContainer(pod, container, nowMs), nowMs);
    const isMain = pod.spec.containers.includes(container);
    if (run.state === 'exited' && isMain) return run;
    const wasRunning = run.state === 'running';
    const last = wasRunning ? { ...LOST_EXIT, startedMs: run.sinceMs, finishedMs: nowMs } : run.last;
    const isOver = wasRunning && !restartsAfter(pod, container, LOST_EXIT.exitCode);
    return {
      ...waitingRun(container, nowMs),
      state: isOver ? 'exited' : 'waiting',
      restartCount: run.restartCount,
      last,
    };
  });
  advance(kubelet, pod, newRun(kubelet, pod, containers), true);
}
