import { appliedFieldsOf } from '../../../kube/apply/applied-fields.js';
import {
  configReferences,
  keysOf,
  type ConfigKind,
  type ConfigReference,
} from '../../../kube/config-references.js';
import { REDACTED } from '../../../kube/hidden.js';
import { jsonAt } from '../../../kube/json.js';
import { declaredKind, isKind } from '../../../kube/kinds.js';
import type { ConfigMap, KubeObject, Secret } from '../../../kube/types.js';
import { originOf, wholeOf } from '../../../kube/view.js';
import { isListed, unreadable } from '../../../snapshot/coverage.js';
import { isKnown } from '../../../snapshot/partial.js';
import type { Snapshot } from '../../../snapshot/snapshot.js';
import type { Cluster } from '../../core/cluster.js';
import type { Observer } from '../../core/component.js';
import type { Change } from '../../core/store.js';
import { capturedStarts, configId, hasChangedSinceUse } from './captured-starts.js';
import { failureOf, injectedKey, makerOf, suppliedKey } from './makers.js';

/** Whether what a reference names is there. Only `no-object` and `no-key` stop a pod. */
export type Presence =
  | { readonly is: 'there' | 'no-object' | 'no-key' }
  /** The source does not show it. `isNew`: no captured pod asks for it either. */
  | { readonly is: 'unlisted'; readonly isNew: boolean }
  /** The object is there, and no pod has started with this key since it last changed. */
  | { readonly is: 'keys-unlisted' }
  | { readonly is: 'to-be-made'; readonly maker: KubeObject }
  /** The run brought an operator's object or a Job, and what those make is not known. */
  | { readonly is: 'may-be-made' }
  /** The applied manifest leaves the key out, and the source does not show whether the last one had it. */
  | { readonly is: 'may-be-removed' };

const SOURCE_KINDS = /^(?:ConfigMap|Secret|Service|Ingress)\b/;
const THERE: Presence = { is: 'there' };

/** A list by name, or a row of a table, shows no keys. */
export function showsKeys(object: KubeObject): boolean {
  const form = originOf(object)?.form;
  return form === undefined || form === 'manifest' || (form === 'describe' && isKnown(object, 'data'));
}

/**
 * Whether the list outweighs a running pod, which outlives what it started with. A few objects of one namespace may
 * have been picked by hand, and a source that is vouched for may lack the kind altogether.
 */
function isFullList(
  { coverage, objects }: Snapshot,
  kind: ConfigKind,
  namespace: string | undefined,
): boolean {
  if (objects.count(kind) === 0) return kind === 'Secret' && coverage.listed[kind] === 'all';
  if (coverage.whole !== null || coverage.listed[kind] === 'all') return true;
  return kind === 'ConfigMap' && !!objects.get(kind, 'kube-root-ca.crt', namespace);
}

/** A Job that needs the object itself cannot start, and so cannot make it. */
function waitsFor(object: KubeObject, wanted: ConfigReference): boolean {
  const spec = isKind(object, 'Job') ? object.spec.template?.spec : undefined;
  return !!spec && configReferences(spec).some((each) => configId(each) === configId(wanted));
}

function bringsUnknownMakers(
  { store, snapshot }: Cluster,
  wanted: ConfigReference,
  namespace: string | undefined,
): boolean {
  return store
    .kinds()
    .filter((kind) => kind === 'Job' || !declaredKind(kind))
    .some((kind) =>
      store
        .listIn(kind, namespace)
        .some((object) => !snapshot.objects.current(object) && !waitsFor(object, wanted)),
    );
}

function mayBeRemoved(object: ConfigMap | Secret, key: string): boolean {
  const applied = originOf(object)?.form === 'describe' ? appliedFieldsOf(wholeOf(object)) : undefined;
  return (
    !!applied &&
    !['f:data', 'f:binaryData', 'f:stringData'].some((field) => jsonAt(applied, field, `f:${key}`))
  );
}

