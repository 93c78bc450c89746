import { textAt } from '../../../kube/json.js';
import { isDaemonPod } from '../../../kube/pods.js';
import { controllerOf } from '../../../kube/reference.js';
import type { Pod } from '../../../kube/types.js';
import { wholeSpecOf } from '../../../kube/view.js';
import type { Cluster } from '../../core/cluster.js';

/* What a pod needs of the machine itself, which no object describes. */

/** What the kernel, the system or the kubelet puts on every Linux node. */
const ON_EVERY_NODE =
  /^\/(?:proc|sys(?:\/fs\/cgroup)?|dev(?:\/kmsg)?|run|tmp|etc(?:\/(?:machine-id|os-release|hosts|resolv\.conf|passwd|group))?|(?:usr\/)?lib\/modules|var(?:\/(?:run|log(?:\/(?:pods|containers))?|lib(?:\/kubelet(?:\/(?:pods|plugins|plugins_registry|device-plugins|pod-resources))?)?))?)?\/?$/;
const LONGEST_HOSTNAME = 64;

/** The host paths that must be there, and that no captured pod has on its node. A DaemonSet's pod may learn from any node. */
export function unseenHostPathsOf({ snapshot: { objects } }: Cluster, pod: Pod): string[] {
  const paths: string[] = [];
  for (const { hostPath } of pod.spec.volumes ?? []) {
    const path = hostPath?.path;
    if (path === undefined || ON_EVERY_NODE.test(path)) continue;
    const shows = ({ spec }: Pod): boolean => !!spec.volumes?.some((each) => each.hostPath?.path === path);
    if (objects.podsOn(pod.spec.nodeName!).some(shows)) continue;
    if (!isDaemonPod(pod) || !objects.listIn('Pod', pod.metadata.namespace).some(shows)) paths.push(path);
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
