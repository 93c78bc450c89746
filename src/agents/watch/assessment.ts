import type { Cluster } from '../../engine/cluster.js';
import { bringUp } from '../../engine/controllers/bring-up.js';
import { messageOf } from '../../kube/errors.js';
import { describeRef, type ObjectRef } from '../../kube/reference.js';
import { chosenRules, findingIdOf, type DiagnoseOptions } from '../../rules/diagnose.js';
import type { Severity } from '../../rules/finding.js';
import { crowdsOn, fullLists, isMostlyCrowded } from '../../rules/images/image-lists.js';
import type { Rule } from '../../rules/rule.js';
import { rootCauses, Survey, type RuleDraft } from '../../rules/survey.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { topControllerOf } from '../../snapshot/workloads.js';

export type RuleChoice = Pick<DiagnoseOptions, 'rules' | 'ignore'>;

/** A finding without its chain and fixes. */
export interface Sighting {
  readonly id: string;
  readonly rule: string;
  readonly severity: Severity;
  readonly summary: string;
  /** A pod stands as its workload, whose name outlives it. */
  readonly subjects: readonly ObjectRef[];
}

/** A node that reports as many images as it may. */
export interface ImageList {
  readonly node: string;
  /** Present if unused images of a few repositories are most of the list: the repository with the most. */
  readonly crowd?: { readonly repository: string; readonly count: number };
}

/** One run of the rules, as plain data that can pass between processes. */
export interface Assessment {
  /** The rules that ran to their end. */
  readonly rules: readonly string[];
  readonly failedRules: readonly { readonly rule: string; readonly error: string }[];
  readonly findings: readonly Sighting[];
  /** What the rules say that they could not check. */
  readonly gaps: readonly string[];
  readonly fullImageLists: readonly ImageList[];
}

function sightingOf({ store }: Cluster, draft: RuleDraft): Sighting {
  const lasting = draft.subjects.map((ref) => {
    const pod = ref.kind === 'Pod' ? store.get('Pod', ref.name, ref.namespace) : undefined;
    return (pod && topControllerOf(store, pod)) ?? ref;
  });
  const subjects = [...new Map(lasting.map((ref) => [describeRef(ref), ref])).values()];
  const { rule, severity, summary } = draft;
  return { id: findingIdOf(draft), rule, severity, summary, subjects };
}

/** A bug in one rule must not silence the others for as long as the cluster provokes it. */
function surveyOf(cluster: Cluster, rules: readonly Rule[], failures: Map<string, string>): Survey {
  const guarded = (rule: Rule): Rule => ({
    name: rule.name,
    check(context) {
      try {
        return rule.check(context);
      } catch (error) {
        failures.set(rule.name, messageOf(error));
        return [];
      }
    },
  });
  try {
    // Unguarded first: a survey knows rules by identity, so it runs some guarded ones twice.
    return new Survey(cluster, rules);
  } catch {
    return new Survey(cluster, rules.map(guarded));
  }
}

function fullImageLists(cluster: Cluster): ImageList[] {
  return fullLists(cluster).map((list) => ({
    node: list.node.metadata.name,
    crowd: isMostlyCrowded(cluster, list) ? crowdsOn(cluster, list)[0] : undefined,
  }));
}

/** What `diagnose` finds, without trying any fix. */
export function assess(snapshot: Snapshot, rules: readonly Rule[] = chosenRules({})): Assessment {
  const cluster = bringUp(snapshot);
  const failures = new Map<string, string>();
  const { drafts, gaps } = surveyOf(cluster, rules, failures);
  return {
    rules: rules.map(({ name }) => name).filter((name) => !failures.has(name)),
    failedRules: [...failures].map(([rule, error]) => ({ rule, error })),
    findings: rootCauses(drafts).map((draft) => sightingOf(cluster, draft)),
    gaps: gaps.map(({ what }) => what),
    fullImageLists: fullImageLists(cluster),
  };
}
