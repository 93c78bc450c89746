import { ensure } from '../kube/collections.js';
import { isFinished, isReady, isTerminating } from '../kube/pods.js';
import { controllerOf } from '../kube/reference.js';
import type { KubeObject, Node, Pod } from '../kube/types.js';
import type { Cluster } from './core/cluster.js';
import { digestOf } from './core/random.js';
import type { Change } from './core/store.js';
import { Scheduler } from './scheduler/scheduler.js';

const PASSIVE_KINDS = new Set(['Event', 'Lease', 'PodDisruptionBudget']);
/** Unread changes keep old objects alive. */
const MAX_UNREAD = 2048;

/** A class, as those of `kube/copies.ts` are: in the old space, it would keep every passing version of a pod alive. */
class UnreadChange {
  constructor(
    readonly change: Change,
    readonly atMs: number,
    /** For a pod: how many unfinished pods its node then had. */
    readonly neighbours: number,
  ) {}
}

/** The states that one object has been in. */
interface History {
  latest: string;
  readonly digests: Set<number>;
}

function podStage(pod: Pod | undefined): string {
  if (!pod) return 'gone';
  if (isFinished(pod)) return 'finished';
  if (isTerminating(pod)) return 'stopping';
  return isReady(pod) ? 'ready' : pod.spec.nodeName ? 'bound' : 'waiting';
}

function nodeState({ metadata, spec, status }: Node): unknown[] {
  const conditions = status.conditions?.map((condition) => condition.status);
  const taints = spec.taints?.map(({ key }) => key);
  return [metadata.labels, metadata.annotations, spec.unschedulable, taints, conditions, status.nodeInfo];
}

/** A quick test that holds when only the list of images changed. */
function sharesNodeState({ metadata, spec, status }: Node, other: Node): boolean {
  return (
    metadata.labels === other.metadata.labels &&
    metadata.annotations === other.metadata.annotations &&
    spec === other.spec &&
    status.conditions === other.status.conditions &&
    status.nodeInfo === other.status.nodeInfo
  );
}

/** Leaves out conditions: that a rollout is reported as late is no progress. */
function objectState(object: KubeObject): unknown[] {
  const { spec, status } = object as { spec?: { replicas?: number }; status?: object };
  const counts = Object.assign({}, status, { conditions: undefined });
  return [object.metadata.generation, spec?.replicas, counts];
}

function describe(kind: string, object: KubeObject | undefined): string {
  return JSON.stringify(object ? (kind === 'Node' ? nodeState(object as Node) : objectState(object)) : null);
}

/**
 * Tells when a cluster last got into a state that it had not been in. Most runs end before anyone asks, so changes
 * are only listed until then.
 */
export class Progress {
  /** No later than `lastMs`, and free to ask for. */
  knownMs: number;
  private unread: UnreadChange[] = [];
  private readonly podStates = new Set<string>();
  private readonly histories = new Map<string, Map<string, History>>();

  constructor(private readonly cluster: Cluster) {
    this.knownMs = cluster.nowMs;
  }

  get lastMs(): number {
    this.read(({ change }) => change.kind === 'Pod');
    // Other objects are dear to compare, and mostly change at the same moment as their pods.
    if (this.unread.some(({ atMs }) => atMs > this.knownMs)) this.read();
    return this.knownMs;
  }

  observe(change: Change): void {
    const { kind, before, after } = change;
    let neighbours = 0;
    if (kind === 'Pod') {
      const old = before as Pod | undefined;
      const next = after as Pod | undefined;
      if (old && podStage(old) === podStage(next)) return;
      neighbours = this.neighboursOn((next ?? old)!.spec.nodeName);
    } else if (
      kind === 'Node'
        ? before && after && sharesNodeState(before as Node, after as Node)
        : PASSIVE_KINDS.has(kind)
    ) {
      return;
    }
    if (this.unread.push(new UnreadChange(change, this.cluster.nowMs, neighbours)) >= MAX_UNREAD) this.read();
  }

  private neighboursOn(nodeName: string | undefined): number {
    if (!nodeName) return 0;
    const { store } = this.cluster;
    const scheduler = this.cluster.observer(Scheduler);
    return scheduler.podCountOn(nodeName) ?? store.podsOn(nodeName).filter((pod) => !isFinished(pod)).length;
  }

  private read(isWanted: (unread: UnreadChange) => boolean = () => true): void {
    const left: UnreadChange[] = [];
    for (const unread of this.unread) {
      if (!isWanted(unread)) left.push(unread);
      else if (unread.change.kind === 'Pod' ? this.notePod(unread) : this.noteObject(unread.change))
        this.knownMs = Math.max(this.knownMs, unread.atMs);
    }
    this.unread = left;
  }

  /** Leaves out the pod's name, so that a workload whose pods fail and are replaced for ever repeats itself. */
  private notePod({ change: { before, after }, neighbours }: UnreadChange): boolean {
    const pod = (after ?? before) as Pod;
    const { namespace, name, labels } = pod.metadata;
    const revision = labels?.['controller-revision-hash'];
    const stage = podStage(after as Pod | undefined);
    // Joined, the text is in one piece and keeps nothing else alive.
    const state = [
      namespace,
      controllerOf(pod)?.name ?? name,
      revision,
      pod.spec.nodeName,
      neighbours,
      stage,
    ].join();
    return this.podStates.size < this.podStates.add(state).size;
  }

  private noteObject({ kind, key, before, after }: Change): boolean {
    const histories = ensure(this.histories, kind, () => new Map());
    const history = ensure(histories, key, () => ({
      latest: describe(kind, before),
      digests: new Set<number>(),
    }));
    const state = describe(kind, after);
    if (state === history.latest) return false;
    history.latest = state;
    return history.digests.size < history.digests.add(digestOf(state)).size;
  }
}
