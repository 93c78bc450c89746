import { ensure, without } from '../../../kube/collections.js';
import { withCondition } from '../../../kube/conditions.js';
import { sameJson } from '../../../kube/json.js';
import { kindsWith } from '../../../kube/kinds.js';
import { keyOf } from '../../../kube/reference.js';
import type { Condition, Pod, PodDisruptionBudget, ReplicaSet } from '../../../kube/types.js';
import type { Cluster } from '../../core/cluster.js';
import type { Component } from '../../core/component.js';
import { ForkedStates } from '../../core/forked-states.js';
import type { Change } from '../../core/store.js';
import { countsTheSame } from '../availability.js';
import {
  BudgetIndex,
  capturedTally,
  judgeBudget,
  tallyOf,
  type BudgetTally,
  type BudgetBaseline,
  type BudgetStatus,
} from './budgets.js';
import { asCaptured, isObserved, writeStatus } from '../workload.js';

/** What follows from the specs of one namespace's budgets, by key. */
interface Ledger {
  readonly index: BudgetIndex;
  readonly baselines: Map<string, BudgetBaseline>;
}

const COUNTS = ['expectedPods', 'currentHealthy', 'desiredHealthy', 'disruptionsAllowed'] as const;

function conditionFor({ failure, disruptionsAllowed }: BudgetStatus): Condition {
  const type = 'DisruptionAllowed';
  if (failure !== undefined) return { type, status: 'False', reason: 'SyncFailed', message: failure };
  return disruptionsAllowed > 0
    ? { type, status: 'True', reason: 'SufficientPods', message: '' }
    : { type, status: 'False', reason: 'InsufficientPods', message: '' };
}

/** Keeps the status of disruption budgets. */
export class DisruptionController implements Component {
  static readonly id = 'disruption';
  readonly watches = ['PodDisruptionBudget', 'Pod', ...kindsWith('scales')];
  /** Shared with every fork whose budgets have the same specs. */
  private ledgers: Map<string | undefined, Ledger>;
  /** By budget. A namespace is counted when a status in it is first asked for. */
  private readonly tallies: ForkedStates<BudgetTally>;

  constructor(
    private readonly cluster: Cluster,
    parent?: DisruptionController,
  ) {
    this.ledgers = parent?.ledgers ?? new Map();
    this.tallies = new ForkedStates(parent?.tallies);
  }

  start(): void {
    const { store, snapshot } = this.cluster;
    const untouched = store.count('Pod') === snapshot.objects.count('Pod');
    for (const budget of store.list('PodDisruptionBudget')) {
      const recorded = budget.status.observedGeneration !== undefined && isObserved(budget);
      if (!recorded || !untouched) this.cluster.markDirty(DisruptionController, keyOf(budget));
    }
  }

  observe({ kind, key, before, after }: Change): void {
    const { cluster } = this;
    if (kind !== 'PodDisruptionBudget' && cluster.store.count('PodDisruptionBudget') === 0) return;
    if (kind === 'Pod') return this.observePod(before as Pod | undefined, after as Pod | undefined);
    const old = before as ReplicaSet | undefined;
    const next = after as ReplicaSet | undefined;
    const { namespace } = (after ?? before)!.metadata;
    if (kind === 'PodDisruptionBudget') {
      if (old?.spec === next?.spec) return;
      this.ledgers = without(this.ledgers, namespace);
      this.tallies.delete(key);
      return cluster.markDirty(DisruptionController, key);
    }
    if (old?.spec.replicas === next?.spec.replicas) return;
    for (const budget of cluster.store.listIn('PodDisruptionBudget', namespace))
      cluster.markDirty(DisruptionController, keyOf(budget));
  }

  reconcile(key: string): void {
    const { cluster } = this;
    const budget = cluster.store.at('PodDisruptionBudget', key);
    if (!budget) return;
    const status = this.statusOf(budget);
    const same = COUNTS.every((name) => status[name] === (budget.status[name] ?? 0));
    if (same && isObserved(budget) && budget.status.disruptionsAllowed !== undefined) return;
    const { expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed } = status;
    const conditions = withCondition(budget.status.conditions, conditionFor(status), cluster.now);
    writeStatus(cluster, budget, {
      expectedPods,
      currentHealthy,
      desiredHealthy,
      disruptionsAllowed,
      conditions,
      disruptedPods: undefined,
    });
  }

  /** True of this very moment, even before the controller has had its turn. */
  statusOf(budget: PodDisruptionBudget): BudgetStatus {
    const { cluster } = this;
    const key = keyOf(budget);
    const ledger = this.ledgerOf(budget.metadata.namespace);
    const baseline = ensure(ledger.baselines, key, () => {
      const captured = asCaptured(cluster, budget);
      const comparable = captured && sameJson(captured.spec.selector, budget.spec.selector);
      return { budget: comparable ? captured : undefined, tally: capturedTally(cluster, budget) };
    });
    const { store, snapshot } = cluster;
    if (!this.tallies.get(key)) {
      if (store.shares('Pod', snapshot.objects)) this.tallies.set(key, baseline.tally.copy());
      else for (const [each, tally] of ledger.index.tallies(store)) this.tallies.set(each, tally);
    }
    return judgeBudget(cluster, budget, this.tallies.get(key) ?? tallyOf(store, budget), baseline);
  }

  budgetsOver(pod: Pod): PodDisruptionBudget[] {
    const keys = this.ledgerOf(pod.metadata.namespace).index.keysOver(pod);
    return keys.map((key) => this.cluster.store.at('PodDisruptionBudget', key)!);
  }

  private ledgerOf(namespace: string | undefined): Ledger {
    return ensure(this.ledgers, namespace, () => ({
      index: new BudgetIndex(this.cluster.store, namespace),
      baselines: new Map(),
    }));
  }

  private observePod(before: Pod | undefined, after: Pod | undefined): void {
    if (countsTheSame(before, after)) return;
    const ledger = this.ledgerOf((after ?? before)!.metadata.namespace);
    const from = before && ledger.index.keysOver(before);
    const sameLabels = before && after && before.metadata.labels === after.metadata.labels;
    const to = sameLabels ? from : after && ledger.index.keysOver(after);
    if (from?.length) this.track(from, before!, -1);
    if (to?.length) this.track(to, after!, 1);
  }

  private track(keys: readonly string[], pod: Pod, sign: 1 | -1): void {
    for (const key of keys) {
      this.tallies.get(key)?.count(pod, sign);
      this.cluster.markDirty(DisruptionController, key);
    }
  }
}

export function budgetStatus(cluster: Cluster, budget: PodDisruptionBudget): BudgetStatus {
  return cluster.component(DisruptionController).statusOf(budget);
}

export function budgetsOver(cluster: Cluster, pod: Pod): PodDisruptionBudget[] {
  return cluster.component(DisruptionController).budgetsOver(pod);
}

/** How many of the pods that the budget's recorded status counts are not in the source. */
export function unseenPodsUnder(cluster: Cluster, budget: PodDisruptionBudget): number {
  const captured = asCaptured(cluster, budget);
  if (!captured) return 0;
  const { expectedPods, currentHealthy = 0, disruptionsAllowed } = captured.status;
  const { pods } = capturedTally(cluster, captured);
  // A pasted table shows that there is a budget, and not how many pods it has.
  if (expectedPods === undefined) return Number(pods === 0 && disruptionsAllowed !== undefined);
  return pods === 0 ? Math.max(expectedPods, currentHealthy) : Math.max(0, currentHealthy - pods);
}
