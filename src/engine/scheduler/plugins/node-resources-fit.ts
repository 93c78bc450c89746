import type { Pod } from '../../../kube/types.js';
import type { Behaviour } from '../../../kube/versions.js';
import {
  MAX_SCORE,
  type FilterPlugin,
  type PodContext,
  type Rejection,
  type ScorePlugin,
} from '../framework.js';
import type { FitScoring, ShapePoint } from '../profile.js';
import { CORE_RESOURCES, scoredResources } from './scored-resources.js';

export const NODE_RESOURCES_FIT = 'NodeResourcesFit';
/** A ratio shape is written from 0 to 10. */
const SHAPE_SCALE = MAX_SCORE / 10;

/** The resources that the filter compares, in the order that it reports them. */
function checkedRequests({ demand, behaviour, profile }: PodContext): [string, number][] {
  const extended = [...demand.requests].filter(([resource]) => !CORE_RESOURCES.includes(resource));
  const core = CORE_RESOURCES.map((resource): [string, number] => [
    resource,
    demand.requests.get(resource) ?? 0,
  ]);
  if (extended.length === 0 && core.every(([, amount]) => amount === 0)) return [];
  const isIgnored = (resource: string): boolean =>
    resource.includes('/') &&
    (profile.ignoredResources.includes(resource) ||
      profile.ignoredResourceGroups.includes(resource.split('/')[0]!));
  return [
    ...core.filter(([, amount]) => amount > 0 || !behaviour.zeroCoreRequestIgnored),
    ...extended.filter(
      ([resource, amount]) => !isIgnored(resource) && (amount > 0 || !behaviour.zeroExtendedRequestIgnored),
    ),
  ];
}

export const resourcesFilter: FilterPlugin = {
  name: NODE_RESOURCES_FIT,
  prepare(context) {
    const { table, behaviour } = context;
    const maxPods = table.allocatable('pods');
    const checks = checkedRequests(context).map(([resource, amount]) => ({
      amount,
      reason: `Insufficient ${resource}`,
      allocatable: table.allocatable(resource),
      requested: table.requested(resource),
    }));
    const { podCounts } = table;
    const rejectionOn = (node: number): Rejection => {
      const lacking = checks.filter(
        ({ amount, allocatable, requested }) => amount > allocatable[node]! - requested[node]!,
      );
      const reasons = lacking.map(({ reason }) => reason);
      if (podCounts[node]! + 1 > maxPods[node]!) reasons.unshift('Too many pods');
      const oversized = lacking.some(({ amount, allocatable }) => amount > allocatable[node]!);
      return {
        plugin: NODE_RESOURCES_FIT,
        reasons,
        resolvable: !(behaviour.oversizedRequestUnresolvable && oversized),
      };
    };
    // Thousands of nodes fail in the same few ways, so each way is put into words once.
    const rejections = new Map<number, Rejection>();
    return (node) => {
      let way = podCounts[node]! + 1 > maxPods[node]! ? 1 : 0;
      for (let at = 0; at < checks.length; at++) {
        const { amount, allocatable, requested } = checks[at]!;
        way *= 3;
        if (amount > allocatable[node]! - requested[node]!) way += amount > allocatable[node]! ? 2 : 1;
      }
      if (way === 0) return undefined;
      if (!Number.isSafeInteger(way)) return rejectionOn(node);
      return rejections.get(way) ?? rejections.set(way, rejectionOn(node)).get(way);
    };
  },
};

type ResourceScore = (requested: number, allocatable: number) => number;

function leastAllocated(requested: number, allocatable: number): number {
  return allocatable === 0 || requested > allocatable
    ? 0
    : Math.floor(((allocatable - requested) * MAX_SCORE) / allocatable);
}

function mostAllocated(requested: number, allocatable: number): number {
  return allocatable === 0 ? 0 : Math.floor((Math.min(requested, allocatable) * MAX_SCORE) / allocatable);
}

function alongShape(shape: readonly ShapePoint[], utilization: number): number {
  const index = shape.findIndex((point) => utilization <= point.utilization);
  if (index <= 0) return (shape.at(index)?.score ?? 0) * SHAPE_SCALE;
  const [from, to] = [shape[index - 1]!, shape[index]!];
  const rise = (to.score - from.score) * SHAPE_SCALE * (utilization - from.utilization);
  return from.score * SHAPE_SCALE + Math.trunc(rise / (to.utilization - from.utilization));
}

function resourceScoreOf({ type, shape }: FitScoring, behaviour: Behaviour): ResourceScore {
  if (type === 'LeastAllocated') return leastAllocated;
  if (type === 'MostAllocated') {
    return (requested, allocatable) =>
      requested > allocatable && !behaviour.overcommitClamped ? 0 : mostAllocated(requested, allocatable);
  }
  const utilization: ResourceScore = behaviour.ratioUtilizationRoundsUp
    ? (requested, allocatable) => MAX_SCORE - leastAllocated(requested, allocatable)
    : mostAllocated;
  return (requested, allocatable) =>
    alongShape(shape, allocatable === 0 ? MAX_SCORE : utilization(requested, allocatable));
}

/** In some releases the score of NodeResourcesFit was not told of a feature gate that its filter honours. */
function asSeenBy(plugin: string, { pod, behaviour }: PodContext): Pod {
  if (plugin !== NODE_RESOURCES_FIT) return pod;
  if (!pod.spec.overhead && !pod.spec.resources) return pod;
  const overhead = behaviour.fitScoreIgnoresOverhead ? undefined : pod.spec.overhead;
  const resources = behaviour.fitScoreIgnoresPodLevel ? undefined : pod.spec.resources;
  return { ...pod, spec: { ...pod.spec, overhead, resources } };
}

/** Before config v1beta2 each strategy was a plugin of its own, so the name is a parameter. */
export function fitScore(name: string): ScorePlugin {
  return {
    name,
    prepare(context) {
      const scoring = context.profile.fitScoring.get(name)!;
      const resources = scoredResources(context, scoring.resources, true, asSeenBy(name, context));
      const scoreOf = resourceScoreOf(scoring, context.behaviour);
      const byRatio = scoring.type === 'RequestedToCapacityRatio';
      const { zeroAllocatableSkipped } = context.behaviour;
      return {
        ofNode(node) {
          let total = 0;
          let weights = 0;
          for (let at = 0; at < resources.length; at++) {
            const { allocatable, used, amount, weight } = resources[at]!;
            if (zeroAllocatableSkipped && allocatable[node] === 0) continue;
            const score = scoreOf(used[node]! + amount, allocatable[node]!);
            if (byRatio && score <= 0) continue;
            total += score * weight;
            weights += weight;
          }
          if (weights === 0) return 0;
          return byRatio ? Math.round(total / weights) : Math.floor(total / weights);
        },
      };
    },
  };
}
