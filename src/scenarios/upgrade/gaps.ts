import type { Cluster } from '../../engine/cluster.js';
import { budgetStatus, unseenPodsUnder } from '../../engine/controllers/disruption/disruption.js';
import { wouldOpenUnseen } from '../../engine/controllers/disruption/opened-budgets.js';
import { Room } from '../../engine/controllers/node-autoscaler/room.js';
import { sizeOf } from '../../engine/controllers/node-autoscaler/templates.js';
import { machineStateOf } from '../../engine/openshift/machine-state.js';
import { isSingleNode } from '../../engine/openshift/node-updater.js';
import { briefFaults, unseenRollouts } from '../../engine/openshift/recorded-faults.js';
import { MACHINE_CONFIG_OPERATOR } from '../../engine/openshift/release.js';
import { unique } from '../../kube/collections.js';
import { describeRef, keyOf, refOf } from '../../kube/reference.js';
import { countOf } from '../../kube/wording.js';
import { autoscalersIn } from '../../snapshot/autoscalers/autoscalers.js';
import type { Gap } from '../../snapshot/coverage.js';
import { evidentNodeGaps } from '../evident-gaps.js';
import { quotaRaceGaps } from '../quota-races.js';
import { holdOn, link, type UpgradeHold } from './holds.js';
import { lacksPools, nodesWithoutPool, type UpgradePlan } from './plan.js';

function platformKinds({ store, snapshot }: Cluster): string[] {
  if (!snapshot.openshift) return [];
  // A hosted cluster has no pools of its own, and nothing in it speaks of any.
  const hasPools =
    store.get('ClusterOperator', MACHINE_CONFIG_OPERATOR) !== undefined ||
    store.list('Node').some((node) => machineStateOf(node).current !== undefined);
  return ['ClusterVersion', 'ClusterOperator', ...(hasPools ? ['MachineConfigPool'] : [])];
}

/** Windows nodes have an operator of their own. Any other node has a pool, unless two custom pools claim it. */
function nodesOutsidePools(cluster: Cluster, plan: UpgradePlan): string[] {
  return (lacksPools(cluster, plan) ? [] : nodesWithoutPool(cluster, plan))
    .filter(({ metadata }) => metadata.labels?.['kubernetes.io/os'] !== 'windows')
    .map(keyOf);
}

/** A cloud's own upgrade surges past a group's maximum. Karpenter never passes a NodePool's limits. */
function fullPoolGaps(cluster: Cluster, { surge, pool: chosen }: UpgradePlan): Gap[] {
  if (surge === undefined || cluster.settings.options.withoutAutoscalers) return [];
  const karpenter = autoscalersIn(cluster.snapshot).find(({ name }) => name === 'Karpenter');
  if (!karpenter) return [];
  const room = new Room(cluster, []);
  const nodes = cluster.store.list('Node').filter((node) => chosen?.nodes.has(keyOf(node)) ?? true);
  const shownBy = karpenter.pools.flatMap((pool) =>
    nodes
      .filter(pool.holds)
      .flatMap((node) => room.obstacle(karpenter, pool, sizeOf(node)) ?? [])
      .slice(0, 1),
  );
  return shownBy.length > 0 ? [{ kind: 'Node', field: 'nodePool.surge', why: 'unmodelled', shownBy }] : [];
}

/** An upgrade goes through every node, pool and operator, so it needs them all, whether or not it gets that far. */
export function upgradeGaps(cluster: Cluster, plan: UpgradePlan): Gap[] {
  const { snapshot, needs } = cluster;
  for (const kind of ['Pod', 'Node', ...(plan.nodesOnly ? [] : platformKinds(cluster))]) needs.list(kind);
  needs.drains = true;
  const unseenNodes = evidentNodeGaps(snapshot).filter(({ why }) => why === 'not-gathered');
  const races = quotaRaceGaps(cluster, [...(plan.pool?.nodes ?? cluster.store.list('Node').map(keyOf))]);
  if (plan.nodesOnly)
    return [...unseenNodes, ...races, ...fullPoolGaps(cluster, plan), ...unplacedBudgetGaps(cluster, plan)];
  const absent = platformKinds(cluster).filter((kind) => snapshot.objects.count(kind) === 0);
  const brief = unique(briefFaults(cluster).map(({ operator }) => keyOf(operator)));
  const unseen = unseenRollouts(cluster).map((operand) => describeRef(refOf(operand)));
  const shown: Gap[] = [
    { kind: 'Pod', why: 'not-gathered', shownBy: unseen },
    {
      kind: 'MachineConfigPool',
      field: 'spec.nodeSelector',
      why: 'unmodelled',
      shownBy: nodesOutsidePools(cluster, plan),
    },
    { kind: 'ClusterOperator', field: 'status.conditions', why: 'unmodelled', shownBy: brief },
  ];
  return [
    ...absent.map((kind): Gap => ({ kind, why: 'not-gathered' })),
    ...unseenNodes,
    ...races,
    ...shown.filter(({ shownBy }) => shownBy!.length > 0),
  ];
}

/** Batches know nothing of pools, which a source can hold without the ClusterVersion that would drive them. */
export function pausedPoolHolds({ store }: Cluster, { kind, nodesOnly }: UpgradePlan): UpgradeHold[] {
  const paused =
    kind === 'batches' && !nodesOnly ? store.list('MachineConfigPool').filter(({ spec }) => spec.paused) : [];
  return paused.map((pool) =>
    holdOn('pool-paused', [], link(pool, 'It is paused, so its nodes do not update.', 'observed')),
  );
}

function drainsEveryNode({ store }: Cluster, { pool }: UpgradePlan): boolean {
  return !pool || pool.nodes.size === store.count('Node');
}

/** Whether a closed budget's unseen pods run in the pool is not known. */
function unplacedBudgetGaps(cluster: Cluster, plan: UpgradePlan): Gap[] {
  const closed = drainsEveryNode(cluster, plan) ? [] : closedUnseenBudgets(cluster, plan);
  const shownBy = closed.map(({ subject }) => describeRef(subject));
  return shownBy.length > 0 ? [{ kind: 'Pod', why: 'not-gathered', shownBy }] : [];
}

/** Where every node is drained in the end, a budget that allows nothing blocks wherever its unseen pods run. */
export function unseenBudgetHolds(cluster: Cluster, plan: UpgradePlan): UpgradeHold[] {
  return drainsEveryNode(cluster, plan) ? closedUnseenBudgets(cluster, plan) : [];
}

function closedUnseenBudgets(cluster: Cluster, plan: UpgradePlan): UpgradeHold[] {
  if (cluster.snapshot.openshift && isSingleNode(cluster)) return [];
  return cluster.store.list('PodDisruptionBudget').flatMap((budget) => {
    if (
      budget.metadata.name.startsWith('kubevirt-disruption-budget-') ||
      unseenPodsUnder(cluster, budget) === 0 ||
      wouldOpenUnseen(cluster, budget)
    )
      return [];
    const { disruptionsAllowed, desiredHealthy, currentHealthy, expectedPods } = budgetStatus(
      cluster,
      budget,
    );
    // In the middle of an update, a budget that has room when all is well may only be in use.
    if (disruptionsAllowed > 0 || (plan.resumed && desiredHealthy < expectedPods)) return [];
    const counts =
      expectedPods > 0
        ? `: it needs ${countOf(desiredHealthy, 'healthy pod')} and has ${currentHealthy}`
        : '';
    const text = `It allows no eviction${counts}. Its pods are not in the source, so this is its recorded status.`;
    return holdOn('budget', [], link(budget, text, 'observed'));
  });
}
