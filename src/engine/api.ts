import { joinedKey, MetadataCopy } from '../kube/copies.js';
import { withDefaults } from '../kube/defaults.js';
import { InputError, within } from '../kube/errors.js';
import { withPlaceholdersOf } from '../kube/hidden.js';
import { at, isJson, jsonAt, ownValue, sameJson, textAt, type Json } from '../kube/json.js';
import { declaredKind, groupOf, isKind, kindKeyOf, kindKeyOfRef, kindNamed } from '../kube/kinds.js';
import { checkReplicas, RUN_LIMITS } from '../kube/limits.js';
import { mergePatch, strategicMerge } from '../kube/patch.js';
import { graceSecondsOf, isFinished } from '../kube/pods.js';
import { describeRef, refOf, type ObjectRef } from '../kube/reference.js';
import { formatTimestamp, MAX_SECONDS, parseTimestamp, SECOND_MS } from '../kube/time.js';
import type { KubeObject, Pod } from '../kube/types.js';
import { originOf, toView, wholeOf, withMetadata } from '../kube/view.js';
import { countOf } from '../kube/wording.js';
import { mutate, validate } from './admission/chain.js';
import { USER, type AdmissionRequest, type Requester } from './admission/plugin.js';
import { checkNodePorts } from './node-ports.js';
import { checkServed, readObject } from './write-checks.js';
import { withAllocationsOf } from '../kube/allocations.js';
import { decode } from '../kube/schema/decode.js';
import type { StatusCause } from '../kube/validation/causes.js';
import { checkObject, checkUpdate } from '../kube/validation/objects.js';
import { refuseIfAny } from '../kube/validation/refusal.js';
import type { Cluster } from './core/cluster.js';
import { storeClaim } from './admission/new-claims.js';

/** A generated name is cut so that its five random characters fit in 63. */
const MAX_NAME_PREFIX_LENGTH = 58;
/** Fields that the server owns. A manifest copied from a cluster carries them, and they are not the user's wish. */
const SERVER_METADATA = {
  uid: null,
  resourceVersion: null,
  generation: null,
  creationTimestamp: null,
  deletionTimestamp: null,
  deletionGracePeriodSeconds: null,
  managedFields: null,
};

export type PatchType = 'strategic' | 'merge';

export function generateName(cluster: Cluster, kind: string, prefix: string, namespace?: string): string {
  for (;;) {
    const name = prefix.slice(0, MAX_NAME_PREFIX_LENGTH) + cluster.random.nameSuffix();
    if (!cluster.store.at(kind, joinedKey(name, namespace))) return name;
  }
}

/** The manifest without server-owned metadata, and with its API version and namespace filled in. */
export function normalizeManifest(manifest: Json, defaultNamespace = 'default'): Json {
  const kind = textAt(manifest, 'kind');
  if (!kind) throw new InputError('a manifest has no "kind"');
  const info = declaredKind(kindKeyOf({ kind, apiVersion: textAt(manifest, 'apiVersion') }));
  const stated = textAt(manifest, 'metadata', 'namespace') || null;
  const namespace = info ? (info.namespaced ? (stated ?? defaultNamespace) : null) : stated;
  const { labels, annotations } = jsonAt(manifest, 'metadata') ?? {};
  // Nulls inside labels and annotations are deletions for a patch, so they must come through.
  const metadata = { ...(mergePatch(manifest.metadata, { ...SERVER_METADATA, namespace }) as Json) };
  Object.assign(
    metadata,
    labels === undefined ? {} : { labels },
    annotations === undefined ? {} : { annotations },
  );
  return { ...manifest, apiVersion: manifest.apiVersion ?? info?.apiVersion, metadata };
}

export function manifestRef(manifest: Json): ObjectRef {
  return {
    apiGroup: groupOf(textAt(manifest, 'apiVersion') ?? ''),
    kind: textAt(manifest, 'kind') ?? '',
    namespace: textAt(manifest, 'metadata', 'namespace') ?? null,
    name: textAt(manifest, 'metadata', 'name') ?? '',
  };
}

function about<T>(ref: ObjectRef, work: () => T): T {
  return within(() => describeRef(ref).trim(), work);
}

function requestFor(ref: ObjectRef, operation: AdmissionRequest['operation'], user = USER): AdmissionRequest {
  return { operation, kind: kindKeyOfRef(ref), namespace: ref.namespace ?? undefined, name: ref.name, user };
}

