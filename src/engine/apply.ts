import { appliedFieldsOf, fieldsOfManifest } from '../kube/apply/applied-fields.js';
import { mergeThreeWays } from '../kube/apply/three-way.js';
import { replaceSpec, standsAlone } from '../kube/apply/whole-manifests.js';
import { InputError } from '../kube/errors.js';
import { mayStandFor, withPlaceholdersOf } from '../kube/hidden.js';
import { at, jsonAt, listAt, sameJson, valueAt, type Json } from '../kube/json.js';
import { hasTrait, kindInfo, kindKey } from '../kube/kinds.js';
import { controllerOf, describeRef, keyOf, refOf, type ObjectRef } from '../kube/reference.js';
import type { KubeObject } from '../kube/types.js';
import { checkObject } from '../kube/validation/objects.js';
import { refuseIfAny } from '../kube/validation/refusal.js';
import { originOf, wholeOf } from '../kube/view.js';
import { LAST_APPLIED_ANNOTATION } from '../kube/views/meta.js';
import { listOf } from '../kube/wording.js';
import { leavesOf } from '../kube/field-paths.js';
import { mergePatch } from '../kube/patch.js';
import { isListed } from '../snapshot/coverage.js';
import { createObject, manifestRef, patchObject, servedManifest, showsPart, updateObject } from './api.js';
import type { Cluster } from './core/cluster.js';
import { checkFieldNames, readObject } from './write-checks.js';

const AUTOSCALER = 'HorizontalPodAutoscaler';
const RELEASE_NAME = 'meta.helm.sh/release-name';

/** A patch that misses its object must not pass for a new one, or the run would show the cluster unchanged. */
function requireWhole({ store }: Cluster, ref: ObjectRef, manifest: Json): void {
  const kind = kindKey(ref.kind, ref.apiGroup);
  const lacksPods =
    hasTrait(kind, 'podTemplate') &&
    !listAt(manifest, 'spec', 'template', 'spec', 'containers').some(({ image }) => image);
  // A Job and a ReplicationController are given a selector if they state none.
  const lacksSelector =
    ((hasTrait(kind, 'podTemplate') && kindInfo(kind)?.group === 'apps') || kind === 'PodDisruptionBudget') &&
    !jsonAt(manifest, 'spec', 'selector');
  const namesakes = store
    .list(kind)
    .filter(({ metadata }) => metadata.name === ref.name)
    .map(keyOf);
  if (!lacksPods && !(lacksSelector && (namesakes.length > 0 || kind === 'PodDisruptionBudget'))) return;
  throw new InputError(
    `${describeRef(ref)} is not in the source, and the manifest is too partial to create it`,
    namesakes.length > 0
      ? `To patch ${listOf(namesakes)}, give its namespace.`
      : 'Check its name, or give a whole manifest.',
  );
}

/** The manifest with the copy of itself that kubectl leaves for the next apply. */
function withRecord(manifest: Json): Json {
  const metadata = jsonAt(manifest, 'metadata');
  const { [LAST_APPLIED_ANNOTATION]: _earlier, ...annotations } = jsonAt(metadata, 'annotations') ?? {};
  const record = JSON.stringify({ ...manifest, metadata: { ...metadata, annotations } });
  return {
    ...manifest,
    metadata: { ...metadata, annotations: { ...annotations, [LAST_APPLIED_ANNOTATION]: record } },
  };
}

/** Whether the count of replicas is, or may be, an autoscaler's and no manifest's. */
function isAutoscaled(cluster: Cluster, workload: KubeObject): boolean {
  const { name, namespace } = workload.metadata;
  const targets = cluster.store
    .listIn(AUTOSCALER, namespace)
    .map((each) => jsonAt(wholeOf(each), 'spec', 'scaleTargetRef'));
  if (targets.some((target) => target?.kind === workload.kind && target.name === name)) return true;
  if (isListed(cluster.snapshot.coverage, AUTOSCALER, namespace)) return false;
  cluster.assume(
    `${describeRef(refOf(workload))} keeps its replicas, which its manifest leaves out. If no autoscaler set them, Helm or kubectl may take them to 1.`,
    `kubectl get hpa -n ${namespace}`,
  );
  return true;
}

function replaced(cluster: Cluster, current: KubeObject, manifest: Json): Json {
  const whole = wholeOf(current);
  const dropsReplicas =
    at(manifest, 'spec.replicas') === undefined && (at(whole, 'spec.replicas') ?? 1) !== 1;
  const kept = dropsReplicas && isAutoscaled(cluster, current) ? [['spec', 'replicas']] : [];
  // The server's default is no manifest's to remove, and it stands in the way of OnDelete.
  const rollingUpdate = ['spec', 'updateStrategy', 'rollingUpdate'];
  if (current.kind === 'StatefulSet' && sameJson(valueAt(whole, ...rollingUpdate), { partition: 0 }))
    kept.push(rollingUpdate);
  return replaceSpec(whole, manifest, kept);
}

