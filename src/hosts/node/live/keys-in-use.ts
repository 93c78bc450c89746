import pMap from 'p-map';
import { configId, hasChangedSinceUse } from '../../../engine/kubelet/start/captured-starts.js';
import { configReferences, type ConfigKind } from '../../../kube/config-references.js';
import { REDACTED } from '../../../kube/hidden.js';
import { jsonAt, listAt, textAt, type Json } from '../../../kube/json.js';
import type { Pod } from '../../../kube/types.js';
import type { ReadOnlyClient } from './client.js';
import { AS_TABLE, jsonOf, NO_OBJECTS, type Row } from './lists.js';

/* A pod runs on after a key that it started with is removed. This finds out, with no value of a Secret sent, where that may be so. */

const AS_METADATA = 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io';
const GETS_AT_ONCE = 3;

/** The API server stores no Secret of these types without these keys. */
const KEYS_BY_TYPE = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
]);

/** What is known of an object beyond its name. It may have other keys too. */
export interface Glimpse {
  readonly resourceVersion?: string;
  readonly data?: Json;
}

function dataOf(keys: readonly string[]): Json | undefined {
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, REDACTED])) : undefined;
}

function managedKeys(object: Json | undefined): string[] {
  return listAt(object, 'metadata', 'managedFields')
    .flatMap((entry) => ['f:data', 'f:binaryData'].map((field) => jsonAt(entry, 'fieldsV1', field) ?? {}))
    .flatMap(Object.keys)
    .flatMap((name) => (name.startsWith('f:') ? name.slice(2) : []));
}

/** By name, for the rows of one namespace's list of which `pods` name a key. An account without `get` learns nothing. */
export async function glimpseKeysInUse(
  client: ReadOnlyClient,
  { kind, path, rows }: { readonly kind: ConfigKind; readonly path: string; readonly rows: readonly Row[] },
  pods: readonly Pod[],
): Promise<Map<string, Glimpse>> {
  const references = pods.flatMap(({ spec }) => configReferences(spec)).filter(({ key }) => key);
  const ids = new Set(references.map((reference) => configId(reference)));
  const glimpse = async ({ name, type = '' }: Row): Promise<[string, Glimpse]> => {
    const url = `${path}/${encodeURIComponent(name)}`;
    const table = jsonOf(await client.get(`${url}?${NO_OBJECTS}`, undefined, AS_TABLE));
    const resourceVersion = textAt(table, 'metadata', 'resourceVersion');
    if (kind === 'Secret') return [name, { resourceVersion, data: dataOf(KEYS_BY_TYPE.get(type) ?? []) }];
    const isInDoubt = references.some(
      (each) => each.kind === kind && each.name === name && hasChangedSinceUse(pods, each, resourceVersion),
    );
    const metadata = isInDoubt ? jsonOf(await client.get(url, undefined, AS_METADATA)) : undefined;
    return [name, { resourceVersion, data: dataOf(managedKeys(metadata)) }];
  };
  const inUse = rows.filter(({ name }) => name !== 'kube-root-ca.crt' && ids.has(configId({ kind, name })));
  return new Map(await pMap(inUse, glimpse, { concurrency: GETS_AT_ONCE }));
}
