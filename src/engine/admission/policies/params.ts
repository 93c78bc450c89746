import { declaredKind, kindKeyOf } from '../../../kube/kinds.js';
import { matchesSelector } from '../../../kube/selectors.js';
import type { AdmissionPolicy, AdmissionPolicyBinding, KubeObject } from '../../../kube/types.js';
import { isListed } from '../../../snapshot/coverage.js';
import type { Cluster } from '../../core/cluster.js';

/** The objects to judge a request with, one after another. Null stands for none. */
type Params =
  | { readonly objects: readonly (KubeObject | null)[] }
  /** The API server's words. */
  | { readonly error: string }
  | { readonly unknown: string };

export function paramsOf(
  { store, snapshot }: Cluster,
  { spec: { paramKind } }: AdmissionPolicy,
  { spec: { paramRef } }: AdmissionPolicyBinding,
  requestNamespace: string | undefined,
): Params {
  if (!paramKind || !paramRef) return { objects: [null] };
  const kind = kindKeyOf(paramKind);
  const namespaced =
    declaredKind(kind)?.namespaced ?? store.some(kind, ({ metadata }) => !!metadata.namespace);
  const namespace = namespaced ? paramRef.namespace || requestNamespace : undefined;
  if (namespaced && !namespace)
    return {
      error: 'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources',
    };
  const named = paramRef.name ? store.get(kind, paramRef.name, namespace) : undefined;
  if (named) return { objects: [named] };
  // To vouch for a dump is not to say that the cluster lacks every kind that the dump lacks.
  const whole =
    snapshot.coverage.whole === 'vouched' && store.count(kind) === 0 ? null : snapshot.coverage.whole;
  if (!isListed({ ...snapshot.coverage, whole }, kind, namespace))
    return { unknown: `the source does not list the ${paramKind.kind} objects that are its parameters` };
  const objects = (paramRef.name ? [] : namespaced ? store.listIn(kind, namespace) : store.list(kind)).filter(
    ({ metadata }) => matchesSelector(paramRef.selector, metadata.labels),
  );
  return objects.length === 0 && paramRef.parameterNotFoundAction !== 'Allow'
    ? { error: 'no params found for policy binding with `Deny` parameterNotFoundAction' }
    : { objects };
}

/** A policy may take its parameters from any kind, so no list of watches has them all. */
export function onParamChange({ store }: Cluster, listener: () => void): void {
  const isOf = (kind: string, { spec: { paramKind } }: AdmissionPolicy): boolean =>
    !!paramKind && kindKeyOf(paramKind) === kind;
  store.subscribe(({ kind }) => {
    if (kind === 'Pod' || store.count('ValidatingAdmissionPolicy') === 0) return;
    if (store.some('ValidatingAdmissionPolicy', (policy) => isOf(kind, policy))) listener();
  });
}
