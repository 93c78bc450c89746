import { runActions, type Action } from '../../engine/actions.js';
import { refusalIn } from '../../engine/admission/refusal.js';
import type { Cluster } from '../../engine/cluster.js';
import { settle } from '../../engine/settle.js';
import { groupBy, unique } from '../../kube/collections.js';
import { InputError } from '../../kube/errors.js';
import { invalidObjectIn } from '../../kube/validation/refusal.js';
import { noteIntent } from '../../scenarios/availability/tracker.js';
import { grade } from '../../scenarios/grade.js';
import { outsetOf } from '../../scenarios/outset.js';
import { describeRace, otherOrders, placesRivals, RERUN_UNITS } from '../../scenarios/races.js';
import { assuming } from '../../scenarios/simulation.js';
import type { NotChecked } from '../../snapshot/snapshot.js';
import { reaches, type Fix, type Proof, type ProofVerdict } from '../finding.js';
import { stillDownIn } from '../impact.js';
import { findingIdOf, withDistinctTitles, type Remedy, type RuleDraft } from '../rule.js';
import { Survey } from '../survey.js';
import { ProofBudget } from './budget.js';
import {
  bystandersOf,
  lastingFailures,
  leaveAsTheyAre,
  staysWithinWorkloads,
  type Failing,
} from './bystanders.js';
import { renderActions } from '../commands/commands.js';
import { disruptionCosts } from './disruption.js';
import { spellOut } from '../commands/kubelet-config.js';
import { describeEach, effectOf, faultOfSequels, type FixEffect } from './harm.js';
import { isAbout, pairOf, rescueOf } from './pairs.js';
import { withPatchesJoined } from './joined-patches.js';
import { managementOf } from './managed-by.js';
import { standInFor } from './stand-ins.js';
import { commandsOf, withLooksJoined } from '../commands/steps.js';
import { subjectsOf } from '../symptom.js';
import { describeRef } from '../../kube/reference.js';
import { touchedRules } from './touched-rules.js';

const BEST_FIRST: readonly ProofVerdict[] = ['resolves', 'improves', 'not-run', 'no-effect', 'worsens'];
const MANY_PODS = 500;

const MAX_PAIRS_TRIED = 3;

interface Run {
  readonly proof: Proof;
  readonly costs: readonly string[];
  /** The finding is gone and nothing else is wrong, whatever doubt remains. */
  readonly isClean?: boolean;
  /** Whether another order of the same pods could end otherwise. */
  mayRace?(): boolean;
  /** The remedies for what the fix runs into. */
  complements?(): Remedy[];
}

interface Trial extends Run, Pick<Fix, 'managedBy' | 'toLast'> {
  readonly remedy: Remedy;
}

/** Of fixes with one verdict, those that bring no new trouble come first. */
function rankOf({ verdict, worse }: Proof): number {
  return 2 * BEST_FIRST.indexOf(verdict) + Number(worse.length > 0);
}

function topicOf({ rule, key, topic }: RuleDraft): string {
  return `${rule} ${topic ?? key}`;
}

function overBudget(draft: RuleDraft): string {
  return `The budget for proofs did not reach this far. Run diagnose with --finding ${findingIdOf(draft)} to prove it.`;
}

/** Stands for fixes that take runs of the double even to work out. */
function unknownRemedy(draft: RuleDraft): Remedy {
  return {
    name: 'work-out',
    title: 'Work out its fixes in a run of their own',
    actions: [],
    untested: overBudget(draft),
  };
}

function notRun(
  { metric }: RuleDraft,
  reason: string,
  verdict: ProofVerdict = 'not-run',
  before = metric?.before ?? null,
): Run {
  const figures = { metric: metric?.name ?? null, before, after: null };
  return {
    proof: { verdict, ...figures, condition: null, reason, worse: [], availability: [], ...assuming([]) },
    costs: [],
  };
}

