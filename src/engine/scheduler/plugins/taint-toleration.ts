import { blockingTaints, isTolerated } from '../../../kube/taints.js';
import type { Taint } from '../../../kube/types.js';
import {
  MAX_SCORE,
  scaleToHighest,
  unresolvable,
  type FilterPlugin,
  type ScorePlugin,
} from '../framework.js';
import { textOf } from '../part-text.js';

const NAME = 'TaintToleration';

export const taintFilter: FilterPlugin = {
  name: NAME,
  factKey: ({ pod }) => textOf(pod.spec.tolerations),
  prepare({ pod, table, behaviour }) {
    return (node) => {
      if (!table.nodes[node]!.spec.taints) return undefined;
      const [taint] = blockingTaints(table.nodes[node]!, pod.spec.tolerations);
      if (!taint) return undefined;
      const reason = behaviour.taintReason.replace('KEY: VALUE', () => `${taint.key}: ${taint.value ?? ''}`);
      return unresolvable(NAME, reason);
    };
  },
};

function isSoft({ effect }: Taint): boolean {
  return effect === 'PreferNoSchedule';
}

export const taintScore: ScorePlugin = {
  name: NAME,
  prepare({ pod, table }) {
    if (table.softTaintedCount === 0) return { constant: MAX_SCORE };
    const untolerated = (node: number): number =>
      table.nodes[node]!.spec.taints?.filter(
        (taint) => isSoft(taint) && !isTolerated(taint, pod.spec.tolerations),
      ).length ?? 0;
    const count = table.facts.fact(`untolerated ${textOf(pod.spec.tolerations)}`, untolerated);
    return { addAll: (nodes, totals, weight) => scaleToHighest(count, nodes, totals, weight, true) };
  },
};
