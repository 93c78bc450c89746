import type { Cluster } from '../engine/cluster.js';
import { describeRef } from '../kube/reference.js';
import { topControllerOf } from '../snapshot/workloads.js';
import type { Simulation } from './simulation.js';

/** In the units of `Work`, for all the reruns of one question together. */
export const RERUN_UNITS = 500_000;
const USUAL_RERUNS = 7;
/** Where pods wait for room, several draws may have to fall one way, which a few runs can miss. */
const RERUNS_IF_TIGHT = 31;

type Run = Pick<Simulation, 'summary' | 'podsPerNode' | 'timeline'> & { readonly outcome: string };

function hasFailed({ outcome }: Run): boolean {
  return outcome === 'stalled' || outcome === 'degraded';
}

function placesPods({ podsPerNode }: Run): boolean {
  return Object.values(podsPerNode).some((pods) => pods > 0);
}

function isTight({ timeline }: Run): boolean {
  return timeline.some(({ reason }) => reason === 'FailedScheduling');
}

/** Whether the runs preempted, or placed pods of several workloads, so that one could take the room that another needs. */
export function placesRivals(...runs: readonly Cluster[]): boolean {
  const owners = new Set<string>();
  for (const { trace, store } of runs) {
    for (const { reason, subject } of trace) {
      if (reason === 'Preempted') return true;
      const pod = reason === 'Scheduled' && store.get('Pod', subject.name, subject.namespace);
      if (pod && owners.add(describeRef(topControllerOf(store, pod) ?? subject)).size > 1) return true;
    }
  }
  return false;
}

/** Forks that each settle in another way what is left to chance: as many as `units` pays for, at `cost` a run. */
export function* otherOrders(
  start: Cluster,
  cost: number,
  units: number,
  most = USUAL_RERUNS,
): Generator<Cluster> {
  const reruns = Math.min(most, units / cost);
  for (let rerun = 1; rerun <= reruns; rerun++) {
    const fork = start.fork();
    fork.random.skip(rerun);
    fork.takesChances = true;
    yield fork;
  }
}

export function describeRace(failures: number, runs: number): string {
  return (
    `${failures} of ${runs} runs failed. They differ only in what a real cluster leaves to chance: ` +
    'which pod is evicted or placed first, and on which of equal nodes. More room would settle it.'
  );
}

/**
 * A real scheduler picks at random among equal nodes, and sees pods that were made together in any order. Where room
 * is tight that decides the outcome, so a run that is cheap enough is made again in other orders.
 */
export function inSeveralOrders<T extends Run>(
  cluster: Cluster,
  run: (cluster: Cluster) => T,
  mayRace: (first: T) => boolean = placesPods,
): T {
  const { work } = cluster;
  const startedAt = work.spent;
  const first = run(cluster);
  if (!(first.outcome === 'completed' || hasFailed(first)) || !mayRace(first)) return first;

  const runs = [first];
  for (const fork of otherOrders(cluster, work.spent - startedAt, RERUN_UNITS, RERUNS_IF_TIGHT)) {
    runs.push(run(fork));
    const isDivided = runs.some(hasFailed) && !runs.every(hasFailed);
    if (runs.length > USUAL_RERUNS && (isDivided || !runs.some(isTight))) break;
  }
  const failures = runs.filter(hasFailed);
  // What is in doubt in one order is in doubt.
  if (failures.length === 0) return runs.find(({ outcome }) => outcome === 'inconclusive') ?? first;
  if (failures.length === runs.length) return first;
  const doubt = `That is not certain: ${describeRace(failures.length, runs.length)}`;
  return { ...failures[0]!, outcome: 'inconclusive', summary: `${failures[0]!.summary} ${doubt}` };
}
