import type { Action } from '../../engine/actions.js';
import type { Cluster } from '../../engine/cluster.js';
import { ensure } from '../../kube/collections.js';
import { describeRef } from '../../kube/reference.js';
import { assess, type Assessment, type Availability } from '../../scenarios/availability/availability.js';
import { isService } from '../../scenarios/availability/standing.js';
import { describeAvailability, goesDown, isHarmed } from '../../scenarios/availability/wording.js';
import { isUpgradeUnderWay } from '../../scenarios/upgrade/plan.js';
import type { RuleDraft } from '../rule.js';
import type { Survey } from '../survey.js';

const ENTRIES_TOLD = 3;
/** Each is a drain of its own. */
const OTHER_SEQUELS_RUN = 3;

/** What a fix does to workloads. */
export interface FixEffect extends Assessment {
  /** Where the fix leads: its own run, or the drain that it is to allow. */
  readonly end: Cluster;
  /** What it leaves with less than it had. Such a fix is harmful. */
  readonly hurt: readonly Availability[];
  /** The pods with no controller that it removes. Such a fix is at best a workaround. */
  readonly gone: readonly Availability[];
  /** What is left wanting, because something else stands in the way. */
  readonly wanting: readonly Availability[];
  /** The outages that pass, and what a running upgrade goes on to remove. */
  readonly costs: readonly string[];
}

const sequelsWithoutFix = new WeakMap<object, Cluster>();

export function describeEach(entries: readonly Availability[]): string[] {
  const workloads = entries.filter(({ workload }) => !isService(workload));
  const told = workloads.length > 0 ? workloads : entries;
  const sentences = told
    .slice(0, ENTRIES_TOLD)
    .map((entry) => [describeAvailability(entry), entry.reason].filter(Boolean).join(' '));
  return told.length > ENTRIES_TOLD ? [...sentences, `So do ${told.length - ENTRIES_TOLD} more.`] : sentences;
}

/** Compares a settled fork with the cluster left alone, both after whatever the fix is meant to make possible. */
export function effectOf(
  survey: Survey,
  draft: RuleDraft,
  fork: Cluster,
  actions: readonly Action[],
): FixEffect {
  const { sequel } = draft;
  const end = sequel ? fork.needs.includingForks(() => sequel(fork)) : fork;
  const leftAlone = (): Cluster =>
    sequel ? ensure(sequelsWithoutFix, sequel, () => sequel(survey.future)) : survey.future;
  const assessment = assess(end, { hasSettled: true, skipsRollouts: true, leftAlone });
  const harmed = assessment.availability.filter(isHarmed);
  const targets = actions.flatMap((action) => ('target' in action ? [action.target] : []));
  const near = new Set([...draft.subjects, ...targets].map(({ namespace }) => namespace));
  // A fix that frees an upgrade is not to blame for all that the upgrade then meets.
  const freesUpgrade = harmed.length > 0 && isUpgradeUnderWay(survey.cluster.store);
  const isLater = ({ workload }: Availability): boolean => freesUpgrade && !near.has(workload.namespace);
  const isRemoved = ({ harm }: Availability): boolean => harm === 'gone' || harm === 'failed';
  const gone = harmed.filter((entry) => entry.harm === 'gone' && !isLater(entry));
  const followsGone = ({ workload }: Availability): boolean => gone.length > 0 && isService(workload);
  const hurt = harmed.filter(
    (entry) => entry.harm !== 'short' && entry.harm !== 'gone' && !isLater(entry) && !followsGone(entry),
  );
  // The sequel would take the others down with any fix.
  const outages = assessment.availability.filter(
    (entry) => !isHarmed(entry) && goesDown(entry) && (!sequel || near.has(entry.workload.namespace)),
  );
  const shortAnyway = assessment.availability.filter(
    (entry) =>
      sequel &&
      !isHarmed(entry) &&
      !isService(entry.workload) &&
      entry.after < Math.min(entry.before, entry.desired),
  );
  return {
    ...assessment,
    end,
    hurt,
    gone,
    wanting: harmed.filter((entry) => !hurt.includes(entry) && !isRemoved(entry) && !followsGone(entry)),
    costs: [
      ...describeEach([...harmed.filter((entry) => isLater(entry) && isRemoved(entry)), ...outages]),
      ...shortAnyway
        .slice(0, ENTRIES_TOLD)
        .map(
          ({ workload, after, desired }) =>
            `${describeRef(workload)} ends the drain at ${after} of ${desired}, with or without this fix.`,
        ),
    ],
  };
}

function budgetsOf({ subjects }: RuleDraft): string[] {
  return subjects.filter(({ kind }) => kind === 'PodDisruptionBudget').map(describeRef);
}

/** What goes wrong after a fix in the finding's own drain, or in that of a budget which it says is held closed. */
export function faultOfSequels(
  survey: Survey,
  draft: RuleDraft,
  fork: Cluster,
  { end }: FixEffect,
): string | undefined {
  if (draft.sequel) return draft.faultOfSequel?.(end, fork);
  const budgets = new Set(budgetsOf(draft));
  const drains = (budgets.size > 0 ? survey.everyDraft() : []).filter(
    (each) => each.sequel && budgetsOf(each).some((budget) => budgets.has(budget)),
  );
  for (const { sequel, faultOfSequel } of drains.slice(0, OTHER_SEQUELS_RUN)) {
    const fault = faultOfSequel?.(sequel!(fork), fork);
    if (fault) return fault;
  }
  return undefined;
}
