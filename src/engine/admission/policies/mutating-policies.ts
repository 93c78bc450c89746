import { declaredKind } from '../../../kube/kinds.js';
import { isListed } from '../../../snapshot/coverage.js';
import type { Cluster } from '../../core/cluster.js';
import { Evaluator } from '../cel/evaluate.js';
import { inputOf } from '../cel/input.js';
import { ADMISSION_GROUP, matchesResources, resourceOf } from '../matching.js';
import type { AdmissionPlugin, AdmissionRequest } from '../plugin.js';

const POLICY = 'MutatingAdmissionPolicy';
const BINDING = 'MutatingAdmissionPolicyBinding';

/** The names of those that match the request, or may. */
function policiesOver(cluster: Cluster, request: AdmissionRequest): string[] {
  const { store, snapshot } = cluster;
  const target = resourceOf(cluster, request);
  return store.list(POLICY).flatMap(({ metadata: { name }, spec }) => {
    if (matchesResources(cluster, spec.matchConstraints ?? {}, request, target) === false) return [];
    const bindings = store.list(BINDING).filter((each) => each.spec.policyName === name);
    const mayBeBound =
      !isListed(snapshot.coverage, BINDING) ||
      bindings.some(
        (each) => matchesResources(cluster, each.spec.matchResources ?? {}, request, target) !== false,
      );
    if (!mayBeBound) return [];
    let readsUser = false;
    const input = inputOf(cluster, request, () => (readsUser = true));
    return new Evaluator(input).matches(spec.matchConditions).value === false && !readsUser ? [] : name;
  });
}

/** Mutations are not applied. The run goes on with the object as it was sent, and cannot pass. */
export const mutatingPolicies: AdmissionPlugin = {
  name: POLICY,
  reads: [POLICY, BINDING],
  mutate(cluster, request) {
    if (cluster.store.count(POLICY) === 0 || request.operation === 'DELETE') return;
    if (declaredKind(request.kind)?.group === ADMISSION_GROUP) return;
    for (const name of policiesOver(cluster, request))
      cluster.needs.lack({ kind: POLICY, field: 'mutations', why: 'unmodelled', shownBy: [name] });
  },
};