/** `gone` says of each effect that the finding reports whether it is. */
function verdictOf(
  gone: readonly boolean[],
  change: number,
  sideEffects: boolean,
  isOnlyBlocked: boolean,
): ProofVerdict {
  if (change > 0) return 'worsens';
  if (gone.includes(true) || change < 0) return gone.every(Boolean) && !sideEffects ? 'resolves' : 'improves';
  return sideEffects && !isOnlyBlocked ? 'worsens' : 'no-effect';
}

/** Tries fixes: each is applied to a fork, the fork runs until it settles, and the rules run again. */
export class Prover {
  /** What the source lacks that the proofs rest on. */
  readonly gaps: NotChecked[] = [];
  private readonly presentTopics: ReadonlyMap<string, readonly RuleDraft[]>;
  private rerunUnits = RERUN_UNITS;
  private futureTopics: ReadonlySet<string> | undefined;
  private start: { readonly cluster: Cluster; readonly failing: readonly Failing[] } | undefined;

  /** Without `shortcuts`, every proof runs all pods and all rules in full. */
  constructor(
    private readonly survey: Survey,
    private readonly shortcuts = true,
  ) {
    this.presentTopics = groupBy(survey.drafts, topicOf);
  }

  /** The draft's fixes, best first. Those that the budget does not reach are not run. */
  fixesFor(draft: RuleDraft, budget = new ProofBudget(this.survey.cluster, Infinity)): Fix[] {
    const chosen = budget.spend(() => draft.remedies());
    // What was picked without its trial runs may lack their doubts, so none of it is proven.
    const remedies = chosen ??
      budget
        .spare(() => draft.remedies())
        ?.map((remedy) => ({ ...remedy, untested: remedy.untested ?? overBudget(draft) })) ?? [
        unknownRemedy(draft),
      ];
    const alone = withDistinctTitles(remedies).map((remedy) => this.try(draft, remedy, budget));
    // Making a harmful fix safe is worth the runs only where nothing simpler works.
    const isSolved = alone.some(({ isClean }) => isClean);
    const trials = alone.flatMap((trial) =>
      isSolved && trial.proof.verdict === 'worsens'
        ? [trial]
        : [trial, ...this.pairsWith(draft, trial, alone, budget)],
    );
    return trials
      .map((trial, index) => {
        const namesakes = trials.slice(0, index).filter(({ remedy }) => remedy.name === trial.remedy.name);
        return this.fixOf(draft, trial, namesakes.length > 0 ? `-${namesakes.length + 1}` : '');
      })
      .sort((left, right) => rankOf(left.proof) - rankOf(right.proof));
  }

  private try(draft: RuleDraft, proposed: Remedy, budget: ProofBudget): Trial {
    const remedy = withPatchesJoined(proposed);
    const { cluster } = this.survey;
    const management =
      remedy.managedBy === undefined
        ? managementOf(cluster, spellOut(cluster, remedy.actions))
        : { managedBy: remedy.managedBy, toLast: null };
    const { untested } = remedy;
    const run = budget.spend(() =>
      untested === undefined ? this.run(draft, remedy, management.managedBy) : notRun(draft, untested),
    );
    if (run) return { remedy, ...management, ...run };
    // Even the figure as it is now may take a run.
    const before = cluster.work.within(-1, () => draft.metric?.before) ?? null;
    return { remedy, ...management, ...notRun(draft, untested ?? overBudget(draft), 'not-run', before) };
  }

  /** The first pair that gets past what the fix ran into, if one does. */
  private pairsWith(
    draft: RuleDraft,
    first: Trial,
    alternatives: readonly Trial[],
    budget: ProofBudget,
  ): Trial[] {
    const worksAlone = new Set(alternatives.flatMap(({ remedy, isClean }) => (isClean ? [remedy.name] : [])));
    const pairs = (budget.spend(() => first.complements?.()) ?? [])
      .filter(({ name }) => !worksAlone.has(name))
      .flatMap((second) => pairOf(this.survey.cluster, draft, first.remedy, second) ?? []);
    for (const pair of pairs.slice(0, MAX_PAIRS_TRIED)) {
      const trial = this.try(draft, pair, budget);
      if (trial.isClean) return [trial];
    }
    return [];
  }

