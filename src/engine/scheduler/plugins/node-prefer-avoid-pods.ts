import { listAt, textAt } from '../../../kube/json.js';
import { controllerOf } from '../../../kube/reference.js';
import type { Node, OwnerReference } from '../../../kube/types.js';
import { MAX_SCORE, type ScorePlugin } from '../framework.js';

const ANNOTATION = 'scheduler.alpha.kubernetes.io/preferAvoidPods';

function avoids(node: Node, { kind, uid }: OwnerReference): boolean {
  const annotation = node.metadata.annotations?.[ANNOTATION];
  if (!annotation) return false;
  try {
    return listAt(JSON.parse(annotation), 'preferAvoidPods').some((entry) => {
      const field = (name: string): string | undefined =>
        textAt(entry, 'podSignature', 'podController', name);
      return field('kind') === kind && field('uid') === uid;
    });
  } catch {
    // The real plugin ignores an annotation that it cannot parse.
    return false;
  }
}

export const nodePreferAvoidPods: ScorePlugin = {
  name: 'NodePreferAvoidPods',
  prepare({ pod, table }) {
    const owner = controllerOf(pod);
    const applies = owner?.kind === 'ReplicaSet' || owner?.kind === 'ReplicationController';
    if (!applies) return { constant: MAX_SCORE };
    return { ofNode: (node) => (avoids(table.nodes[node]!, owner) ? 0 : MAX_SCORE) };
  },
};
