import type { Action } from '../engine/actions.js';
import type { Cluster } from '../engine/cluster.js';
import { describeRef, type ObjectRef } from '../kube/reference.js';
import { listOf } from '../kube/wording.js';
import type { NotChecked } from '../snapshot/snapshot.js';
import type { Cause, Evidence, Fix, ImpactLevel, Severity, Step } from './finding.js';
import { groupBy, unique } from '../kube/collections.js';
import type { RootCause } from './root-cause.js';
import type { Symptom } from './symptom.js';
import { digestOf } from '../engine/core/random.js';

/** One way to deal with a finding, before it is tried. */
export interface Remedy {
  /** Ends the fix's id, so it is the same in every capture: `add-nodes`. */
  readonly name: string;
  readonly title: string;
  readonly kind?: Fix['kind'];
  readonly actions: readonly Action[];
  /** Reboots, evictions and data loss first. The prover adds the pods that the run evicted. */
  readonly costs?: readonly string[];
  /** Steps that no action stands for, such as where to look next. They follow the actions, and change nothing in the cluster. Text is a command. */
  readonly steps?: readonly (Step | string)[];
  /** Why the double cannot test it. Its proof is then `not-run`. */
  readonly untested?: string;
  /** Why even a clean run does not show that it resolves the finding. */
  readonly doubt?: string;
  /** In place of what the prover would work out. Null says that no operator reverts this edit. */
  readonly managedBy?: string | null;
}

/** One of each that do the same, as when two rules come to the same step. The last one's words stand. */
export function distinctRemedies(remedies: readonly Remedy[]): Remedy[] {
  const deedOf = ({ name, actions, steps }: Remedy): string =>
    JSON.stringify(actions.length > 0 ? actions : [name, steps]);
  return [...new Map(remedies.map((remedy) => [deedOf(remedy), remedy])).values()];
}

/** Alternatives that read alike, as for two workloads under one budget, each say what they change. */
export function withDistinctTitles(remedies: readonly Remedy[]): Remedy[] {
  const byTitle = groupBy(remedies, ({ title }) => title);
  return remedies.map((remedy) => {
    const targets = unique(
      remedy.actions.flatMap((each) => ('target' in each ? describeRef(each.target) : [])),
    );
    const isPlain = byTitle.get(remedy.title)!.length === 1 || targets.length === 0;
    return isPlain ? remedy : { ...remedy, title: `${remedy.title} (${listOf(targets, 2)})` };
  });
}

/** The figure that a proof gives before and after. Lower is better. */
export interface Metric {
  readonly name: string;
  /** The figure now. */
  readonly before: number;
  /** The figure on a fork that has settled after a fix. */
  measure(fork: Cluster): number;
}

/** A finding whose fixes have not been tried yet. */
export interface Draft {
  /** Names the fault within its rule, the same in every capture: no generated pod names, no counts. */
  readonly key: string;
  /** What it is about, where several keys can be: a fault that only changes its cause is not a new one. */
  readonly topic?: string;
  readonly severity: Severity;
  readonly summary: string;
  /** As deep as this rule sees. A draft that it waits for takes it deeper. */
  readonly rootCause: RootCause;
  readonly subjects: readonly ObjectRef[];
  readonly cause: readonly Cause[];
  readonly evidence: readonly Evidence[];
  /** What suffers from it without being a subject, so that narrowing the report to a namespace keeps it. */
  readonly affects?: readonly ObjectRef[];
  /** What it is the account of. If other drafts explain all of that, it is not reported. */
  readonly reports?: readonly Symptom[];
  /** What follows from it. */
  readonly explains?: readonly Symptom[];
  /** What it follows from, likeliest first. The drafts that report or explain these become the start of its chain. */
  readonly waitsFor?: readonly Symptom[];
  /** What it follows from, and has its own root cause, words and fixes for. The drafts that report these add none. */
  readonly restates?: readonly Symptom[];
  /** What it is a lesser effect of. A finding that has one of these tells of it in a line, and it gets none of its own. */
  readonly follows?: readonly Symptom[];
  /** The least harm that it does now, where neither its symptoms nor its pods show that. */
  readonly harm?: ImpactLevel;
  /**
   * What changes once the drafts that it waits for are known. Their links and evidence go ahead of those given here. By
   * default the first one's summary follows its own, and their remedies come first.
   */
  given?(causes: readonly Draft[]): Partial<Pick<Draft, 'summary' | 'cause' | 'evidence' | 'remedies'>>;
  readonly metric?: Metric;
  /** What its fixes are to make possible, such as a drain, on a settled fork of the one given. Their harm includes it. */
  readonly sequel?: (fork: Cluster) => Cluster;
  /** Why the sequel, which began in `fixed`, has not gone well by its `end`. A fix then does not resolve the finding. */
  readonly faultOfSequel?: (end: Cluster, fixed: Cluster) => string | undefined;
  /** Gives a fork what the finding assumes and the source does not show. */
  readonly assume?: (fork: Cluster) => void;
  /** Called only for findings that are reported, not when rules run again inside a proof. */
  remedies(): Remedy[];
}

export interface RuleDraft extends Draft {
  readonly rule: string;
  /** The other effects of its root, which it is reported with. */
  readonly siblings?: readonly RuleDraft[];
  /** The symptoms of the drafts that it has taken in. */
  readonly takenIn?: readonly Symptom[];
}

/** All that a finding accounts for. */
export function symptomsOf({ reports = [], explains = [], takenIn = [] }: RuleDraft): Symptom[] {
  return [...reports, ...explains, ...takenIn];
}

/** The same fault has the same id in the next run. */
export function findingIdOf({ rule, key }: RuleDraft): string {
  return `${rule}-${digestOf(key).toString(16).padStart(8, '0')}`;
}

export interface RuleContext {
  /** The cluster to judge. A rule writes only to forks of it. */
  readonly cluster: Cluster;
  /** The same cluster, left alone until it settles. What is still wrong there is stuck. */
  readonly future: Cluster;
  /** For what more objects would answer. With `kinds`, it is reported only if the source does not list one of them. */
  unanswered(question: string, ...kinds: string[]): void;
  /** Likewise, for a routine check of something that nothing in the source points to. */
  unasked(question: string, ...kinds: string[]): void;
  /** For what takes anything else. */
  notChecked(gap: NotChecked): void;
  /** Inside a proof: whether this rule's drafts on a topic are of no interest, so that it may spare the work. */
  isKnown(topic: string): boolean;
}

export interface Rule {
  /** Also the name of its file, its test and its page in docs/rules. */
  readonly name: string;
  /** What it finds, as its line in the docs' index. */
  readonly about: string;
  /** The kinds that it looks up in the cluster. A proof runs it again only if the fix changed one of them. */
  readonly reads: readonly string[];
  /** For a slow rule whose fault no edit of a workload brings about: in a large cluster, such a proof spares it. */
  readonly ignoresWorkloadEdits?: boolean;
  /** The chart that goes with its findings in an HTML report. */
  readonly figure?: 'image-list' | 'restarts' | 'rollout' | 'upgrade';
  check(context: RuleContext): Draft[];
  /** For a last resort: what the drafts of all rules leave unaccounted for. No proof asks for it. */
  leftovers?(cluster: Cluster, found: () => readonly Draft[]): Draft[];
}

export function defineRule(rule: Rule): Rule {
  return { ...rule, reads: unique(rule.reads) };
}