  private fixOf(draft: RuleDraft, { remedy, proof, costs, managedBy, toLast }: Trial, suffix: string): Fix {
    const isHarmful = proof.verdict === 'worsens';
    const { undo, manifests, warnings, ...rendered } = renderActions(
      this.survey.cluster,
      isHarmful ? [] : remedy.actions,
      draft.subjects,
    );
    const steps = isHarmful ? [] : [...rendered.steps, ...(remedy.steps ?? [])];
    return {
      id: `${findingIdOf(draft)}-${remedy.name}${suffix}`,
      title: remedy.title,
      kind: proof.availability.some(({ harm }) => harm === 'gone') ? 'workaround' : (remedy.kind ?? 'fix'),
      actions: remedy.actions,
      steps: withLooksJoined(steps),
      undoSteps: undo,
      commands: commandsOf(steps),
      undo: commandsOf(undo),
      manifests,
      costs: [...costs, ...warnings, ...(remedy.costs ?? [])],
      managedBy,
      toLast,
      proof,
    };
  }

  /** Whether it is wrong now or would be anyway. A fix is not blamed for it. */
  private isExpected(draft: RuleDraft): boolean {
    if (this.presentTopics.has(topicOf(draft))) return true;
    if (!this.futureTopics) {
      const { future, rules, registry, cluster } = this.survey;
      const unchanged = future.store.resourceVersion === cluster.store.resourceVersion;
      const isKnown = (rule: string, topic: string): boolean =>
        this.shortcuts && this.presentTopics.has(`${rule} ${topic}`);
      const later = (): readonly RuleDraft[] => new Survey(future, registry, rules, true, isKnown).drafts;
      this.futureTopics = new Set(unchanged ? [] : cluster.work.shared(later).map(topicOf));
    }
    return this.futureTopics.has(topicOf(draft));
  }

  private get isLarge(): boolean {
    return this.shortcuts && this.survey.cluster.store.count('Pod') >= MANY_PODS;
  }

  /** In a large cluster, what is due at this very moment is done once for all proofs. */
  private forkFor(draft: RuleDraft, actions: readonly Action[]): Cluster {
    const { survey } = this;
    if (!this.isLarge) return survey.fork();
    this.start ??= survey.cluster.work.shared(() => ({
      cluster: outsetOf(survey.cluster),
      failing: lastingFailures(survey),
    }));
    const fork = this.start.cluster.fork();
    leaveAsTheyAre(fork, bystandersOf(this.start.failing, draft, actions));
    return fork;
  }

  /** What the rules find after a fix. The faults that were there anyway matter only if there is a new one. */
  private surveyAfter(fork: Cluster, own: readonly RuleDraft[], actions: readonly Action[]): Survey {
    const { cluster, rules, registry } = this.survey;
    const mayDiffer =
      own.some(({ assume }) => assume) || !this.shortcuts
        ? () => true
        : touchedRules(cluster, fork, rules, actions);
    const mayIgnore = this.isLarge && actions.every(staysWithinWorkloads);
    const first = rules.filter(
      (rule) =>
        own.some((draft) => draft.rule === rule.name) ||
        (!(mayIgnore && rule.ignoresWorkloadEdits) && mayDiffer(rule)),
    );
    let isPartOnly = first.length < rules.length;
    const ownTopics = new Set(own.map(topicOf));
    const isKnown = (rule: string, topic: string): boolean => {
      const name = `${rule} ${topic}`;
      const known = this.shortcuts && !ownTopics.has(name) && this.presentTopics.has(name);
      isPartOnly ||= known;
      return known;
    };
    const survey = new Survey(fork, registry, first, true, isKnown);
    const hasNew = survey.drafts.some((each) => !this.isExpected(each));
    return isPartOnly && hasNew ? new Survey(fork, registry, rules, true) : survey;
  }

