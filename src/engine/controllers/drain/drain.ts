import { ensure } from '../../../kube/collections.js';
import { InputError } from '../../../kube/errors.js';
import { isFinished, isTerminating } from '../../../kube/pods.js';
import { keyOf, refOf, refTo } from '../../../kube/reference.js';
import { TAINTS } from '../../../kube/taints.js';
import { SECOND_MS } from '../../../kube/time.js';
import type { Pod, PodDisruptionBudget } from '../../../kube/types.js';
import { WEBHOOK_KINDS } from '../../admission/webhooks/webhook-index.js';
import { changesBackend } from '../../admission/webhooks/webhooks.js';
import { deletePod } from '../../api.js';
import type { Cluster } from '../../core/cluster.js';
import type { Component } from '../../core/component.js';
import type { Change } from '../../core/store.js';
import {
  admissionBlocker,
  admissionRefusal,
  blockersOn,
  noteRace,
  type DrainBlocker,
} from './drain-blockers.js';
import {
  DRAIN_REFUSALS,
  givenUpAtMs,
  migratesOnEviction,
  planDrain,
  type DrainOptions,
} from './drain-plan.js';
import type { Opening } from '../disruption/budget-openers.js';
import { evictAllowed, judgeByBudget } from '../disruption/eviction.js';
import { openBudget, openerOf } from '../disruption/opened-budgets.js';
import { wakeOrRest } from '../workload.js';

export type { DrainBlocker };
export { FORCED_DRAIN, type DrainOptions } from './drain-plan.js';

/** How often kubectl asks again for an eviction that a budget refused. */
const RETRY_MS = 5 * SECOND_MS;

const ADMISSION_KINDS: readonly string[] = [
  ...WEBHOOK_KINDS,
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
];

/**
 * `refused`: kubectl would not begin. `failed`: it gave up on the pods that are left. A drain that is blocked stays
 * `draining` unless it has a timeout.
 */
type DrainPhase = 'draining' | 'drained' | 'refused' | 'failed' | 'timed-out';

export interface DrainStatus {
  readonly phase: DrainPhase;
  readonly startedAtMs: number;
  readonly endedAtMs: number | undefined;
  /** The pods that the drain has evicted or deleted, as they were before. */
  readonly evicted: readonly Pod[];
  /** What it is waiting for at this moment. They block it for good only if the cluster has settled. */
  readonly blockers: readonly DrainBlocker[];
}

/** Plain data that is replaced and never changed, so forks share it. */
interface Drain extends Omit<DrainStatus, 'blockers'> {
  readonly options: DrainOptions;
  /** As with kubectl, these are listed once: a pod that arrives later stays. */
  readonly remaining: readonly Pod[];
  /** The pods that kubectl would not begin on, or has given up on. */
  readonly refused: readonly DrainBlocker[];
  /** When it last asked for its pods to go. */
  readonly askedAtMs?: number;
  /** Keys of the pods whose refused eviction has been reported. */
  readonly reported: readonly string[];
}

/** Sets or clears `spec.unschedulable`, with the taint that follows it. */
export function setCordon(cluster: Cluster, name: string, cordoned: boolean): void {
  cluster.start();
  const node = cluster.store.get('Node', name);
  if (!node) throw new InputError(`Node ${name} is not in the source`);
  if ((node.spec.unschedulable ?? false) === cordoned) return;
  const taints = (node.spec.taints ?? []).filter(({ key }) => key !== TAINTS.unschedulable);
  if (cordoned) taints.push({ key: TAINTS.unschedulable, effect: 'NoSchedule', timeAdded: cluster.now });
  const spec = {
    ...node.spec,
    unschedulable: cordoned || undefined,
    taints: taints.length > 0 ? taints : undefined,
  };
  cluster.store.put({ ...node, spec });
  const reason = cordoned ? 'NodeNotSchedulable' : 'NodeSchedulable';
  const message = `Node ${name} status is now: ${reason}`;
  cluster.record({ type: 'Normal', reason, subject: refOf(node), node: name, message });
}

/** Runs drains as kubectl does. One that waits on a budget sleeps until something changes, where kubectl polls. */
export class Drainer implements Component {
  static readonly id = 'drain';
  readonly watches = ['Pod', 'PodDisruptionBudget', 'Service', ...ADMISSION_KINDS];
  private readonly drains: Map<string, Drain>;
  private readonly running: Set<string>;
  /** The nodes with a pod under an operator's budget. It looks at more pods than the budget's own. */
  private readonly awaitingOperators: Set<string>;
  /** The nodes whose drain began with a pod of each namespace. Those that no longer wait for one are dropped when met. */
  private readonly nodesByNamespace = new Map<string | undefined, Set<string>>();

