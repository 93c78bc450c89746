import { conditionOf } from '../../kube/conditions.js';
import { isActive, isFinished, isReady } from '../../kube/pods.js';
import { keyOf } from '../../kube/reference.js';
import { parseTimestamp, SECOND_MS } from '../../kube/time.js';
import type { KubeObject, Pod } from '../../kube/types.js';

export function createdAtMs({ metadata }: KubeObject): number {
  return parseTimestamp(metadata.creationTimestamp) ?? 0;
}

/** Whether a write leaves alone all that pods are counted by, as most of a kubelet's do. */
export function countsTheSame(before: Pod | undefined, after: Pod | undefined): boolean {
  if (!before || !after) return false;
  const old = before.metadata;
  const next = after.metadata;
  if (old.labels !== next.labels || old.ownerReferences !== next.ownerReferences) return false;
  if (old.deletionTimestamp !== next.deletionTimestamp || isFinished(before) !== isFinished(after))
    return false;
  return !isReady(before) && !isReady(after);
}

/** When a pod counts as available: never while it is not Ready. */
export function availableAtMs(pod: Pod, minReadySeconds = 0): number {
  const ready = conditionOf(pod, 'Ready');
  if (ready?.status !== 'True') return Infinity;
  if (minReadySeconds === 0) return -Infinity;
  return (parseTimestamp(ready.lastTransitionTime) ?? -Infinity) + minReadySeconds * SECOND_MS;
}

/** The next moment at which one of the pods becomes available by waiting alone. */
export function nextAvailableMs(pods: readonly Pod[], minReadySeconds: number, nowMs: number): number {
  let nextMs = Infinity;
  for (const pod of pods) {
    const atMs = availableAtMs(pod, minReadySeconds);
    if (atMs > nowMs) nextMs = Math.min(nextMs, atMs);
  }
  return nextMs;
}

/** Keys that fall due at a time. Asking costs nothing until the earliest one does. */
export class DueTimes {
  private readonly times: Map<string, number>;
  private earliestMs: number;

  constructor(from?: DueTimes) {
    this.times = new Map(from?.times);
    this.earliestMs = from?.earliestMs ?? Infinity;
  }

  get size(): number {
    return this.times.size;
  }

  /** No later than the first key's time. */
  get nextMs(): number {
    return this.times.size > 0 ? this.earliestMs : Infinity;
  }

  set(key: string, atMs: number): void {
    if (atMs === Infinity) return void this.times.delete(key);
    this.times.set(key, atMs);
    this.earliestMs = Math.min(this.earliestMs, atMs);
  }

  takeDue(nowMs: number): string[] {
    if (nowMs < this.earliestMs) return [];
    const due: string[] = [];
    this.earliestMs = Infinity;
    for (const [key, atMs] of this.times) {
      if (atMs <= nowMs) due.push(key);
      else this.earliestMs = Math.min(this.earliestMs, atMs);
    }
    for (const key of due) this.times.delete(key);
    return due;
  }
}

/** Running totals over a set of pods, so that one pod's change costs the same in a set of any size. */
export class PodTally {
  active: number;
  ready: number;
  /** Being deleted, and not yet stopped. */
  stopping: number;
  private readonly maturing: DueTimes;

  constructor(
    readonly minReadySeconds: number,
    from?: PodTally,
  ) {
    this.active = from?.active ?? 0;
    this.ready = from?.ready ?? 0;
    this.stopping = from?.stopping ?? 0;
    this.maturing = new DueTimes(from?.maturing);
  }

  get nextAvailableMs(): number {
    return this.maturing.nextMs;
  }

  count(pod: Pod, sign: 1 | -1): void {
    if (!isActive(pod)) {
      if (!isFinished(pod)) this.stopping += sign;
      return;
    }
    this.active += sign;
    if (!isReady(pod)) return;
    this.ready += sign;
    if (this.minReadySeconds === 0) return;
    this.maturing.set(keyOf(pod), sign > 0 ? availableAtMs(pod, this.minReadySeconds) : Infinity);
  }

  available(nowMs: number): number {
    this.maturing.takeDue(nowMs);
    return this.ready - this.maturing.size;
  }
}
