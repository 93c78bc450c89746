import { ensure } from '../../../kube/collections.js';
import { conditionOf } from '../../../kube/conditions.js';
import { sameJson } from '../../../kube/json.js';
import { hasTrait, kindKeyOfRef } from '../../../kube/kinds.js';
import { isActive, isReady, isTerminating } from '../../../kube/pods.js';
import { resolveIntOrPercent } from '../../../kube/quantity.js';
import { addressOf, controllerOf, keyOf, type ObjectRef } from '../../../kube/reference.js';
import { isEmptySelector, matchesSelector } from '../../../kube/selectors.js';
import type { Pod, PodDisruptionBudget, ReplicaSet } from '../../../kube/types.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import { topOwnerOf } from '../../../snapshot/workloads.js';
import type { Cluster } from '../../core/cluster.js';
import { reachOf, SelectorIndex } from '../../reach.js';
import { isObserved } from '../workload.js';

const NO_KEYS: readonly string[] = [];
const NO_LABELS = {};

/** Built-in owners with no scale subresource. A budget that needs its pods' total cannot get it from them. */
function isUnscalable(kind: string): boolean {
  return kind === 'Node' || (hasTrait(kind, 'ownsPods') && !hasTrait(kind, 'scales'));
}

export interface BudgetStatus {
  readonly expectedPods: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly disruptionsAllowed: number;
  /** Why the real controller cannot work the budget out. It then allows nothing. */
  readonly failure?: string;
}

/** An empty selector covers every pod of the namespace in policy/v1, and none in policy/v1beta1. */
export function budgetCovers({ apiVersion, metadata, spec }: PodDisruptionBudget, pod: Pod): boolean {
  if (metadata.namespace !== pod.metadata.namespace) return false;
  if (apiVersion.endsWith('beta1') && isEmptySelector(spec.selector)) return false;
  return matchesSelector(spec.selector, pod.metadata.labels);
}

interface Owned {
  /** Any one of the pods, to find their top controller by. */
  readonly pod: Pod;
  pods: number;
  active: number;
}

/** Running totals over the pods that a budget covers. */
export class BudgetTally {
  pods = 0;
  healthy = 0;
  /** By direct controller. Pods with none are under the empty key. */
  readonly owners = new Map<string, Owned>();

  copy(): BudgetTally {
    const copy = new BudgetTally();
    copy.pods = this.pods;
    copy.healthy = this.healthy;
    for (const [key, { pod, pods, active }] of this.owners) copy.owners.set(key, { pod, pods, active });
    return copy;
  }

  count(pod: Pod, sign: 1 | -1): void {
    this.pods += sign;
    if (!isTerminating(pod) && isReady(pod)) this.healthy += sign;
    const owner = controllerOf(pod);
    const key = owner ? addressOf(pod, owner).id : '';
    let owned = this.owners.get(key);
    if (!owned) this.owners.set(key, (owned = { pod, pods: 0, active: 0 }));
    owned.pods += sign;
    if (isActive(pod)) owned.active += sign;
    if (owned.pods <= 0) this.owners.delete(key);
  }
}

export function tallyOf(objects: ObjectSet, budget: PodDisruptionBudget): BudgetTally {
  const tally = new BudgetTally();
  for (const pod of objects.listIn('Pod', budget.metadata.namespace))
    if (budgetCovers(budget, pod)) tally.count(pod, 1);
  return tally;
}

/** One namespace's budgets, found by a pod's labels. It serves until one of their specs changes. */
export class BudgetIndex {
  private readonly budgets: readonly PodDisruptionBudget[];
  private readonly index = new SelectorIndex<PodDisruptionBudget>();
  /** Replicas share their labels. */
  private readonly keysByLabels = new WeakMap<object, readonly string[]>();

  constructor(
    objects: ObjectSet,
    private readonly namespace: string | undefined,
  ) {
    this.budgets = objects.listIn('PodDisruptionBudget', namespace);
    for (const budget of this.budgets) this.index.add(budget, [reachOf('all', budget.spec.selector)]);
  }

