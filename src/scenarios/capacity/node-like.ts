import type { Cluster } from '../../engine/cluster.js';
import { FORCED_DRAIN } from '../../engine/controllers/drain/drain.js';
import { isOwnerless } from '../../engine/controllers/drain/drain-plan.js';
import { successorOf } from '../../engine/pod-factory.js';
import { demandOf } from '../../engine/scheduler/demand.js';
import { groupBy, sumOf } from '../../kube/collections.js';
import { RUN_LIMITS } from '../../kube/limits.js';
import { nodePoolOf } from '../../kube/node-pools.js';
import { zoneOf } from '../../kube/nodes.js';
import { describeAmount } from '../../kube/quantity.js';
import { keyOf, refOf, refTo } from '../../kube/reference.js';
import type { Node, Pod } from '../../kube/types.js';
import { countOf, listOf } from '../../kube/wording.js';
import { assess } from '../availability/availability.js';
import { quotaRaceGaps } from '../quota-races.js';
import { conclude, recordOf, type Blocker } from '../simulation.js';
import { largestHolding, withTodaysNodes, type Capacity, type CapacityOptions } from './capacity.js';
import { describeShortfall, Headroom } from './headroom.js';
import { defaultPool, Replacements } from './node-shape.js';
import { movablePodsOn, Planner, rehearsalsFor } from './planner.js';
import { retireNodes } from './retire.js';
import { shortageOf, workloadNameOf } from './shortage.js';

const MAX_EXPLAINED = 20;
/** How often the count is raised because the controllers' own order left a pod without a node. */
const MAX_PROOFS = 3;

export interface NodeLikeOptions extends CapacityOptions {
  readonly pool?: readonly Node[];
}

interface Move {
  readonly cluster: Cluster;
  readonly replacements: Replacements;
  readonly old: readonly string[];
}

/** A pod that no number of the new nodes would take. */
interface Obstacle extends Blocker {
  readonly pods: readonly Pod[];
}

/** The old nodes are gone, and their pods may go only to the new ones. */
function replaced(
  { cluster, replacements, old }: Move,
  count: number,
  draw = 0,
): { planner: Planner; added: Node[]; others: string[] } {
  const planner = new Planner(cluster, draw);
  const { store } = planner.cluster;
  const gone = new Set(old);
  const others = store.list('Node').flatMap(({ metadata }) => (gone.has(metadata.name) ? [] : metadata.name));
  const added = replacements.addTo(planner.cluster, count);
  for (const node of old)
    for (const object of [...store.podsOn(node), store.get('Node', node)!]) store.remove(object);
  planner.close(others);
  return { planner, added, others };
}

function obstaclesTo(move: Move, pods: readonly Pod[]): Obstacle[] {
  const { planner, added } = replaced(move, move.replacements.zoneCount);
  const { cluster } = planner;
  const { scheduler } = cluster;
  const small = added.find(({ metadata }) =>
    scheduler.table.isOvercommitted(scheduler.table.numberOf(metadata.name)!),
  );
  if (small) {
    const daemons = cluster.store.podsOn(small.metadata.name).map((pod) => workloadNameOf(cluster, pod));
    return [
      {
        subject: refTo('Node', small.metadata.name),
        reason: `It is too small for its daemons: ${listOf(daemons)}.`,
        pods,
      },
    ];
  }
  // Whether a pod is near enough to others, or spread well, shows only once those have moved.
  const waitsForOthers = /^(?:InterPodAffinity|PodTopologySpread)$/;
  const isHopeless = (pod: Pod): boolean => {
    const successor = successorOf(cluster, pod, pod.metadata.name);
    if (scheduler.fitsSomewhere(successor)) return false;
    return scheduler
      .allRejections(successor)
      .every((all) => all.some(({ plugin }) => !waitsForOthers.test(plugin)));
  };
  return [...groupBy(pods.filter(isHopeless), (pod) => workloadNameOf(cluster, pod)).values()].map(
    (own, index) => ({
      subject: refOf(own[0]!),
      reason: `No such node would take it.${index < MAX_EXPLAINED ? ` ${shortageOf(planner, own[0]!).nearest}` : ''}`,
      pods: own,
    }),
  );
}