  constructor(
    private readonly cluster: Cluster,
    parent?: Drainer,
  ) {
    this.drains = new Map(parent?.drains);
    this.running = new Set(parent?.running);
    this.awaitingOperators = new Set(parent?.awaitingOperators);
    for (const node of this.running) this.file(node);
  }

  start(): void {}

  observe(change: Change): void {
    if (this.running.size === 0) return;
    const { kind, before, after } = change;
    if (ADMISSION_KINDS.includes(kind) || changesBackend(this.cluster, change))
      for (const node of this.running) this.cluster.markDirty(Drainer, node);
    const { metadata, spec } = (before ?? after) as Pod;
    if (kind === 'Pod') {
      if (this.running.has(spec.nodeName ?? '')) this.cluster.markDirty(Drainer, spec.nodeName!);
      for (const node of this.awaitingOperators)
        if (this.waitsIn(node, metadata.namespace)) this.cluster.markDirty(Drainer, node);
      return;
    }
    const nodes = this.nodesByNamespace.get(metadata.namespace);
    for (const node of nodes ?? []) {
      if (this.waitsIn(node, metadata.namespace)) this.cluster.markDirty(Drainer, node);
      else nodes!.delete(node);
    }
  }

  reconcile(node: string): void {
    if (!this.running.has(node)) return;
    const { cluster } = this;
    const { nowMs } = cluster;
    let drain = this.drains.get(node)!;
    const { options, startedAtMs } = drain;
    const sinceRetryMs = (nowMs - startedAtMs) % RETRY_MS;
    // What was asked at this very moment may be answered otherwise by the next try.
    const asksAgain = sinceRetryMs > 0 || drain.askedAtMs === nowMs;
    if (sinceRetryMs === 0) drain = this.evictAll(node, drain);
    const remaining = this.stillThere(drain);
    this.drains.set(node, { ...drain, remaining });

    const deadlineMs = startedAtMs + (options.timeoutMs || Infinity);
    if (remaining.length === 0) return this.end(node, drain.refused.length > 0 ? 'failed' : 'drained');
    if (nowMs >= deadlineMs) return this.end(node, 'timed-out');
    const mayEvict = asksAgain && remaining.some((pod) => !isTerminating(pod));
    const retryMs = mayEvict ? nowMs - sinceRetryMs + RETRY_MS : Infinity;
    wakeOrRest(
      cluster,
      Drainer,
      node,
      Math.min(deadlineMs, retryMs, ...remaining.map((pod) => givenUpAtMs(pod, options))),
    );
  }

  begin(node: string, options: DrainOptions): void {
    const { cluster } = this;
    setCordon(cluster, node, true);
    cluster.needs.list('Pod');
    cluster.needs.drains = true;
    const plan = planDrain(cluster, node, options);
    const refused = plan.refused.map(({ pod, cause }) => ({
      subject: refOf(pod),
      reason: `cannot delete ${DRAIN_REFUSALS[cause]}`,
      cause,
      budgets: [],
    }));
    const fresh = { phase: 'draining', startedAtMs: cluster.nowMs, endedAtMs: undefined } as const;
    this.drains.set(node, { ...fresh, options, remaining: plan.remove, refused, evicted: [], reported: [] });
    if (refused.length > 0) return this.end(node, 'refused');
    this.running.add(node);
    this.file(node);
    cluster.markDirty(Drainer, node);
  }

  cancel(node: string): void {
    this.drains.delete(node);
    this.running.delete(node);
    this.awaitingOperators.delete(node);
    this.cluster.cancelWake(Drainer, node);
  }

  statusOf(node: string): DrainStatus | undefined {
    const drain = this.drains.get(node);
    if (!drain) return undefined;
    const { phase, startedAtMs, endedAtMs, evicted, refused } = drain;
    const waiting = phase === 'refused' ? [] : this.stillThere(drain);
    const blockers = [...refused, ...waiting.flatMap((pod) => blockersOn(this.cluster, pod, drain.options))];
    return { phase, startedAtMs, endedAtMs, evicted, blockers };
  }

  private stillThere({ remaining, options }: Drain): Pod[] {
    const { store, nowMs } = this.cluster;
    const pods: Pod[] = [];
    for (const listed of remaining) {
      const pod = store.at('Pod', keyOf(listed));
      if (pod && pod.metadata.uid === listed.metadata.uid && givenUpAtMs(pod, options) > nowMs)
        pods.push(pod);
    }
    return pods;
  }

  private file(node: string): void {
    for (const { metadata } of this.drains.get(node)!.remaining)
      ensure(this.nodesByNamespace, metadata.namespace, () => new Set()).add(node);
  }

