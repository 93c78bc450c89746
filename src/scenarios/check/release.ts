import { manifestRef, normalizeManifest } from '../../engine/api.js';
import { compareText } from '../../kube/collections.js';
import { InputError } from '../../kube/errors.js';
import { at, isJson, jsonAt, textAt, type Json } from '../../kube/json.js';
import { describeRef, type ObjectRef } from '../../kube/reference.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { describeOrigin, type Manifest } from '../../sources/documents.js';
import { DEFINITION, isNamespaced, kindOfManifest } from './definitions.js';

/** Helm's order of kinds. Any other comes after these. */
const INSTALL_ORDER = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy
  PodDisruptionBudget ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
  CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController
  ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(
  /\s+/,
);

function asTheyAre(words: string): Record<string, string[]> {
  return Object.fromEntries(words.split(' ').map((word) => [word, [word]]));
}

const AFTER_SYNC = ['post-install', 'post-upgrade'];

/** What each tool's annotations may say, and Helm's words for it. Argo CD does not tell an install from an upgrade. */
export const HOOK_WORDS = {
  Helm: {
    prefix: 'helm.sh/',
    weight: 'hook-weight',
    events: asTheyAre(
      'pre-install post-install pre-upgrade post-upgrade pre-delete post-delete pre-rollback post-rollback test test-success',
    ),
    deletions: asTheyAre('before-hook-creation hook-succeeded hook-failed'),
  },
  'Argo CD': {
    prefix: 'argocd.argoproj.io/',
    weight: 'sync-wave',
    events: {
      PreSync: ['pre-install', 'pre-upgrade'],
      Sync: AFTER_SYNC,
      PostSync: AFTER_SYNC,
      SyncFail: ['sync-fail'],
      PreDelete: ['pre-delete'],
      PostDelete: ['post-delete'],
      Skip: [],
    },
    deletions: {
      BeforeHookCreation: ['before-hook-creation'],
      HookSucceeded: ['hook-succeeded'],
      HookFailed: ['hook-failed'],
    },
  },
};

interface Hook {
  readonly tool: keyof typeof HOOK_WORDS;
  /** Such as `pre-upgrade` or `test`. */
  readonly events: readonly string[];
  readonly weight: number;
  readonly deletions: readonly string[];
  readonly unknownEvents: readonly string[];
  readonly unknownDeletions: readonly string[];
}

/** One object of a release. */
export interface Item {
  readonly manifest: Manifest;
  /** With its namespace filled in. */
  readonly object: Json;
  readonly ref: ObjectRef;
  /** `describeRef` of it. */
  readonly id: string;
  readonly kind: string;
  readonly hook?: Hook;
}

function hookOf(object: Json): Hook | undefined {
  const annotations = jsonAt(object, 'metadata', 'annotations') ?? {};
  const tool = (['Helm', 'Argo CD'] as const).find((each) => annotations[`${HOOK_WORDS[each].prefix}hook`]);
  if (!tool) return undefined;
  const { prefix, weight, events, deletions } = HOOK_WORDS[tool];
  const read = (key: string, known: Record<string, string[]>): [meant: string[], unknown: string[]] => {
    const text = String(annotations[prefix + key] ?? '');
    const words = text
      ? (tool === 'Helm' ? text.toLowerCase() : text).split(',').map((word) => word.trim())
      : [];
    const isKnown = (word: string): boolean => Object.hasOwn(known, word);
    return [words.filter(isKnown).flatMap((word) => known[word]!), words.filter((word) => !isKnown(word))];
  };
  const [due, unknownEvents] = read('hook', events);
  const [policies, unknownDeletions] = read('hook-delete-policy', deletions);
  // For Helm a word that it does not know spoils all the events, and takes the place of the default policy.
  const hasPolicy = policies.length > 0 || (tool === 'Helm' && unknownDeletions.length > 0);
  return {
    tool,
    events: tool === 'Helm' && unknownEvents.length > 0 ? [] : due,
    weight: Number(annotations[prefix + weight]) || 0,
    deletions: hasPolicy ? policies : ['before-hook-creation'],
    unknownEvents,
    unknownDeletions: unknownDeletions.filter(Boolean),
  };
}

/** What is no object of a cluster must not pass for a release. It needs no cluster to tell. */
export function requireObjects(manifests: readonly Manifest[]): void {
  for (const { object, origin, text } of manifests) {
    const place = describeOrigin(origin);
    if (!textAt(object, 'kind'))
      throw new InputError(
        `${place}: this document has no "kind"`,
        'Give rendered manifests, such as the output of helm template or kustomize build.',
      );
    if (text?.includes('{{') && isJson(at(object, 'metadata.name')))
      throw new InputError(
        `${place}: this is a template, which is not rendered yet`,
        'Pipe it in: helm template CHART | kubedouble check -f -',
      );
    if (textAt(object, 'apiVersion')?.startsWith('kustomize.config.k8s.io/'))
      throw new InputError(
        `${place}: this is a kustomization, which is not rendered yet`,
        'Pipe it in: kubectl kustomize FOLDER | kubedouble check -f -',
      );
  }
}

function rankOf({ ref }: Item): number {
  const rank = INSTALL_ORDER.indexOf(ref.kind);
  return rank < 0 ? INSTALL_ORDER.length : rank;
}

/** The objects of a release, in the order that Helm applies them. */
export function itemsOf(manifests: readonly Manifest[], objects: ObjectSet, namespace?: string): Item[] {
  const definitions = manifests
    .map(({ object }) => object)
    .filter((each) => kindOfManifest(each) === DEFINITION);
  const items = manifests.map((manifest): Item => {
    const home = namespace ?? manifest.release?.namespace ?? 'default';
    const object = normalizeManifest(manifest.object, home);
    const { namespace: stated, ...metadata } = jsonAt(object, 'metadata')!;
    object.metadata = isNamespaced(objects, object, definitions)
      ? { ...metadata, namespace: stated ?? home }
      : metadata;
    const ref = manifestRef(object);
    return {
      manifest,
      object,
      ref,
      id: describeRef(ref),
      kind: kindOfManifest(object),
      hook: hookOf(object),
    };
  });
  return items.sort(
    (left, right) => rankOf(left) - rankOf(right) || compareText(left.ref.kind, right.ref.kind),
  );
}

/** By weight, and then by name. */
export function hooksFor(items: readonly Item[], event: string): Item[] {
  return items
    .filter(({ hook }) => hook?.events.includes(event))
    .sort(
      (left, right) => left.hook!.weight - right.hook!.weight || compareText(left.ref.name, right.ref.name),
    );
}

/** Helm installs a chart's `crds` folder ahead of all else, and never changes or deletes what is in it. */
export function isInstalledOnce({ kind, manifest }: Item): boolean {
  return kind === DEFINITION && /^(?:[^/]+\/(?:charts\/[^/]+\/)*)?crds\//.test(manifest.template ?? '');
}

export function isKept(object: Json): boolean {
  return textAt(object, 'metadata', 'annotations', 'helm.sh/resource-policy') === 'keep';
}

/** What the last release had, and this one deletes. For Helm, what becomes a hook leaves the release. */
export function droppedBy(items: readonly Item[], previous: readonly Item[]): Item[] {
  const staying = new Set(items.filter(({ hook }) => hook?.tool !== 'Helm').map(({ id }) => id));
  return previous.filter(
    (item) => !staying.has(item.id) && !item.hook && !isInstalledOnce(item) && !isKept(item.object),
  );
}
