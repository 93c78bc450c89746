import { sumOf } from '../../../kube/collections.js';
import { namedNodes, nodesNamedBy } from '../../../kube/pods.js';
import { matchesNodeSelector, matchesNodeTerm, podSelectsNode } from '../../../kube/selectors.js';
import type { PodSpec } from '../../../kube/types.js';
import { scaleToHighest, unresolvable, type FilterPlugin, type ScorePlugin } from '../framework.js';
import { textOf } from '../part-text.js';

export const NODE_AFFINITY = 'NodeAffinity';
const ENFORCED = unresolvable(NODE_AFFINITY, "node(s) didn't match scheduler-enforced node affinity");

/** Whether, reading the terms in order, one whose names exclude each other comes before one that names no node. */
function meetsContradictoryTerm({ affinity }: PodSpec): boolean {
  const terms =
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const first = terms.map(nodesNamedBy).find((names) => !names?.length);
  return first !== undefined;
}

/** The same for pods that select the same nodes. */
export function selectionKey({ nodeSelector, affinity }: PodSpec): string {
  return `${textOf(nodeSelector)} ${textOf(affinity?.nodeAffinity)}`;
}

export const nodeAffinityFilter: FilterPlugin = {
  name: NODE_AFFINITY,
  factKey: ({ pod }) => selectionKey(pod.spec),
  rejectEarly({ pod, behaviour }) {
    if (!behaviour.nodeNamesNarrowSearch) return undefined;
    const contradictory = behaviour.oneContradictoryTermRejects
      ? meetsContradictoryTerm(pod.spec)
      : namedNodes(pod.spec)?.size === 0;
    return contradictory ? 'pod affinity terms conflict' : undefined;
  },
  narrow({ pod, behaviour }) {
    const names = behaviour.nodeNamesNarrowSearch ? namedNodes(pod.spec) : undefined;
    return names && { names, reason: behaviour.selectorReason };
  },
  prepare({ pod: { spec }, table, behaviour, profile }) {
    const enforced = profile.addedAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    if (!enforced && !spec.nodeSelector && !spec.affinity?.nodeAffinity) return undefined;
    const mismatch = unresolvable(NODE_AFFINITY, behaviour.selectorReason);
    return (number) => {
      const node = table.nodes[number]!;
      if (enforced && !matchesNodeSelector(enforced, node)) return ENFORCED;
      return podSelectsNode(spec, node) ? undefined : mismatch;
    };
  },
};

export const nodeAffinityScore: ScorePlugin = {
  name: NODE_AFFINITY,
  prepare({ pod, table, behaviour, profile }) {
    const preferred = [profile.addedAffinity, pod.spec.affinity?.nodeAffinity].flatMap(
      (affinity) => affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
    );
    if (preferred.length === 0) return behaviour.nodeAffinityScoreSkips ? undefined : { constant: 0 };
    const weightMatched = (node: number): number =>
      sumOf(preferred, ({ weight, preference }) =>
        matchesNodeTerm(preference, table.nodes[node]!) ? weight : 0,
      );
    const weights = table.facts.fact(`preferred ${preferred.map(textOf).join()}`, weightMatched);
    return { addAll: (nodes, totals, weight) => scaleToHighest(weights, nodes, totals, weight, false) };
  },
};
