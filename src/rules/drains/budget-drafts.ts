import type { Cluster } from '../../engine/cluster.js';
import { budgetCovers } from '../../engine/controllers/disruption/budgets.js';
import { budgetsOver } from '../../engine/controllers/disruption/disruption.js';
import { groupBy, unique } from '../../kube/collections.js';
import { isReady } from '../../kube/pods.js';
import { keyOf, refOf, refTo } from '../../kube/reference.js';
import type { Pod, PodDisruptionBudget } from '../../kube/types.js';
import { countOf, listOf } from '../../kube/wording.js';
import { evidenceOf, evidenceOfObservation } from '../../diagnosis/evidence.js';
import type { Cause } from '../../diagnosis/finding.js';
import type { Draft, Remedy } from '../../diagnosis/rule.js';
import { workloadsOf } from '../../snapshot/workloads.js';
import { isServing } from '../../scenarios/availability/units.js';
import { gatherSteps } from '../../snapshot/coverage-wording.js';
import {
  deleteBlockedPods,
  evictUnhealthy,
  looserBudgets,
  moreReplicas,
  roomRemedies,
} from './budget-remedies.js';
import { budgetsAtIssue } from './budgets-at-issue.js';
import {
  closedCause,
  closedClause,
  describeSpec,
  isTooTight,
  isVmBudget,
  pendingGroupOf,
  showsCounts,
  unhealthyCauses,
  type ClosedBudget,
} from './closed-budgets.js';
import { coveredPods } from './covered-pods.js';
import { isBeingDrained, needsEviction, nodesOfPods, type BlockedDrain } from './draining.js';
import type { Refusal } from './refusals.js';
import { drainSequel, ifDrainFinishes, podsLeftMetric, type TrialDrain } from './trial-drain.js';
import { subjectsOf, symptoms } from '../../diagnosis/symptom.js';
import { rootCause } from '../../diagnosis/root-cause.js';
import { nodeSymptoms } from '../scheduling/scheduling-cause.js';

/** Pods that a drain cannot evict, and the drains that wait for them now. */
interface Blockage {
  readonly nodes: readonly string[];
  readonly draining: readonly string[];
  /** The pods on the nodes that are being drained. */
  readonly held: readonly Pod[];
  readonly refusals: readonly Refusal[];
  readonly isStuck: boolean;
  /** The nodes on which fixes are tried: those being drained, else the one with most of the pods. */
  readonly tried: readonly string[];
}

function blockageOf(cluster: Cluster, pods: readonly Pod[], refusals: readonly Refusal[]): Blockage {
  const nodes = nodesOfPods(pods);
  const named = new Set(refusals.map(({ pod }) => pod.name));
  const draining = unique([
    ...nodes.filter((node) => isBeingDrained(cluster, node)),
    ...nodesOfPods(pods.filter(({ metadata }) => named.has(metadata.name))),
    ...refusals.flatMap(({ node }) => node ?? []),
  ]);
  const held = pods.filter(({ spec }) => draining.includes(spec.nodeName!));
  const [busiest = []] = [...groupBy(pods, ({ spec }) => spec.nodeName).values()].sort(
    (left, right) => right.length - left.length,
  );
  const tried = nodesOfPods(held.length > 0 ? held : busiest).filter((node) =>
    cluster.store.get('Node', node),
  );
  return { nodes, draining, held, refusals, isStuck: draining.length + refusals.length > 0, tried };
}

/** The parts of a draft that follow from who is blocked, whatever the reason. */
function blockedDrain(
  cluster: Cluster,
  budgets: readonly PodDisruptionBudget[],
  { nodes, draining, held, refusals, isStuck }: Blockage,
  trial: TrialDrain,
  own: Pick<Draft, 'rootCause' | 'cause' | 'evidence' | 'remedies' | 'waitsFor' | 'restates' | 'follows'> & {
    readonly fault: string;
  },
): BlockedDrain {
  const refs = budgets.map(refOf);
  const pods = held.length > 0 ? held.map(refOf) : refusals.map(({ pod }) => pod);
  const where = nodes.length > 0 ? listOf(nodes, 3) : 'a node that runs one of its pods';
  const effect: Cause = isStuck
    ? {
        text: `The drain cannot evict ${listOf(
          pods.map(({ name }) => name),
          3,
        )}, so it does not finish.`,
        basis: refusals.length > 0 ? 'observed' : 'derived',
      }
    : {
        text: `A drain of ${nodes.length > 1 ? 'any of ' : ''}${where} would not finish, be it for an upgrade or a scale-down.`,
        basis: 'derived',
      };
  const { fault, ...parts } = own;
  const draft: Draft = {
    ...parts,
    key: budgets.map(keyOf).sort().join(),
    severity: isStuck ? 'critical' : 'warning',
    summary: isStuck
      ? `The drain of ${listOf(draining, 3) || 'a node'} is blocked. ${fault}.`
      : `${fault}. That ${nodes.length > 0 ? 'will' : 'can'} block a drain of ${nodes.length > 1 ? `any of ${countOf(nodes.length, 'node')}` : where}.`,
    subjects: [...refs, ...pods, ...subjectsOf(own.restates), ...draining.map((name) => refTo('Node', name))],
    cause: [...own.cause, effect],
    evidence: [...own.evidence, ...refusals.slice(0, 1).map(({ step }) => evidenceOfObservation(step))],
    metric: trial.nodes.length > 0 ? podsLeftMetric(cluster, trial) : undefined,
    ...drainSequel(cluster, { ...trial, concerns: (pod) => budgets.some((each) => budgetCovers(each, pod)) }),
  };
  return { nodes: unique([...draining, ...nodes]), budgets: refs, draft };
}