  /** The keys of the budgets that cover the pod, in the store's order. */
  keysOver(pod: Pod): readonly string[] {
    if (this.budgets.length === 0) return NO_KEYS;
    const { namespace = '', labels = NO_LABELS } = pod.metadata;
    return ensure(this.keysByLabels, labels, () =>
      this.index
        .near({ namespace, labels })
        .filter((budget) => budgetCovers(budget, pod))
        .map(keyOf),
    );
  }

  /** A tally for each budget, from one pass over the pods. */
  tallies(objects: ObjectSet): Map<string, BudgetTally> {
    const tallies = new Map(this.budgets.map((budget) => [keyOf(budget), new BudgetTally()]));
    for (const pod of objects.listIn('Pod', this.namespace))
      for (const key of this.keysOver(pod)) tallies.get(key)!.count(pod, 1);
    return tallies;
  }
}

const capturedTallies = new WeakMap<ObjectSet, Map<string | undefined, Map<string, BudgetTally>>>();

/** Over the pods as captured. The budget itself need not have been. */
export function capturedTally({ snapshot: { objects } }: Cluster, budget: PodDisruptionBudget): BudgetTally {
  const { namespace } = budget.metadata;
  const captured = objects.current(budget);
  if (captured?.apiVersion === budget.apiVersion && sameJson(captured.spec.selector, budget.spec.selector)) {
    const namespaces = ensure(capturedTallies, objects, () => new Map());
    return ensure(namespaces, namespace, () => new BudgetIndex(objects, namespace).tallies(objects)).get(
      keyOf(budget),
    )!;
  }
  return tallyOf(objects, budget);
}

/** What a budget's status follows from. */
interface Census {
  readonly expected: number;
  readonly healthy: number;
  readonly failure?: string;
}

/** What the source says of a budget's pods. */
export interface BudgetBaseline {
  /** The budget as captured, if it was, and with the same selector. */
  readonly budget: PodDisruptionBudget | undefined;
  /** Of the captured pods. */
  readonly tally: BudgetTally;
  /** Of the captured pods, for the budget as captured and as it is now. Each is worked out on first use. */
  recorded?: Census;
  whole?: Census;
  owners?: ReadonlyMap<string, { readonly active: number }>;
}

function sameCensus(left: Census, right: Census): boolean {
  return left.expected === right.expected && left.healthy === right.healthy && left.failure === right.failure;
}

function countsByScale({ spec }: PodDisruptionBudget): boolean {
  return spec.maxUnavailable !== undefined || typeof spec.minAvailable === 'string';
}

function activeByTopController(
  objects: ObjectSet,
  tally: BudgetTally,
): Map<string, { ref: ObjectRef; active: number }> {
  const tops = new Map<string, { ref: ObjectRef; active: number }>();
  for (const { pod, active } of tally.owners.values()) {
    const top = topOwnerOf(objects, pod);
    if (top) tops.set(top.id, { ref: top.ref, active: active + (tops.get(top.id)?.active ?? 0) });
  }
  return tops;
}

function censusOf(
  cluster: Cluster,
  objects: ObjectSet,
  budget: PodDisruptionBudget,
  tally: BudgetTally,
  baseline: BudgetBaseline,
): Census {
  const { healthy } = tally;
  if (!countsByScale(budget)) return { expected: tally.pods, healthy };
  for (const [key, { pod }] of tally.owners) {
    const { name } = pod.metadata;
    if (key === '' && !cluster.behaviour.budgetsIgnoreOwnerlessPods) {
      return { expected: 0, healthy, failure: `found no controller ref for pod "${name}"` };
    }
    const kind = controllerOf(pod)?.kind ?? '';
    if (!isUnscalable(kind)) continue;
    return {
      expected: 0,
      healthy,
      failure: `the ${kind} of pod "${name}" does not implement the scale subresource`,
    };
  }
  const captured = (id: string): number | undefined =>
    (baseline.owners ??= activeByTopController(cluster.snapshot.objects, baseline.tally)).get(id)?.active;
  let expected = 0;
  for (const [id, { ref, active }] of activeByTopController(objects, tally)) {
    const owner = hasTrait(kindKeyOfRef(ref), 'scales') ? objects.find(ref) : undefined;
    // An owner that was not captured is taken to want as many pods as it had.
    expected += (owner as ReplicaSet | undefined)?.spec.replicas ?? captured(id) ?? active;
  }
  return { expected, healthy };
}

