import { sumOf } from '../../kube/collections.js';
import { conditionOf } from '../../kube/conditions.js';
import { isTerminating, priorityOf } from '../../kube/pods.js';
import { isEmptySelector, matchesSelector } from '../../kube/selectors.js';
import { parseTimestamp } from '../../kube/time.js';
import type { Pod, PodDisruptionBudget } from '../../kube/types.js';
import type { Cluster } from '../core/cluster.js';
import { COSTS } from '../core/work.js';
import type { Attempt } from './attempt.js';
import type { Rejection } from './framework.js';
import { Histogram } from './histogram.js';
import type { Resident } from './node-table.js';

/** Added to each priority, so that more victims never sum to less than fewer. */
const PRIORITY_OFFSET = 2 ** 31;
const MIN_CANDIDATES = 100;
const CANDIDATE_SHARE = 0.1;
/** After an early rejection the later plugins have no state, and taking the first victim off a node fails. */
export const UNPREPARED =
  'running RemovePod on PreFilter plugin "PodTopologySpread": reading "PreFilterPodTopologySpread" from cycleState: not found';

export const NOT_HELPFUL = ['Preemption is not helpful for scheduling'];
export const NO_VICTIMS = ['No preemption victims found for incoming pod'];
export const NEVER_PREEMPTS = 'not eligible due to preemptionPolicy=Never.';

/** A node where the pod would fit once the victims are gone. */
export interface Candidate {
  readonly node: string;
  readonly victims: readonly Pod[];
  readonly budgetViolations: number;
}

export type Preemption =
  /** Every candidate that is as good as the best. */
  | { readonly best: readonly Candidate[] }
  | { readonly ineligible: string }
  /** Why preempting would help on no node. */
  | { readonly futile: Histogram };

interface Occupant {
  readonly resident: Resident;
  readonly pod: Pod;
  readonly startMs: number;
}

function moreImportantFirst(left: Occupant, right: Occupant): number {
  return priorityOf(right.pod) - priorityOf(left.pod) || left.startMs - right.startMs;
}

/** The occupants whose removal would overdraw a budget, when those before them have gone already. */
function overdrawing({ store }: Cluster, occupants: readonly Occupant[]): Set<Occupant> {
  const allowed = new Map<PodDisruptionBudget, number>();
  const found = new Set<Occupant>();
  for (const occupant of occupants) {
    const { name, namespace, labels = {} } = occupant.pod.metadata;
    if (Object.keys(labels).length === 0) continue;
    for (const budget of store.listIn('PodDisruptionBudget', namespace)) {
      const { spec, status } = budget;
      if (isEmptySelector(spec.selector) || !matchesSelector(spec.selector, labels)) continue;
      if (Object.hasOwn(status.disruptedPods ?? {}, name)) continue;
      allowed.set(budget, (allowed.get(budget) ?? status.disruptionsAllowed ?? 0) - 1);
      if (allowed.get(budget)! < 0) found.add(occupant);
    }
  }
  return found;
}

export function hasLowerPriority({ pod, plan }: Attempt, node: number): boolean {
  const priority = priorityOf(pod);
  return (
    priority > plan.table.lowestPriority &&
    plan.table.residents[node]!.some((each) => priorityOf(each.pod) < priority)
  );
}

function lowerPriorityOn(cluster: Cluster, attempt: Attempt, node: number): Occupant[] {
  if (!hasLowerPriority(attempt, node)) return [];
  const lower = attempt.plan.table.residents[node]!.filter(
    ({ pod }) => priorityOf(pod) < priorityOf(attempt.pod),
  );
  // Pods that started in the same second are in no order. A trial draws on a copy, and so changes nothing.
  return (cluster.takesChances ? cluster.random.fork().shuffled(lower) : lower)
    .map((resident) => {
      const pod = cluster.store.at('Pod', resident.key) ?? resident.pod;
      return { resident, pod, startMs: parseTimestamp(pod.status.startTime) ?? cluster.nowMs };
    })
    .sort(moreImportantFirst);
}

/** Takes every lower pod off the node, then lets back as many as can stay: those under a budget first. */
export function victimsOn(cluster: Cluster, attempt: Attempt, node: number): Candidate | readonly string[] {
  const { table } = attempt.plan;
  const lower = lowerPriorityOn(cluster, attempt, node);
  if (lower.length === 0) return NO_VICTIMS;
  cluster.work.add(COSTS.victim * lower.length);
  const residents = table.residents[node]!;
  for (const { resident } of lower) table.remove(node, resident, 'trial');
  const hopeless = attempt.filter(node) ?? attempt.rejection(node);
  const guarded = overdrawing(cluster, lower);
  const victims = hopeless
    ? lower
    : [...guarded, ...lower.filter((each) => !guarded.has(each))].filter(({ resident }) => {
        table.add(node, resident, 'trial');
        const inTheWay = attempt.rejection(node) !== undefined;
        if (inTheWay) table.remove(node, resident, 'trial');
        return inTheWay;
      });
  for (const { resident } of victims) table.add(node, resident, 'trial');
  // A trial leaves no trace, not even in the order of the pods.
  table.residents[node] = residents;
  if (hopeless) return hopeless.reasons;
  if (attempt.behaviour.victimsSortedByImportance) victims.sort(moreImportantFirst);
  return {
    node: table.nameOf(node),
    victims: victims.map(({ pod }) => pod),
    budgetViolations: victims.filter((victim) => guarded.has(victim)).length,
  };
}

