import { withoutScores } from '../../engine/actions.js';
import type { Cluster } from '../../engine/cluster.js';
import { successorOf } from '../../engine/pod-factory.js';
import type { NodeEvaluation } from '../../engine/scheduler/evaluation.js';
import { ensure, groupBy, sumOf } from '../../kube/collections.js';
import { isActive, isDaemonPod, isStaticPod } from '../../kube/pods.js';
import { controllerOf, describeRef } from '../../kube/reference.js';
import type { Pod } from '../../kube/types.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { isPartial } from '../../snapshot/partial.js';
import { workloadsOf, type Workload } from '../../snapshot/workloads.js';
import { placeAgain, placementOf, withoutPods, type Placement } from '../images/hidden-images.js';

const MIN_PODS = 4;
const MIN_PODS_ON_A_NODE = 3;
/** Pods pile up when this share of them is on at most half as many nodes as in an even spread. */
const BULK_SHARE = 0.8;
/** Each of these costs a pass over the nodes; each of the next, several placements of all its pods. */
const MAX_GROUPS_JUDGED = 200;
const MAX_GROUPS_PLACED = 10;

/** Pods that are alike, and whose nodes the scheduler chose by score. */
export interface PodGroup {
  readonly id: string;
  /** For a sentence. */
  readonly name: string;
  readonly workloads: readonly Workload[];
  readonly pods: readonly Pod[];
}

export interface Pile extends PodGroup {
  /** The nodes that hold most of the pods. */
  readonly crowded: readonly string[];
  readonly eligibleCount: number;
  readonly placedAgain: Placement;
  readonly plugin: string;
  /** The plugin's mean score on the crowded nodes, and on the others. */
  readonly scores: readonly [number, number];
  /** Where the pods go without the plugin, or without all that lean its way if it is not the only one. */
  readonly without: { readonly plugins: readonly string[]; readonly placement: Placement };
}

function isScored(pod: Pod): boolean {
  const byJob = controllerOf(pod)?.kind === 'Job';
  return (
    isActive(pod) &&
    !!pod.spec.nodeName &&
    !byJob &&
    !isDaemonPod(pod) &&
    !isStaticPod(pod) &&
    !isPartial(pod)
  );
}

/** Virtual machines and the like each have an owner of their own, and belong together by their images. */
function groupIdOf({ id, ref, pods, ownerless }: Workload): string {
  if (ownerless || pods.length > 1 || ['', 'apps'].includes(ref.apiGroup)) return id;
  return `${ref.kind} ${ref.namespace} ${pods[0]!.spec.containers.map(({ image }) => image).join()}`;
}

export function podGroups({ store }: { readonly store: ObjectSet }, pods = store.list('Pod')): PodGroup[] {
  return [...groupBy(workloadsOf(store, pods.filter(isScored)), groupIdOf)].map(([id, workloads]) => {
    const [{ ref, ownerless }] = workloads as [Workload];
    const name =
      ownerless || workloads.length > 1
        ? `the pods like ${describeRef(ref)}`
        : `the pods of ${describeRef(ref)}`;
    return { id, name, workloads, pods: workloads.flatMap((each) => each.pods) };
  });
}

export function busiestCount(placement: Placement): number {
  return [...placement.values()].reduce((most, count) => Math.max(most, count), 0);
}

/** The fewest nodes that hold the bulk of the pods, and those that hold as many as the last of them. */
function crowdedNodes(placement: Placement): { readonly fewest: number; readonly names: string[] } {
  const ranked = [...placement].sort((left, right) => right[1] - left[1]);
  let wanted = sumOf(ranked, ([, count]) => count) * BULK_SHARE;
  const fewest = ranked.findIndex(([, count]) => (wanted -= count) <= 0) + 1;
  const least = Math.max(2, ranked[fewest - 1]?.[1] ?? 0);
  return { fewest, names: ranked.filter(([, count]) => count >= least).map(([name]) => name) };
}

export function isPiled(placement: Placement, nodeCount: number): boolean {
  const even = Math.ceil(
    Math.min(
      nodeCount,
      sumOf(placement.values(), (count) => count),
    ) * BULK_SHARE,
  );
  return busiestCount(placement) >= MIN_PODS_ON_A_NODE && crowdedNodes(placement).fewest * 2 <= even;
}

function feasibleFor(cluster: Cluster, pod: Pod): NodeEvaluation[] {
  return cluster.scheduler
    .judge(successorOf(cluster, pod, pod.metadata.name))
    .nodes.filter(({ rejection }) => !rejection);
}

function placedWithout(emptied: Cluster, pods: readonly Pod[], plugins: readonly string[]): Placement {
  const fork = emptied.fork();
  fork.scheduler.configure(withoutScores(fork.scheduler.config, plugins));
  return placeAgain(fork, pods);
}

