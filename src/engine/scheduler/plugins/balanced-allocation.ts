import { MAX_SCORE, type ScorePlugin } from '../framework.js';
import { scoredResources, type ScoredResource } from './scored-resources.js';

const NEUTRAL_SCORE = MAX_SCORE / 2;

/** One minus the gap between the cpu and memory fractions. */
function byDifference([cpu, memory]: readonly ScoredResource[], node: number, clamps: boolean): number {
  const fractionOf = ({ used, amount, allocatable }: ScoredResource): number =>
    allocatable[node] === 0 ? 1 : Math.min(1, (used[node]! + amount) / allocatable[node]!);
  const cpuFraction = fractionOf(cpu!);
  const memoryFraction = fractionOf(memory!);
  if (!clamps && (cpuFraction === 1 || memoryFraction === 1)) return 0;
  return Math.trunc((1 - Math.abs(cpuFraction - memoryFraction)) * MAX_SCORE);
}

function deviationOf(fractions: readonly number[]): number {
  if (fractions.length < 2) return 0;
  if (fractions.length === 2) return Math.abs((fractions[0]! - fractions[1]!) / 2);
  const mean = fractions.reduce((sum, fraction) => sum + fraction, 0) / fractions.length;
  const squares = fractions.reduce((sum, fraction) => sum + (fraction - mean) * (fraction - mean), 0);
  return Math.sqrt(squares / fractions.length);
}

function scoreOf(deviation: number): number {
  return ((1 - deviation) * MAX_SCORE) | 0;
}

/** One minus the standard deviation of the fractions, with the pod counted `copies` times. */
function byDeviation(resources: readonly ScoredResource[], node: number, copies: 0 | 1): number {
  const fractions: number[] = [];
  for (const { used, amount, allocatable } of resources) {
    if (allocatable[node] !== 0)
      fractions.push(Math.min(1, (used[node]! + copies * amount) / allocatable[node]!));
  }
  return scoreOf(deviationOf(fractions));
}

/** `byDeviation` for the usual two resources, with the pod counted. */
function addPair(
  resources: readonly ScoredResource[],
  nodes: Int32Array,
  totals: Float64Array,
  weight: number,
): void {
  const { allocatable, used, amount } = resources[0]!;
  const { allocatable: otherAllocatable, used: otherUsed, amount: otherAmount } = resources[1]!;
  for (let at = 0, count = nodes.length; at < count; at++) {
    const node = nodes[at]!;
    const room = allocatable[node]!;
    const otherRoom = otherAllocatable[node]!;
    const one = (used[node]! + amount) / room;
    const other = (otherUsed[node]! + otherAmount) / otherRoom;
    const gap = (one > 1 ? 1 : one) - (other > 1 ? 1 : other);
    totals[at]! += weight * scoreOf(room === 0 || otherRoom === 0 ? 0 : Math.abs(gap / 2));
  }
}

export const balancedAllocation: ScorePlugin = {
  name: 'NodeResourcesBalancedAllocation',
  prepare(context) {
    const { balancedFormula, overcommitClamped, balancedSkipsBestEffort } = context.behaviour;
    const resources = scoredResources(
      context,
      context.profile.balancedResources,
      balancedFormula === 'difference',
    );
    if (balancedSkipsBestEffort && resources.every(({ amount }) => amount === 0)) return undefined;
    switch (balancedFormula) {
      case 'difference':
        return { ofNode: (node) => byDifference(resources, node, overcommitClamped) };
      case 'deviation':
        return {
          ofNode: (node) => byDeviation(resources, node, 1),
          addEach:
            resources.length === 2
              ? (nodes, totals, weight) => addPair(resources, nodes, totals, weight)
              : undefined,
        };
      case 'improvement':
        return {
          ofNode(node) {
            const gain = byDeviation(resources, node, 1) - byDeviation(resources, node, 0);
            return NEUTRAL_SCORE + Math.floor((NEUTRAL_SCORE + gain) / 2);
          },
        };
    }
  },
};
