import type { Cluster } from '../../engine/cluster.js';
import { successorOf } from '../../engine/pod-factory.js';
import { groupBy, unique } from '../../kube/collections.js';
import type { Pod } from '../../kube/types.js';
import { countOf, listOf } from '../../kube/wording.js';
import { zoneOf } from '../../kube/nodes.js';
import { domainsOf, type Domain, type Level } from '../outage/domains.js';
import { movablePodsOn, Planner, weightOf } from './planner.js';
import { workloadNameOf } from './shortage.js';

/** A search looks at this many of the fullest nodes. Its answer is then checked against all. */
const FULLEST = 16;
/** More nodes of the same kind would satisfy these. */
const ROOM_PLUGINS = /^(?:NodeResourcesFit|NodePorts|InterPodAffinity|\w+Limits)$/;

/** A loss after which a pod has no node. */
export interface Shortfall {
  readonly lost: Domain;
  readonly workload: string;
}

interface Unplaced {
  readonly workload: string;
  readonly count: number;
  /** By a volume, a selector or a spread constraint, so that no amount of room would help. */
  readonly isTied: boolean;
}

function isTied(planner: Planner, pod: Pod): boolean {
  const { cluster } = planner;
  const { nodes } = cluster.scheduler.table;
  return !cluster.scheduler
    .allRejections(successorOf(cluster, pod, pod.metadata.name))
    .some(
      (all, node) => planner.isOpen(nodes[node]!) && all.every(({ plugin }) => ROOM_PLUGINS.test(plugin)),
    );
}

function unplacedAfter(planner: Planner, { nodes }: Domain): Unplaced[] {
  return planner.attempt(() => {
    const stranded = planner.place(planner.smallestFirst(planner.vacate(nodes)));
    return [...groupBy(stranded, ({ pod }) => workloadNameOf(planner.cluster, pod))].map(
      ([workload, own]) => ({
        workload,
        count: own.length,
        isTied: own.every(({ pod }) => isTied(planner, pod)),
      }),
    );
  });
}

export function describeShortfall({ lost, workload }: Shortfall): string {
  return `the loss of ${lost.name} would leave a pod of ${workload} with no node`;
}

/** Nodes with no zone label may all be in one zone. */
function unzoned({ store }: Cluster, level: Level): Domain[] {
  const nodes = level === 'zone' ? store.list('Node').filter((node) => !zoneOf(node)) : [];
  const names = nodes.map(({ metadata }) => metadata.name);
  return names.length > 0 ? [{ level, name: 'the nodes with no zone label', nodes: names }] : [];
}

/**
 * Whether the pods of any one node, or of any one zone, would find room on the others. What such a loss strands
 * today is not held against a change, unless the change strands more of it.
 */
export class Headroom {
  /** By workload: the most pods that one loss leaves without room today. */
  private readonly shortToday = new Map<string, number>();
  private readonly tiedToday = new Set<string>();
  private readonly tiedNew = new Set<string>();
  /** The losses that have failed before, which are the likeliest to again. */
  private readonly suspects = new Set<string>();

  private lastShort?: string;

  /** The pods of `newcomer` may be tied down without having been so today. */
  constructor(
    today: Cluster,
    readonly level: Level,
    private readonly progress: (text: string) => void,
    private readonly newcomer?: string,
  ) {
    const planner = new Planner(today);
    for (const domain of [...domainsOf(today.store, level), ...unzoned(today, level)]) {
      progress(`Losing ${domain.name}, as things are`);
      for (const { workload, count, isTied } of unplacedAfter(planner, domain)) {
        if (isTied) this.tiedToday.add(workload);
        else this.shortToday.set(workload, Math.max(count, this.shortToday.get(workload) ?? 0));
      }
    }
  }

  /**
   * Stops excusing what these workloads lack today, as far as `holds` still holds: new nodes can bring room, but not
   * to a workload that wants a zone for each pod. False if nothing changes.
   */
  demandRoomFor(workloads: ReadonlySet<string>, holds: () => boolean): boolean {
    const demanded = new Map([...this.shortToday].filter(([workload]) => workloads.has(workload)));
    for (const workload of demanded.keys()) this.shortToday.delete(workload);
    while (demanded.size > 0 && !holds()) {
      for (const workload of demanded.has(this.lastShort ?? '') ? [this.lastShort!] : [...demanded.keys()]) {
        this.shortToday.set(workload, demanded.get(workload)!);
        demanded.delete(workload);
      }
    }
    return demanded.size > 0;
  }

  /** To follow an answer. */
  get clause(): string {
    const { level, shortToday } = this;
    return shortToday.size > 0
      ? `, leaving the loss of a ${level} no worse than today`
      : `, with room for the loss of a ${level}`;
  }

  /** What keeping room does not cover. */
  get details(): string[] {
    const { level } = this;
    const short = [...this.shortToday].map(([workload, pods]) => `${countOf(pods, 'pod')} of ${workload}`);
    const tied = unique([...this.tiedToday, ...this.tiedNew]);
    return [
      short.length > 0 && `Even today, the loss of a ${level} can leave no room for ${listOf(short, 3)}.`,
      tied.length > 0 &&
        `No room brings back the pods of ${listOf(tied, 3)}: volumes, selectors or spread constraints tie them to what is lost. See simulate outage --each ${level}.`,
    ].filter((line) => line !== false);
  }

  /** `likeliest` tries only the losses that have failed before, and the fullest. */
  shortfall(planner: Planner, which: 'likeliest' | 'all'): Shortfall | undefined {
    const { cluster } = planner;
    const others = unzoned(cluster, this.level);
    const hasDomains = cluster.store.count('Node') > (others[0]?.nodes.length ?? 0);
    const ranked = [...(hasDomains ? domainsOf(cluster.store, this.level) : []), ...others]
      .map((domain) => {
        const pods = domain.nodes.flatMap((node) => movablePodsOn(cluster, node));
        return { domain, weight: weightOf(cluster, pods), isSuspect: this.suspects.has(domain.name) };
      })
      .filter(({ weight }) => weight > 0)
      .sort((left, right) => Number(right.isSuspect) - Number(left.isSuspect) || right.weight - left.weight);
    for (const { domain } of which === 'all' ? ranked : ranked.slice(0, this.suspects.size + FULLEST)) {
      this.progress(`Losing ${domain.name}`);
      const failed = unplacedAfter(planner, domain).find((each) => !this.excuses(each));
      if (!failed) continue;
      this.suspects.add(domain.name);
      this.lastShort = failed.workload;
      return { lost: domain, workload: failed.workload };
    }
    return undefined;
  }

  private excuses({ workload, count, isTied }: Unplaced): boolean {
    if (isTied && workload === this.newcomer) this.tiedNew.add(workload);
    if (isTied && (this.tiedToday.has(workload) || this.tiedNew.has(workload))) return true;
    return count <= (this.shortToday.get(workload) ?? 0);
  }
}