  /** Whether a later draft on its topic is still this fault, and not another that has its own finding. */
  private isSameFault(draft: RuleDraft, later: RuleDraft): boolean {
    const reported = ({ reports }: RuleDraft): string[] => subjectsOf(reports).map(describeRef);
    const others = this.presentTopics.get(topicOf(draft))?.filter(({ key }) => key !== draft.key) ?? [];
    const theirs = new Set(others.flatMap(reported));
    for (const ref of reported(draft)) theirs.delete(ref);
    return reported(later).length === 0 || !reported(later).every((ref) => theirs.has(ref));
  }

  private run(draft: RuleDraft, remedy: Remedy, managedBy: string | null): Run {
    const { cluster } = this.survey;
    const standIn = standInFor(cluster, remedy.actions, draft.subjects);
    const actions = standIn?.actions ?? spellOut(cluster, remedy.actions);
    const doubt =
      managedBy === null
        ? (remedy.doubt ?? standIn?.doubt)
        : `${managedBy} manages this, and would revert the edit.`;
    const runOn = (fork: Cluster): Run => this.runOn(fork, draft, actions, standIn?.edit, doubt);
    const startedAt = cluster.work.spent;
    const first = runOn(this.forkFor(draft, actions));
    if (first.proof.verdict !== 'resolves' || this.isLarge || !first.mayRace?.()) return first;
    const others = this.rerun(cluster.work.spent - startedAt, runOn);
    const failures = others.filter(({ proof }) => proof.verdict !== 'resolves');
    if (failures.length === 0) return first;
    const { worse, reason: why } = failures[0]!.proof;
    const reason = [worse[0] ?? why, describeRace(failures.length, others.length + 1)]
      .filter(Boolean)
      .join(' ');
    return { ...first, proof: { ...first.proof, verdict: 'improves', condition: null, reason } };
  }

  /** Reruns have a budget of their own, so that they leave no other fix unproven. */
  private rerun(cost: number, runOn: (fork: Cluster) => Run): Run[] {
    const { work } = this.survey.cluster;
    return work.shared(() => {
      const startedAt = work.spent;
      const runs = Array.from(otherOrders(this.survey.fork(), cost, this.rerunUnits / 2), (fork) =>
        runOn(fork),
      );
      this.rerunUnits -= work.spent - startedAt;
      return runs;
    });
  }

