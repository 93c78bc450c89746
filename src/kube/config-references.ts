import { ensure } from './collections.js';
import type { ConfigMap, Container, PodSpec, Secret, Volume } from './types.js';

export type ConfigKind = 'ConfigMap' | 'Secret';

/** One use of a ConfigMap or Secret that is not optional. */
export interface ConfigReference {
  readonly kind: ConfigKind;
  readonly name: string;
  readonly key?: string;
  /** It comes through this volume, or else through the environment of `container`. */
  readonly volume?: string;
  readonly container?: string;
  readonly variable?: string;
}

interface Source {
  readonly name?: string;
  readonly key?: string;
  readonly items?: readonly { readonly key?: string }[];
  readonly optional?: boolean;
}

type Place = Pick<ConfigReference, 'volume' | 'container' | 'variable'>;

function referencesTo(kind: ConfigKind, source: Source | undefined, place: Place): ConfigReference[] {
  if (!source?.name || source.optional) return [];
  const { name, items } = source;
  return (items?.length ? items : [source]).map(({ key }) => ({ kind, name, key, ...place }));
}

function referencesOfVolume({ name, configMap, secret, projected }: Volume): ConfigReference[] {
  const sources = projected?.sources ?? [
    { configMap, secret: secret && { ...secret, name: secret.secretName } },
  ];
  return sources.flatMap((source) => [
    ...referencesTo('ConfigMap', source.configMap, { volume: name }),
    ...referencesTo('Secret', source.secret, { volume: name }),
  ]);
}

function referencesOfContainer({ name: container, env = [], envFrom = [] }: Container): ConfigReference[] {
  return [
    ...envFrom.flatMap(({ configMapRef, secretRef }) => [
      ...referencesTo('ConfigMap', configMapRef, { container }),
      ...referencesTo('Secret', secretRef, { container }),
    ]),
    ...env.flatMap(({ name: variable, valueFrom }) => [
      ...referencesTo('ConfigMap', valueFrom?.configMapKeyRef, { container, variable }),
      ...referencesTo('Secret', valueFrom?.secretKeyRef, { container, variable }),
    ]),
  ];
}

/** Replicas share their volumes and their containers, and each start asks about them. */
const known = new WeakMap<readonly Volume[] | Container, readonly ConfigReference[]>();

export function volumeReferences(volumes: readonly Volume[]): readonly ConfigReference[] {
  return ensure(known, volumes, () => volumes.flatMap(referencesOfVolume));
}

/** In the order that the kubelet resolves them. */
export function environmentReferences(container: Container): readonly ConfigReference[] {
  return ensure(known, container, () => referencesOfContainer(container));
}

/** All that a pod needs in order to start. A pull Secret is not among them: without it, the pull is merely tried. */
export function configReferences({
  volumes = [],
  initContainers = [],
  containers,
}: PodSpec): ConfigReference[] {
  return [...volumeReferences(volumes), ...[...initContainers, ...containers].flatMap(environmentReferences)];
}

export function keysOf(object: ConfigMap | Secret): string[] {
  const { data, binaryData, stringData } = object as ConfigMap & Secret;
  return Object.keys({ ...data, ...binaryData, ...stringData });
}

/** A quick test that holds for replicas: two specs share their containers and volumes. */
export function sharesContents(left: PodSpec, right: PodSpec): boolean {
  return (
    left.volumes === right.volumes &&
    left.containers === right.containers &&
    left.initContainers === right.initContainers
  );
}
