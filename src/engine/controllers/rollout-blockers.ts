import { conditionOf, isConditionTrue } from '../../kube/conditions.js';
import { isKind } from '../../kube/kinds.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { isFinished, isReady, isTerminating, isUnscheduled, pinnedNode } from '../../kube/pods.js';
import { refOf, type ObjectRef } from '../../kube/reference.js';
import type { KubeObject } from '../../kube/views/meta.js';
import { countOf } from '../../kube/wording.js';
import { isPartial } from '../../snapshot/partial.js';
import { describeRefusal, type Refusal } from '../admission/refusal.js';
import type { Cluster } from '../core/cluster.js';
import { misnamedProbes } from '../kubelet/health/misdirected-probes.js';
import { startObstacleOf } from '../kubelet/operations.js';
import { isAdmitted, rejectionOf } from '../kubelet/pod-admission.js';
import { describeStartObstacle, type StartObstacle } from '../kubelet/start/start-obstacle.js';
import { isRecreate, stuckScalingFrom } from './deployment/deployment-scaling.js';
import { replicaSetsOf } from './deployment/deployment-sets.js';
import { PodControl } from './pod-control.js';
import { podsOfWorkload, rolloutProgress, unseenPodsOf, type Rollable } from './rollout-status.js';
import { claimFaultsOf, describeClaimFault } from './volume-binder/claim-faults.js';
import { hasUsableNodes, isManaged } from './workload.js';

export type RolloutCause =
  /** The subject is a pod. */
  | 'unschedulable'
  | 'node-not-ready'
  | 'not-ready'
  | 'failed'
  | 'terminating'
  /** The subject is the workload, or its ReplicaSet. */
  | 'create-refused'
  | 'scaling-stuck'
  | 'paused'
  | 'on-delete'
  /** The source does not show why. It is no evidence that the rollout is stuck. */
  | 'not-captured';

export interface RolloutBlocker {
  readonly subject: ObjectRef;
  /** The node that the pod is on or is pinned to. */
  readonly node: string | null;
  readonly cause: RolloutCause;
  readonly reason: string;
  /** For a pod, the reason without its "It", to follow another name for it. */
  readonly predicate?: string;
  /** For `create-refused`. */
  readonly refusal?: Refusal;
  /** What keeps a pod that has its node from starting. */
  readonly obstacle?: StartObstacle;
}

function misnamedPort(pod: Pod, name: string): string {
  const container = isPartial(pod) ? undefined : pod.spec.containers.find((each) => each.name === name);
  const probe = container && misnamedProbes(container).find(({ type }) => type !== 'liveness');
  return probe ? `, as its ${probe.type} probe asks for a port named ${probe.port}, which it lacks` : '';
}

function containerTrouble(pod: Pod): string | undefined {
  const { status } = pod;
  const statuses = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const unready = statuses.filter(({ ready, state }) => !ready && state?.terminated?.exitCode !== 0);
  const { name, state, lastState } =
    unready.find((each) => each.state?.waiting?.reason !== 'PodInitializing') ?? {};
  if (name === undefined) return undefined;
  const ended = state?.terminated ?? lastState?.terminated;
  const exit = ended
    ? `, after it last ended with ${ended.reason ?? 'Error'} (exit code ${ended.exitCode ?? 'unknown'})`
    : '';
  const now = state?.waiting
    ? `is in ${state.waiting.reason ?? 'Waiting'}`
    : state?.running
      ? `runs but is not ready${misnamedPort(pod, name)}`
      : 'is down';
  return `container ${name} ${now}${exit}`;
}

