import { defaultPatchType, type PatchType } from '../../engine/api.js';
import type { Cluster } from '../../engine/cluster.js';
import { InputError } from '../../kube/errors.js';
import { jsonAt, type Json } from '../../kube/json.js';
import { kindInfo } from '../../kube/kinds.js';
import { copyOf, holdsCopy, withCopiesFrom } from '../../kube/patch-copies.js';
import type { ObjectRef } from '../../kube/reference.js';
import { wholeOf } from '../../kube/view.js';
import { isPartial } from '../../snapshot/partial.js';
import { isDescribed, uidOf } from './identity.js';
import { patchTemplate } from './patch-template.js';
import { isHarmless } from './private-values.js';
import type { Script } from './script.js';
import { clientCommand, resourceWord, targetWords, typeFlags } from './shell.js';
import { byHand, type Rendered } from './steps.js';
import { undoOf, valuesUnder } from './undo-patch.js';

const REVISION_ANNOTATION = 'deployment.kubernetes.io/revision';

function patchCommand(cluster: Cluster, target: ObjectRef, type: PatchType): string {
  return clientCommand(cluster, 'patch', ...targetWords(target), ...typeFlags(type));
}

function templateWord(template: string): string {
  return `jsonpath=${template}`;
}

/** Prints a saved object through a template, with no call to the server. */
function readSaved(cluster: Cluster, file: string, template: string): string {
  return `${clientCommand(cluster, 'patch', '--local', '--type=merge', '-p', '{}', '-f')} ${file} -o ${template}`;
}

/** Writes a patch that has copies in it, and gives the words that pass it to kubectl. */
export function patchFromSaved(script: Script, original: string, patch: Json): string {
  const file = script.file('patch', 'yaml');
  const template = script.variable('template', templateWord(patchTemplate(patch)));
  script.preparations.push(`${readSaved(script.cluster, original, template)} >${file}`);
  return `--patch-file ${file}`;
}

/**
 * For a change that has just been added: its undo patches in what the template prints of the original. It stops
 * unless the object still prints as the fix left it, since someone else's work would be lost.
 */
function undoByTemplate(
  script: Script,
  target: ObjectRef,
  type: PatchType,
  template: string,
  compared = template,
): void {
  const { cluster } = script;
  const [original, result, undo] = [
    script.save([target]),
    script.file('result'),
    script.file('undo', 'yaml'),
  ];
  const get = clientCommand(cluster, 'get', ...targetWords(target), '-o');
  script.preparations.push(`cp ${original} ${result}`);
  script.results.push(`${get} json >|${result}`);
  const fields = script.undoVariable('fields', templateWord(template));
  const same = compared === template ? fields : script.undoVariable('fields', templateWord(compared));
  script.undoCheck({
    test: `left=$(${readSaved(cluster, result, same)}) &&\n  now=$(${get} ${same}) && test "$now" = "$left"`,
    complaint: `${resourceWord(target)} is not as the fix left it`,
  });
  script.undo(
    `${readSaved(cluster, original, fields)} >|${undo}`,
    `${patchCommand(cluster, target, type)} --patch-file ${undo}`,
  );
}

/** `before` is the whole object as diagnosed. */
export function undoFieldsOf(
  script: Script,
  target: ObjectRef,
  patch: Json,
  type: PatchType,
  before?: Json,
): void {
  const undo = undoOf(patch, before, type);
  const metadata = { uid: copyOf('metadata', 'uid'), ...jsonAt(undo, 'metadata') };
  undoByTemplate(script, target, type, patchTemplate({ ...undo, metadata }));
}

/** The object, if the source has it whole and from a real API server. Only then does a missing field say anything. */
function servedCopyOf(cluster: Cluster, target: ObjectRef): Json | undefined {
  const object = cluster.store.find(target);
  return object && !isPartial(object) && uidOf(cluster, target) ? wholeOf(object) : undefined;
}

