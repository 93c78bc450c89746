import { ensure, sumOf } from '../../kube/collections.js';
import { isConditionTrue } from '../../kube/conditions.js';
import { isFinished, isStaticPod } from '../../kube/pods.js';
import type { Amounts } from '../../kube/requests.js';
import { podSelectsNode } from '../../kube/selectors.js';
import { isTolerated, TAINTS } from '../../kube/taints.js';
import type { Container, Node, Pod, PodSpec } from '../../kube/types.js';
import type { Behaviour } from '../../kube/versions.js';
import type { Cluster } from '../core/cluster.js';
import { demandOf } from '../scheduler/demand.js';
import { isServedByClass } from '../scheduler/devices.js';
import { Scheduler } from '../scheduler/scheduler.js';
import { amountIn, isCriticalPod, qosClassOf } from './qos.js';

export interface Rejection {
  readonly reason: string;
  readonly message: string;
}

type Port = NonNullable<Container['ports']>[number];

const PRESSURES = ['MemoryPressure', 'DiskPressure', 'PIDPressure'];
const requestsBySpec = new WeakMap<Behaviour, WeakMap<PodSpec, Amounts>>();

function requestsOf(pod: Pod, behaviour: Behaviour): Amounts {
  const known = ensure(requestsBySpec, behaviour, () => new WeakMap());
  return ensure(known, pod.spec, () => demandOf(pod, behaviour).requests);
}

/** Whether a kubelet has taken the pod on. */
export function isAdmitted({ status }: Pod): boolean {
  return (
    (status.startTime ?? status.containerStatuses) !== undefined || (status.phase ?? 'Pending') !== 'Pending'
  );
}

function pressureRejection(pod: Pod, node: Node): Rejection | undefined {
  if (!node.status.conditions?.some(({ type, status }) => status === 'True' && type !== 'Ready'))
    return undefined;
  const pressures = PRESSURES.filter((type) => isConditionTrue(node, type));
  if (pressures.length === 0 || isCriticalPod(pod)) return undefined;
  if (pressures.join() === 'MemoryPressure') {
    const taint = { key: TAINTS.memoryPressure, effect: 'NoSchedule' };
    if (qosClassOf(pod.spec) !== 'BestEffort' || isTolerated(taint, pod.spec.tolerations)) return undefined;
  }
  return { reason: 'Evicted', message: `The node had condition: [${pressures.join(' ')}]. ` };
}

function resourceRejection(
  cluster: Cluster,
  pod: Pod,
  node: Node,
  others: readonly Pod[],
): Rejection | undefined {
  const { behaviour } = cluster;
  const { allocatable } = node.status;
  const held = others.map((other) => requestsOf(other, behaviour));
  for (const [resource, requested] of [['pods', 1] as const, ...requestsOf(pod, behaviour)]) {
    // The kubelet leaves a resource that it does not know to the scheduler.
    if (requested === 0 || typeof allocatable?.[resource] !== 'string') continue;
    const capacity = amountIn(allocatable, resource);
    if (capacity === 0 && isServedByClass(cluster, resource)) continue;
    const used = resource === 'pods' ? others.length : sumOf(held, (amounts) => amounts.get(resource) ?? 0);
    if (used + requested <= capacity) continue;
    const message = `Node didn't have enough resource: ${resource}, requested: ${requested}, used: ${used}, capacity: ${capacity}`;
    return { reason: `OutOf${resource}`, message };
  }
  return undefined;
}

function hostPortsOf({ spec }: Pod): Port[] {
  return spec.containers.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
}

function clash(left: Port, right: Port): boolean {
  const addresses = [left.hostIP || '0.0.0.0', right.hostIP || '0.0.0.0'];
  return (
    left.hostPort === right.hostPort &&
    (left.protocol ?? 'TCP') === (right.protocol ?? 'TCP') &&
    (addresses[0] === addresses[1] || addresses.includes('0.0.0.0'))
  );
}

function predicateRejection(
  pod: Pod,
  node: Node,
  others: () => readonly Pod[],
  behaviour: Behaviour,
): Rejection | undefined {
  const failed = (reason: string, why: string): Rejection => ({
    reason,
    message: `Predicate ${reason} failed${behaviour.admissionGivesCause ? `: ${why}` : ''}`,
  });
  if (!podSelectsNode(pod.spec, node)) return failed('NodeAffinity', behaviour.selectorReason);
  const clashes = (port: Port): boolean =>
    others()
      .flatMap(hostPortsOf)
      .some((other) => clash(port, other));
  if (pod.spec.containers.some(({ ports }) => ports?.some((port) => port.hostPort && clashes(port))))
    return failed('NodePorts', "node(s) didn't have free ports for the requested pod ports");
  const untolerated = node.spec.taints?.some(
    (taint) => taint.effect === 'NoExecute' && !isTolerated(taint, pod.spec.tolerations),
  );
  if (untolerated && behaviour.admissionChecksTaints && !isStaticPod(pod))
    return failed('TaintToleration', "node(s) had taints that the pod didn't tolerate");
  return undefined;
}

/** The scheduler does not read `spec.os`. A node that does not say is taken to run Linux. */
export function osRejection({ spec }: Pod, { metadata, status }: Node): Rejection | undefined {
  if (!spec.os?.name) return undefined;
  const os = status.nodeInfo?.operatingSystem || metadata.labels?.['kubernetes.io/os'] || 'linux';
  const message = "Failed to admit pod as the OS field doesn't match node OS";
  return os === spec.os.name ? undefined : { reason: 'PodOSNotSupported', message };
}

/** Why the node's kubelet would refuse a pod that has just been bound to it. */
export function rejectionOf(cluster: Cluster, pod: Pod, node: Node): Rejection | undefined {
  const { store, behaviour } = cluster;
  const others = (): Pod[] =>
    store.podsOn(node.metadata.name).filter((other) => isAdmitted(other) && !isFinished(other));
  const hasRoom = cluster.observer(Scheduler).hasRoomForAll(node.metadata.name);
  let shortage = hasRoom ? undefined : resourceRejection(cluster, pod, node, others());
  if (shortage && isCriticalPod(pod)) {
    cluster.assume(
      'A critical pod bound to a full node starts. The pods that its kubelet would evict for it stay.',
    );
    shortage = undefined;
  }
  return (
    pressureRejection(pod, node) ??
    osRejection(pod, node) ??
    shortage ??
    predicateRejection(pod, node, others, behaviour)
  );
}