  private waitsIn(node: string, namespace: string | undefined): boolean {
    return (
      this.running.has(node) &&
      this.drains.get(node)!.remaining.some(({ metadata }) => metadata.namespace === namespace)
    );
  }

  private evictAll(node: string, drain: Drain): Drain {
    const { cluster } = this;
    const { options } = drain;
    const { disableEviction, gracePeriodSeconds, retriesErrors } = options;
    const [evicted, reported, refused] = [[...drain.evicted], [...drain.reported], [...drain.refused]];
    const report = (pod: Pod, message: string): void =>
      cluster.record({ type: 'Warning', reason: 'EvictionRefused', subject: refOf(pod), node, message });
    const reportOnce = (pod: Pod, message: string): void => {
      if (reported.includes(keyOf(pod))) return;
      reported.push(keyOf(pod));
      report(pod, message);
    };
    const remaining = new Set(this.stillThere(drain));
    // kubectl asks for all its pods at once, so none finds a webhook gone that is evicted beside it.
    // Which of them gets a budget's one disruption is then left to chance.
    const asked = (cluster.takesChances ? cluster.random.shuffled([...remaining]) : [...remaining])
      .filter((pod) => !isTerminating(pod))
      .map((pod) => ({ pod, refusal: admissionRefusal(cluster, pod, options) }));
    for (const { pod, refusal } of asked) {
      if (refusal && retriesErrors) reportOnce(pod, refusal.message);
      else if (refusal && drain.askedAtMs !== cluster.nowMs) {
        report(pod, refusal.message);
        refused.push(admissionBlocker(pod, refusal));
        remaining.delete(pod);
      }
      if (refusal) continue;
      const migrates = !isFinished(pod) && !disableEviction && migratesOnEviction(cluster, pod);
      const verdict = disableEviction || migrates ? undefined : judgeByBudget(cluster, pod);
      if (verdict && !verdict.allowed) {
        const opening = verdict.code === 429 ? this.askOperator(node, verdict.budgets[0]!, pod) : undefined;
        if (opening === 'leave') remaining.delete(pod);
        if (!opening) reportOnce(pod, `${verdict.message} ${verdict.cause}.`);
        if (opening !== 'evict') continue;
      }
      if (migrates)
        cluster.assume(
          'Virtual machines migrate live when evicted, in the time that a pod takes to restart.',
        );
      const message = `${disableEviction ? 'deleting' : 'evicting'} pod ${keyOf(pod)}`;
      cluster.record({ type: 'Normal', reason: 'Evicting', subject: refOf(pod), node, message });
      if (verdict) evictAllowed(cluster, pod, gracePeriodSeconds);
      else deletePod(cluster, pod, gracePeriodSeconds);
      evicted.push(pod);
    }
    if (!retriesErrors) noteRace(cluster, evicted.slice(drain.evicted.length), options);
    return { ...drain, remaining: [...remaining], evicted, reported, refused, askedAtMs: cluster.nowMs };
  }

  private askOperator(node: string, budget: PodDisruptionBudget, pod: Pod): Opening | undefined {
    if (!openerOf(this.cluster, budget)) return undefined;
    this.awaitingOperators.add(node);
    return openBudget(this.cluster, budget, pod);
  }

  private end(node: string, phase: DrainPhase): void {
    const { cluster } = this;
    const drain = this.drains.get(node)!;
    this.drains.set(node, { ...drain, phase, endedAtMs: cluster.nowMs });
    this.running.delete(node);
    this.awaitingOperators.delete(node);
    cluster.cancelWake(Drainer, node);
    const subject = refTo('Node', node);
    if (phase === 'drained') {
      cluster.record({ type: 'Normal', reason: 'Drained', subject, node, message: `node/${node} drained` });
    } else {
      const message = `unable to drain node "${node}": ${phase === 'timed-out' ? 'timeout reached' : 'some pods cannot be deleted'}`;
      cluster.record({ type: 'Warning', reason: 'DrainFailed', subject, node, message });
    }
    const { notify } = drain.options;
    if (notify) cluster.markDirty({ id: notify.component }, notify.key);
  }
}

/** Cordons the node and begins to evict its pods as the cluster runs. It replaces any earlier drain of that node. */
export function startDrain(cluster: Cluster, node: string, options: DrainOptions = {}): void {
  cluster.component(Drainer).begin(node, options);
}

/** Undefined if no drain of the node was started, or it was cancelled. */
export function drainStatus(cluster: Cluster, node: string): DrainStatus | undefined {
  return cluster.component(Drainer).statusOf(node);
}

/** Stops evicting and forgets the drain. The node stays cordoned. */
export function cancelDrain(cluster: Cluster, node: string): void {
  cluster.component(Drainer).cancel(node);
}