function adviceFor(cluster: Cluster, closed: ClosedBudget): Remedy[] {
  const untested = 'The source does not show its pods and their nodes, so no drain could be tried.';
  const { budget, status } = closed;
  const [looser] =
    showsCounts(closed) && isTooTight(closed) ? looserBudgets(budget, status, status.currentHealthy) : [];
  const steps = gatherSteps(cluster.snapshot);
  return [
    ...(looser ? [{ ...looser, untested }] : []),
    { name: 'gather', title: 'Gather its pods, so that fixes can be tried', actions: [], steps, untested },
  ];
}

function closedRemedies(
  cluster: Cluster,
  closed: ClosedBudget,
  { held }: Blockage,
  trial: TrialDrain,
): Remedy[] {
  const { budget, status, pods, blocked } = closed;
  if (isVmBudget(budget)) {
    const untested = 'The double does not model what keeps a virtual machine from migrating.';
    return [
      {
        name: 'stop-vm',
        title: 'Shut the virtual machine down for the drain, or give it what it needs to migrate',
        actions: [],
        untested,
      },
    ];
  }
  if (trial.nodes.length === 0) return adviceFor(cluster, closed);
  const proven = (remedy: Remedy): Remedy[] => ifDrainFinishes(cluster, trial, remedy);
  const healthy = Math.max(status.currentHealthy, pods.filter(isReady).length);
  const onNodes = blocked.filter(({ spec }) => trial.nodes.includes(spec.nodeName!)).length;
  const pending = pendingGroupOf(cluster, closed);
  // Letting one pod go at a time is enough unless its successors find no node.
  let looser: Remedy[] = [];
  for (const remedy of unique([1, onNodes]).flatMap((count) =>
    looserBudgets(budget, status, healthy, count),
  )) {
    if (looser.length === 0) looser = proven(remedy);
  }
  return [
    ...(pending ? roomRemedies(cluster, cluster, pending, trial.nodes) : []).flatMap(proven),
    ...evictUnhealthy(cluster, budget, blocked).flatMap(proven),
    // It is what people try first, so its proof should say what stands in its way.
    ...moreReplicas(cluster, budget, pods).map((remedy) => proven(remedy)[0] ?? remedy),
    // A budget that its unhealthy pods have closed is doing its job.
    ...looser.map((remedy): Remedy =>
      isTooTight(closed) || status.failure ? remedy : { ...remedy, kind: 'workaround' },
    ),
    ...deleteBlockedPods(held).flatMap(proven),
  ];
}

/** The fixes of the finding that closes a budget, without those that are shown to leave the drain stuck. */
function rootRemedies(cluster: Cluster, root: Draft, trial: TrialDrain): Remedy[] {
  const assumed = cluster.fork();
  root.assume?.(assumed);
  return root
    .remedies()
    .flatMap((remedy) => (remedy.untested ? [remedy] : ifDrainFinishes(assumed, trial, remedy)));
}