  private runOn(
    fork: Cluster,
    draft: RuleDraft,
    actions: readonly Action[],
    edit: ((fork: Cluster) => void) | undefined,
    doubt: string | undefined,
  ): Run {
    const { cluster } = this.survey;
    try {
      draft.assume?.(fork);
      noteIntent(fork, actions);
      runActions(fork, actions);
      if (edit) {
        edit(fork);
        settle(fork);
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (refusalIn(error) ?? invalidObjectIn(error))
        return notRun(draft, `The API server refuses it: ${error.message}.`, 'no-effect');
      return notRun(draft, `The double could not apply it: ${error.message}.`);
    }
    const run = this.judge(draft, fork, actions, doubt);
    return { ...run, costs: [...disruptionCosts(cluster, fork, this.survey.future), ...run.costs] };
  }

  /** What is new where a fix ends, or holds up the workloads that it leaves short. */
  private obstaclesAfter({ end, hurt, wanting }: FixEffect): RuleDraft[] {
    const short = new Set([...hurt, ...wanting].map(({ workload }) => describeRef(workload)));
    return new Survey(end, this.survey.registry, undefined, true)
      .chains()
      .filter(({ draft }) => (short.size > 0 ? isAbout(end, draft, short) : !this.isExpected(draft)))
      .flatMap(({ roots }) => [...roots]);
  }

  private judge(
    draft: RuleDraft,
    fork: Cluster,
    actions: readonly Action[],
    ownDoubt: string | undefined,
  ): Run {
    const { metric } = draft;
    const after = fork.needs.includingForks(() => metric?.measure(fork) ?? null);
    const effect = effectOf(this.survey, draft, fork, actions);
    const { availability, hurt, wanting, waitsFor } = effect;
    // Before the rules run on the fork, for what they look up is not the fix's need.
    const graded = grade(fork, { failed: false });
    // Harm that is only for want of something that the source may lack is no proof against the fix.
    const harmDoubt =
      hurt.length + wanting.length > 0 && waitsFor ? grade(fork, { failed: true, waitsFor }).doubt : null;
    const own = [draft, ...(draft.siblings ?? [])];
    const survey = this.surveyAfter(fork, own, actions);
    const byTopic = groupBy(survey.drafts, topicOf);
    const gone = own.map(
      (each) => !byTopic.get(topicOf(each))?.some((later) => this.isSameFault(each, later)),
    );
    // However slight a new finding is, the fix is not whole if that keeps its own workload short.
    const subjects = new Set(draft.subjects.map(describeRef));
    const short = availability
      .filter((each) => each.after < each.desired)
      .map(({ workload }) => describeRef(workload));
    const ownShort = new Set(short.filter((each) => subjects.has(each)));
    const isWorse = (each: RuleDraft): boolean =>
      (reaches(each.severity, 'warning') || (ownShort.size > 0 && isAbout(fork, each, ownShort))) &&
      !this.isExpected(each);
    const brought = (survey.drafts.some(isWorse) ? survey.chains() : []).filter((chain) =>
      isWorse(chain.draft),
    );
    const harmed = new Set([...hurt, ...wanting].map(({ workload }) => describeRef(workload)));
    const worse = [
      ...describeEach([...hurt, ...effect.gone, ...wanting]),
      ...brought.flatMap(({ draft: each }) => (isAbout(fork, each, harmed) ? [] : [each.summary])),
    ];
    const change = metric ? after! - metric.before : 0;
    const isOnlyBlocked = worse.length === describeEach(wanting).length;
    const found = hurt.length > 0 ? 'worsens' : verdictOf(gone, change, worse.length > 0, isOnlyBlocked);
    const verdict = harmDoubt !== null && hurt.length > 0 ? 'not-run' : found;
    const helps = verdict === 'resolves' || verdict === 'improves';
    const remainder = (): string | undefined => {
      // Another fault, which has its own finding, can keep the workload down once this one is gone.
      const down = stillDownIn(fork, this.survey.cluster, draft);
      return down ? `${down}, for another cause.` : faultOfSequels(this.survey, draft, fork, effect);
    };
    const doubt =
      ownDoubt ??
      (graded.condition === null ? graded.doubt : null) ??
      (verdict === 'resolves' ? remainder() : null) ??
      null;
    const doubted = helps && doubt !== null;
    if (helps) this.gaps.push(...graded.notChecked);
    const proof: Proof = {
      verdict: doubted ? 'improves' : verdict,
      metric: metric?.name ?? null,
      before: metric?.before ?? null,
      after,
      condition: verdict === 'resolves' && !doubted ? graded.condition : null,
      reason: harmDoubt ?? (doubted ? doubt : null),
      worse,
      availability,
      ...assuming(fork.assumptions),
    };
    const complements = (): Remedy[] =>
      effect.gone.length > 0
        ? [rescueOf(effect.gone.map(({ workload }) => workload))]
        : unique(worse.length > 0 ? this.obstaclesAfter(effect) : []).flatMap((each) => each.remedies());
    const mayRace = (): boolean => placesRivals(fork, effect.end);
    return { proof, costs: effect.costs, isClean: verdict === 'resolves', mayRace, complements };
  }
}
