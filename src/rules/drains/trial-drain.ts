import type { Cluster } from '../../engine/cluster.js';
import { drainStatus, FORCED_DRAIN, setCordon, startDrain } from '../../engine/controllers/drain/drain.js';
import { addOnlySureNodes } from '../../engine/controllers/node-autoscaler/node-autoscaler.js';
import { settle } from '../../engine/settle.js';
import { sumOf } from '../../kube/collections.js';
import { describeRef, distinctRefs, keyOf, refOf, type ObjectRef } from '../../kube/reference.js';
import type { Pod } from '../../kube/types.js';
import { listOf } from '../../kube/wording.js';
import { desiredBy, isServing, podsOfUnit, unitOf } from '../../scenarios/availability/units.js';
import { tryActions } from '../../diagnosis/proofs/try-actions.js';
import type { Draft, Metric, Remedy } from '../../diagnosis/rule.js';
import { isBeingUpdated, needsEviction } from './draining.js';

/** The drain by which a finding's fixes are judged. */
export interface TrialDrain {
  readonly nodes: readonly string[];
  /** The pods that the finding is about. Others that stay have findings of their own. */
  readonly concerns: (pod: Pod) => boolean;
}

/** Drains the nodes on a fork, until they are empty or nothing moves any more. */
export function drained(cluster: Cluster, nodes: readonly string[]): Cluster {
  const fork = cluster.fork();
  addOnlySureNodes(fork);
  for (const node of nodes) setCordon(fork, node, true);
  for (const node of nodes) startDrain(fork, node, FORCED_DRAIN);
  settle(fork, { until: () => nodes.every((node) => drainStatus(fork, node)?.phase !== 'draining') });
  return fork;
}

/** The pods that the drain could not evict. One that arrived later, on a node that came back, does not count. */
function podsLeft(fork: Cluster, { nodes }: TrialDrain): Pod[] {
  const waiting = nodes.filter((node) => drainStatus(fork, node)?.phase === 'draining');
  return waiting.flatMap((node) => fork.store.podsOn(node)).filter((pod) => needsEviction(fork, pod));
}

export function podsLeftMetric(cluster: Cluster, trial: TrialDrain): Metric {
  const measure = (fork: Cluster): number =>
    sumOf(podsLeft(drained(fork, trial.nodes), trial), (pod) => Number(trial.concerns(pod)));
  let before: number | undefined;
  return {
    name: `pods left by a drain of ${listOf(trial.nodes, 3)}`,
    // A run, so it is made only for a finding that is reported.
    get before(): number {
      return (before ??= measure(cluster));
    },
    measure,
  };
}

function servingOf(cluster: Cluster, workload: ObjectRef): number {
  return podsOfUnit(cluster, workload).filter(isServing).length;
}

/** The finding's pods are still there, or cannot be made again even once the drain is over. */
function faultOfDrain({ nodes, concerns }: TrialDrain, end: Cluster, fixed: Cluster): string | undefined {
  const drain = `a drain of ${listOf(nodes, 3)}`;
  const podsIn = (cluster: Cluster): Pod[] =>
    nodes
      .flatMap((node) => cluster.store.podsOn(node))
      .filter((pod) => needsEviction(cluster, pod) && concerns(pod));
  const stuck = podsIn(end).find((pod) => drainStatus(end, pod.spec.nodeName!)?.phase !== 'drained');
  if (stuck) {
    const { blockers = [] } = drainStatus(end, stuck.spec.nodeName!) ?? {};
    const why = blockers.find(({ subject }) => describeRef(subject) === describeRef(refOf(stuck)))?.reason;
    return [`Even so, ${drain} does not finish.`, why].filter(Boolean).join(' ');
  }
  const hasLost = (cluster: Cluster, ref: ObjectRef): boolean =>
    servingOf(cluster, ref) < Math.min(servingOf(fixed, ref), desiredBy(cluster.store, ref) ?? Infinity);
  const units = distinctRefs(podsIn(fixed).flatMap((pod) => unitOf(fixed.store, pod)?.ref ?? []));
  const short = units.filter((ref) => hasLost(end, ref));
  if (short.length === 0) return undefined;
  const back = end.fork();
  for (const node of nodes)
    if (!fixed.store.get('Node', node)?.spec.unschedulable) setCordon(back, node, false);
  settle(back);
  const lost = short.find((ref) => hasLost(back, ref));
  return lost && `Even so, ${describeRef(lost)} does not get its pods back after ${drain}.`;
}

/** The drain that a fix is to allow. The machine-config operator does its own, and then brings the node back. */
export function drainSequel(cluster: Cluster, trial: TrialDrain): Pick<Draft, 'sequel' | 'faultOfSequel'> {
  const nodes = trial.nodes.filter((name) => !isBeingUpdated(cluster.store.get('Node', name)!));
  if (nodes.length === 0) return {};
  return {
    sequel: (state) => {
      const fork = drained(state, nodes);
      settle(fork);
      return fork;
    },
    faultOfSequel: (end, fixed) => faultOfDrain({ ...trial, nodes }, end, fixed),
  };
}

/** The remedy, if the drain gets the finding's pods off after it. It says so if other pods still stay. */
export function ifDrainFinishes(cluster: Cluster, trial: TrialDrain, remedy: Remedy): Remedy[] {
  if (remedy.actions.length === 0) return [];
  if (cluster.work.isShort) return [remedy];
  const changed = tryActions(cluster, remedy.actions);
  if (!changed) return [];
  const fork = drained(changed, trial.nodes);
  const left = podsLeft(fork, trial);
  if (left.some((pod) => trial.concerns(pod))) return [];
  const waits = `The drain then still waits for ${listOf(left.map(keyOf), 3)}, for another reason.`;
  return [{ ...remedy, doubt: left.length > 0 ? waits : remedy.doubt }];
}