/** Why a pod does not serve, if it does not. */
export function podBlocker(cluster: Cluster, pod: Pod): RolloutBlocker | undefined {
  const { store } = cluster;
  const node = pod.spec.nodeName ?? pinnedNode(pod.spec) ?? null;
  const blocker = (cause: RolloutCause, predicate: string): RolloutBlocker => ({
    subject: refOf(pod),
    node,
    cause,
    reason: `It ${predicate}`,
    predicate,
  });
  if (isUnscheduled(pod)) {
    const message = conditionOf(pod, 'PodScheduled')?.message ?? 'it has not been scheduled.';
    const [fault] = /PersistentVolumeClaims|available persistent volumes/.test(message)
      ? claimFaultsOf(cluster, pod)
      : [];
    const why = fault ? `its claim ${fault.ref.name} ${describeClaimFault(fault)}. ` : '';
    return blocker('unschedulable', `is Pending${node ? ` for ${node}` : ''}: ${why}${message}`);
  }
  const where = node ? ` on ${node}` : '';
  if (isFinished(pod)) {
    const { phase, reason = phase, message } = pod.status;
    return blocker('failed', `ended${where} with ${reason}${message ? `: ${message}` : '.'}`);
  }
  if (isReady(pod) && !isTerminating(pod)) return undefined;
  const host = store.get('Node', node ?? '');
  if (host && conditionOf(host, 'Ready') && !isConditionTrue(host, 'Ready')) {
    const effect = isTerminating(pod) ? 'finish terminating' : 'become ready';
    return blocker('node-not-ready', `cannot ${effect}, because ${node} is not ready.`);
  }
  if (isTerminating(pod)) {
    const held = pod.metadata.finalizers?.length
      ? `, held by the finalizer ${pod.metadata.finalizers.join(' and ')}`
      : '';
    return blocker('terminating', `is still terminating${where}${held}.`);
  }
  // The one Pending pod that stands for a kubelet's endless refusals.
  const isRefused = host && !isAdmitted(pod) && !cluster.snapshot.objects.current(pod);
  const rejection = isRefused ? rejectionOf(cluster, pod, host) : undefined;
  if (rejection)
    return blocker(
      'not-ready',
      `is refused by the kubelet${where} (${rejection.reason}: ${rejection.message.trim()}).`,
    );
  const obstacle = startObstacleOf(cluster, pod);
  if (obstacle)
    return { ...blocker('not-ready', `cannot start${where}: ${describeStartObstacle(obstacle)}.`), obstacle };
  const trouble = containerTrouble(pod);
  return blocker('not-ready', `is not ready${where}${trouble ? `: ${trouble}` : ''}.`);
}

/** That the API server refuses what the owner creates, if it does. */
export function refusalBlockers(cluster: Cluster, owner: KubeObject): RolloutBlocker[] {
  const refusal = cluster.component(PodControl).refusalOf(owner);
  if (!refusal) return [];
  const reason = `Its pods cannot be created: ${describeRefusal(refusal)}`;
  return [{ subject: refOf(owner), node: null, cause: 'create-refused', reason, refusal }];
}

function ownBlockers(cluster: Cluster, workload: Rollable): RolloutBlocker[] {
  const { desired, updated } = rolloutProgress(workload);
  const blockers: RolloutBlocker[] = [];
  const add = (cause: RolloutCause, reason: string, subject = refOf(workload)): void =>
    void blockers.push({ subject, node: null, cause, reason });
  for (const owner of isKind(workload, 'Deployment')
    ? [workload, ...replicaSetsOf(cluster.store, workload)]
    : [workload]) {
    const wantsPods =
      !isKind(owner, 'ReplicaSet') || (owner.spec.replicas ?? 1) > (owner.status.replicas ?? 0);
    if (wantsPods) blockers.push(...refusalBlockers(cluster, owner));
  }
  if (isKind(workload, 'Deployment')) {
    const former = stuckScalingFrom(cluster, workload);
    if (former !== undefined)
      add(
        'scaling-stuck',
        `It was scaled from ${former} to ${desired} in mid-rollout${isRecreate(workload) ? ' under Recreate' : ''}, and its controller does nothing more until that is taken back.`,
      );
  }
  if (updated >= desired) return blockers;
  if (isKind(workload, 'Deployment')) {
    if (workload.spec.paused) add('paused', 'It is paused, and makes no new pods until it is resumed.');
  } else if (workload.spec.updateStrategy?.type === 'OnDelete') {
    add(
      'on-delete',
      `Its strategy is OnDelete: ${countOf(desired - updated, 'old pod')} will stay until deleted.`,
    );
  }
  return blockers;
}

/**
 * What keeps the workload from having all its pods updated and available at this moment; nothing once it has.
 * These hold it up for good only if the cluster has settled.
 */
export function rolloutBlockers(cluster: Cluster, workload: Rollable): RolloutBlocker[] {
  const current = cluster.store.current(workload) ?? workload;
  if (rolloutProgress(current).complete) return [];
  const ofPods = podsOfWorkload(cluster, current).flatMap((pod) => podBlocker(cluster, pod) ?? []);
  const blockers = [...ownBlockers(cluster, current), ...ofPods];
  if (blockers.length > 0) return blockers;
  const unseen = unseenPodsOf(cluster, current);
  if (unseen === 0 && isManaged(current) && hasUsableNodes(cluster)) return [];
  const lacking =
    unseen > 0 ? `${countOf(unseen, 'pod')} of it` : isManaged(current) ? 'the nodes' : 'its pod template';
  return [
    { subject: refOf(current), node: null, cause: 'not-captured', reason: `The source lacks ${lacking}.` },
  ];
}
