import type { Cluster } from '../engine/cluster.js';
import { demandOf } from '../engine/scheduler/demand.js';
import { groupBy } from '../kube/collections.js';
import { allContainers, claimNames } from '../kube/pods.js';
import { matchesSelector } from '../kube/selectors.js';
import type { Pod } from '../kube/types.js';
import { topOwnerOf } from '../snapshot/workloads.js';

type Amounts = Map<string, number>;

function needsOf({ behaviour }: Cluster, pod: Pod): Amounts {
  return new Map([...demandOf(pod, behaviour).requests, ['pods', 1]]);
}

/** Whether one pod of another workload could keep it off a node or a whole zone, however much room there is. */
function mayClash(pod: Pod, all: readonly Pod[]): boolean {
  const { affinity, topologySpreadConstraints: spread = [] } = pod.spec;
  const terms = [
    ...(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...spread.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
  ];
  return (
    claimNames(pod).length > 0 ||
    allContainers(pod.spec).some(({ ports }) => ports?.some(({ hostPort }) => hostPort)) ||
    terms.some(({ labelSelector }) =>
      all.some((other) => other !== pod && matchesSelector(labelSelector, other.metadata.labels)),
    )
  );
}

/** Whether `total` is too little to fill every node that would take one more such pod. */
function cannotBeCrowdedOut(run: Cluster, pod: Pod, total: Amounts): boolean {
  const { table } = run.scheduler;
  const own = needsOf(run, pod);
  const rejectionOn = run.scheduler.filtersFor({ ...pod, spec: { ...pod.spec, nodeName: undefined } });
  // Filling a node takes at least this share of the total of one resource, and each resource has one whole to give.
  let shares = 0;
  for (let node = 0; node < table.size && shares <= own.size; node++) {
    if (rejectionOn(table.nameOf(node))) continue;
    const spare = [...own].map(([resource, amount]) => {
      const used = resource === 'pods' ? table.podCounts[node]! : table.requested(resource)[node]!;
      return amount === 0
        ? Infinity
        : (table.allocatable(resource)[node]! - used - amount) / total.get(resource)!;
    });
    shares += Math.min(...spare);
  }
  return shares > own.size;
}

/** Whether nothing in a settled run had to wait, and all that it placed would find room once more, in whatever order. */
export function hasRoomToSpare(run: Cluster): boolean {
  const { store, trace } = run;
  if (trace.some(({ type, reason }) => type === 'Warning' || reason === 'Preempted')) return false;
  const placed = trace.flatMap(({ reason, subject }) =>
    reason === 'Scheduled' ? (store.get('Pod', subject.name, subject.namespace) ?? []) : [],
  );
  const total: Amounts = new Map();
  const samples: Pod[] = [];
  for (const pods of groupBy(placed, (pod) => topOwnerOf(store, pod)?.id ?? pod).values()) {
    samples.push(pods[0]!);
    for (const [resource, amount] of needsOf(run, pods[0]!))
      total.set(resource, (total.get(resource) ?? 0) + amount * pods.length);
  }
  return samples.every((pod) => !mayClash(pod, samples) && cannotBeCrowdedOut(run, pod, total));
}
