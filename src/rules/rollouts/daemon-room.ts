import type { Cluster } from '../../engine/cluster.js';
import { podsOf } from '../../engine/controllers/workload.js';
import { demandOf } from '../../engine/scheduler/demand.js';
import { isActive } from '../../kube/pods.js';
import type { DaemonSet, Pod } from '../../kube/types.js';

/** A node that has less of a resource free than its daemon pod holds. */
export interface TightNode {
  readonly node: string;
  readonly pod: Pod;
  /** `pods` stands for the node's limit on their number. */
  readonly resource: string;
  readonly needed: number;
  /** With the daemon pod running. Below zero, the node is overcommitted. */
  readonly free: number;
  readonly allocatable: number;
}

/** The nodes with no room for a second pod of the daemon, the tightest first. By arithmetic alone. */
export function tightNodes({ store, scheduler: { table }, behaviour }: Cluster, set: DaemonSet): TightNode[] {
  const tight: TightNode[] = [];
  for (const pod of podsOf(store, set)) {
    const number = isActive(pod) ? table.numberOf(pod.spec.nodeName) : undefined;
    if (number === undefined) continue;
    for (const [resource, needed] of [...demandOf(pod, behaviour).requests, ['pods', 1] as const]) {
      const allocatable = table.allocatable(resource)[number]!;
      const used = table.used(resource)[number]!;
      // A source that does not give the node's size shows none.
      if (needed === 0 || allocatable === 0 || allocatable - used >= needed) continue;
      tight.push({
        node: table.nameOf(number),
        pod,
        resource,
        needed,
        free: allocatable - used,
        allocatable,
      });
    }
  }
  const tightestFirst = tight.sort((left, right) => left.free / left.needed - right.free / right.needed);
  const seen = new Set<string>();
  return tightestFirst.filter(({ node }) => !seen.has(node) && seen.add(node));
}