/** Patches the object with the manifest, or creates it if it does not exist. */
export function patchWithManifest(cluster: Cluster, manifest: Json, defaultNamespace?: string): KubeObject {
  const normal = servedManifest(cluster, manifest, defaultNamespace);
  const ref = manifestRef(normal);
  if (cluster.store.find(ref)) return patchObject(cluster, ref, normal);
  requireWhole(cluster, ref, normal);
  return createObject(cluster, normal);
}

/** As `kubectl apply` for a manifest that could stand alone. A partial one is a patch. The run notes which it was. */
export function applyObject(cluster: Cluster, manifest: Json, defaultNamespace?: string): KubeObject {
  const normal = servedManifest(cluster, manifest, defaultNamespace);
  const ref = manifestRef(normal);
  const current = cluster.store.find(ref);
  if (!current) {
    requireWhole(cluster, ref, normal);
    checkFieldNames(cluster, ref, normal);
    return createObject(cluster, standsAlone(normal, true) ? withRecord(normal) : normal);
  }
  const whole = wholeOf(current);
  const applied = appliedFieldsOf(whole);
  const note = (how: string): void => cluster.assume(`${describeRef(ref)} ${how}.`);
  const owner = hasTrait(kindKey(ref.kind, ref.apiGroup), 'rollsOut') && controllerOf(current);
  if (owner)
    note(`keeps this change. Its owner, ${owner.kind} ${owner.name}, is not modelled and may undo it`);
  if (!standsAlone(normal, !!applied)) {
    note('was patched: what its manifest leaves out stays');
    // A list of keys does not show the record. This one tells later which keys a real apply may have removed.
    const hidesRecord =
      originOf(current)?.form === 'describe' && hasTrait(ref.kind, 'namesOnly') && standsAlone(normal, true);
    return patchObject(cluster, ref, hidesRecord ? withRecord(normal) : normal);
  }
  checkFieldNames(cluster, ref, normal, whole);
  // An update of a partly shown object is forgiven what it lacks, and a whole manifest is not.
  if (showsPart(current)) refuseIfAny(ref, checkObject(readObject(ref, normal), cluster.behaviour));
  const { status, ...wish } = normal;
  const wanted = withRecord(withPlaceholdersOf(whole, wish));
  note(
    applied
      ? 'was applied: what its last applied manifest had, and this one leaves out, is removed'
      : 'was applied with no record of an earlier apply: its manifest replaces its spec',
  );
  return updateObject(
    cluster,
    current,
    applied ? mergeThreeWays(whole, wanted, applied) : replaced(cluster, current, wanted),
  );
}

/** Helm puts these on all that it applies, and no rendered manifest shows them. */
function withHelmMarks(current: Json, manifest: Json): Json {
  const { labels, annotations } = jsonAt(current, 'metadata') ?? {};
  const pick = (map: unknown, ...keys: string[]): Json =>
    Object.fromEntries(keys.flatMap((key) => (valueAt(map, key) ? [[key, valueAt(map, key)]] : [])));
  if (!valueAt(annotations, RELEASE_NAME)) return manifest;
  return mergePatch(manifest, {
    metadata: {
      labels: pick(labels, 'app.kubernetes.io/managed-by'),
      annotations: pick(annotations, RELEASE_NAME, 'meta.helm.sh/release-namespace'),
    },
  }) as Json;
}

/** A value that a capture hid with no digest is taken to be as it was, unless the last release shows that it is new. */
function withHiddenKept(cluster: Cluster, current: Json, manifest: Json, previous: Json | undefined): Json {
  return withPlaceholdersOf(current, withPlaceholdersOf(current, manifest), (hidden, value) => {
    if (!mayStandFor(hidden, value)) return false;
    if (previous) return leavesOf(previous).some((leaf) => leaf.value === value);
    cluster.assume('A value that the capture hides is the one that its manifest has. --previous would tell.');
    return true;
  });
}

/**
 * Updates an object from its manifest in a release, whose `previous` manifest is the record if it is known. It leaves no
 * record of its own, so what does not differ is not written, and meets no admission.
 */
export function upgradeObject(
  cluster: Cluster,
  current: KubeObject,
  manifest: Json,
  previous?: Json,
): KubeObject {
  const [ref, whole] = [refOf(current), wholeOf(current)];
  const applied = previous ? fieldsOfManifest(previous, whole) : appliedFieldsOf(whole);
  const { status, ...wish } = manifest;
  const wanted = withHelmMarks(whole, withHiddenKept(cluster, whole, wish, previous));
  if (!previous && !standsAlone(manifest, !!applied)) return patchObject(cluster, ref, wanted);
  if (showsPart(current)) refuseIfAny(ref, checkObject(readObject(ref, manifest), cluster.behaviour));
  const next = applied ? mergeThreeWays(whole, wanted, applied) : replaced(cluster, current, wanted);
  return updateObject(cluster, current, next);
}
