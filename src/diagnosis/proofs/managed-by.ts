import type { Action } from '../../engine/actions.js';
import { manifestRef, servedManifest } from '../../engine/api.js';
import type { Cluster } from '../../engine/cluster.js';
import { unique } from '../../kube/collections.js';
import { isJson, type Json } from '../../kube/json.js';
import { kindsWith } from '../../kube/kinds.js';
import { isCopy } from '../../kube/patch-copies.js';
import { mergeKeyOf } from '../../kube/patch.js';
import { controllerOf, describeRef, nameKey, type ObjectRef } from '../../kube/reference.js';
import type { KubeObject } from '../../kube/types.js';
import { RETRY_ANNOTATION } from '../../kube/views/meta.js';
import { listOf } from '../../kube/wording.js';
import { topOwnerOf } from '../../snapshot/workloads.js';

const WORKLOAD_KINDS = new Set(['Pod', ...kindsWith('podTemplate'), 'PodDisruptionBudget', 'KubeletConfig']);
const FIELDS_NAMED = 4;

/** Whoever would put an object back as it was. */
interface Manager {
  readonly name: string;
  /** Where it takes the object from, if users can change that. */
  readonly source?: string;
}

/** The ClusterOperator that lists the object, or its namespace, as its own. */
function clusterOperatorOf({ store }: Cluster, { name, namespace }: ObjectRef): string | undefined {
  const operators = namespace === null ? [] : store.list('ClusterOperator');
  const related = (
    test: (each: { resource?: string; namespace?: string; name?: string }) => boolean,
  ): string | undefined => operators.find(({ status }) => status.relatedObjects?.some(test))?.metadata.name;
  return (
    related((each) => each.namespace === namespace && each.name === name) ??
    related(
      (each) =>
        each.resource === 'namespaces' && each.name === namespace && !!namespace?.startsWith('openshift-'),
    )
  );
}

function helmOf({ metadata: { namespace, labels = {}, annotations = {} } }: KubeObject): Manager | undefined {
  const stated = annotations['meta.helm.sh/release-name'];
  const isLabelled = /^(Helm|Tiller)$/.test(
    labels['app.kubernetes.io/managed-by'] ?? labels['heritage'] ?? '',
  );
  if (!stated && !isLabelled) return undefined;
  const release = stated ?? labels['app.kubernetes.io/instance'] ?? labels['release'];
  const chart = labels['helm.sh/chart'] ?? labels['chart'];
  const which = release
    ? `Helm release ${nameKey(release, annotations['meta.helm.sh/release-namespace'] ?? namespace)}`
    : 'its Helm release';
  return { name: 'Helm', source: `the values or templates of ${which}${chart ? ` (chart ${chart})` : ''}` };
}

/** Tools that put an object back as it is in their own source, by the marks that they leave on it. Those that run Helm come before it. */
function toolOf(object: KubeObject): Manager | undefined {
  const { namespace, labels = {}, annotations = {} } = object.metadata;
  if (labels['olm.owner'])
    return {
      name: `Operator Lifecycle Manager (${labels['olm.owner']})`,
      source: `the Subscription of ${labels['olm.owner']}`,
    };
  if (labels['addonmanager.kubernetes.io/mode'] === 'Reconcile') return { name: 'The add-on manager' };
  const flux = (tool: string): string | undefined => {
    const name = labels[`${tool}.toolkit.fluxcd.io/name`];
    return name && nameKey(name, labels[`${tool}.toolkit.fluxcd.io/namespace`]);
  };
  if (flux('helm'))
    return { name: 'Flux', source: `the values or post-renderers of Flux HelmRelease ${flux('helm')}` };
  if (flux('kustomize'))
    return { name: 'Flux', source: `the source of Flux Kustomization ${flux('kustomize')}` };
  const application =
    labels['argocd.argoproj.io/instance'] ?? annotations['argocd.argoproj.io/tracking-id']?.split(':')[0];
  if (application) return { name: 'Argo CD', source: `the source of Argo CD Application ${application}` };
  // A release only creates its cluster-wide settings, which are then the user's.
  const fromRelease = Object.keys(annotations).some((key) => key.startsWith('include.release.openshift.io/'));
  return fromRelease && namespace ? { name: 'The cluster-version operator' } : undefined;
}