/** The plugins that score the crowded nodes higher, the widest gap first. */
function leaningPlugins(
  feasible: readonly NodeEvaluation[],
  crowded: readonly string[],
): Pick<Pile, 'plugin' | 'scores'>[] {
  const sides = groupBy(feasible, ({ name }) => crowded.includes(name));
  const meanOf = (plugin: string, nodes: readonly NodeEvaluation[] = []): number =>
    Math.round(sumOf(nodes, ({ scores }) => scores?.[plugin] ?? 0) / nodes.length);
  return Object.keys(feasible[0]?.scores ?? {})
    .map((plugin) => ({
      plugin,
      scores: [meanOf(plugin, sides.get(true)), meanOf(plugin, sides.get(false))] as const,
    }))
    .filter(({ scores: [high, low] }) => high > low)
    .sort((left, right) => right.scores[0] - right.scores[1] - (left.scores[0] - left.scores[1]));
}

/** Undefined unless the scheduler would pile the pods up again, and a score is the reason. */
function explainPile(cluster: Cluster, group: PodGroup): Pile | undefined {
  const { pods } = group;
  const emptied = withoutPods(cluster, pods);
  const feasible = feasibleFor(emptied, pods[0]!);
  const eligibleCount = feasible.length;
  const placedAgain = placeAgain(emptied, pods);
  if (!isPiled(placementOf(pods), eligibleCount) || !isPiled(placedAgain, eligibleCount)) return undefined;
  // A score that packs nodes shows its lean only once they hold some pods.
  const crowded = crowdedNodes(placementOf(pods)).names;
  const leaning =
    [feasible, feasibleFor(cluster.fork(), pods[0]!)]
      .map((nodes) => leaningPlugins(nodes, crowded))
      .find((each) => each.length > 0) ?? [];
  const trials = [...leaning.map((each) => [each]), ...(leaning.length > 1 ? [leaning] : [])];
  for (const trial of trials) {
    const plugins = trial.map(({ plugin }) => plugin);
    const placement = placedWithout(emptied, pods, plugins);
    if (!isPiled(placement, eligibleCount))
      return { ...group, ...trial[0]!, crowded, eligibleCount, placedAgain, without: { plugins, placement } };
  }
  return undefined;
}

const crowdedAsCaptured = new WeakMap<ObjectSet, PodGroup[]>();

/** The quick test that nearly every workload fails: its pods are on as many nodes, or nearly. */
function mayBeCrowded({ ref, ownerless, pods }: Workload): boolean {
  if (!ownerless && !['', 'apps'].includes(ref.apiGroup)) return true;
  return pods.length - new Set(pods.map(({ spec }) => spec.nodeName)).size >= MIN_PODS_ON_A_NODE - 1;
}

function crowdedAmong(store: ObjectSet, pods: Pod[]): PodGroup[] {
  const likely = workloadsOf(store, pods).filter(mayBeCrowded);
  return podGroups(
    { store },
    likely.flatMap((each) => each.pods),
  ).filter(
    (group) => group.pods.length >= MIN_PODS && busiestCount(placementOf(group.pods)) >= MIN_PODS_ON_A_NODE,
  );
}

/** Only the namespaces that have changed since the capture are gone through again. */
function suspectsIn({ store, snapshot: { objects } }: Cluster): PodGroup[] {
  const changed = new Set(['Pod', 'ReplicaSet'].flatMap((kind) => store.changedNamespaces(kind, objects)));
  const captured = ensure(crowdedAsCaptured, objects, () => crowdedAmong(objects, objects.list('Pod')));
  return [
    ...captured.filter(({ pods }) => !changed.has(pods[0]!.metadata.namespace!)),
    ...[...changed].flatMap((namespace) => crowdedAmong(store, store.listIn('Pod', namespace))),
  ].filter(({ pods }) => isPiled(placementOf(pods), store.count('Node')));
}

/** The groups that sit on a few of the nodes that could take them, the largest first. */
export function pilesIn(cluster: Cluster): Pile[] {
  const suspects = suspectsIn(cluster)
    .sort((left, right) => right.pods.length - left.pods.length)
    .slice(0, MAX_GROUPS_JUDGED);
  if (suspects.length === 0 || cluster.store.list('Node').some(isPartial)) return [];
  const scratch = cluster.fork();
  return suspects
    .filter(({ pods }) => {
      const placement = placementOf(pods);
      const others = feasibleFor(scratch, pods[0]!).filter(({ name }) => !placement.has(name));
      return isPiled(placement, placement.size + others.length);
    })
    .slice(0, MAX_GROUPS_PLACED)
    .flatMap((group) => explainPile(cluster, group) ?? []);
}
