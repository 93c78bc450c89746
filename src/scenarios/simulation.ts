import type { Assumption, Cluster } from '../engine/cluster.js';
import { conditionOf } from '../kube/conditions.js';
import { isUnscheduled } from '../kube/pods.js';
import { distinctRefs, refOf, refTo, type ObjectRef } from '../kube/reference.js';
import { SECOND_MS } from '../kube/time.js';
import type { NotChecked } from '../snapshot/snapshot.js';
import { describeAutoscaling, type Autoscaling } from './autoscaling.js';
import type { Assessment, Availability } from './availability/availability.js';
import { describeWorst } from './availability/wording.js';
import { grade, type Ending, type Outcome } from './grade.js';

export type { Outcome };

export interface Blocker {
  readonly subject: ObjectRef;
  readonly reason: string;
}

/** A pod left without a node, and the scheduler's message. */
export interface PendingPod extends ObjectRef {
  readonly message: string | null;
}

export interface TimelineEntry {
  /** Since the run began. */
  readonly seconds: number;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly subject: ObjectRef;
  readonly node: string | null;
  readonly message: string;
}

/** What a run took for granted. */
export interface Assumed {
  /** Each as one text, which ends with the command that would check it, if there is one. */
  readonly assumptions: readonly string[];
  /** The same, with the command apart. */
  readonly assumed: readonly Assumption[];
}

/** The answer to "what happens if". A field that does not apply is null. */
export interface Simulation extends Assumed {
  /** `place`, `drain`, `rollout` and so on. */
  readonly scenario: string;
  readonly outcome: Outcome;
  /** The answer, in a sentence or two. */
  readonly summary: string;
  /** Each workload that the run touches, and each Service that loses endpoints, worst first. */
  readonly availability: readonly Availability[];
  /** The one command that would settle an inconclusive run, if gathering can. */
  readonly gather: string | null;
  /** Further lines that this kind of run has to show. */
  readonly details: readonly string[];
  readonly seconds: number | null;
  readonly waves: number | null;
  /** The pods that this run placed, with every node listed that is there at its end. */
  readonly podsPerNode: Readonly<Record<string, number>>;
  readonly pending: readonly PendingPod[];
  /** The nodes that autoscalers added, and the pods that got none. Null if the source shows no autoscaler. */
  readonly autoscaling: Autoscaling | null;
  readonly blockers: readonly Blocker[];
  /** Where a drain, a rollout or an upgrade stands still: nodes, or a blocker that is on none. */
  readonly stalledOn?: readonly ObjectRef[];
  readonly timeline: readonly TimelineEntry[];
  readonly notChecked: readonly NotChecked[];
}

export function placesOf(
  blockers: readonly { readonly subject: ObjectRef; readonly node?: string | null }[],
): ObjectRef[] {
  return distinctRefs(blockers.map(({ subject, node }) => (node ? refTo('Node', node) : subject)));
}

export function assuming(assumed: readonly Assumption[]): Assumed {
  return {
    assumptions: assumed.map(({ text, check }) => (check ? `${text} Check: ${check}` : text)),
    assumed,
  };
}

export type Conclusion = Pick<
  Simulation,
  'outcome' | 'summary' | 'availability' | 'gather' | 'notChecked' | 'autoscaling'
>;

/** Grades a run. The summary gives its result, what that does to workloads, and then what could change it. */
export function conclude(
  fork: Cluster,
  result: string,
  ending: Ending & { assessment: Assessment },
): Conclusion {
  const { outcome, doubt, gather, notChecked, autoscaling } = grade(fork, ending);
  const { availability } = ending.assessment;
  const worst = describeWorst(availability);
  const told = outcome === 'degraded' ? [worst, result] : [result, worst];
  const summary = [...told, describeAutoscaling(autoscaling), doubt && `That is not certain. ${doubt}`]
    .filter(Boolean)
    .join(' ');
  return { outcome, summary, availability, gather, notChecked, autoscaling };
}

type Recorded = Pick<Simulation, 'podsPerNode' | 'pending' | 'timeline'> & Assumed;

function placementsIn({ trace }: Cluster): Map<string, number> {
  const placed = new Map<string, number>();
  for (const { reason, node } of trace) {
    if (reason === 'Scheduled' && node) placed.set(node, (placed.get(node) ?? 0) + 1);
  }
  return placed;
}

/** What every run reports, read from a fork that was made for it at `startMs`. */
export function recordOf(fork: Cluster, startMs: number, placements = placementsIn(fork)): Recorded {
  const placed = new Map(fork.store.list('Node').map(({ metadata }) => [metadata.name, 0]));
  for (const [node, pods] of placements) if (placed.has(node)) placed.set(node, pods);
  return {
    podsPerNode: Object.fromEntries(placed),
    pending: fork.store
      .unboundPods()
      .filter(isUnscheduled)
      .map((pod) => ({ ...refOf(pod), message: conditionOf(pod, 'PodScheduled')?.message ?? null })),
    timeline: fork.trace.map(({ atMs, type, reason, subject, node, message }) => ({
      seconds: (atMs - startMs) / SECOND_MS,
      type,
      reason,
      subject,
      node: node ?? null,
      message,
    })),
    ...assuming(fork.assumptions),
  };
}
