import { withDefaults } from '../kube/defaults.js';
import { textAt, type Json } from '../kube/json.js';
import { declaredKind, kindKeyOfRef } from '../kube/kinds.js';
import type { ObjectRef } from '../kube/reference.js';
import { decode, typeOfObject, type Decoded } from '../kube/schema/decode.js';
import { unservedApis } from '../kube/served-apis.js';
import type { StatusCause } from '../kube/validation/causes.js';
import { InvalidObject } from '../kube/validation/refusal.js';
import { formatVersion, OLDEST_MINOR } from '../kube/versions.js';
import { listOf } from '../kube/wording.js';
import type { Cluster } from './core/cluster.js';

/* What the API server asks of a manifest before it looks at any value. */

function undecodable(
  ref: ObjectRef,
  object: Json,
  causes: readonly StatusCause[],
  why: string,
  hint?: string,
): InvalidObject {
  const version = textAt(object, 'apiVersion')?.split('/').at(-1);
  const message = `${ref.kind} in version "${version}" cannot be handled as a ${ref.kind}: ${why}`;
  return new InvalidObject('undecodable', ref, causes, message, hint);
}

/** The object as the server reads it, with its defaults. What `basis` had wrong already is let be. */
export function readObject(ref: ObjectRef, sent: Json, basis?: Decoded): Json {
  const { object, mistyped } = decode(sent);
  const causes = mistyped
    .filter(({ message }) => !basis?.mistyped.some((known) => known.message === message))
    .map((cause) => ({ reason: 'FieldValueTypeInvalid', ...cause }));
  if (!causes[0]) return withDefaults(object);
  throw undecodable(
    ref,
    sent,
    causes,
    causes[0].message,
    `Look at ${listOf(causes.map(({ field }) => field))}.`,
  );
}

/** `kubectl apply` is strict, so a misspelt field is refused and not dropped. A field that the cluster holds is known. */
export function checkFieldNames(cluster: Cluster, ref: ObjectRef, manifest: Json, current?: Json): void {
  const known = new Set(current && decode(current).unknown);
  const unknown = decode(manifest)
    .unknown.filter((path) => !known.has(path))
    .sort();
  if (unknown.length === 0) return;
  if (!cluster.behaviour.everyFieldKnown)
    return cluster.assume(
      `The cluster knows ${listOf(unknown)} of ${ref.kind} ${ref.name}. The double does not, and ignores that.`,
    );
  const causes = unknown.map((field) => ({
    reason: 'FieldValueUnknown',
    field,
    message: `unknown field ${JSON.stringify(field)}`,
  }));
  throw undecodable(
    ref,
    manifest,
    causes,
    `strict decoding error: ${causes.map(({ message }) => message).join(', ')}`,
  );
}

/** Refuses an API version that the cluster no longer serves, does not yet, or that never was. */
export function checkServed(cluster: Cluster, ref: ObjectRef, apiVersion: string): void {
  const { store, settings, snapshot } = cluster;
  const { kind } = ref;
  const isOfManifest = (api: { kind: string; apiVersion: string }): boolean =>
    api.kind === kind && api.apiVersion === apiVersion;
  const unserved = unservedApis(settings.version, kind).find(isOfManifest);
  const current = declaredKind(kindKeyOfRef(ref))?.apiVersion;
  const isMadeUp =
    !!current &&
    !!typeOfObject({ apiVersion: current, kind }) &&
    !typeOfObject({ apiVersion, kind }) &&
    !unservedApis({ minor: Infinity, patch: null }).some(isOfManifest);
  if (!unserved && !isMadeUp) return;
  const isStated = (settings.options.kubernetesVersion ?? snapshot.kubernetesVersion) !== null;
  if (!isStated && unserved && !unservedApis({ minor: OLDEST_MINOR, patch: null }).some(isOfManifest)) {
    const isShown = store.list(kindKeyOfRef(ref)).some(isOfManifest);
    if (!isShown)
      cluster.assume(
        `The cluster still serves ${kind} in ${apiVersion}, which Kubernetes ${unserved.removedIn} removed. The source does not give its version.`,
        'kubectl api-versions',
      );
    return;
  }
  const { removedIn, since, replacement } = unserved ?? { replacement: current };
  const message = `no matches for kind "${kind}" in version "${apiVersion}"`;
  const hint = [
    removedIn &&
      `Kubernetes ${removedIn} removed it, and the cluster is at ${formatVersion(settings.version)}.`,
    since && `Kubernetes ${since} added it, and the cluster is at ${formatVersion(settings.version)}.`,
    replacement && `Use ${replacement}.`,
  ];
  const causes = [{ reason: 'FieldValueNotSupported', field: 'apiVersion', message }];
  throw new InvalidObject('unserved', ref, causes, message, hint.filter(Boolean).join(' '));
}