function statusFrom({ spec }: PodDisruptionBudget, { expected, healthy, failure }: Census): BudgetStatus {
  const { minAvailable, maxUnavailable } = spec;
  const desiredHealthy =
    maxUnavailable === undefined
      ? resolveIntOrPercent(minAvailable ?? 0, expected, 'up')
      : Math.max(0, expected - resolveIntOrPercent(maxUnavailable, expected, 'up'));
  const expectedPods = (minAvailable ?? maxUnavailable) === undefined ? 0 : expected;
  const disruptionsAllowed = expectedPods > 0 && !failure ? Math.max(0, healthy - desiredHealthy) : 0;
  return { expectedPods, currentHealthy: failure ? 0 : healthy, desiredHealthy, disruptionsAllowed, failure };
}

/** `kubectl create --dry-run` prints a status of zeros that no controller wrote. */
function hasRecordedStatus(budget: PodDisruptionBudget, tally: BudgetTally): boolean {
  const { disruptionsAllowed, expectedPods, observedGeneration } = budget.status;
  if (disruptionsAllowed === undefined) return false;
  return observedGeneration !== undefined || expectedPods !== 0 || tally.pods === 0;
}

/**
 * A budget's status now. While nothing that it follows from has changed, that is the recorded one. After that,
 * the pods which the recorded status counted and the source lacks are counted still.
 */
export function judgeBudget(
  cluster: Cluster,
  budget: PodDisruptionBudget,
  tally: BudgetTally,
  baseline: BudgetBaseline,
): BudgetStatus {
  const now = censusOf(cluster, cluster.store, budget, tally, baseline);
  const captured = baseline.budget;
  if (!captured) return statusFrom(budget, now);
  const condition = conditionOf(captured, 'DisruptionAllowed');
  const failure = condition?.reason === 'SyncFailed' ? (condition.message ?? 'SyncFailed') : undefined;
  if (failure === undefined && !hasRecordedStatus(captured, baseline.tally)) return statusFrom(budget, now);

  const then = (baseline.recorded ??= censusOf(
    cluster,
    cluster.snapshot.objects,
    captured,
    baseline.tally,
    baseline,
  ));
  const {
    expectedPods = 0,
    currentHealthy = 0,
    desiredHealthy = 0,
    disruptionsAllowed = 0,
  } = captured.status;
  const sameSpec = sameJson(budget.spec, captured.spec);
  const unexplained = failure !== undefined && then.failure === undefined;
  if (sameSpec && (unexplained || (isObserved(captured) && sameCensus(now, then)))) {
    return { expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed, failure };
  }
  const unseenPods = Math.max(0, Math.max(expectedPods, currentHealthy) - baseline.tally.pods);
  const unseenHealthy = Math.max(0, Math.min(unseenPods, currentHealthy - then.healthy));
  const whole = (baseline.whole ??= censusOf(
    cluster,
    cluster.snapshot.objects,
    budget,
    baseline.tally,
    baseline,
  ));
  // With no pod captured, the scale of a new pod's owner already includes the unseen ones.
  const counted = baseline.tally.pods === 0 && countsByScale(budget) ? now.expected : whole.expected;
  const unseenExpected = Math.max(0, Math.min(unseenPods, expectedPods - counted));
  return statusFrom(budget, {
    expected: now.expected + unseenExpected,
    healthy: now.healthy + unseenHealthy,
    failure: now.failure,
  });
}
