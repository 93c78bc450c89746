import { groupOf, kindInfo, kindKey } from './kinds.js';
import { joiner, spaced } from './memo.js';
import type { KubeObject, OwnerReference } from './types.js';

/** How results and actions name an object. `namespace` is null for a cluster-wide one. */
export interface ObjectRef {
  readonly apiGroup: string;
  readonly kind: string;
  readonly namespace: string | null;
  readonly name: string;
  readonly container?: string;
}

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { apiGroup: groupOf(apiVersion), kind, namespace: metadata.namespace ?? null, name: metadata.name };
}

export function containerRefOf({ apiVersion, kind, metadata }: KubeObject, container: string): ObjectRef {
  return {
    apiGroup: groupOf(apiVersion),
    kind,
    namespace: metadata.namespace ?? null,
    name: metadata.name,
    container,
  };
}

/** A reference to an object of a known kind. */
export function refTo(kind: string, name: string, namespace?: string | null): ObjectRef {
  return { apiGroup: groupOf(kindInfo(kind)?.apiVersion ?? ''), kind, namespace: namespace ?? null, name };
}

export function ownerRefOf(object: KubeObject, owner: OwnerReference): ObjectRef {
  const ref = refTo(owner.kind, owner.name, object.metadata.namespace);
  const apiGroup = owner.apiVersion === undefined ? ref.apiGroup : groupOf(owner.apiVersion);
  const clusterWide = kindInfo(kindKey(owner.kind, apiGroup))?.namespaced === false;
  return { apiGroup, kind: ref.kind, namespace: clusterWide ? null : ref.namespace, name: ref.name };
}

const slashed = joiner('/');

/** `namespace/name`, or the bare name of a cluster-wide object. Unique within a kind. */
export function nameKey(name: string, namespace?: string | null): string {
  return namespace ? slashed(namespace, name) : name;
}

export function keyOf({ metadata }: KubeObject): string {
  return nameKey(metadata.name, metadata.namespace);
}

/** `Pod default/web`. Unique among all objects, and fit to show. */
export function describeRef(ref: ObjectRef): string {
  return spaced(kindKey(ref.kind, ref.apiGroup), nameKey(ref.name, ref.namespace));
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}