/** Charts label their pods too, which is all that a source without the workload shows. */
function podOf({ store }: Cluster, ref: ObjectRef): KubeObject | undefined {
  const id = describeRef(ref);
  return store.listIn('Pod', ref.namespace ?? undefined).find((pod) => topOwnerOf(store, pod)?.id === id);
}

function managerOfRef(cluster: Cluster, ref: ObjectRef): Manager | undefined {
  const object = cluster.store.find(ref);
  const isWorkload = WORKLOAD_KINDS.has(ref.kind);
  const marked = object ?? (isWorkload ? podOf(cluster, ref) : undefined);
  // The labels of a node say which chart's pods it is for.
  if (ref.kind === 'Node') return undefined;
  const operator = isWorkload ? clusterOperatorOf(cluster, ref) : undefined;
  const owner = isWorkload && object ? controllerOf(object) : undefined;
  return (
    (marked && toolOf(marked)) ??
    (operator ? { name: `The ${operator} operator` } : undefined) ??
    (owner && { name: `${owner.kind} ${owner.name}`, source: `${owner.kind} ${owner.name}` }) ??
    (marked && helmOf(marked))
  );
}

/** Such as `spec.template.spec.containers[app].image`. */
function fieldsIn(patch: Json, prefix = ''): string[] {
  return Object.entries(patch).flatMap(([field, value]) => {
    const path = prefix + field;
    if (isJson(value) && !Object.values(value).some(isCopy)) return fieldsIn(value, `${path}.`);
    if (!Array.isArray(value) || mergeKeyOf(field, value) !== 'name')
      return value === undefined ? [] : [path];
    return value.flatMap(({ name, ...rest }: Json) => fieldsIn(rest, `${path}[${String(name)}].`));
  });
}

/** Each object that an action edits, and what to do with it in its manager's source. */
function editsOf(cluster: Cluster, action: Action): { target: ObjectRef; change: string }[] {
  const setting = (target: ObjectRef, patch: Json): string =>
    `change ${listOf(fieldsIn(patch), FIELDS_NAMED)} of ${describeRef(target)}`;
  switch (action.type) {
    case 'patch':
      return fieldsIn(action.patch).join() === `metadata.annotations.${RETRY_ANNOTATION}`
        ? []
        : [{ target: action.target, change: setting(action.target, action.patch) }];
    case 'apply': {
      const target = manifestRef(servedManifest(cluster, action.manifest, action.namespace));
      return cluster.store.find(target) ? [{ target, change: `change ${describeRef(target)}` }] : [];
    }
    case 'recreate':
      return action.pods.slice(0, 1).map((target) => ({ target, change: setting(target, action.patch) }));
    case 'rollback':
      return [{ target: action.target, change: `put spec.template of ${describeRef(action.target)} back` }];
    case 'delete':
      // That a deleted pod is replaced is the point of deleting it.
      return action.target.kind === 'Pod'
        ? []
        : [{ target: action.target, change: `remove ${describeRef(action.target)}` }];
    default:
      return [];
  }
}

export interface Management {
  /** The first manager that would revert one of the actions. */
  readonly managedBy: string | null;
  /** Where to make the change so that it stays. */
  readonly toLast: string | null;
}

export function managementOf(cluster: Cluster, actions: readonly Action[]): Management {
  if (cluster.snapshot.openshift && actions.some(({ type }) => type === 'scheduler-setting'))
    return { managedBy: 'The kube-scheduler operator', toLast: null };
  const managed = actions
    .flatMap((action) => editsOf(cluster, action))
    .flatMap(({ target, change }) => {
      const manager = managerOfRef(cluster, target);
      return manager ? [{ ...manager, change }] : [];
    });
  const [first] = managed;
  const changes = unique(
    managed.filter(({ source }) => source === first?.source).map(({ change }) => change),
  );
  return {
    managedBy: first?.name ?? null,
    toLast: first?.source ? `In ${first.source}, ${listOf(changes, FIELDS_NAMED)}.` : null,
  };
}
