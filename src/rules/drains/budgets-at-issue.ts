import type { Cluster } from '../../engine/cluster.js';
import { budgetCovers } from '../../engine/controllers/budgets.js';
import { budgetStatus } from '../../engine/controllers/disruption.js';
import { ensure, groupBy } from '../../kube/collections.js';
import { matchesSelector } from '../../kube/selectors.js';
import type { Labels, Pod, PodDisruptionBudget } from '../../kube/types.js';

const SCALED_KINDS = ['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet'] as const;

/** What is known of the budgets as captured. Forks share their settings, so that is the key. */
interface Captured {
  readonly harmless: Map<PodDisruptionBudget, boolean>;
  /** By namespace: its pods, in groups that have the same labels. */
  readonly alike: Map<string | undefined, Pod[][]>;
}

const capturedBySettings = new WeakMap<object, Captured>();
const latest = new WeakMap<Cluster, { version: number; budgets: PodDisruptionBudget[] }>();

/** By namespace, the labels of the pods whose number, state or budgets are no longer as captured. */
function touchedLabels({ store, snapshot }: Cluster): Map<string | undefined, Set<Labels | undefined>> {
  const touched = new Map<string | undefined, Set<Labels | undefined>>();
  const touch = (namespace: string | undefined, labels: Labels | undefined): void =>
    void ensure(touched, namespace, () => new Set()).add(labels);
  for (const { metadata } of store.differences('Pod', snapshot.objects))
    touch(metadata.namespace, metadata.labels);
  for (const kind of SCALED_KINDS) {
    for (const { metadata, spec } of store.differences(kind, snapshot.objects))
      touch(metadata.namespace, spec.template?.metadata.labels);
  }
  for (const budget of store.differences('PodDisruptionBudget', snapshot.objects)) {
    if (store.current(budget)?.spec === snapshot.objects.current(budget)?.spec) continue;
    for (const pod of store.listIn('Pod', budget.metadata.namespace))
      if (budgetCovers(budget, pod)) touch(pod.metadata.namespace, pod.metadata.labels);
  }
  return touched;
}

/** It lets all of its pods on any one node go at once, and shares none with another budget. */
function isHarmless(cluster: Cluster, budget: PodDisruptionBudget, { alike }: Captured): boolean {
  const { disruptionsAllowed } = budgetStatus(cluster, budget);
  if (disruptionsAllowed === 0) return false;
  const { objects } = cluster.snapshot;
  const { namespace } = budget.metadata;
  const groups = ensure(alike, namespace, () => [
    ...groupBy(objects.listIn('Pod', namespace), ({ metadata }) => metadata.labels).values(),
  ]).filter((pods) => budgetCovers(budget, pods[0]!));
  const others = objects.listIn('PodDisruptionBudget', namespace).filter((each) => each !== budget);
  if (groups.some((pods) => others.some((other) => budgetCovers(other, pods[0]!)))) return false;
  const byNode = groupBy(groups.flat(), ({ spec }) => spec.nodeName);
  return [...byNode.values()].every((pods) => pods.length <= disruptionsAllowed);
}

/**
 * The budgets that may hold up a drain. Nearly all of a cluster's cannot, and that stays so on every fork which
 * leaves their pods alone.
 */
export function budgetsAtIssue(cluster: Cluster): readonly PodDisruptionBudget[] {
  const { store, snapshot, settings } = cluster;
  const known = latest.get(cluster);
  if (known?.version === store.resourceVersion) return known.budgets;
  if (store.count('PodDisruptionBudget') === 0) return [];
  const captured = ensure(capturedBySettings, settings, () => ({ harmless: new Map(), alike: new Map() }));
  const touched = touchedLabels(cluster);
  const budgets = store.list('PodDisruptionBudget').filter((budget) => {
    if (snapshot.objects.current(budget) !== budget) return true;
    for (const labels of touched.get(budget.metadata.namespace) ?? [])
      if (matchesSelector(budget.spec.selector, labels)) return true;
    return !ensure(captured.harmless, budget, () => isHarmless(cluster, budget, captured));
  });
  latest.set(cluster, { version: store.resourceVersion, budgets });
  return budgets;
}
