import { sumOf } from '../../../kube/collections.js';
import { resolveIntOrPercent } from '../../../kube/quantity.js';
import type { Deployment, Labels, ReplicaSet } from '../../../kube/types.js';
import type { Cluster } from '../../core/cluster.js';
import { newSetOf, replicaSetsOf } from './deployment-sets.js';

const DESIRED_ANNOTATION = 'deployment.kubernetes.io/desired-replicas';
const MAX_ANNOTATION = 'deployment.kubernetes.io/max-replicas';

/** The size that each of some ReplicaSets should get. */
export type Sizes = Map<ReplicaSet, number>;

export function sizeOf({ spec }: ReplicaSet | Deployment): number {
  return spec.replicas ?? 1;
}

export function availableIn({ status }: ReplicaSet): number {
  return status.availableReplicas ?? 0;
}

export function isRecreate({ spec }: Deployment): boolean {
  return spec.strategy?.type === 'Recreate';
}

/** Surge rounds up and unavailability down. If both come to 0, one pod may be unavailable. */
export function deploymentBudget(deployment: Deployment): { maxUnavailable: number; maxSurge: number } {
  if (isRecreate(deployment)) return { maxUnavailable: 0, maxSurge: 0 };
  const replicas = sizeOf(deployment);
  const { maxSurge: surge = '25%', maxUnavailable: unavailable = '25%' } =
    deployment.spec.strategy?.rollingUpdate ?? {};
  const maxSurge = resolveIntOrPercent(surge, replicas, 'up');
  const maxUnavailable = resolveIntOrPercent(unavailable, replicas, 'down') || Number(maxSurge === 0);
  return { maxSurge, maxUnavailable: Math.min(replicas, maxUnavailable) };
}

/** What a set notes of its Deployment's size whenever it is scaled. */
export function sizeAnnotations(deployment: Deployment): Labels {
  const replicas = sizeOf(deployment);
  const most = replicas + deploymentBudget(deployment).maxSurge;
  return { [DESIRED_ANNOTATION]: String(replicas), [MAX_ANNOTATION]: String(most) };
}

/** Whether the Deployment was scaled since its sets last were. */
export function wasScaled(deployment: Deployment, sets: readonly ReplicaSet[]): boolean {
  return formerSizeOf(deployment, sets) !== undefined;
}

function formerSizeOf(deployment: Deployment, sets: readonly ReplicaSet[]): number | undefined {
  for (const set of sets) {
    const noted = Number(set.metadata.annotations?.[DESIRED_ANNOTATION]);
    if (sizeOf(set) > 0 && noted >= 0 && noted !== sizeOf(deployment)) return noted;
  }
  return undefined;
}

/**
 * The former count of replicas, if the controller has no set to resize for the new one: under Recreate with pods in
 * two sets, or where the only set has that size already. It then never takes note of the scaling, and rolls no further.
 */
export function stuckScalingFrom(cluster: Cluster, deployment: Deployment): number | undefined {
  const sets = replicaSetsOf(cluster.store, deployment);
  const former = formerSizeOf(deployment, sets);
  if (former === undefined) return undefined;
  return scaledSizes(deployment, newSetOf(cluster, deployment, sets), sets).size === 0 ? former : undefined;
}

/** How large the new set may be, given the size of all sets together. */
export function newSetSize(deployment: Deployment, size: number, totalSize: number): number {
  const replicas = sizeOf(deployment);
  if (isRecreate(deployment) || size >= replicas) return replicas;
  const room = replicas + deploymentBudget(deployment).maxSurge - totalSize;
  return size + Math.max(0, Math.min(room, replicas - size));
}

/** Shrinks the old sets, oldest first: by their unavailable pods, then as far as availability allows. */
export function oldSetSizes(deployment: Deployment, fresh: ReplicaSet, old: readonly ReplicaSet[]): Sizes {
  const sizes: Sizes = new Map();
  const minAvailable = sizeOf(deployment) - deploymentBudget(deployment).maxUnavailable;
  let removable = sumOf(old, sizeOf) + availableIn(fresh) - minAvailable;
  if (removable <= 0) return sizes;
  let spare = sumOf([fresh, ...old], availableIn) - minAvailable;
  for (const set of old.filter((each) => sizeOf(each) > 0)) {
    const unhealthy = Math.max(0, Math.min(removable, sizeOf(set) - availableIn(set)));
    const healthy = Math.max(0, Math.min(spare, sizeOf(set) - unhealthy));
    removable -= unhealthy;
    spare -= healthy;
    if (unhealthy + healthy > 0) sizes.set(set, sizeOf(set) - unhealthy - healthy);
  }
  return sizes;
}

/** Follows a change of `replicas` without advancing a rollout: several sets share it in proportion. */
export function scaledSizes(
  deployment: Deployment,
  fresh: ReplicaSet | undefined,
  sets: readonly ReplicaSet[],
): Sizes {
  const replicas = sizeOf(deployment);
  const active = sets.filter((set) => sizeOf(set) > 0);
  if (active.length <= 1) {
    const only = active[0] ?? fresh ?? sets.at(-1);
    return new Map(only && sizeOf(only) !== replicas ? [[only, replicas]] : []);
  }
  if (
    fresh &&
    !wasScaled(deployment, [fresh]) &&
    sizeOf(fresh) === replicas &&
    availableIn(fresh) === replicas
  ) {
    return new Map(active.filter((set) => set !== fresh).map((set) => [set, 0]));
  }
  if (isRecreate(deployment)) return new Map();

  const allowed = replicas > 0 ? replicas + deploymentBudget(deployment).maxSurge : 0;
  const change = allowed - sumOf(active, sizeOf);
  // The largest first; among equals, the newest grows first and the oldest shrinks first.
  const ordered = (change > 0 ? active.toReversed() : active).toSorted(
    (left, right) => sizeOf(right) - sizeOf(left),
  );
  const sizes: Sizes = new Map();
  let left = change;
  for (const set of ordered) {
    const earlier =
      Number(set.metadata.annotations?.[MAX_ANNOTATION]) || deployment.status.replicas || allowed || 1;
    const share = Math.round((sizeOf(set) * allowed) / earlier) - sizeOf(set);
    const taken = left === 0 ? 0 : change > 0 ? Math.min(share, left) : Math.max(share, left);
    sizes.set(set, sizeOf(set) + taken);
    left -= taken;
  }
  return sizes.set(ordered[0]!, Math.max(0, sizes.get(ordered[0]!)! + left));
}