/** By the sums of requests alone: the fewest nodes, and the resource that asks for them. */
function lowerBound(move: Move, pods: readonly Pod[]): { count: number; resource: string; daemons: string } {
  const { planner, added } = replaced(move, 1);
  const { scheduler, behaviour } = planner.cluster;
  const { table } = scheduler;
  const node = table.numberOf(added[0]!.metadata.name)!;
  const totals = new Map<string, number>();
  for (const pod of pods)
    for (const [resource, amount] of demandOf(pod, behaviour).requests)
      totals.set(resource, (totals.get(resource) ?? 0) + amount);
  const [most] = [
    {
      resource: 'pods per node',
      share: pods.length / (table.allocatable('pods')[node]! - table.podCounts[node]!),
    },
    ...[...totals].map(([resource, total]) => ({
      resource,
      share: total / (table.allocatable(resource)[node]! - table.requested(resource)[node]!),
    })),
  ]
    .filter(({ share }) => Number.isFinite(share))
    .sort((left, right) => right.share - left.share);
  const taken = (resource: string): string => describeAmount(resource, table.requested(resource)[node]!);
  const daemons = table.podCounts[node]
    ? `Each runs ${countOf(table.podCounts[node], 'daemon pod')}, taking ${taken('cpu')} of cpu and ${taken('memory')} of memory.`
    : 'They run no daemons.';
  return { count: Math.max(0, Math.ceil(most?.share ?? 0)), resource: most?.resource ?? 'cpu', daemons };
}

/** Why so many nodes do not do, or undefined if they do. */
function lackWith(
  move: Move,
  pods: readonly Pod[],
  count: number,
  headroom: Headroom | undefined,
): string | undefined {
  const draws = rehearsalsFor(headroom ? move.cluster.store.count('Pod') : pods.length);
  for (let draw = 0; draw < draws; draw++) {
    const { planner, others } = replaced(move, count, draw);
    const [stranded] = planner.place(planner.cluster.random.shuffled(pods));
    if (stranded) {
      const { limit } = shortageOf(planner, stranded.pod);
      return `a pod of ${workloadNameOf(move.cluster, stranded.pod)} ${draw > 0 ? 'may get' : 'gets'} no node, because of ${limit}`;
    }
    if (!headroom) continue;
    for (const name of others) planner.cluster.store.put(move.cluster.store.get('Node', name)!);
    const shortfall = headroom.shortfall(planner, 'all');
    if (shortfall) return describeShortfall(shortfall);
  }
  return undefined;
}

/** Doubles its steps up from `least`, and then halves them. Undefined if not even `most` hold. */
function fewestHolding(least: number, most: number, holds: (count: number) => boolean): number | undefined {
  let failing = least - 1;
  for (let step = Math.ceil(least / 32) || 1; failing < most; step *= 2) {
    const count = Math.min(most, failing + step);
    if (holds(count)) return largestHolding(failing, count, (fewer) => !holds(fewer)) + 1;
    failing = count;
  }
  return undefined;
}

function totalOf(cluster: Cluster, nodes: readonly string[]): string {
  const { table } = cluster.scheduler;
  const total = (resource: string): string =>
    describeAmount(
      resource,
      sumOf(table.numbersOf(nodes), (node) => table.allocatable(resource)[node]!),
    );
  return `${total('cpu')} of cpu and ${total('memory')} of memory`;
}

