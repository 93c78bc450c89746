import { listAt, textAt } from '../../../kube/json.js';
import { isReady } from '../../../kube/pods.js';
import type { Pod } from '../../../kube/types.js';
import { wholeOf } from '../../../kube/view.js';
import type { Cluster } from '../../core/cluster.js';
import { presenceOf } from './presence.js';

export function lacksSecret(cluster: Cluster, name: string, namespace?: string): boolean {
  return presenceOf(cluster, { kind: 'Secret', name }, namespace).is === 'no-object';
}

/** The source lacks the pull Secret too, and has a Ready pod that names it. */
function isDoneWithout({ snapshot: { objects } }: Cluster, name: string, namespace?: string): boolean {
  const names = (pod: Pod): boolean =>
    listAt(wholeOf(pod), 'spec', 'imagePullSecrets').some((each) => each.name === name);
  return (
    !objects.get('Secret', name, namespace) && objects.listIn('Pod', namespace).filter(isReady).some(names)
  );
}

/** Of a pod's whole spec. They stop it only if its image needs the login, which is not known. */
export function missingPullSecrets(cluster: Cluster, spec: unknown, namespace?: string): string[] {
  return listAt(spec, 'imagePullSecrets')
    .flatMap((each) => textAt(each, 'name') || [])
    .filter(
      (secret) => lacksSecret(cluster, secret, namespace) && !isDoneWithout(cluster, secret, namespace),
    );
}
