import type { Cluster } from '../../engine/cluster.js';
import { budgetCovers } from '../../engine/controllers/disruption/budgets.js';
import { budgetStatus } from '../../engine/controllers/disruption/disruption.js';
import { setCordon } from '../../engine/controllers/drain/drain.js';
import { openerOf, wouldOpen } from '../../engine/controllers/disruption/opened-budgets.js';
import { judgeEviction } from '../../engine/controllers/disruption/eviction.js';
import { addOnlySureNodes } from '../../engine/controllers/node-autoscaler/node-autoscaler.js';
import { successorOf } from '../../engine/pod-factory.js';
import { settle } from '../../engine/settle.js';
import { groupBy } from '../../kube/collections.js';
import { isReady, isUnscheduled } from '../../kube/pods.js';
import { controllerOf, describeRef, keyOf, refOf, refTo } from '../../kube/reference.js';
import type { Pod, PodDisruptionBudget } from '../../kube/types.js';
import { countOf, listOf } from '../../kube/wording.js';
import { describeMiss } from '../../scenarios/explain/obstacle-wording.js';
import { missesOf, type Miss } from '../../scenarios/explain/obstacles.js';
import { placeOrGrow } from '../../scenarios/place/place.js';
import { isPartial } from '../../snapshot/partial.js';
import { workloadsOf, type Workload } from '../../snapshot/workloads.js';
import { evidenceOf } from '../../diagnosis/evidence.js';
import type { Cause } from '../../diagnosis/finding.js';
import { tryActions } from '../../diagnosis/proofs/try-actions.js';
import type { Remedy } from '../../diagnosis/rule.js';
import { pendingCount } from '../scheduling/stuck-pods.js';
import { looserBudgets, roomRemedies } from './budget-remedies.js';
import { budgetsAtIssue } from './budgets-at-issue.js';
import { describeSpec, pendingGroupOf, podsUnder } from './closed-budgets.js';
import {
  cordonedNodes,
  isBeingUpdated,
  isGuardBudget,
  needsEviction,
  nodesOfPods,
  type BlockedDrain,
} from './draining.js';
import { drained, drainSequel, ifDrainFinishes, podsLeftMetric } from './trial-drain.js';
import { causeOfMiss } from '../scheduling/scheduling-cause.js';

/** Each costs a fork, so a cluster with many budgets has only this many tried. */
const MAX_BUDGETS_TRIED = 50;
const MAX_PENDING_TRIED = 20;
const MISSES_SHOWN = 2;

interface Stranded {
  readonly pods: readonly Pod[];
  /** Why the other nodes refuse the first of them, nearest first. */
  readonly misses: readonly Miss[];
}

/** Places a successor for each pod in turn, with the pods' nodes cordoned. No controller runs. */
function strandedAmong(cluster: Cluster, pods: readonly Pod[]): Stranded & { readonly fork: Cluster } {
  const fork = cluster.fork();
  addOnlySureNodes(fork);
  const nodes = nodesOfPods(pods);
  for (const node of nodes.map((name) => fork.store.get('Node', name)!))
    fork.store.put({ ...node, spec: { ...node.spec, unschedulable: true } });
  for (const pod of pods) fork.store.remove(pod);
  const stranded = pods.filter(
    (pod) => placeOrGrow(fork, successorOf(fork, pod, pod.metadata.name)) !== undefined,
  );
  return { fork, pods: stranded, misses: stranded[0] ? missesElsewhere(fork, stranded[0], nodes) : [] };
}

function missesElsewhere(fork: Cluster, pod: Pod, nodes: readonly string[]): Miss[] {
  return missesOf(fork, successorOf(fork, pod, pod.metadata.name)).filter(
    ({ node }) => !nodes.includes(node),
  );
}

function missCauses(misses: readonly Miss[]): Cause[] {
  if (misses.length === 0) return [{ text: 'No other node can run these pods.', basis: 'derived' }];
  return misses.slice(0, MISSES_SHOWN).map((miss) => ({ text: `${describeMiss(miss)}.`, basis: 'derived' }));
}