/** Upstream's order of preference. Lower is better in each. */
function costsOf({ victims, budgetViolations }: Candidate, nowMs: number): number[] {
  const highest = Math.max(...victims.map(priorityOf));
  const starts = victims
    .filter((pod) => priorityOf(pod) === highest)
    .map((pod) => parseTimestamp(pod.status.startTime) ?? nowMs);
  return [
    budgetViolations,
    victims[0] ? priorityOf(victims[0]) : -Infinity,
    sumOf(victims, (pod) => priorityOf(pod) + PRIORITY_OFFSET),
    victims.length,
    -Math.min(...starts),
  ];
}

function cheapest(candidates: readonly Candidate[], nowMs: number): Candidate[] {
  let left = candidates.map((candidate) => ({ candidate, costs: costsOf(candidate, nowMs) }));
  for (let rank = 0; rank < left[0]!.costs.length; rank++) {
    const lowest = Math.min(...left.map(({ costs }) => costs[rank]!));
    left = left.filter(({ costs }) => costs[rank] === lowest);
  }
  return left.map(({ candidate }) => candidate);
}

function isLeaving({ behaviour }: Attempt, pod: Pod): boolean {
  const wasPreempted = conditionOf(pod, 'DisruptionTarget')?.reason === 'PreemptionByScheduler';
  return isTerminating(pod) && (wasPreempted || !behaviour.waitsOnlyForPreemptedPods);
}

/** Older schedulers record nothing for a node that they did not look at, and so take it for a hopeful one. */
export function isWorthTrying({ behaviour, plan }: Attempt, rejection: Rejection): boolean {
  if (rejection === plan.earlyRejection) return plan.screening.triesPreemption ?? false;
  return rejection === plan.screening.narrowed?.others
    ? behaviour.narrowingNeedsEveryNode
    : rejection.resolvable;
}

function whyIneligible(
  cluster: Cluster,
  attempt: Attempt,
  rejections: readonly Rejection[],
): string | undefined {
  const { spec, status } = attempt.pod;
  if (spec.preemptionPolicy === 'Never') return NEVER_PREEMPTS;
  const nominated = attempt.plan.table.numberOf(status.nominatedNodeName);
  if (nominated === undefined || !rejections[nominated]!.resolvable) return undefined;
  const victimsLeaving = lowerPriorityOn(cluster, attempt, nominated).some(({ pod }) =>
    isLeaving(attempt, pod),
  );
  return victimsLeaving ? 'not eligible due to a terminating pod on the nominated node.' : undefined;
}

function enoughCandidates(hopefulCount: number): number {
  return Math.max(MIN_CANDIDATES, Math.floor(hopefulCount * CANDIDATE_SHARE));
}

/** Where among the hopeful nodes a sampled search starts. */
export function drawStart({ random }: Cluster, hopefulCount: number): number {
  return hopefulCount > enoughCandidates(hopefulCount) ? random.below(hopefulCount) : 0;
}

/** With `sampled`, it starts at a random node and stops once it has enough candidates, as the real search does. */
export function preempt(
  cluster: Cluster,
  attempt: Attempt,
  rejections: readonly Rejection[],
  sampled: boolean,
): Preemption {
  const ineligible = whyIneligible(cluster, attempt, rejections);
  if (ineligible) return { ineligible };
  const hopeful = rejections.flatMap((rejection, node) => (isWorthTrying(attempt, rejection) ? [node] : []));
  if (attempt.plan.earlyRejection && hopeful.some((node) => hasLowerPriority(attempt, node)))
    return { ineligible: UNPREPARED };
  const enough = sampled ? enoughCandidates(hopeful.length) : Infinity;
  const offset = sampled ? drawStart(cluster, hopeful.length) : 0;
  const futile: (readonly string[])[] = rejections.map(() => NOT_HELPFUL);
  const candidates: Candidate[] = [];
  for (const node of [...hopeful.slice(offset), ...hopeful.slice(0, offset)]) {
    const result = victimsOn(cluster, attempt, node);
    if ('victims' in result) candidates.push(result);
    else futile[node] = result;
    if (candidates.length >= enough && candidates.some((each) => each.budgetViolations === 0)) break;
  }
  return candidates.length > 0
    ? { best: cheapest(candidates, cluster.nowMs) }
    : { futile: Histogram.of(futile) };
}
