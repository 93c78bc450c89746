import type { Cluster } from '../../engine/cluster.js';
import { jsonAt, listAt, textAt } from '../../kube/json.js';
import { isActive, isDaemonPod, isStaticPod } from '../../kube/pods.js';
import { controllerOf, describeRef, refOf } from '../../kube/reference.js';
import type { Pod } from '../../kube/types.js';
import { wholeSpecOf } from '../../kube/view.js';
import type { Gap } from '../../snapshot/coverage.js';

const WITHOUT_DATA = new Set(['Socket', 'CharDevice']);

/** Its owner's template where there is one, which is read once for all the replicas. */
function specOf({ store }: Cluster, pod: Pod): unknown {
  const ref = controllerOf(pod);
  const owner = ref && store.get(ref.kind, ref.name, pod.metadata.namespace);
  return (owner && jsonAt(wholeSpecOf(owner), 'template', 'spec')) ?? wholeSpecOf(pod);
}

/** What a pod only reads, such as /etc/localtime, is taken to be on every node. */
function writesToHost(spec: unknown): boolean {
  const written = ['initContainers', 'containers']
    .flatMap((list) => listAt(spec, list))
    .flatMap((container) => listAt(container, 'volumeMounts'))
    .flatMap(({ name, readOnly }) => (readOnly ? [] : [name]));
  return listAt(spec, 'volumes').some(
    (volume) =>
      !!volume.hostPath &&
      written.includes(volume.name) &&
      !WITHOUT_DATA.has(textAt(volume, 'hostPath', 'type') ?? ''),
  );
}

/** Such a pod's replacement starts without its data or not at all, and no source shows what other nodes hold. */
export function hostDataGaps(cluster: Cluster, nodes: readonly string[]): Gap[] {
  const shownBy = nodes
    .flatMap((node) => cluster.store.podsOn(node))
    .filter(
      (pod) => isActive(pod) && !isDaemonPod(pod) && !isStaticPod(pod) && writesToHost(specOf(cluster, pod)),
    )
    .map((pod) => describeRef(refOf(pod)));
  return shownBy.length > 0 ? [{ kind: 'Pod', field: 'the hostPath data', why: 'unmodelled', shownBy }] : [];
}