/** How many nodes of another shape would hold the pods of a pool. The answer is shown to fit, and may not be the least. */
export function simulateNodeLike(cluster: Cluster, shape: Node, options: NodeLikeOptions = {}): Capacity {
  const start = withTodaysNodes(cluster);
  const { pool = defaultPool(cluster, shape), survive, progress = () => {} } = options;
  start.needs.list('Pod');
  start.needs.list('DaemonSet');
  const old = pool.map(({ metadata }) => metadata.name);
  const move = { cluster: start, old, replacements: new Replacements(start, shape, pool) };
  const all = old.flatMap((node) => movablePodsOn(start, node));
  const obstacles = obstaclesTo(move, all);
  const hopeless = new Set(obstacles.flatMap(({ pods }) => pods));
  const pods = all.filter((pod) => !hopeless.has(pod));
  const headroom = survive && new Headroom(start, survive, progress);
  const bound = lowerBound(move, pods);
  const lacks = new Map<number, string | undefined>();
  const holds = (count: number): boolean => {
    progress(`Trying ${countOf(count, 'node')}`);
    return lacks.set(count, lackWith(move, pods, count, headroom)).get(count) === undefined;
  };
  // With a node for each pod in each zone, and a spare, more would not help.
  const most = Math.min(
    (pods.length + 1) * move.replacements.zoneCount,
    RUN_LIMITS.nodes - start.store.count('Node'),
  );
  let found = fewestHolding(bound.count, most, holds);
  if (headroom && found !== undefined) {
    // Half of the nodes is the most that one loss takes from a pool that can ride it out.
    const ample = Math.min(most, 2 * found + move.replacements.zoneCount);
    const own = new Set(pods.map((pod) => workloadNameOf(start, pod)));
    if (headroom.demandRoomFor(own, () => holds(ample))) found = fewestHolding(found, ample, holds);
  }
  const what = `the ${countOf(all.length, 'pod')} of ${pool.length > 3 ? `${countOf(pool.length, 'node')} (${listOf(old, 3)})` : listOf(old)}`;
  const common = { scenario: 'capacity', seconds: null, waves: null };

  if (found === undefined || obstacles.length > 0) {
    const pools = groupBy(pool, (node) => nodePoolOf(node)?.name).size;
    const details = [
      found === undefined && `Even with ${countOf(most, 'node')}, ${lacks.get(most)}.`,
      found !== undefined &&
        pods.length > 0 &&
        `Without the ${countOf(hopeless.size, 'pod')} that none would take, ${found} would do.`,
      !options.pool && pools > 1 && `These nodes are of ${pools} pools. Choose one with --pool.`,
    ].filter((line) => line !== false);
    const ending = { failed: true, assessment: assess(start) };
    return {
      ...common,
      ...conclude(start, `No number of such nodes holds ${what}.`, ending),
      nodesNeeded: null,
      details,
      ...recordOf(start, start.nowMs),
      blockers: obstacles.map(({ subject, reason }) => ({ subject, reason })),
    };
  }

  for (let count = found, proofs = 1; ; count += Math.ceil(count / 50) || 1, proofs++) {
    const fork = start.fork();
    const added = move.replacements.addTo(fork, count);
    // Budgets, Jobs and bare pods decide how the move goes, and not how many nodes it needs.
    const { assessment, placements, stuck } = retireNodes(fork, old, {
      drain: { ...FORCED_DRAIN, disableEviction: true, gracePeriodSeconds: 0 },
      progress,
      only: ({ harm }) => harm === 'lost-pods' || harm === 'short',
    });
    if (assessment.waitsFor?.length && proofs < MAX_PROOFS) continue;
    const byZone = [...groupBy(added, zoneOf)].flatMap(([zone, nodes]) =>
      zone ? [[zone, nodes.length] as const] : [],
    );
    const bare = all.filter(isOwnerless).map(keyOf);
    const fewer = lacks.get(found - 1);
    const details = [
      `They have ${totalOf(
        fork,
        added.map(({ metadata }) => metadata.name),
      )}, where the old ones have ${totalOf(start, old)}. ${bound.daemons}`,
      byZone.length > 1 && `By zone: ${listOf(byZone.map(([zone, nodes]) => `${nodes} in ${zone}`))}.`,
      `By ${bound.resource} alone it takes at least ${bound.count}.${fewer ? ` With ${found - 1}, ${fewer}.` : ''}`,
      bare.length > 0 && `Room is counted for ${listOf(bare, 3)}, which no controller would make again.`,
      ...(headroom?.details ?? []),
    ].filter((line) => line !== false);
    const result = `${countOf(count, 'such node')} ${count === 1 ? 'holds' : 'hold'} ${what}${headroom?.clause ?? ''}.`;
    return {
      ...common,
      ...conclude(fork, result, { failed: stuck.size > 0, assessment, gaps: quotaRaceGaps(start, old) }),
      nodesNeeded: count,
      nodesByZone: Object.fromEntries(byZone),
      details,
      ...recordOf(fork, start.nowMs, placements),
      timeline: [],
      blockers: [...stuck.values()].flat().map(({ subject, reason }) => ({ subject, reason })),
    };
  }
}