function canMove(cluster: Cluster, pod: Pod): boolean {
  const node = cluster.store.get('Node', pod.spec.nodeName ?? '');
  return !!node && !isPartial(node) && !isPartial(pod) && !!controllerOf(pod) && needsEviction(cluster, pod);
}

/** What would give a node to the successors that a drain leaves Pending. */
function roomAfterDrain(
  cluster: Cluster,
  nodes: readonly string[],
  concerns: (pod: Pod) => boolean,
): Remedy[] {
  const fork = drained(cluster, nodes);
  settle(fork);
  const group = pendingGroupOf(fork, {
    pods: fork.store.unboundPods().filter((pod) => isUnscheduled(pod) && concerns(pod)),
  });
  return group ? roomRemedies(cluster, fork, group, nodes) : [];
}

/** Nodes are drained one after another, so those that are cordoned now are back before another's turn. */
function atTurnOf(cluster: Cluster, node: string): Cluster {
  const cordoned = cordonedNodes(cluster).map(keyOf);
  if (cordoned.length === 0 || cordoned.includes(node)) return cluster;
  const fork = cluster.fork();
  for (const name of cordoned) setCordon(fork, name, false);
  return fork;
}

function stallingDrain(
  cluster: Cluster,
  budget: PodDisruptionBudget,
  onNode: readonly Pod[],
): BlockedDrain[] {
  const status = budgetStatus(cluster, budget);
  const node = onNode[0]!.spec.nodeName!;
  const { pods: stranded, misses } = strandedAmong(atTurnOf(cluster, node), onNode);
  // The drain does not wait for the successors of the last pods that it evicts.
  if (stranded.length <= status.disruptionsAllowed) return [];
  const trial = { nodes: [node], concerns: (pod: Pod) => budgetCovers(budget, pod) };
  const proven = (remedy: Remedy): Remedy[] => ifDrainFinishes(cluster, trial, remedy);
  const limit = `PodDisruptionBudget ${keyOf(budget)} lets only ${status.disruptionsAllowed} go without a successor`;
  const draft = {
    key: keyOf(budget),
    severity: 'warning',
    summary: `A drain of ${node} would stall: ${countOf(stranded.length, 'pod')} there fit on no other node, and ${limit}.`,
    rootCause: causeOfMiss(cluster, stranded[0]!, misses[0]),
    subjects: [refOf(budget), ...stranded.map(refOf), refTo('Node', node)],
    cause: [
      ...missCauses(misses),
      {
        text: `Evicted from ${node}, ${countOf(stranded.length, 'pod')} would stay Pending.`,
        basis: 'derived',
      },
      { text: `${limit}, so the drain would not finish.`, basis: 'derived' },
    ],
    evidence: [
      evidenceOf(
        budget,
        `Budget ${budget.metadata.name}: ${describeSpec(budget)}, ${status.disruptionsAllowed} allowed`,
      ),
    ],
    metric: podsLeftMetric(cluster, trial),
    ...drainSequel(cluster, trial),
    remedies: () => [
      ...roomAfterDrain(cluster, [node], trial.concerns).flatMap(proven),
      ...looserBudgets(budget, status, status.currentHealthy, stranded.length).slice(0, 1).flatMap(proven),
    ],
  } satisfies BlockedDrain['draft'];
  return [{ nodes: [node], budgets: [refOf(budget)], draft }];
}

/** Rook alone lets a second pod go while the first has no successor. */
function opensAtOnce(cluster: Cluster, budget: PodDisruptionBudget, pod: Pod): boolean {
  return openerOf(cluster, budget)?.domain === 'rook.io' && wouldOpen(cluster, budget, pod);
}

