import { sumOf } from '../kube/collections.js';
import { isFinished, isReady, isTerminating } from '../kube/pods.js';
import { controllerOf } from '../kube/reference.js';
import { MINUTE_MS, parseTimestamp, SECOND_MS } from '../kube/time.js';
import type { KubeObject, Node, Pod } from '../kube/types.js';
import type { Cluster } from './cluster.js';
import { digestOf } from './random.js';
import type { Change } from './store.js';

/** The longest fixed timeout that is modelled: OpenShift gives its machine-config operator 90 minutes. */
export const STALL_AFTER_MS = 90 * MINUTE_MS;
/** More than the images of any one pod. */
const LONGEST_PULL_BYTES = 20e9;
const PASSIVE_KINDS = new Set(['Event', 'Lease', 'PodDisruptionBudget']);

/** `reached`: `until` held. `idle`: nothing is left to do. `stalled`: things still happen, but only over again. */
export type SettleEnd = 'reached' | 'idle' | 'stalled';

export interface SettleOptions {
  /** Asked whenever the clock is about to move. */
  readonly until?: () => boolean;
}

export interface Settled {
  readonly end: SettleEnd;
  /** When the cluster last got into a state that it had not been in. A stalled run's clock is well past this. */
  readonly lastProgressMs: number;
}

function podStage(pod: Pod | undefined): string {
  if (!pod) return 'gone';
  if (isFinished(pod)) return 'finished';
  if (isTerminating(pod)) return 'stopping';
  return isReady(pod) ? 'ready' : pod.spec.nodeName ? 'bound' : 'waiting';
}

/** Leaves out the pod's name, so that a workload whose pods fail and are replaced for ever repeats itself. */
function podState({ store }: Cluster, before: Pod | undefined, after: Pod | undefined): string | undefined {
  const stage = podStage(after);
  if (before && stage === podStage(before)) return undefined;
  const pod = (after ?? before)!;
  const { namespace, name, labels } = pod.metadata;
  const { nodeName } = pod.spec;
  const neighbours = nodeName ? store.podsOn(nodeName).filter((each) => !isFinished(each)).length : 0;
  const revision = labels?.['controller-revision-hash'];
  return `${namespace}/${controllerOf(pod)?.name ?? name} ${revision} ${nodeName} ${neighbours} ${stage}`;
}

function nodeState({ metadata, spec, status }: Node): unknown[] {
  const conditions = status.conditions?.map((condition) => condition.status);
  const taints = spec.taints?.map(({ key }) => key);
  return [metadata.labels, metadata.annotations, spec.unschedulable, taints, conditions, status.nodeInfo];
}

/** Leaves out conditions: that a rollout is reported as late is no progress. */
function objectState(object: KubeObject): unknown[] {
  const { spec, status } = object as { spec?: { replicas?: number }; status?: object };
  return [object.metadata.generation, spec?.replicas, { ...status, conditions: undefined }];
}

function stateAfter(cluster: Cluster, { kind, key, before, after }: Change): string | undefined {
  if (kind === 'Pod') return podState(cluster, before as Pod | undefined, after as Pod | undefined);
  if (PASSIVE_KINDS.has(kind)) return undefined;
  const describe = (object: KubeObject | undefined): string =>
    JSON.stringify(object ? (kind === 'Node' ? nodeState(object as Node) : objectState(object)) : null);
  const state = describe(after);
  return state === describe(before) ? undefined : `${kind} ${key} ${digestOf(state)}`;
}

/** Users can set waits longer than any fixed timeout, and sitting one out is not a stall. */
function longestWaitMs({ store, nowMs, settings }: Cluster): number {
  let seconds = 0;
  for (const kind of ['Deployment', 'ReplicaSet', 'DaemonSet', 'StatefulSet'] as const) {
    for (const { spec } of store.list(kind)) seconds = Math.max(seconds, spec.minReadySeconds ?? 0);
  }
  for (const pod of store.list('Pod')) {
    const deadlineMs = parseTimestamp(pod.metadata.deletionTimestamp) ?? 0;
    if (deadlineMs > nowMs) seconds = Math.max(seconds, pod.metadata.deletionGracePeriodSeconds ?? 0);
    const tainted = store
      .get('Node', pod.spec.nodeName ?? '')
      ?.spec.taints?.some(({ effect }) => effect === 'NoExecute');
    for (const each of (tainted && pod.spec.tolerations) || [])
      seconds = Math.max(seconds, each.tolerationSeconds ?? 0);
    for (const { startupProbe, readinessProbe } of isReady(pod) ? [] : pod.spec.containers) {
      seconds = Math.max(
        seconds,
        (startupProbe?.initialDelaySeconds ?? 0) + (readinessProbe?.initialDelaySeconds ?? 0),
      );
    }
  }
  const { pullBytesPerSecond, ...timesMs } = settings.options.durations ?? {};
  const statedMs = sumOf(Object.values(timesMs), (valueMs: number | undefined) => valueMs ?? 0);
  const pullMs = pullBytesPerSecond ? (LONGEST_PULL_BYTES / pullBytesPerSecond) * SECOND_MS : 0;
  return seconds * SECOND_MS + statedMs + pullMs;
}

/** Like `settle`, and tells when the last progress was. */
export function settleTimed(cluster: Cluster, { until }: SettleOptions = {}): Settled {
  cluster.start();
  let lastProgressMs = cluster.nowMs;
  let patienceMs = STALL_AFTER_MS;
  let stalled = false;
  const seen = new Set<string>();
  const unsubscribe = cluster.store.subscribe((change) => {
    const state = stateAfter(cluster, change);
    if (state === undefined || seen.has(state)) return;
    seen.add(state);
    lastProgressMs = cluster.nowMs;
  });
  const outOfPatience = (): boolean => (cluster.nextTimerMs ?? -Infinity) > lastProgressMs + patienceMs;
  const shouldStop = (): boolean => {
    if (until?.()) return true;
    if (outOfPatience()) patienceMs = Math.max(patienceMs, STALL_AFTER_MS + longestWaitMs(cluster));
    return (stalled = outOfPatience());
  };
  try {
    const end = cluster.run({ until: shouldStop });
    return {
      end: stalled ? 'stalled' : end === 'reached' ? end : 'idle',
      lastProgressMs,
    };
  } finally {
    unsubscribe();
  }
}

/** Runs until `until` holds, nothing is left to do, or nothing new has happened for longer than any modelled timeout. */
export function settle(cluster: Cluster, options?: SettleOptions): SettleEnd {
  return settleTimed(cluster, options).end;
}
