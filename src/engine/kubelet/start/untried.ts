import { ensure } from '../../../kube/collections.js';
import { sharesContents } from '../../../kube/config-references.js';
import { holdsHidden } from '../../../kube/hidden.js';
import { isImageReference } from '../../../kube/images.js';
import { textAt } from '../../../kube/json.js';
import { kindsWith } from '../../../kube/kinds.js';
import { isSetToListen } from '../../../kube/listening.js';
import { allContainers } from '../../../kube/pods.js';
import { describeRef, refOf } from '../../../kube/reference.js';
import type { Container, Pod, PodSpec } from '../../../kube/types.js';
import { listOf } from '../../../kube/wording.js';
import { isListed } from '../../../snapshot/coverage.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import { isPartial } from '../../../snapshot/partial.js';
import { topControllerOf } from '../../../snapshot/workloads.js';
import type { Cluster } from '../../core/cluster.js';
import type { ContainerBehaviour, ResolvedBehaviour } from '../behaviour.js';
import { misnamedProbes, portOf, PROBE_TYPES } from '../health/misdirected-probes.js';
import { amountIn } from '../qos.js';
import { overlongHostnameOf, unseenHostPathsOf } from './host-needs.js';

/*
 * What the API server takes, and a node cannot run or may not. Where a captured pod of the namespace has the same,
 * the cluster's own record of that pod counts instead: a paste may merely not show a port's name.
 */

/** No runtime can start a process in less. Such a limit is a slip of the unit, as 512m is for 512Mi. */
const LEAST_MEMORY_BYTES = 2 ** 20;
const SAFE_SYSCTL =
  /^(?:kernel\.shm_rmid_forced|net\.ipv4\.(?:ip_(?:local_port_range|unprivileged_port_start|local_reserved_ports)|ping_group_range|tcp_(?:syncookies|keepalive_(?:time|intvl|probes)|fin_timeout|[rw]mem)))$/;

interface Flaw {
  readonly id: string;
  readonly clause: string;
  readonly behaviour: ContainerBehaviour;
}

/** Something of the cluster's that the pod counts on. `field` words the gap. */
interface Reliance {
  readonly field:
    | 'sysctls'
    | 'csi.driver'
    | 'volumeClaimTemplate'
    | 'nodeName'
    | 'probe.port'
    | 'hostPath.path'
    | 'setHostnameAsFQDN';
  readonly name: string;
}

function findFlaws(container: Container): Flaw[] {
  const { image = '', resources } = container;
  const flaws: Flaw[] = [];
  if (image.trim() && !holdsHidden(image) && !isImageReference(image)) {
    const message = `Failed to apply default image tag "${image}": couldn't parse image name "${image}": invalid reference format`;
    flaws.push({
      id: `image ${image}`,
      clause: `the image name ${image} is not valid`,
      behaviour: { stuck: { reason: 'InvalidImageName', message } },
    });
  }
  const limit = amountIn(resources?.limits, 'memory');
  if (limit > 0 && limit < LEAST_MEMORY_BYTES)
    flaws.push({
      id: `limit ${limit}`,
      clause: `nothing starts within the memory limit of container ${container.name}`,
      behaviour: { exit: { afterMs: 0, code: 137, reason: 'OOMKilled' } },
    });
  for (const { type, port } of misnamedProbes(container))
    flaws.push({
      id: `port ${port}`,
      clause: `the ${type} probe of container ${container.name} asks for a port named ${port}, which it lacks`,
      behaviour: { probes: { [type]: 'error' } },
    });
  return flaws;
}

const flaws = new WeakMap<Container, readonly Flaw[]>();

function flawsOf(container: Container): readonly Flaw[] {
  return flaws.get(container) ?? ensure(flaws, container, () => findFlaws(container));
}

function reliancesOf({ securityContext, volumes = [] }: PodSpec): Reliance[] {
  const found: Reliance[] = [];
  for (const { name = '' } of securityContext?.sysctls ?? [])
    if (!SAFE_SYSCTL.test(name.replaceAll('/', '.'))) found.push({ field: 'sysctls', name });
  for (const { csi, ephemeral } of volumes) {
    const className = ephemeral && textAt(ephemeral, 'volumeClaimTemplate', 'spec', 'storageClassName');
    if (className) found.push({ field: 'volumeClaimTemplate', name: className });
    if (csi?.driver) found.push({ field: 'csi.driver', name: csi.driver });
  }
  return found;
}

const strayPorts = new WeakMap<Container, readonly number[]>();

/** The numbers that its probes ask, and that it does not declare. */
function strayPortsOf(container: Container): readonly number[] {
  const find = (): number[] =>
    probedPortsOf(container).filter((port) => !container.ports?.some((each) => each.containerPort === port));
  return strayPorts.get(container) ?? ensure(strayPorts, container, find);
}

