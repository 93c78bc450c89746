import { ensure } from '../../../kube/collections.js';
import { conditionOf } from '../../../kube/conditions.js';
import { runsToCompletion, statusesOf, statusOf } from '../../../kube/containers.js';
import type { ContainerStatus, Pod } from '../../../kube/kinds/pod.js';
import { allContainers, isFinished, isReady, isTerminating, isUnscheduled } from '../../../kube/pods.js';
import { controllerOf, refOf } from '../../../kube/reference.js';
import { DAY_MS, MINUTE_MS } from '../../../kube/time.js';
import type { Container } from '../../../kube/views/pod-spec.js';
import { agoMs, hasClock } from '../../../snapshot/ages.js';
import { recentEventsOf, timesSeen, type ObservedEvent } from '../../../snapshot/observed-events.js';
import { isPartial, printedAgeMs } from '../../../snapshot/partial.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import type { Snapshot } from '../../../snapshot/snapshot.js';
import { topControllerOf } from '../../../snapshot/workloads.js';
import { startAllowanceMs } from '../probes.js';
import { amountIn } from '../qos.js';
import { isNodeDown } from '../state.js';
import {
  blamesMemoryLimit,
  blamesSandboxImage,
  isCreationWarning,
  isDefinite,
  kindOfWait,
  PAST_DEADLINE_MS,
  RESTARTS_OF_A_LOOP,
  STUCK_AFTER_MS,
  WARNED_AFTER_MS,
  type Fault,
} from './fault.js';
import { failuresOf, misdirectionOf, PROBE_TYPES } from './misdirected-probes.js';
import { pastedFault, printedStatusOf, unlistedPods } from './pasted.js';
import { loopKindOf } from './restart-loops.js';

/* The one judge of a container's health. The kubelet replays what it finds, and the rules report it. */

const TELLING_FAILURES = 3;
const NO_SUCH_TARGET = /statuscode: 40[0-5]|executable file not found/;

const found = new WeakMap<Snapshot, readonly Fault[]>();

function eventsFor(events: readonly ObservedEvent[], name: string): ObservedEvent[] {
  return events.filter(({ container = name }) => container === name);
}

function boundAt(pod: Pod): string | undefined {
  return (
    pod.status.startTime ??
    conditionOf(pod, 'PodScheduled')?.lastTransitionTime ??
    pod.metadata.creationTimestamp
  );
}

/** How long the pod has had a node, at least. */
export function podAgeMs(snapshot: Snapshot, pod: Pod, events: readonly ObservedEvent[]): number {
  const recordedMs = agoMs(snapshot, boundAt(pod)) ?? 0;
  const onNode = events.filter(({ reason }) => reason !== 'FailedScheduling');
  const scheduledMs = onNode.find(({ reason }) => reason === 'Scheduled')?.ageMs;
  if (!isPartial(pod)) return recordedMs;
  return (
    scheduledMs ??
    Math.max(recordedMs, printedAgeMs(pod) ?? 0, ...onNode.map(({ firstAgeMs = 0 }) => firstAgeMs))
  );
}

/** Faults that the status names. */
function statedFaults(snapshot: Snapshot, pod: Pod, events: readonly ObservedEvent[]): Fault[] {
  return statusesOf(pod).flatMap((status) => {
    const own = eventsFor(events, status.name);
    const kind = loopKindOf(snapshot, pod, status, own) ?? kindOfWait(status.state?.waiting);
    if (!kind) return [];
    return [{ kind, pod, container: status.name, events: own, down: status.ready !== true }];
  });
}

/** A source without the time cannot show that a pod has only just begun. */
function isUndated(snapshot: Snapshot, pod: Pod, events: readonly ObservedEvent[]): boolean {
  return agoMs(snapshot, boundAt(pod)) === undefined && podAgeMs(snapshot, pod, events) === 0;
}

/** A source with no time in it cannot show that a warning is new, so there the warning is believed. */
function isUntimed(snapshot: Snapshot, pod: Pod, warning: ObservedEvent | undefined): boolean {
  return !!warning && warning.ageMs === undefined && !isPartial(pod) && !hasClock(snapshot);
}

function tightestContainer({ spec }: Pod): string | undefined {
  const limitOf = ({ resources }: Container): number =>
    amountIn(resources?.limits, 'memory') || Number.MAX_VALUE;
  return allContainers(spec).toSorted((left, right) => limitOf(left) - limitOf(right))[0]?.name;
}

