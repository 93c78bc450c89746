import { ensure, identityOf } from '../../kube/collections.js';
import { isSidecar } from '../../kube/pods.js';
import {
  isResizeInfeasible,
  podRequests,
  residentScoredRequests,
  type Amounts,
} from '../../kube/requests.js';
import type { Pod, Volume } from '../../kube/types.js';
import type { Behaviour } from '../../kube/versions.js';

export const ANY_ADDRESS = '0.0.0.0';

export interface HostPort {
  readonly address: string;
  readonly protocol: string;
  readonly port: number;
}

/** What a pod takes from its node. */
export interface Demand {
  readonly requests: Amounts;
  /** With the scoring defaults in place of missing cpu and memory requests. */
  readonly scoredRequests: Amounts;
  readonly hostPorts: readonly HostPort[];
}

function hostPortsOf({ spec }: Pod, behaviour: Behaviour): HostPort[] {
  const sidecars = behaviour.sidecarHostPorts ? (spec.initContainers ?? []).filter(isSidecar) : [];
  return [...sidecars, ...spec.containers]
    .flatMap(({ ports }) => ports ?? [])
    .flatMap(({ hostIP, protocol, hostPort }) =>
      hostPort ? [{ address: hostIP || ANY_ADDRESS, protocol: protocol || 'TCP', port: hostPort }] : [],
    );
}

/** True of every volume that can take an attachment slot. */
export function mayBeDisk(volume: Volume): boolean {
  const { persistentVolumeClaim, ephemeral, awsElasticBlockStore, gcePersistentDisk } = volume;
  return !!(persistentVolumeClaim ?? ephemeral ?? awsElasticBlockStore ?? gcePersistentDisk);
}

const demands = new WeakMap<object, Map<string, Demand>>();

/** Worked out once for all pods that share the same interned parts. */
export function demandOf(pod: Pod, behaviour: Behaviour): Demand {
  const { containers, initContainers, overhead, resources } = pod.spec;
  let key = `${identityOf(behaviour)} ${identityOf(initContainers)} ${identityOf(overhead)} ${identityOf(resources)}`;
  for (const statuses of [pod.status.containerStatuses, pod.status.initContainerStatuses]) {
    for (const { name, resources: held, allocatedResources } of statuses ?? []) {
      if (held)
        key += ` ${name} ${identityOf(held)} ${identityOf(allocatedResources)} ${isResizeInfeasible(pod)}`;
    }
  }
  return ensure(
    ensure(demands, containers, () => new Map()),
    key,
    () => ({
      requests: podRequests(pod, behaviour),
      scoredRequests: residentScoredRequests(pod, behaviour),
      hostPorts: hostPortsOf(pod, behaviour),
    }),
  );
}