function keyPresence(cluster: Cluster, reference: ConfigReference, object: ConfigMap | Secret): Presence {
  const { key } = reference;
  if (key === undefined || key === injectedKey(object)) return THERE;
  if (keysOf(object).includes(key)) return mayBeRemoved(object, key) ? { is: 'may-be-removed' } : THERE;
  // A capture hides the name of a key that looks like a credential.
  const mayBeHidden = [key, ...keysOf(object)].some((each) => each.includes(REDACTED));
  if (showsKeys(object) && !mayBeHidden) return { is: 'no-key' };
  const { objects } = cluster.snapshot;
  const { namespace } = object.metadata;
  const { used, lacked } = capturedStarts(objects, namespace);
  const id = configId(reference, key);
  if (lacked.has(id)) return { is: 'no-key' };
  // A change that gives other keys may have dropped this one, unless it adds the key that a pod was waiting for.
  const captured = objects.current(object);
  const given = keysOf(object);
  const isRewritten = given.length > 0 && captured !== object;
  if (isRewritten && !given.some((each) => lacked.has(configId(reference, each))))
    return { is: 'keys-unlisted' };
  const version = captured?.metadata.resourceVersion;
  const hasChanged =
    version !== undefined && hasChangedSinceUse(objects.listIn('Pod', namespace), reference, version);
  return used.has(id) && !hasChanged ? THERE : { is: 'keys-unlisted' };
}

function lookUp(cluster: Cluster, reference: ConfigReference, namespace: string | undefined): Presence {
  const { store, snapshot } = cluster;
  const { kind, name, key } = reference;
  const supplied = suppliedKey(reference, snapshot.openshift);
  if (supplied) return (key ?? supplied) === supplied ? THERE : { is: 'no-key' };
  const object = store.get(kind, name, namespace);
  if (object) return keyPresence(cluster, reference, object);

  const { used, wanted, lacked } = capturedStarts(snapshot.objects, namespace);
  const [id, keyId] = [configId(reference), configId(reference, key)];
  const wasDeleted = !!snapshot.objects.get(kind, name, namespace);
  if (key !== undefined && lacked.has(keyId)) return { is: 'no-key' };
  const isDenied = wasDeleted || lacked.has(id);
  if (!isDenied && used.has(id) && !isFullList(snapshot, kind, namespace))
    return used.has(keyId)
      ? THERE
      : wanted.has(keyId)
        ? { is: 'unlisted', isNew: false }
        : { is: 'keys-unlisted' };

  const maker = makerOf(store, reference, namespace);
  // One that the cluster already had, while a pod was waiting for what it makes, is not doing its work.
  const isIdle = maker && lacked.has(id) && snapshot.objects.current(maker) === maker;
  if (maker && !isIdle && failureOf(maker) === undefined) return { is: 'to-be-made', maker };
  const isShown =
    isListed(snapshot.coverage, kind, namespace) &&
    unreadable(snapshot.coverage, kind, namespace).length === 0;
  if (!isDenied && !isShown) return { is: 'unlisted', isNew: !wanted.has(id) };
  return {
    is:
      !maker && !isDenied && bringsUnknownMakers(cluster, reference, namespace) ? 'may-be-made' : 'no-object',
  };
}

/** Whether an object of this kind may be a ConfigMap or Secret, or ask a controller to make one. */
export function mayBringConfig(kind: string): boolean {
  return kind !== 'Pod' && (SOURCE_KINDS.test(kind) || !declaredKind(kind));
}

/** Replicas share their references, and each start asks about all of them. */
export class KnownPresences implements Observer {
  /** Shared with every fork in which nothing that they follow from has changed. */
  known: WeakMap<ConfigReference, { readonly namespace: string | undefined; readonly presence: Presence }>;

  constructor(_cluster: Cluster, parent?: KnownPresences) {
    this.known = parent?.known ?? new WeakMap();
  }

  observe({ kind }: Change): void {
    if (kind === 'Job' || mayBringConfig(kind)) this.known = new WeakMap();
  }
}

export function presenceOf(
  cluster: Cluster,
  reference: ConfigReference,
  namespace: string | undefined,
): Presence {
  const { known } = cluster.observer(KnownPresences);
  const last = known.get(reference);
  if (last && last.namespace === namespace) return last.presence;
  const presence = lookUp(cluster, reference, namespace);
  known.set(reference, { namespace, presence });
  return presence;
}
