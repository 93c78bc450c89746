import { compareText } from '../../../kube/collections.js';
import { conditionOf } from '../../../kube/conditions.js';
import { isActive, isReady } from '../../../kube/pods.js';
import { parseTimestamp } from '../../../kube/time.js';
import type { Pod } from '../../../kube/types.js';
import type { Cluster } from '../../core/cluster.js';
import { createdAtMs } from '../availability.js';

const DELETION_COST_ANNOTATION = 'controller.kubernetes.io/pod-deletion-cost';
const PHASE_RANKS: Readonly<Record<string, number>> = { Unknown: 1, Running: 2 };
const NANOSECONDS_PER_MS = 1e6;

/** The order in which a ReplicaSet gives up its pods. `related` are the pods of all sets with the same owner. */
export function inDeletionOrder(cluster: Cluster, pods: readonly Pod[], related: readonly Pod[]): Pod[] {
  const { nowMs, behaviour } = cluster;
  const crowding = new Map<string | undefined, number>();
  for (const { spec } of related.filter(isActive))
    crowding.set(spec.nodeName, (crowding.get(spec.nodeName) ?? 0) + 1);
  // Newer versions compare ages by their power of two, which leaves pods of a similar age in no order.
  const age = (sinceMs: number): number =>
    behaviour.scaleDownByCostAndLogAge
      ? Math.floor(Math.log2(Math.max(1, (nowMs - sinceMs) * NANOSECONDS_PER_MS)))
      : nowMs - sinceMs;
  const rankOf = (pod: Pod): number[] => [
    Number(!!pod.spec.nodeName),
    PHASE_RANKS[pod.status.phase ?? ''] ?? 0,
    Number(isReady(pod)),
    (behaviour.scaleDownByCostAndLogAge && Number(pod.metadata.annotations?.[DELETION_COST_ANNOTATION])) || 0,
    -(crowding.get(pod.spec.nodeName) ?? 0),
    isReady(pod) ? age(parseTimestamp(conditionOf(pod, 'Ready')?.lastTransitionTime) ?? nowMs) : 0,
    -Math.max(0, ...(pod.status.containerStatuses ?? []).map(({ restartCount = 0 }) => restartCount)),
    age(createdAtMs(pod)),
  ];
  // Upstream leaves ties to the pods' random UIDs.
  const tied = cluster.takesChances
    ? cluster.random.shuffled(pods)
    : pods.toSorted((left, right) => compareText(left.metadata.name, right.metadata.name));
  return tied
    .map((pod) => ({ pod, rank: rankOf(pod) }))
    .sort((left, right) => {
      const first = left.rank.findIndex((value, index) => value !== right.rank[index]);
      return first < 0 ? 0 : left.rank[first]! - right.rank[first]!;
    })
    .map(({ pod }) => pod);
}