/** Budgets that are open, but would close halfway through a drain because the evicted pods find no node. */
export function stallingDrains(cluster: Cluster, reported: ReadonlySet<string>): BlockedDrain[] {
  if (cluster.store.count('Node') < 2) return [];
  const cordoned = new Set(cordonedNodes(cluster).map(keyOf));
  const weight = (pods: readonly Pod[]): number =>
    pods.length + (cordoned.has(pods[0]!.spec.nodeName!) ? 1e6 : 0);
  const atRisk = budgetsAtIssue(cluster).flatMap((budget) => {
    const { disruptionsAllowed } = budgetStatus(cluster, budget);
    if (disruptionsAllowed === 0 || isGuardBudget(budget) || reported.has(keyOf(budget))) return [];
    const movable = podsUnder(cluster, budget).filter(
      (pod) => isReady(pod) && canMove(cluster, pod) && !opensAtOnce(cluster, budget, pod),
    );
    const [onNode] = [...groupBy(movable, ({ spec }) => spec.nodeName).values()]
      .filter((pods) => pods.length > disruptionsAllowed)
      .sort((left, right) => weight(right) - weight(left));
    return onNode ? [{ budget, onNode }] : [];
  });
  return atRisk
    .slice(0, MAX_BUDGETS_TRIED)
    .flatMap(({ budget, onNode }) => stallingDrain(cluster, budget, onNode));
}

function cordonsKeepPodsPending(cluster: Cluster): boolean {
  return cluster.store
    .unboundPods()
    .filter((pod) => isUnscheduled(pod) && !isPartial(pod))
    .slice(0, MAX_PENDING_TRIED)
    .some((pod) => causeOfMiss(cluster, pod, missesOf(cluster, pod)[0]).code === 'nodes-cordoned');
}

function homelessDrain(
  cluster: Cluster,
  workload: Workload,
  misses: readonly Miss[],
  isKnown: boolean,
): BlockedDrain {
  const { ref, pods } = workload;
  const rootCause = causeOfMiss(cluster, pods[0]!, misses[0]);
  const nodes = nodesOfPods(pods);
  const leftPending = (state: Cluster): number => {
    const fork = drained(state, nodes);
    settle(fork);
    return pendingCount(fork, workload);
  };
  const helps = ({ actions }: Remedy): boolean => {
    const fork = tryActions(cluster, actions);
    return !!fork && leftPending(fork) === 0;
  };
  const concerns = (pod: Pod): boolean => workloadsOf(cluster.store, [pod])[0]!.id === workload.id;
  const draft = {
    key: `homeless ${workload.id}`,
    // The finding about the Pending pod already warns of the same cordons.
    severity: isKnown && /^(?:nodes-cordoned|no-other-node)$/.test(rootCause.code) ? 'info' : 'warning',
    summary: `${countOf(pods.length, 'pod')} of ${describeRef(ref)} on the cordoned ${listOf(nodes, 3)} ${pods.length > 1 ? 'have' : 'has'} nowhere to go, and would stay Pending after a drain.`,
    rootCause,
    subjects: [...pods.map(refOf), ...nodes.map((name) => refTo('Node', name))],
    affects: [ref],
    cause: [
      ...missCauses(misses),
      { text: 'A drain evicts a pod whether or not its successor finds a node.', basis: 'derived' },
    ],
    evidence: [evidenceOf(pods[0]!, `Pod ${pods[0]!.metadata.name} runs on ${nodes[0]}, which is cordoned`)],
    metric: {
      name: 'pods Pending after the drain',
      before: pods.length + pendingCount(cluster, workload),
      measure: leftPending,
    },
    ...drainSequel(cluster, { nodes, concerns }),
    remedies: () => roomAfterDrain(cluster, nodes, concerns).filter(helps),
  } satisfies BlockedDrain['draft'];
  return { nodes, budgets: [], draft };
}

/** Pods on cordoned nodes that no other node can take. A node that is being updated comes back for its pods. */
export function homelessDrains(cluster: Cluster, isReported: (pod: Pod) => boolean): BlockedDrain[] {
  const pods = cordonedNodes(cluster)
    .filter((node) => !isBeingUpdated(node))
    .flatMap((node) => cluster.store.podsOn(keyOf(node)))
    .filter((pod) => canMove(cluster, pod) && !isReported(pod) && judgeEviction(cluster, pod).allowed);
  if (pods.length === 0 || cluster.store.count('Node') < 2) return [];
  const { fork, pods: stranded } = strandedAmong(cluster, pods);
  const isKnown = stranded.length > 0 && cordonsKeepPodsPending(cluster);
  return workloadsOf(cluster.store, [...stranded]).map((workload) =>
    homelessDrain(
      cluster,
      workload,
      missesElsewhere(fork, workload.pods[0]!, nodesOfPods(workload.pods)),
      isKnown,
    ),
  );
}