/** Gives a new object its name and identity. With a `user` it passes admission, and `causesIn` between the two phases. */
function admitNew(
  cluster: Cluster,
  object: Json,
  user: Requester | undefined,
  causesIn: (object: Json) => StatusCause[],
): KubeObject {
  const ref = manifestRef(object);
  const isPod = kindKeyOfRef(ref) === 'Pod';
  const prefix = textAt(object, 'metadata', 'generateName') ?? '';
  const request = { ...requestFor(ref, 'CREATE', user), name: ref.name || prefix, object };
  if (user) mutate(cluster, request);
  const name = ref.name || (prefix && generateName(cluster, ref.kind, prefix, ref.namespace ?? undefined));
  object.metadata = { ...jsonAt(object, 'metadata'), name };
  if (user) {
    refuseIfAny({ ...ref, name }, causesIn(object));
    validate(cluster, { ...request, name });
  }
  const generation = 'spec' in object && !isPod ? 1 : undefined;
  const metadata = { uid: cluster.random.uid(), creationTimestamp: cluster.now, generation };
  if (isPod) object.status = { phase: 'Pending' };
  return about(ref, () => toView(mergePatch(object, { metadata }) as Json));
}

/**
 * What a controller's create would store. Nothing is written. The server took its template, so only a fault that
 * a LimitRange's defaults bring in counts. A pod passes admission, and any other kind if the caller names who asks.
 */
export function admit(cluster: Cluster, manifest: Json, user?: Requester): KubeObject {
  const normal = normalizeManifest(manifest);
  const asker = user ?? (normal.kind === 'Pod' ? USER : undefined);
  return admitNew(cluster, withDefaults(normal), asker, (object) => {
    if (cluster.store.countIn('LimitRange', textAt(object, 'metadata', 'namespace')) === 0) return [];
    const basis = { object: withDefaults(decode(normal).object), partial: false };
    return checkObject(decode(object).object, cluster.behaviour, basis);
  });
}

/** What a user's create would store. Nothing is written. A copy of `original` may have the faults that it has. */
export function admitManifest(cluster: Cluster, manifest: Json, original?: KubeObject): KubeObject {
  const normal = normalizeManifest(manifest);
  const decoded = original && decode(wholeOf(original));
  const basis = decoded && { object: withDefaults(decoded.object), partial: showsPart(original) };
  const object = readObject(manifestRef(normal), normal, decoded);
  return admitNew(cluster, object, USER, (admitted) => [
    ...checkNodePorts(cluster, admitted),
    ...checkObject(admitted, cluster.behaviour, basis),
  ]);
}

/** `normalizeManifest`, for one that the cluster must have an API for. */
export function servedManifest(cluster: Cluster, manifest: Json, defaultNamespace?: string): Json {
  const normal = normalizeManifest(manifest, defaultNamespace);
  const apiVersion = textAt(manifest, 'apiVersion');
  if (apiVersion) checkServed(cluster, manifestRef(normal), apiVersion);
  return normal;
}

/** A manifest in a source has its whole spec. Other text shows a part. */
export function showsPart(object: KubeObject): boolean {
  return (originOf(object)?.form ?? 'manifest') !== 'manifest';
}

function checkRoom({ store }: Cluster, kind: string, limit: number): void {
  if (store.count(kind) >= limit)
    throw new InputError(`the double holds at most ${countOf(limit, kind.toLowerCase())}`);
}

export function createObject(cluster: Cluster, manifest: Json, original?: KubeObject): KubeObject {
  cluster.start();
  return storeNew(cluster, admitManifest(cluster, manifest, original));
}

export function storeNew(cluster: Cluster, object: KubeObject): KubeObject {
  about(refOf(object), () => checkReplicas(object));
  if (isKind(object, 'Node')) checkRoom(cluster, object.kind, RUN_LIMITS.nodes);
  else if (isKind(object, 'Pod')) checkRoom(cluster, object.kind, RUN_LIMITS.pods);
  if (cluster.store.current(object)) throw new InputError(`${describeRef(refOf(object))} already exists`);
  return isKind(object, 'PersistentVolumeClaim') ? storeClaim(cluster, object) : cluster.store.put(object);
}

/** A kind by any of kubectl's names. A custom one must have an object, or be written as `Kind.group`. */
export function kindFor({ store }: Cluster, word: string): string {
  const isMeant = (key: string): boolean => {
    const kind = key.split('.')[0]!.toLowerCase();
    return [kind, `${kind}s`].includes(word.toLowerCase());
  };
  const kind =
    kindNamed(word) ?? store.kinds().find(isMeant) ?? (/^[A-Z]\w*\.[a-z]/.test(word) ? word : undefined);
  if (kind) return kind;
  throw new InputError(
    `"${word}" is not a known kind`,
    'Write a custom kind that has no object yet as Kind.group.',
  );
}

export function requireObject(cluster: Cluster, ref: ObjectRef): KubeObject {
  const object = cluster.store.find(ref);
  if (object) return object;
  throw new InputError(`${describeRef(ref)} is not in the source`);
}

