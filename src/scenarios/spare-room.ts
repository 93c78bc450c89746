import type { Cluster } from '../engine/cluster.js';
import { demandOf } from '../engine/scheduler/demand.js';
import type { NodeTable } from '../engine/scheduler/node-table.js';
import { groupBy, sumOf } from '../kube/collections.js';
import { allContainers, claimNames } from '../kube/pods.js';
import type { Amounts } from '../kube/requests.js';
import { HOSTNAME_LABEL, matchesSelector } from '../kube/selectors.js';
import type { Pod, PodSpec } from '../kube/types.js';
import { topOwnerOf } from '../snapshot/workloads.js';

function needsOf({ behaviour }: Cluster, pod: Pod): Amounts {
  return new Map([...demandOf(pod, behaviour).requests, ['pods', 1]]);
}

function requiredSpreadOf({
  topologySpreadConstraints = [],
}: PodSpec): NonNullable<PodSpec['topologySpreadConstraints']> {
  return topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');
}

/** Whether one pod could keep it off a node or a whole zone, however much room there is. */
function mayClash(pod: Pod, others: readonly Pod[]): boolean {
  const { podAffinity, podAntiAffinity } = pod.spec.affinity ?? {};
  const apart = podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const spread = requiredSpreadOf(pod.spec);
  return (
    claimNames(pod).length > 0 ||
    allContainers(pod.spec).some(({ ports }) => ports?.some(({ hostPort }) => hostPort)) ||
    !!podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length ||
    apart.some(({ topologyKey }) => topologyKey !== HOSTNAME_LABEL) ||
    spread.length > 1 ||
    [...apart, ...spread].some(({ labelSelector }) =>
      others.some(({ metadata }) => matchesSelector(labelSelector, metadata.labels)),
    )
  );
}

function usedOn(table: NodeTable, name: string, resource: string): number {
  const node = table.numberOf(name);
  return node === undefined ? 0 : table.used(resource)[node]!;
}

/**
 * Whether `total` is too little to fill the nodes that suit these replicas, in each domain that they must spread over.
 * Filling a node takes at least some share of the total of one resource, and each resource has one whole to give.
 */
function cannotBeCrowdedOut(start: Cluster, run: Cluster, replicas: readonly Pod[], total: Amounts): boolean {
  const pod = replicas[0]!;
  const [before, after] = [start.scheduler.table, run.scheduler.table];
  const own = [...needsOf(run, pod)].filter(([, amount]) => amount > 0);
  const spec = { ...pod.spec, nodeName: undefined, topologySpreadConstraints: undefined };
  const rejectionOn = run.scheduler.filtersFor({ ...pod, spec });
  const shareOf = (name: string): number => {
    let least = Infinity;
    for (const [resource, amount] of own) {
      // A surge needs its room while the old pods still run.
      const used = Math.max(usedOn(before, name, resource), usedOn(after, name, resource));
      const spare = after.allocatable(resource)[after.numberOf(name)!]! - used - amount;
      least = Math.min(least, Math.max(0, spare) / total.get(resource)!);
    }
    return least;
  };
  const { topologyKey = '' } = requiredSpreadOf(pod.spec)[0] ?? {};
  // Its own pods, old and new, may hold the best nodes against it.
  const isApart =
    !!pod.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length;
  const held = isApart ? 2 * replicas.length : 0;
  return [...groupBy(after.nodes, ({ metadata }) => metadata.labels?.[topologyKey]).values()].every(
    (nodes) => {
      const shares: number[] = [];
      let sum = 0;
      for (const { metadata } of nodes) {
        if (held === 0 && sum > own.length) return true;
        if (rejectionOn(metadata.name)) continue;
        shares.push(shareOf(metadata.name));
        sum += shares.at(-1)!;
      }
      return sumOf(shares.sort((left, right) => right - left).slice(held), (share) => share) > own.length;
    },
  );
}

/** Whether nothing had to wait in a settled run from `start`, and all that it placed would find room in whatever order. */
export function hasRoomToSpare(start: Cluster, run: Cluster): boolean {
  const { store, trace } = run;
  if (trace.some(({ type, reason }) => type === 'Warning' || reason === 'Preempted')) return false;
  const scheduled = trace.filter(({ reason }) => reason === 'Scheduled');
  const placed = scheduled.flatMap(({ subject }) => store.get('Pod', subject.name, subject.namespace) ?? []);
  // What a pod needed that has gone again, as a hook's does, is no longer known.
  if (placed.length < scheduled.length) return false;
  const workloads = [...groupBy(placed, (pod) => topOwnerOf(store, pod)?.id ?? pod).values()];
  const total: Amounts = new Map();
  for (const replicas of workloads)
    for (const [resource, amount] of needsOf(run, replicas[0]!))
      total.set(resource, (total.get(resource) ?? 0) + amount * replicas.length);
  const samples = workloads.map(([first]) => first!);
  return (
    samples.every((pod, index) => !mayClash(pod, samples.toSpliced(index, 1))) &&
    workloads.every((replicas) => cannotBeCrowdedOut(start, run, replicas, total))
  );
}