function creationFault(
  snapshot: Snapshot,
  pod: Pod,
  events: readonly ObservedEvent[],
  reason: string | undefined,
): Fault | undefined {
  // A pod that ran before creates its containers again after a reboot, and keeps its start time.
  const ranBefore = pod.status.phase !== 'Pending';
  const node = snapshot.objects.get('Node', pod.spec.nodeName ?? '');
  const restarts = ranBefore ? [conditionOf(pod, 'Ready'), node && conditionOf(node, 'Ready')] : [];
  const forMs = Math.min(
    podAgeMs(snapshot, pod, events),
    ...restarts.flatMap((each) => agoMs(snapshot, each?.lastTransitionTime) ?? []),
  );
  const warning = events.findLast(isCreationWarning);
  const base = { pod, container: undefined, events, down: true, forMs };
  if (blamesSandboxImage(warning?.message)) return { ...base, kind: 'sandbox' };
  if (blamesMemoryLimit(warning?.message)) return { ...base, kind: 'oom', container: tightestContainer(pod) };
  const isShown =
    forMs > (warning ? WARNED_AFTER_MS : STUCK_AFTER_MS) ||
    isUntimed(snapshot, pod, warning) ||
    (!ranBefore && isDefinite(warning));
  if (!isShown && !isUndated(snapshot, pod, events)) return undefined;
  // Its init containers run again too, and may only be slow.
  const mayBeInitializing = ranBefore && !warning && reason !== 'ContainerCreating';
  return { ...base, kind: 'stuck', isTentative: !isShown || mayBeInitializing };
}

/** Whether its failures show that waiting will not make the container ready. */
function cannotPass(container: Container, events: readonly ObservedEvent[]): boolean {
  return PROBE_TYPES.some((type) => {
    const failures = failuresOf(events, type);
    if (failures[0]?.count !== undefined && timesSeen(failures) < TELLING_FAILURES) return false;
    const wrong = misdirectionOf(container, type, events);
    if (!wrong) return failures.some(({ message }) => NO_SUCH_TARGET.test(message));
    // A port that is not declared may yet be one that the program opens late.
    const lasts = failures.some(({ firstAgeMs = Infinity }) => firstAgeMs >= MINUTE_MS);
    return wrong.wrong === 'protocol' || wrong.isContradicted || lasts;
  });
}

/** `behind` is the first container that is not ready. With none, a readiness gate is holding the pod. */
function readinessFault(
  snapshot: Snapshot,
  pod: Pod,
  events: readonly ObservedEvent[],
  behind: Container | undefined,
): Fault | undefined {
  const container = behind ?? pod.spec.containers[0];
  const running = container && statusOf(pod, container)?.state?.running;
  const ready = conditionOf(pod, 'Ready');
  const own = behind ? eventsFor(events, behind.name) : events;
  const failing = PROBE_TYPES.flatMap((type) => failuresOf(own, type)).at(-1);
  const known = [running?.startedAt, ready?.lastTransitionTime].flatMap(
    (time) => agoMs(snapshot, time) ?? [],
  );
  const recordedMs = known.length > 0 ? Math.min(...known) : 0;
  const forMs = hasClock(snapshot) ? recordedMs : Math.max(recordedMs, failing?.firstAgeMs ?? 0);
  const patienceMs =
    (failing ? WARNED_AFTER_MS * 2 : STUCK_AFTER_MS) + (behind ? startAllowanceMs(behind) : 0);
  const isShown =
    forMs > patienceMs || isUntimed(snapshot, pod, failing) || (!!behind && cannotPass(behind, own));
  // One that has only just stopped being ready is long past its start, so waiting for that would not mend it.
  const runningMs =
    agoMs(snapshot, running?.startedAt) ??
    (isUndated(snapshot, pod, events) ? Infinity : podAgeMs(snapshot, pod, events));
  if (!isShown && runningMs <= patienceMs) return undefined;
  // Nothing waits for a batch pod to be Ready.
  const isBatch = controllerOf(pod)?.kind === 'Job' || (pod.spec.restartPolicy ?? 'Always') !== 'Always';
  const isTentative = !isShown || isBatch || !ready || (behind !== undefined && !running);
  return { kind: 'unready', pod, container: behind?.name, events: own, down: true, forMs, isTentative };
}

