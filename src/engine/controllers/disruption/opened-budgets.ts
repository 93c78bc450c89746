import { isReady } from '../../../kube/pods.js';
import { describeRef, refOf } from '../../../kube/reference.js';
import type { Pod, PodDisruptionBudget } from '../../../kube/types.js';
import { shellCommand } from '../../../kube/wording.js';
import type { Cluster } from '../../core/cluster.js';
import { podsServing } from '../outsiders/known-controllers.js';
import { OPENERS, type Opener, type Opening } from './budget-openers.js';
import { budgetCovers } from './budgets.js';

/** The operator that answers for a budget, unless the source shows that it is down. */
export function openerOf(cluster: Cluster, budget: PodDisruptionBudget): Opener | undefined {
  const opener = OPENERS.find((each) => each.keeps(budget, cluster.snapshot.objects));
  const pods = (opener && podsServing(cluster.snapshot.objects, opener.domain)) ?? [];
  return pods.length === 0 || pods.some(isReady) ? opener : undefined;
}

/** The pod was captured on a cordoned node with nothing left to wait for, so the operator has had its chance. */
function hasDeclined(
  { snapshot: { objects } }: Cluster,
  opener: Opener,
  budget: PodDisruptionBudget,
  pod: Pod,
): boolean {
  const captured = objects.current(pod);
  if (!captured || captured.metadata.uid !== pod.metadata.uid || !budgetCovers(budget, captured))
    return false;
  const held = { objects, budget, pod: captured };
  const isCordoned = objects.get('Node', captured.spec.nodeName ?? '')?.spec.unschedulable ?? false;
  return isCordoned && opener.isAble(held, objects) && (opener.isDue?.(held) ?? false);
}

/** Whether an operator would let the pod go in a drain of its node, although the budget is closed. */
export function wouldOpen(cluster: Cluster, budget: PodDisruptionBudget, pod: Pod): boolean {
  const opener = openerOf(cluster, budget);
  return (
    !!opener?.isAble({ objects: cluster.store, budget, pod }, cluster.snapshot.objects) &&
    !hasDeclined(cluster, opener, budget, pod)
  );
}

/** Likewise where the source lacks the budget's pods. CloudNativePG's standbys show in a budget of their own. */
export function wouldOpenUnseen(cluster: Cluster, budget: PodDisruptionBudget): boolean {
  const { name, namespace } = budget.metadata;
  const domain = openerOf(cluster, budget)?.domain;
  if (domain !== 'cnpg.io') return domain === 'longhorn.io' || domain === 'drain-cleaner.strimzi.io';
  const standbys = cluster.store.get('PodDisruptionBudget', name.replace(/-primary$/, ''), namespace);
  return (standbys?.status.disruptionsAllowed ?? 0) > 0;
}

/** Does the operator's part for a pod whose eviction was just refused, if its time has come. */
export function openBudget(cluster: Cluster, budget: PodDisruptionBudget, pod: Pod): Opening | undefined {
  if (!wouldOpen(cluster, budget, pod)) return undefined;
  const opener = openerOf(cluster, budget)!;
  const held = { objects: cluster.store, budget, pod };
  if (opener.isDue?.(held) === false) return undefined;
  const namespace = budget.metadata.namespace ?? 'default';
  const name = opener.domain === 'longhorn.io' ? 'such a budget' : describeRef(refOf(budget));
  cluster.assume(
    `${opener.operator} ${opener.promise}. So ${name} is no blocker.`,
    shellCommand('kubectl', 'get', 'pdb', '-n', namespace),
  );
  return opener.open(cluster, held);
}

/** A sentence on why the budget's operator leaves it closed. */
export function describeOpener(cluster: Cluster, budget: PodDisruptionBudget, pod: Pod): string | undefined {
  const opener = openerOf(cluster, budget);
  if (!opener) return undefined;
  const state = hasDeclined(cluster, opener, budget, pod)
    ? 'the source shows the node cordoned, and it has not'
    : opener.isAble({ objects: cluster.store, budget, pod }, cluster.snapshot.objects)
      ? 'that does not come about'
      : opener.lack;
  return `${opener.operator} ${opener.promise}. Here ${state}.`;
}
