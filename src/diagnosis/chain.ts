import { groupBy, unique } from '../kube/collections.js';
import { describeRef, distinctRefs } from '../kube/reference.js';
import { countOf, listOf } from '../kube/wording.js';
import { IMPACT_LEVELS, SEVERITIES } from './finding.js';
import { distinctRemedies, symptomsOf, type Draft, type Remedy, type RuleDraft } from './rule.js';
import { subjectsOf } from './symptom.js';

const SIBLINGS_TOLD = 5;

/** What a draft takes over from any that joins it. */
function joined(draft: RuleDraft, others: readonly RuleDraft[]): RuleDraft {
  const all = [draft, ...others];
  const assumptions = all.flatMap(({ assume }) => assume ?? []);
  return {
    ...draft,
    severity: SEVERITIES.find((each) => all.some(({ severity }) => severity === each))!,
    subjects: distinctRefs(all.flatMap(({ subjects }) => subjects)),
    affects: all.flatMap(({ affects = [], explains }) => [...affects, ...subjectsOf(explains)]),
    takenIn: [...(draft.takenIn ?? []), ...others.flatMap(symptomsOf)],
    harm: IMPACT_LEVELS.find((level) => all.some(({ harm }) => harm === level)),
    assume: assumptions.length > 0 ? (fork) => assumptions.forEach((assume) => assume(fork)) : undefined,
  };
}

/** Without the lists that grow with all that it holds up. */
function inShort(draft: RuleDraft): RuleDraft {
  return {
    ...draft,
    subjects: [],
    affects: [],
    reports: [],
    explains: [],
    takenIn: [],
    cause: [],
    evidence: [],
  };
}

/**
 * The draft with its causes ahead of its own account. Those that it restates give only their subjects. Those that are
 * `toldElsewhere` in the same finding give no lists, or a root with a thousand effects would be copied into each.
 */
export function withCauses(
  draft: RuleDraft,
  causes: readonly RuleDraft[],
  isRestated: (cause: RuleDraft) => boolean,
  toldElsewhere: ReadonlySet<RuleDraft>,
): RuleDraft {
  if (causes.length === 0) return draft;
  const told = causes.filter((cause) => !isRestated(cause));
  const candidates = [...told, draft];
  const { rootCause } = candidates.find((each) => each.rootCause.code !== 'unknown') ?? candidates[0]!;
  const listed = (cause: RuleDraft): RuleDraft => (toldElsewhere.has(cause) ? inShort(cause) : cause);
  const restated = causes.filter(isRestated).map(listed);
  const ahead = told.map(listed);
  const whole = {
    ...joined(
      {
        ...draft,
        subjects: [...draft.subjects, ...restated.flatMap(({ reports }) => subjectsOf(reports))],
        takenIn: restated.flatMap(symptomsOf),
      },
      ahead,
    ),
    rootCause,
  };
  if (told.length === 0) return whole;
  const {
    summary = `${draft.summary} ${told[0]!.summary}`,
    cause = draft.cause,
    evidence = draft.evidence,
    remedies = () => [...told.flatMap((each) => each.remedies()), ...draft.remedies()],
  } = draft.given?.(told) ?? {};
  return {
    ...whole,
    summary,
    cause: [...ahead.flatMap((each) => each.cause), ...cause],
    evidence: [...ahead.flatMap((each) => each.evidence), ...evidence],
    remedies: () => distinctRemedies(remedies()),
  };
}

/** The same remedy for several effects, such as rolling back each of three Deployments, is one fix. */
function forAll(offers: readonly { readonly draft: Draft; readonly remedy: Remedy }[]): Remedy {
  const remedies = offers.map(({ remedy }) => remedy);
  const [first] = remedies as [Remedy];
  if (offers.length === 1) return first;
  const names = offers.flatMap(({ draft }) => draft.subjects.slice(0, 1).map(describeRef));
  return {
    ...first,
    title: `${first.title} (${names[0]}), and likewise for ${listOf(names.slice(1), 3)}`,
    actions: remedies.flatMap(({ actions }) => actions),
    steps: unique(remedies.flatMap(({ steps = [] }) => steps)),
    costs: unique(remedies.flatMap(({ costs = [] }) => costs)),
    untested: remedies.find(({ untested }) => untested)?.untested,
    doubt: remedies.find(({ doubt }) => doubt)?.doubt,
  };
}

function remediesOfAll(drafts: readonly RuleDraft[]): Remedy[] {
  const offers = drafts.flatMap((draft) =>
    [...groupBy(draft.remedies(), ({ name }) => name).values()].flatMap((alike) =>
      alike.map((remedy, index) => ({ draft, remedy, sort: `${draft.rule} ${remedy.name} ${index}` })),
    ),
  );
  const distinct = new Set(distinctRemedies(offers.map(({ remedy }) => remedy)));
  const kept = offers.filter(({ remedy }) => distinct.delete(remedy));
  return [...groupBy(kept, ({ sort }) => sort).values()].map(forAll);
}

/** The draft with the other effects of its root after its own account. */
export function withSiblings(draft: RuleDraft, siblings: readonly RuleDraft[]): RuleDraft {
  if (siblings.length === 0) return draft;
  const untold = siblings.length - SIBLINGS_TOLD;
  const links = [
    ...siblings.slice(0, SIBLINGS_TOLD).map(({ summary }) => `For the same cause: ${summary}`),
    ...(untold > 0 ? [`It holds up ${untold} more.`] : []),
  ];
  return {
    ...joined(draft, siblings),
    summary: `${draft.summary} Its cause has ${countOf(siblings.length, 'other effect')}.`,
    cause: [...draft.cause, ...links.map((text) => ({ text, basis: 'derived' as const }))],
    siblings: [...(draft.siblings ?? []), ...siblings],
    remedies: () => remediesOfAll([draft, ...siblings]),
  };
}

/** The draft with its lesser effects as the last links of its chain. */
export function withFollowers(draft: RuleDraft, followers: readonly RuleDraft[]): RuleDraft {
  if (followers.length === 0) return draft;
  const links = followers.map(({ summary }) => ({
    text: `As a result: ${summary}`,
    basis: 'derived' as const,
  }));
  return { ...joined(draft, followers), cause: [...draft.cause, ...links.slice(0, SIBLINGS_TOLD)] };
}
