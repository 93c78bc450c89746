import type { Cluster, TraceEvent } from '../../engine/cluster.js';
import { hasLocalData } from '../../engine/controllers/drain/drain-plan.js';
import { describeRef, keyOf } from '../../kube/reference.js';
import { parseTimestamp } from '../../kube/time.js';
import type { Pod } from '../../kube/types.js';
import { recordOf } from '../simulation.js';

const MILESTONE_KINDS = new Set([
  'ClusterVersion',
  'ClusterOperator',
  'MachineConfigPool',
  'KubeletConfig',
  'Node',
]);

/** An upgrade moves every pod, so its trace keeps the milestones and only those pod events that matter. */
export class UpgradeLog {
  private readonly startMs: number;
  private readonly placed = new Map<string, number>();
  private readonly warned = new Set<string>();
  /** Each moment at which something went well. */
  private readonly normalAtMs: number[] = [];
  private readonly withData = new Map<string, Pod>();
  private nodesDone = 0;

  /** Starts the fork's trace afresh. */
  constructor(
    private readonly fork: Cluster,
    private readonly onNodeDone?: (count: number) => void,
  ) {
    this.startMs = fork.nowMs;
    fork.trace.length = 0;
    fork.traceFilter = (event) => this.keeps(event);
  }

  /** A stall is noticed late, as when a node degrades after an hour. It began when things last went well. */
  stalledAtMs(lastProgressMs: number): number {
    return this.normalAtMs.findLast((atMs) => atMs <= lastProgressMs) ?? this.startMs;
  }

  /** The pods that were there at the start, and were evicted with data in an emptyDir. */
  get evictedWithData(): Pod[] {
    return [...this.withData.values()];
  }

  record(): ReturnType<typeof recordOf> {
    const record = recordOf(this.fork, this.startMs, this.placed);
    const pending = new Set(record.pending.map(describeRef));
    const timeline = record.timeline.filter(
      ({ reason, subject }) => reason !== 'FailedScheduling' || pending.has(describeRef(subject)),
    );
    return { ...record, timeline };
  }

  private noteEviction({ name, namespace }: TraceEvent['subject']): void {
    const pod = this.fork.store.get('Pod', name, namespace);
    if (pod && hasLocalData(pod) && (parseTimestamp(pod.metadata.creationTimestamp) ?? 0) <= this.startMs)
      this.withData.set(keyOf(pod), pod);
  }

  private keeps({ atMs, type, reason, subject, node }: TraceEvent): boolean {
    if (type === 'Normal' && this.normalAtMs.at(-1) !== atMs) this.normalAtMs.push(atMs);
    if (reason === 'Scheduled' && node) this.placed.set(node, (this.placed.get(node) ?? 0) + 1);
    if (reason === 'NodeDone') this.onNodeDone?.(++this.nodesDone);
    if (reason === 'Evicting') this.noteEviction(subject);
    if (MILESTONE_KINDS.has(subject.kind) || reason === 'Preempted') return true;
    if (type === 'Normal' || reason === 'EvictionRefused') return false;
    return this.warned.size < this.warned.add(`${reason} ${describeRef(subject)}`).size;
  }
}
