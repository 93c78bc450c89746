import type { Cluster } from '../../engine/cluster.js';
import { judgeEviction } from '../../engine/controllers/disruption/eviction.js';
import { openerOf, wouldOpen } from '../../engine/controllers/disruption/opened-budgets.js';
import { isOwnerless, migratesOnEviction } from '../../engine/controllers/drain/drain-plan.js';
import { nodePoolOf } from '../../kube/node-pools.js';
import { isControlPlane } from '../../kube/nodes.js';
import { isActive } from '../../kube/pods.js';
import { describeRef, refOf } from '../../kube/reference.js';
import type { KubeObject, Node, Pod } from '../../kube/types.js';
import { listOf } from '../../kube/wording.js';
import type { KeepCause, Keeper } from './capacity.js';
import { movablePodsOn } from './planner.js';

const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const SAFE_VOLUMES = 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes';
/** Karpenter's, and what it was called before v1beta1. */
const DO_NOT_DISRUPT = ['do-not-disrupt', 'do-not-evict', 'do-not-consolidate'].map(
  (name) => `karpenter.sh/${name}`,
);

export interface KeepOptions {
  /** Local data keeps no node. */
  readonly deleteLocalData?: boolean;
}

function annotationOf({ metadata }: KubeObject, key: string): string | undefined {
  return metadata.annotations?.[key];
}

function keeper(cause: KeepCause, subject: KubeObject, predicate: string): Keeper {
  const name = subject.kind === 'Node' ? 'It' : describeRef(refOf(subject));
  return { cause, subject: refOf(subject), reason: `${name} ${predicate}.` };
}

/** Any value but `false` counts, since newer releases also take a duration. */
function undisruptable(object: KubeObject): Keeper[] {
  const key = DO_NOT_DISRUPT.find((each) => (annotationOf(object, each) ?? 'false') !== 'false');
  return key ? [keeper('do-not-disrupt', object, `has the annotation ${key}`)] : [];
}

/** As the cluster autoscaler counts them: host paths, and emptyDirs that are not in memory. */
export function localVolumesOf(pod: Pod): string[] {
  return (pod.spec.volumes ?? [])
    .filter(({ emptyDir, hostPath }) => (emptyDir ? emptyDir.medium !== 'Memory' : hostPath))
    .map(({ name }) => name);
}

export function isSafeToEvict(pod: Pod): boolean {
  return annotationOf(pod, SAFE_TO_EVICT) === 'true';
}

function byEviction(cluster: Cluster, pod: Pod): Keeper[] {
  const verdict = migratesOnEviction(cluster, pod) ? undefined : judgeEviction(cluster, pod);
  if (!verdict || verdict.allowed) return [];
  const [budget] = verdict.budgets;
  const said = `cannot be evicted. ${(verdict.cause || verdict.message).replace(/\.$/, '')}`;
  if (!budget) return [keeper('eviction-refused', pod, said)];
  // An autoscaler asks the budget before it touches the node, so the operator never gets its cue.
  const byHand = wouldOpen(cluster, budget, pod)
    ? `. That stops an autoscaler, but in a drain by hand ${openerOf(cluster, budget)!.operator} may open it: simulate drain tells`
    : '';
  return [{ ...keeper('budget', pod, said + byHand), subject: refOf(budget) }];
}

function byPod(cluster: Cluster, pod: Pod, mindsLocalData: boolean): Keeper[] {
  const safeVolumes = annotationOf(pod, SAFE_VOLUMES)?.split(',') ?? [];
  const local = mindsLocalData ? localVolumesOf(pod).filter((name) => !safeVolumes.includes(name)) : [];
  const unlessSafe = [
    isOwnerless(pod) && keeper('no-controller', pod, 'has no controller, so nothing would replace it'),
    local.length > 0 && keeper('local-storage', pod, `keeps data on the node, in ${listOf(local, 3)}`),
    annotationOf(pod, SAFE_TO_EVICT) === 'false' &&
      keeper('not-safe-to-evict', pod, `has the annotation ${SAFE_TO_EVICT}: "false"`),
  ].filter((each) => each !== false);
  return [...(isSafeToEvict(pod) ? [] : unlessSafe), ...byEviction(cluster, pod)];
}

/** All that keeps a node however much room the others have. */
export function keepersOf(cluster: Cluster, node: Node, { deleteLocalData }: KeepOptions): Keeper[] {
  if (isControlPlane(node)) return [keeper('control-plane', node, 'is in the control plane')];
  const { name } = node.metadata;
  const isDisabled = annotationOf(node, SCALE_DOWN_DISABLED) === 'true';
  // Karpenter removes a node whatever its pods keep there.
  const mindsLocalData = !deleteLocalData && nodePoolOf(node)?.provider !== 'Karpenter';
  return [
    ...(isDisabled ? [keeper('scale-down-disabled', node, `has the annotation ${SCALE_DOWN_DISABLED}`)] : []),
    // Karpenter heeds it on daemon pods too.
    ...[node, ...cluster.store.podsOn(name).filter(isActive)].flatMap(undisruptable),
    ...movablePodsOn(cluster, name).flatMap((pod) => byPod(cluster, pod, mindsLocalData)),
  ];
}