function probedPortsOf(container: Container): number[] {
  return PROBE_TYPES.map((type) => portOf(container[`${type}Probe`] ?? {})).filter(
    (port) => typeof port === 'number',
  );
}

/** A port that a captured container declares or is probed on is one that its program has. */
function portMarksOf(container: Container): string[] {
  const declared = container.ports?.flatMap(({ containerPort }) => containerPort ?? []) ?? [];
  const ports = [...declared, ...probedPortsOf(container)];
  return ports.flatMap((port) => [`listens ${container.name}`, `listens ${container.name} ${port}`]);
}

const tried = new WeakMap<ObjectSet, Map<string | undefined, ReadonlySet<string>>>();

function triedIn(objects: ObjectSet, namespace: string | undefined): ReadonlySet<string> {
  return ensure(
    ensure(tried, objects, () => new Map()),
    namespace,
    () => {
      const pasted = kindsWith('podTemplate').flatMap((kind) =>
        objects.listIn(kind, namespace).filter(isPartial),
      );
      const specs = [
        ...objects.listIn('Pod', namespace).map(({ spec }) => spec),
        ...pasted.flatMap(({ spec }) => spec.template?.spec ?? []),
      ].filter((spec, index, all) => {
        const last = all[index - 1];
        return !last || !sharesContents(last, spec) || last.securityContext !== spec.securityContext;
      });
      return new Set(
        specs.flatMap((spec) => [
          ...allContainers(spec)
            .flatMap(flawsOf)
            .map(({ id }) => id),
          ...allContainers(spec).flatMap(portMarksOf),
          ...reliancesOf(spec).map(({ field, name }) => `${field} ${name}`),
        ]),
      );
    },
  );
}

export function untriedFlawsOf({ snapshot }: Cluster, pod: Pod, container: Container): readonly Flaw[] {
  const all = flawsOf(container);
  return all.length === 0
    ? all
    : all.filter(({ id }) => !triedIn(snapshot.objects, pod.metadata.namespace).has(id));
}

/** Adds what the container's own spec dooms it to, whatever its program is. */
export function withFlaws(
  cluster: Cluster,
  pod: Pod,
  container: Container,
  usual: ResolvedBehaviour,
): ResolvedBehaviour {
  let resolved = usual;
  for (const { behaviour } of untriedFlawsOf(cluster, pod, container))
    resolved = { ...resolved, ...behaviour, probes: { ...resolved.probes, ...behaviour.probes } };
  return resolved;
}

/** A program may listen on any port. One that nothing names is in doubt where the program is known to have another. */
function isUnheardOf(objects: ObjectSet, pod: Pod, { name, ports }: Container, port: number): boolean {
  const known = triedIn(objects, pod.metadata.namespace);
  return (
    !known.has(`listens ${name} ${port}`) &&
    (!!ports?.length || known.has(`listens ${name}`)) &&
    !allContainers(pod.spec).some((each) =>
      each.ports?.some(({ containerPort }) => containerPort === port),
    ) &&
    !isSetToListen(pod, port)
  );
}

/** A gap for each thing that the container counts on, and that the source does not show to be there. */
export function noteUntried(cluster: Cluster, pod: Pod, container: Container): void {
  const { store, snapshot, needs } = cluster;
  const { spec, metadata } = pod;
  const meet = ({ field, name }: Reliance): void =>
    needs.meetUnmodelled(field, `${describeRef(topControllerOf(store, pod) ?? refOf(pod))} (${name})`);
  const node = spec.nodeName!;
  if (!store.get('Node', node) && snapshot.objects.podsOn(node).length === 0)
    meet({ field: 'nodeName', name: node });
  if (container.readinessProbe ?? container.livenessProbe ?? container.startupProbe) {
    for (const port of strayPortsOf(container))
      if (isUnheardOf(snapshot.objects, pod, container, port))
        meet({ field: 'probe.port', name: `port ${port}` });
  }
  const hostname = spec.setHostnameAsFQDN ? overlongHostnameOf(cluster, pod) : undefined;
  if (hostname) meet({ field: 'setHostnameAsFQDN', name: hostname });
  if (!spec.volumes && !spec.securityContext?.sysctls) return;
  const paths = unseenHostPathsOf(cluster, pod);
  if (paths.length > 0) meet({ field: 'hostPath.path', name: listOf(paths, 3) });
  for (const reliance of reliancesOf(spec)) {
    const { field, name } = reliance;
    if (triedIn(snapshot.objects, metadata.namespace).has(`${field} ${name}`)) continue;
    const kind = field === 'csi.driver' ? 'CSIDriver' : field === 'volumeClaimTemplate' && 'StorageClass';
    if (kind && store.get(kind, name)) continue;
    if (kind && !isListed(snapshot.coverage, kind)) needs.miss({ kind, name });
    else meet(reliance);
  }
}
