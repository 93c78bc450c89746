import { isFinished, isReady, isSidecar, isTerminating } from '../../../kube/pods.js';
import type { Container, Pod, Service, ServicePort } from '../../../kube/types.js';
import type { Cluster } from '../../core/cluster.js';
import { selectsPods, ServiceIndex } from './service-index.js';

/* What the EndpointSlice controller would publish at this moment. It is worked out when asked for, and never stored. */

export { selectsPods };

/** The number that a Service's port leads to in a pod. A name that the pod lacks, under that protocol, leads nowhere. */
export function targetPortIn({ spec }: Pick<Pod, 'spec'>, port: ServicePort): number | undefined {
  const { targetPort, protocol = 'TCP' } = port;
  if (!targetPort || typeof targetPort === 'number') return (targetPort as number) || port.port;
  const among = (containers: readonly Container[] = []): number | undefined => {
    for (const { ports = [] } of containers)
      for (const each of ports)
        if (each.name === targetPort && (each.protocol ?? 'TCP') === protocol) return each.containerPort;
    return undefined;
  };
  return among(spec.containers) ?? among(spec.initContainers?.filter(isSidecar));
}

/** A pod has an address once its node has started it. */
function hasAddress({ spec, status }: Pod): boolean {
  return !!spec.nodeName && (status.phase === 'Running' || !!status.startTime);
}

/** All that endpoints depend on, apart from a pod's labels and ports. */
export function endpointStageOf(pod: Pod | undefined): 'none' | 'address' | 'ready' {
  if (!pod?.spec.nodeName || isFinished(pod)) return 'none';
  return isReady(pod) && !isTerminating(pod) ? 'ready' : hasAddress(pod) ? 'address' : 'none';
}

/** Whether a pod that the Service selects gets its traffic: on that port, or without one, on any. */
export function isReadyEndpoint(service: Service, pod: Pod, port?: ServicePort): boolean {
  const { publishNotReadyAddresses, ports = [] } = service.spec;
  const isPublished = publishNotReadyAddresses ? hasAddress(pod) : isReady(pod) && !isTerminating(pod);
  if (!isPublished || isFinished(pod)) return false;
  const wanted = port ? [port] : ports;
  return wanted.length === 0 || wanted.some((each) => targetPortIn(pod, each) !== undefined);
}

/** The Services that select a pod. The pod need not be in the store. */
export function servicesOf(cluster: Cluster, pod: Pod): Service[] {
  const { store } = cluster;
  if (store.count('Service') === 0) return [];
  return cluster
    .observer(ServiceIndex)
    .keysOver(pod)
    .map((key) => store.at('Service', key)!);
}

/** Every pod that a stored Service selects, in whatever state. */
export function selectedPods(cluster: Cluster, service: Service): Pod[] {
  return selectsPods(service) ? [...cluster.observer(ServiceIndex).podsOf(service)] : [];
}

/** Undefined for a Service whose endpoints do not follow from pods: it has no selector, or is an ExternalName. */
export function readyEndpoints(cluster: Cluster, service: Service, port?: ServicePort): Pod[] | undefined {
  if (!selectsPods(service)) return undefined;
  return selectedPods(cluster, service).filter((pod) => isReadyEndpoint(service, pod, port));
}

export function hasReadyEndpoint(cluster: Cluster, service: Service, port?: ServicePort): boolean {
  for (const pod of cluster.observer(ServiceIndex).podsOf(service))
    if (isReadyEndpoint(service, pod, port)) return true;
  return false;
}
