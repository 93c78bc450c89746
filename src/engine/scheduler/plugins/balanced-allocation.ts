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

function fractionOn({ used, amount, allocatable }: ScoredResource, node: number, copies: 0 | 1): number {
  return Math.min(1, (used[node]! + copies * amount) / allocatable[node]!);
}

function deviationOf(fractions: readonly number[]): number {
  if (fractions.length < 2) return 0;
  if (fractions.length === 2) return Math.abs((fractions[0]! - fractions[1]!) / 2);
  const mean = fractions.reduce((sum, fraction) => sum + fraction, 0) / fractions.length;
  const squares = fractions.reduce((sum, fraction) => sum + (fraction - mean) * (fraction - mean), 0);
  return Math.sqrt(squares / fractions.length);
}

function deviationOn(resources: readonly ScoredResource[], node: number, copies: 0 | 1): number {
  const present = resources.filter(({ allocatable }) => allocatable[node] !== 0);
  return deviationOf(present.map((resource) => fractionOn(resource, node, copies)));
}

/** One minus the standard deviation of the fractions, with the pod counted `copies` times. */
function byDeviation(resources: readonly ScoredResource[], node: number, copies: 0 | 1): number {
  const first = resources[0]!;
  const second = resources[1]!;
  // Nearly every node has just cpu and memory to balance, and that needs no list.
  const deviation =
    resources.length === 2 && first.allocatable[node] !== 0 && second.allocatable[node] !== 0
      ? Math.abs((fractionOn(first, node, copies) - fractionOn(second, node, copies)) / 2)
      : deviationOn(resources, node, copies);
  return Math.trunc((1 - deviation) * MAX_SCORE);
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
        return { ofNode: (node) => byDeviation(resources, node, 1) };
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
