import { applyAction } from '../engine/actions.js';
import type { Cluster } from '../engine/cluster.js';
import { missingPullSecrets } from '../engine/kubelet/start/missing-secrets.js';
import { within } from '../kube/errors.js';
import { at, listAt, textAt } from '../kube/json.js';
import { kindsWith } from '../kube/kinds.js';
import { describeRef, refOf } from '../kube/reference.js';
import { wholeOf } from '../kube/view.js';
import { describeOrigin, type Manifest } from '../sources/documents.js';

/** A manifest of `--apply` or `--patch`. */
export interface ManifestChange extends Manifest {
  readonly asPatch?: boolean;
}

/** The seccomp and AppArmor profiles that a pod's whole spec wants to find on its node. */
function nodeProfilesOf(spec: unknown): string[] {
  return [spec, ...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')].flatMap((holder) =>
    ['seccompProfile', 'appArmorProfile'].flatMap(
      (field) => textAt(holder, 'securityContext', field, 'localhostProfile') || [],
    ),
  );
}

/** A gap for what a changed template newly counts on, and the double's kubelet does not look at. */
function noteNewReliances(cluster: Cluster): void {
  const { store, snapshot, needs } = cluster;
  for (const workload of kindsWith('rollsOut').flatMap((kind) => [
    ...store.differences(kind, snapshot.objects),
  ])) {
    const was = snapshot.objects.current(workload);
    if (store.current(workload) !== workload || was?.spec === workload.spec) continue;
    const [before, after] = [was, workload].map((each) => each && at(wholeOf(each), 'spec.template.spec'));
    const named = (what: string): string => `${describeRef(refOf(workload))} (${what})`;
    for (const profile of nodeProfilesOf(after))
      if (!nodeProfilesOf(before).includes(profile)) needs.meetUnmodelled('localhostProfile', named(profile));
    for (const secret of missingPullSecrets(cluster, after, workload.metadata.namespace))
      needs.meetUnmodelled('imagePullSecrets', named(secret));
  }
}

/** In their order. A refusal names the manifest's file and line. */
export function applyManifests(
  cluster: Cluster,
  changes: readonly ManifestChange[],
  namespace?: string,
): void {
  for (const { object, origin, asPatch } of changes) {
    within(
      () => describeOrigin(origin),
      () => applyAction(cluster, { type: 'apply', manifest: object, namespace, asPatch }),
    );
  }
  if (changes.length > 0) noteNewReliances(cluster);
}