export function closedBudgetDrain(
  cluster: Cluster,
  closed: ClosedBudget,
  refusals: readonly Refusal[],
): BlockedDrain {
  const { budget, status, pods, blocked } = closed;
  const blockage = blockageOf(cluster, blocked, refusals);
  const trial = { nodes: blockage.tried, concerns: (pod: Pod) => budgetCovers(budget, pod) };
  const fault = `PodDisruptionBudget ${keyOf(budget)} allows no eviction: ${closedClause(closed)}`;
  const counts = showsCounts(closed) ? `, ${status.currentHealthy} of ${status.expectedPods} healthy` : '';
  // While no drain waits, the pods are what is wrong now, and must not hide behind a warning about drains.
  const unhealthy = blockage.isStuck && !isTooTight(closed) ? pods.filter((pod) => !isReady(pod)) : [];
  const pending = pendingGroupOf(cluster, closed);
  const homeless = unhealthy.length > 0 ? (pending?.workload.pods ?? []) : [];
  const root = closedCause(cluster, closed, pending);
  const reasons = unhealthyCauses(cluster, closed);
  const unready = coveredPods(cluster, budget)
    .filter((pod) => !isServing(pod))
    .map(refOf);
  const ofPods = [...symptoms('failing', unready), ...symptoms('unscheduled', unready)];
  const owners = workloadsOf(cluster.store, [...pods]).map(({ ref }) => ref);
  const ofWorkloads = [...symptoms('refused', owners), ...symptoms('short', owners)];
  const remedies = (): Remedy[] => closedRemedies(cluster, closed, blockage, trial);
  const drain = blockedDrain(cluster, [budget], blockage, trial, {
    fault,
    rootCause: root,
    cause: [...reasons, { text: `${fault}.`, basis: 'observed' }],
    evidence: [
      evidenceOf(
        budget,
        `Budget ${budget.metadata.name}: ${describeSpec(budget)}${counts}, 0 disruptions allowed`,
      ),
    ],
    waitsFor: [
      ...(homeless.length > 0 ? nodeSymptoms(root) : []),
      ...symptoms('failing', unhealthy.filter(({ spec }) => spec.nodeName).map(refOf)),
      ...(blockage.isStuck && !isTooTight(closed) ? symptoms('refused', owners) : []),
    ],
    restates: symptoms('unscheduled', homeless.map(refOf)),
    follows: blockage.isStuck || isTooTight(closed) || status.failure ? [] : [...ofPods, ...ofWorkloads],
    remedies,
  });
  const given: Draft['given'] = (causes) => ({
    cause: drain.draft.cause.filter((link) => homeless.length > 0 || !reasons.includes(link)),
    remedies: () => [...causes.flatMap((draft) => rootRemedies(cluster, draft, trial)), ...remedies()],
  });
  return { ...drain, draft: { ...drain.draft, given } };
}

/** Pods that several budgets cover, by those budgets. */
export function overlaps(cluster: Cluster): { budgets: PodDisruptionBudget[]; pods: Pod[] }[] {
  const crowded = [...groupBy(budgetsAtIssue(cluster), ({ metadata }) => metadata.namespace)];
  const pods = crowded
    .flatMap(([namespace, budgets]) => (budgets.length > 1 ? cluster.store.listIn('Pod', namespace) : []))
    .filter(
      (pod) =>
        budgetsOver(cluster, pod).length > 1 && pod.status.phase !== 'Pending' && needsEviction(cluster, pod),
    );
  return [...groupBy(pods, (pod) => budgetsOver(cluster, pod).map(keyOf).join()).values()].map((group) => ({
    budgets: budgetsOver(cluster, group[0]!),
    pods: group,
  }));
}

export function overlapDrain(
  cluster: Cluster,
  { budgets, pods }: ReturnType<typeof overlaps>[number],
  refusals: readonly Refusal[],
): BlockedDrain {
  const blockage = blockageOf(cluster, pods, refusals);
  const trial = {
    nodes: blockage.tried,
    concerns: (pod: Pod) => budgets.every((each) => budgetCovers(each, pod)),
  };
  const fault = `${countOf(pods.length, 'pod is', 'pods are')} in ${budgets.length} disruption budgets, ${listOf(budgets.map(keyOf))}, and so cannot be evicted`;
  const keepOnly = (kept: PodDisruptionBudget): Remedy => {
    const others = budgets.filter((each) => each !== kept);
    return {
      name: `keep-${kept.metadata.name}`,
      title: `Keep budget ${kept.metadata.name}, and delete ${listOf(others.map(({ metadata }) => metadata.name))}`,
      actions: others.map((each) => ({ type: 'delete', target: refOf(each) })),
      costs: [
        'Pods that only a deleted budget covered lose their protection. Narrowing its selector avoids that.',
      ],
      untested:
        trial.nodes.length > 0 ? undefined : 'The source lacks the nodes, so no drain could be tried.',
    };
  };
  return blockedDrain(cluster, budgets, blockage, trial, {
    rootCause: rootCause('budgets-overlap', refOf(budgets[0]!)),
    fault,
    cause: [
      {
        text: `The selectors of ${listOf(budgets.map(keyOf))} all match pod ${pods[0]!.metadata.name}.`,
        basis: 'observed',
      },
      {
        text: 'The eviction API refuses a pod with more than one budget, whatever they allow.',
        basis: 'derived',
      },
    ],
    evidence: budgets.map((each) => evidenceOf(each, `Budget ${each.metadata.name}: ${describeSpec(each)}`)),
    remedies: () =>
      budgets
        .map(keepOnly)
        .flatMap((each) => (each.untested ? [each] : ifDrainFinishes(cluster, trial, each))),
  });
}
