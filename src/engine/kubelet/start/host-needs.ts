import { textAt } from '../../../kube/json.js';
import { isDaemonPod } from '../../../kube/pods.js';
import { controllerOf } from '../../../kube/reference.js';
import type { Pod } from '../../../kube/types.js';
import { wholeSpecOf } from '../../../kube/view.js';
import { asCaptured } from '../../controllers/workload.js';
import type { Cluster } from '../../core/cluster.js';
import { mayAwaitVolumes } from './captured-starts.js';

/* What a pod needs of the machine itself, which no object describes. */

/** With these types, the kubelet mounts a host path only if it is there already. */
const FOUND_TYPES = new Set(['Directory', 'File', 'Socket', 'CharDevice', 'BlockDevice']);
/** By type, what the kernel, the system or the kubelet puts on every Linux node. */
const ON_EVERY_NODE: Readonly<Record<string, RegExp>> = {
  Directory:
    /^(?:\/sys(?:\/(?:fs(?:\/(?:cgroup|bpf))?|kernel|class|devices|module))?|\/(?:proc|proc\/sys(?:\/net|\/kernel)?|dev|run|tmp|etc|usr|opt|bin|lib)|\/(?:usr\/)?lib\/modules|\/var(?:\/(?:run|log(?:\/(?:pods|containers))?|lib(?:\/kubelet(?:\/(?:pods|plugins|plugins_registry|device-plugins|pod-resources))?)?))?)?$/,
  File: /^\/etc\/(?:machine-id|os-release|localtime|hosts|resolv\.conf|passwd|group)$/,
  CharDevice: /^\/dev\/(?:kmsg|null|u?random)$/,
};
const LONGEST_HOSTNAME = 64;

function bare(path: string): string {
  return path.replace(/\/$/, '');
}

/** Whether the pod has mounted that path, or something within that directory. */
function shows(pod: Pod, path: string, type: string): boolean {
  const isLike = ({ path: own = '', type: ownType }: { path?: string; type?: string }): boolean =>
    bare(own) === path
      ? !ownType || ownType.startsWith(type)
      : type === 'Directory' && own.startsWith(`${path}/`);
  return (
    !!pod.spec.volumes?.some(({ hostPath }) => hostPath && isLike(hostPath)) &&
    pod.status.phase !== 'Failed' &&
    !mayAwaitVolumes(pod)
  );
}

/** The host paths that must be there, and that no captured pod shows on its node. A DaemonSet's pod may learn from any node. */
export function unseenHostPathsOf(cluster: Cluster, pod: Pod): string[] {
  const { objects } = cluster.snapshot;
  const paths: string[] = [];
  for (const { hostPath } of pod.spec.volumes ?? []) {
    if (!hostPath?.path || !hostPath.type || !FOUND_TYPES.has(hostPath.type)) continue;
    const [path, type] = [bare(hostPath.path), hostPath.type];
    const isShown = (other: Pod): boolean => shows(other, path, type);
    if (ON_EVERY_NODE[type]?.test(path) || objects.podsOn(pod.spec.nodeName!).some(isShown)) continue;
    // One that was already starting when it was captured is no part of the question.
    if (asCaptured(cluster, pod)?.spec.nodeName) break;
    if (!isDaemonPod(pod) || !objects.listIn('Pod', pod.metadata.namespace).some(isShown))
      paths.push(hostPath.path);
  }
  return paths;
}

/** The pod's full name, if the kernel would not take it for a host name. Without a subdomain, it has none. */
export function overlongHostnameOf({ store }: Cluster, pod: Pod): string | undefined {
  const { name, namespace } = pod.metadata;
  const owner = controllerOf(pod);
  const set = owner?.kind === 'StatefulSet' ? store.get('StatefulSet', owner.name, namespace) : undefined;
  const subdomain = set ? textAt(wholeSpecOf(set), 'serviceName') : textAt(wholeSpecOf(pod), 'subdomain');
  const host = (set ? undefined : textAt(wholeSpecOf(pod), 'hostname')) ?? name;
  const full = `${host}.${subdomain}.${namespace}.svc.cluster.local`;
  return subdomain && full.length > LONGEST_HOSTNAME ? full : undefined;
}