/** Faults that show only in how long the pod has been waiting. On a node that is down, that says nothing. */
function lingeringFault(snapshot: Snapshot, pod: Pod, events: readonly ObservedEvent[]): Fault | undefined {
  if (isReady(pod) || isUnscheduled(pod) || isNodeDown(snapshot.objects.get('Node', pod.spec.nodeName ?? '')))
    return undefined;
  const isPending = pod.status.phase === 'Pending';
  // Without conditions, the source does not say whether a running pod is ready.
  const saysUnready =
    conditionOf(pod, 'Ready') ?? pod.status.containerStatuses?.find(({ ready }) => ready === false);
  if (!isPending && !saysUnready) return undefined;
  const behind = allContainers(pod.spec).find((container) => {
    const status = statusOf(pod, container);
    return runsToCompletion(pod, container) ? isPending && !status?.state?.terminated : !status?.ready;
  });
  const { running, waiting, terminated } = (behind && statusOf(pod, behind)?.state) ?? {};
  if (waiting || (isPending && !running)) return creationFault(snapshot, pod, events, waiting?.reason);
  // An exit that is part of no loop is followed by a restart at once, or was the end of the container's work.
  return terminated ? undefined : readinessFault(snapshot, pod, events, behind);
}

/** A pod that failed for memory counts while it is fresh and its owner has no pod that does better. */
function finalOomKill(snapshot: Snapshot, pod: Pod): Fault[] {
  const killed = statusesOf(pod).find(({ state }) => state?.terminated?.reason === 'OOMKilled');
  if (!killed || pod.status.phase !== 'Failed' || pod.status.reason === 'Evicted') return [];
  if ((agoMs(snapshot, killed.state?.terminated?.finishedAt) ?? 0) > DAY_MS) return [];
  const { objects } = snapshot;
  const owner = topControllerOf(objects, pod);
  const doesBetter = (other: Pod): boolean =>
    other.status.phase !== 'Failed' &&
    (other.metadata.creationTimestamp ?? '') >= (pod.metadata.creationTimestamp ?? '') &&
    topControllerOf(objects, other)?.name === owner?.name;
  if (owner && objects.listIn('Pod', pod.metadata.namespace).some(doesBetter)) return [];
  return [
    { kind: 'oom', pod, container: killed.name, events: recentEventsOf(snapshot, refOf(pod)), down: false },
  ];
}

export function faultsOfPod(snapshot: Snapshot, pod: Pod): Fault[] {
  if (isFinished(pod) && !isTerminating(pod)) return finalOomKill(snapshot, pod);
  const events = recentEventsOf(snapshot, refOf(pod));
  if (isTerminating(pod)) {
    const forMs = agoMs(snapshot, pod.metadata.deletionTimestamp) ?? 0;
    return forMs > PAST_DEADLINE_MS
      ? [{ kind: 'terminating', pod, container: undefined, events, down: false, forMs }]
      : [];
  }
  const printed = printedStatusOf(pod);
  if (printed === 'Terminating' || (printed === 'Pending' && isUnscheduled(pod))) return [];
  const stated = statedFaults(snapshot, pod, events);
  if (stated.length > 0) return stated;
  const isRow = statusesOf(pod).length === 0 && (isPartial(pod) || pod.spec.containers.length === 0);
  const isPasted = isRow || pod.status.phase === 'CrashLoopBackOff';
  const pasted = isPasted ? pastedFault(snapshot, pod, events) : undefined;
  if (pasted) return [pasted];
  const lingering = lingeringFault(snapshot, pod, events);
  return lingering ? [isPasted ? { ...lingering, isTentative: true } : lingering] : [];
}

/** Quick to tell, and true of nearly every pod. */
function isPlainlyWell(pod: Pod): boolean {
  const { containerStatuses, initContainerStatuses = [], phase } = pod.status;
  const isSteady = ({ restartCount = 0, state, lastState }: ContainerStatus): boolean =>
    (restartCount === 0 || (restartCount < RESTARTS_OF_A_LOOP && !lastState?.terminated)) && !state?.waiting;
  if (phase !== 'Running' || !isReady(pod) || isTerminating(pod)) return false;
  return containerStatuses
    ? containerStatuses.every(isSteady) && initContainerStatuses.every(isSteady)
    : !isPartial(pod);
}

function mayBeUnwell(pod: Pod): boolean {
  return !isPlainlyWell(pod);
}

/** All but the plainly well. It has every pod that is not Ready, or is being deleted. */
export function doubtfulPods(objects: ObjectSet): readonly Pod[] {
  return objects.where('Pod', mayBeUnwell);
}

/** What was surely wrong with pods when the source was taken. Worked out once, however many forks ask. */
export function faultsInSource(snapshot: Snapshot): readonly Fault[] {
  return ensure(found, snapshot, () =>
    [...doubtfulPods(snapshot.objects), ...unlistedPods(snapshot)].flatMap((pod) =>
      isPlainlyWell(pod) ? [] : faultsOfPod(snapshot, pod).filter(({ isTentative }) => !isTentative),
    ),
  );
}
