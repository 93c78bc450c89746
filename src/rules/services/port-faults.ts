import type { Cluster } from '../../engine/cluster.js';
import { targetPortIn } from '../../engine/controllers/endpoints/endpoints.js';
import { isSetToListen } from '../../kube/listening.js';
import { nearNames } from '../../kube/near-names.js';
import { allContainers, isSidecar } from '../../kube/pods.js';
import { controllerOf } from '../../kube/reference.js';
import type { Container, Pod, Service, ServicePort } from '../../kube/types.js';
import { isPartial } from '../../snapshot/partial.js';
import { recordedEndpoints } from './recorded-endpoints.js';

export type DeclaredPort = NonNullable<Container['ports']>[number];

/** A pod that declares only such a port often listens on others too. */
const SIDE_PORT = /health|probe|live|ready|metric|prom|admin|debug|pprof|status/;
/** These stand beside the program that a Service is for, and their ports are their own. */
const HELPER = /^(?:istio|linkerd)-proxy$|^(?:envoy|daprd|queue-proxy)$|sidecar|exporter/;
const SPEAKS_TCP = /^(?:https?|http2|grpc|h2c|tcp|tls|web)\b/;

export interface PortFault {
  readonly code: 'target-port-wrong' | 'protocol-mismatch';
  readonly port: ServicePort;
  /** The pod's port that was probably meant. */
  readonly meant: DeclaredPort | undefined;
  /** A declared port is only a hint: a program may listen on any. This is what shows that the hint is right. */
  readonly proof: 'name' | 'probe' | 'setting' | undefined;
}

function runningContainers({ spec }: Pod): Container[] {
  return [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)];
}

export function declaredPorts(pod: Pod): DeclaredPort[] {
  return runningContainers(pod).flatMap(({ ports = [] }) =>
    ports.filter(({ containerPort }) => containerPort),
  );
}

export function protocolOf({ protocol = 'TCP' }: ServicePort | DeclaredPort): string {
  return protocol;
}

export function targetOf({ targetPort, port }: ServicePort): number | string | undefined {
  return targetPort || port;
}

function isTargetOf(port: ServicePort, declared: DeclaredPort): boolean {
  return targetOf(port) === declared.containerPort || targetOf(port) === declared.name;
}

/** The quick test that nearly every Service passes. */
export function reachesDeclaredPorts({ spec: { ports = [] } }: Service, pod: Pod): boolean {
  const declared = declaredPorts(pod);
  return ports.every((port) =>
    declared.some((each) => isTargetOf(port, each) && protocolOf(each) === protocolOf(port)),
  );
}

function isProbed(pod: Pod, { containerPort, name }: DeclaredPort): boolean {
  return allContainers(pod.spec)
    .flatMap(({ readinessProbe, livenessProbe, startupProbe }) => [
      readinessProbe,
      livenessProbe,
      startupProbe,
    ])
    .map((probe) => (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port)
    .some((port) => port !== undefined && (port === containerPort || port === name));
}

function meantPort(
  port: ServicePort,
  spare: readonly DeclaredPort[],
  isAllBroken: boolean,
): DeclaredPort | undefined {
  const target = targetOf(port);
  const [near] =
    typeof target === 'string'
      ? nearNames(
          target,
          spare.flatMap(({ name }) => name ?? []),
        )
      : [];
  const main = spare.filter(({ name = '' }) => !SIDE_PORT.test(name));
  return (
    spare.find(({ name }) => name !== undefined && name === port.name) ??
    spare.find(({ containerPort }) => containerPort === port.port) ??
    spare.find(({ name }) => name !== undefined && name === near) ??
    (isAllBroken && main.length === 1 ? main[0] : undefined)
  );
}

/** In these, Services are written by those who wrote the program, and its ports often go undeclared. */
function isVendors(service: Service): boolean {
  return !!controllerOf(service) || /^(?:openshift|kube)(?:-|$)/.test(service.metadata.namespace ?? '');
}

function faultOf(cluster: Cluster, service: Service, port: ServicePort, pod: Pod): PortFault | undefined {
  const { ports = [], clusterIP } = service.spec;
  const [declared, target] = [declaredPorts(pod), targetOf(port)];
  const reached = declared.filter((each) =>
    ports.some((other) => isTargetOf(other, each) && protocolOf(other) === protocolOf(each)),
  );
  const spare = declared.filter((each) => !reached.includes(each));
  // A table of Services shows no target ports.
  if (isPartial(service) && port.targetPort === undefined) return undefined;
  const isNamed = typeof target === 'string';
  if (reached.some((each) => isTargetOf(port, each)) && (!isNamed || targetPortIn(pod, port)))
    return undefined;
  const twin = spare.find((each) => isTargetOf(port, each));
  if (twin) {
    const speaksTcp = protocolOf(twin) === 'TCP' && (isProbed(pod, twin) || SPEAKS_TCP.test(twin.name ?? ''));
    const proof = isNamed ? 'name' : speaksTcp && isProbed(pod, twin) ? 'probe' : undefined;
    return proof || speaksTcp || !isVendors(service)
      ? { code: 'protocol-mismatch', port, meant: twin, proof }
      : undefined;
  }
  const helpers = runningContainers(pod).filter(({ name }) => HELPER.test(name));
  const own = spare.filter((each) => !helpers.some((helper) => helper.ports?.includes(each)));
  const usable = (helpers.length < runningContainers(pod).length ? own : spare).filter(
    (each) => protocolOf(each) === protocolOf(port),
  );
  const meant = meantPort(port, usable, reached.length === 0);
  if (isNamed) {
    // Older versions of `describe` print no names of ports.
    const showsNames =
      !isPartial(pod) || declared.some(({ name }) => name) || recordedEndpoints(cluster, service)?.isEmpty;
    return showsNames ? { code: 'target-port-wrong', port, meant, proof: 'name' } : undefined;
  }
  // Clients of a headless Service choose their own port.
  if (
    clusterIP === 'None' ||
    usable.length === 0 ||
    isProbed(pod, { containerPort: target }) ||
    isSetToListen(pod, target)
  )
    return undefined;
  const proof =
    meant &&
    (isSetToListen(pod, meant.containerPort) ? 'setting' : isProbed(pod, meant) ? 'probe' : undefined);
  const mayBeUndeclared = isVendors(service) || runningContainers(pod).some((each) => !each.ports?.length);
  const isNamedAlike = meant?.name !== undefined && meant.name === port.name;
  if (
    mayBeUndeclared
      ? !(proof && isNamedAlike)
      : !meant && (reached.length > 0 || usable.every(({ name = '' }) => SIDE_PORT.test(name)))
  )
    return undefined;
  return { code: 'target-port-wrong', port, meant, proof };
}

/** The ports that lead nowhere in every one of these pods. */
export function portFaultsOf(cluster: Cluster, service: Service, pods: readonly Pod[]): PortFault[] {
  return (service.spec.ports ?? []).flatMap((port) => {
    const faults = pods.map((pod) => faultOf(cluster, service, port, pod));
    return faults.includes(undefined) ? [] : faults[0]!;
  });
}