/** What a patch replaces, as far as the source shows it and it may be spelt out. */
function diagnosedValues(cluster: Cluster, target: ObjectRef, patch: Json): Json {
  const object = cluster.store.find(target);
  const served = servedCopyOf(cluster, target);
  if (!object || !(served || isDescribed(object))) return {};
  const values = valuesUnder(patch, served ?? wholeOf(object), !!served);
  return isHarmless({ apiVersion: object.apiVersion, kind: object.kind, ...values }) ? values : {};
}

/** A patch as a partial manifest, which is how `--apply` takes it. There is none where it would show a free-form value. */
function asManifests({ store }: Cluster, target: ObjectRef, patch: Json): Json[] {
  const object = store.find(target);
  const apiVersion = object?.apiVersion ?? kindInfo(target.kind)?.apiVersion;
  const metadata = {
    name: target.name,
    namespace: target.namespace ?? undefined,
    ...jsonAt(patch, 'metadata'),
  };
  const manifest = { apiVersion, kind: target.kind, ...patch, metadata };
  if (!holdsCopy(patch)) return [manifest];
  try {
    return [withCopiesFrom(object && wholeOf(object), manifest)].filter(isHarmless);
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

export function renderPatch(
  script: Script,
  target: ObjectRef,
  patch: Json,
  type = defaultPatchType(target),
): Rendered {
  const { cluster } = script;
  const command = patchCommand(cluster, target, type);
  script.expect(target, diagnosedValues(cluster, target, patch));
  const original = script.save([target]);
  const words = holdsCopy(patch)
    ? patchFromSaved(script, original, patch)
    : `-p ${script.variable('patch', JSON.stringify(patch))}`;
  script.change((flag) => `${command} ${words}${flag}`);

  const manifests = asManifests(cluster, target, patch);
  const object = cluster.store.find(target);
  if (object?.metadata.deletionTimestamp && jsonAt(patch, 'metadata')?.finalizers === null)
    return { manifests, undo: [byHand('None: without its finalizers, it is gone for good.')] };
  undoFieldsOf(script, target, patch, type, servedCopyOf(cluster, target));
  const rolls = !/^Replica/.test(target.kind) && jsonAt(patch, 'spec', 'template') !== undefined;
  return {
    manifests,
    lacksManifest: manifests.length === 0,
    warnings: rolls ? [`Replaces every pod of ${target.kind} ${target.name}, by its update strategy.`] : [],
  };
}

/** Once someone has rolled out again, the revision to go back to is no longer known. */
function currentRevision({ store }: Cluster, target: ObjectRef): Json {
  const { annotations, generation } = store.find(target)?.metadata ?? {};
  const revision = annotations?.[REVISION_ANNOTATION];
  if (target.kind !== 'Deployment') return { metadata: { generation } };
  return revision ? { metadata: { annotations: { [REVISION_ANNOTATION]: revision } } } : {};
}

export function renderRollback(script: Script, target: ObjectRef, revision: number | undefined): Rendered {
  const { cluster } = script;
  script.expect(target, servedCopyOf(cluster, target) && currentRevision(cluster, target));
  script.save([target]);
  const to = revision === undefined ? [] : [`--to-revision=${revision}`];
  script.change((flag) => clientCommand(cluster, 'rollout', 'undo', ...targetWords(target), ...to) + flag);

  // As JSON, since YAML cannot hold every character of a template. kubectl also gives a Deployment that revision's annotations.
  const annotations = target.kind === 'Deployment' ? ',"annotations":<.metadata.annotations>' : '';
  const patch = `{"metadata":{"uid":"<.metadata.uid>"${annotations}},
"spec":{"template":{"$patch":"replace",
"metadata":<.spec.template.metadata>,"spec":<.spec.template.spec>}}}`;
  const template = patch.replaceAll('{', '{"{"}').replace(/<(.*?)>/g, '{$1}');
  undoByTemplate(script, target, 'strategic', template, '{.metadata.uid}{.spec.template}');
  return { lacksManifest: true };
}