/** `after`, but as it is `stored` wherever it equals `before`. Defaults that a source lacks are no change. */
function keepingUnchanged(stored: unknown, before: unknown, after: unknown): unknown {
  if (sameJson(before, after)) return stored;
  if (!isJson(stored) || !isJson(before) || !isJson(after)) return after;
  const entries = Object.keys({ ...stored, ...after }).map((key) => [
    key,
    keepingUnchanged(ownValue(stored, key), ownValue(before, key), ownValue(after, key)),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** A change of spec raises the generation. */
function storeUpdate({ store }: Cluster, current: KubeObject, before: Json, after: Json): KubeObject {
  const { name, namespace, uid, creationTimestamp, deletionTimestamp, generation } = current.metadata;
  const metadata = {
    ...jsonAt(after, 'metadata'),
    ...{ name, namespace, uid, creationTimestamp, deletionTimestamp },
    generation: generation !== undefined && !sameJson(before.spec, after.spec) ? generation + 1 : generation,
  };
  const { apiVersion, kind } = current;
  return about(refOf(current), () => {
    if ('spec' in current && at(before, 'spec.replicas') !== at(after, 'spec.replicas')) checkReplicas(after);
    return store.put(toView({ ...after, apiVersion, kind, metadata }, { origin: originOf(current) }));
  });
}

/** Stores a new whole value for an object, if validation and admission let it. */
export function updateObject(
  cluster: Cluster,
  current: KubeObject,
  written: Json,
  subresource?: string,
): KubeObject {
  cluster.start();
  const [ref, stored, partial] = [refOf(current), wholeOf(current), showsPart(current)];
  const decoded = decode(stored);
  const oldObject = withDefaults(decoded.object);
  // Writing the value that a capture hid is no change.
  const sent = readObject(ref, withPlaceholdersOf(stored, written), decoded);
  const object = withPlaceholdersOf(
    oldObject,
    isKind(current, 'Service') ? withAllocationsOf(oldObject, sent) : sent,
  );
  if (sameJson(oldObject, object)) return current;
  const request = { ...requestFor(ref, 'UPDATE'), subresource, object, oldObject };
  mutate(cluster, request);
  refuseIfAny(ref, [
    ...checkNodePorts(cluster, object, oldObject),
    ...checkObject(object, cluster.behaviour, { object: oldObject, partial }),
    ...checkUpdate(
      { next: object, current: partial ? decoded.object : oldObject, partial },
      cluster.behaviour,
    ),
  ]);
  validate(cluster, request);
  return storeUpdate(cluster, current, stored, keepingUnchanged(stored, oldObject, object) as Json);
}

/** A controller's own bookkeeping, which the double never lets fail. */
export function amend(cluster: Cluster, current: KubeObject, patch: Json): KubeObject {
  const before = wholeOf(current);
  const after = mergePatch(before, patch) as Json;
  return sameJson(before, after) ? current : storeUpdate(cluster, current, before, after);
}

/** Built-in kinds take a strategic merge patch, custom resources a plain one. */
export function defaultPatchType({ apiGroup }: ObjectRef): PatchType {
  return apiGroup.includes('.') && !apiGroup.endsWith('.k8s.io') ? 'merge' : 'strategic';
}

export function patchObject(
  cluster: Cluster,
  ref: ObjectRef,
  patch: Json,
  type = defaultPatchType(ref),
): KubeObject {
  const current = requireObject(cluster, ref);
  const merge = type === 'merge' ? mergePatch : strategicMerge;
  return updateObject(
    cluster,
    current,
    about(ref, () => merge(wholeOf(current), patch) as Json),
  );
}

/** Marks a running pod for its kubelet to stop. One that never reached a node, or has finished, goes at once. */
export function deletePod(cluster: Cluster, pod: Pod, graceSeconds?: number): void {
  cluster.start();
  const stated = graceSeconds ?? graceSecondsOf(pod);
  // The API server takes a negative period for one second.
  const grace = stated < 0 ? 1 : Math.min(stated, MAX_SECONDS);
  if (grace === 0 || !pod.spec.nodeName || isFinished(pod)) return cluster.store.remove(pod);
  const deadlineMs = cluster.nowMs + grace * SECOND_MS;
  if ((parseTimestamp(pod.metadata.deletionTimestamp) ?? Infinity) <= deadlineMs) return;
  const metadata = new MetadataCopy(pod.metadata);
  metadata.deletionTimestamp = formatTimestamp(deadlineMs);
  metadata.deletionGracePeriodSeconds = grace;
  cluster.store.put(withMetadata(pod, metadata));
}

export function admitDeletion(cluster: Cluster, object: KubeObject): void {
  validate(cluster, { ...requestFor(refOf(object), 'DELETE'), oldObject: wholeOf(object) });
}

export function deleteObject(cluster: Cluster, ref: ObjectRef, graceSeconds?: number): void {
  cluster.start();
  const object = requireObject(cluster, ref);
  admitDeletion(cluster, object);
  if (isKind(object, 'Pod')) deletePod(cluster, object, graceSeconds);
  else cluster.store.remove(object);
}
