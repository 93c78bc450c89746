import type { Cluster } from '../../engine/cluster.js';
import { rolloutBlockers, type RolloutCause } from '../../engine/controllers/rollout-blockers.js';
import { rolloutProgress, type Rollable } from '../../engine/controllers/rollout-status.js';
import { sameTemplate } from '../../engine/controllers/templates.js';
import { isKindWith } from '../../kube/kinds.js';
import type { Standing } from './standing.js';
import { AvailabilityTracker } from './tracker.js';

/** Its owner holds it back on purpose, or the source does not show enough to run it. */
const NO_STALL: readonly RolloutCause[] = ['paused', 'on-delete', 'not-captured'];

/** The workload, if it had all its pods, was given a new template, and has not finished rolling that out. */
export function unfinishedRollout(run: Cluster, { tally: { ref }, before }: Standing): Rollable | undefined {
  const workload = run.store.find(ref);
  if (!workload || !isKindWith(workload, 'rollsOut') || rolloutProgress(workload).complete) return undefined;
  const was = run.observer(AvailabilityTracker).origin.store.current(workload);
  return was && before >= rolloutProgress(was).desired && !sameTemplate(was, workload) ? workload : undefined;
}

/** For a run that has settled. */
export function hasStalled(run: Cluster, workload: Rollable): boolean {
  const blockers = rolloutProgress(workload).complete ? [] : rolloutBlockers(run, workload);
  return blockers.length > 0 && !blockers.some(({ cause }) => NO_STALL.includes(cause));
}

/** For a run that has settled. A count of Ready pods does not show this harm, since the old ones stay. */
export function withStall(run: Cluster, standing: Standing): Standing {
  const workload = standing.harm === null && unfinishedRollout(run, standing);
  return workload && hasStalled(run, workload) ? { ...standing, harm: 'stalled' } : standing;
}
