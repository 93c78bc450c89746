import pMap from 'p-map';
import { hasChangedSinceUse } from '../../../engine/kubelet/start/captured-starts.js';
import { groupBy } from '../../../kube/collections.js';
import { configReferences, type ConfigKind } from '../../../kube/config-references.js';
import { jsonAt, listAt, textAt, type Json } from '../../../kube/json.js';
import type { Pod } from '../../../kube/types.js';
import { SECRET_KEYS } from '../../../kube/validation/settings.js';
import type { NotChecked } from '../../../snapshot/snapshot.js';
import { explain, type ReadOnlyClient } from './client.js';
import { AS_TABLE, failureOf, jsonOf, NO_OBJECTS, type Row } from './lists.js';

const AS_METADATA = 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io';
const GETS_AT_ONCE = 3;

function managesKey(object: Json | undefined, key: string): boolean {
  return listAt(object, 'metadata', 'managedFields').some((entry) =>
    ['f:data', 'f:binaryData'].some((field) => jsonAt(entry, 'fieldsV1', field, `f:${key}`)),
  );
}

/** A pod runs on after a key that it started with is removed. This finds where that may be so, and no Secret's value is sent. */
export class KeysInUse {
  private failure: string | undefined;

  constructor(
    private readonly client: ReadOnlyClient,
    private readonly kind: ConfigKind,
  ) {}

  /** By name, the resource versions of those in one namespace's list that may have lost a key which `pods` use. */
  async changedAmong(path: string, rows: readonly Row[], pods: readonly Pod[]): Promise<Map<string, string>> {
    const { kind } = this;
    const references = groupBy(
      pods.flatMap(({ spec }) => configReferences(spec)).filter((each) => each.kind === kind && each.key),
      ({ name }) => name,
    );
    const changed = new Map<string, string>();
    const look = async ({ name, type = '' }: Row): Promise<void> => {
      const byKey = new Map(references.get(name)?.map((each) => [each.key!, each]));
      const used = [...byKey.values()].filter(({ key }) => !SECRET_KEYS.get(type)?.includes(key!));
      if (used.length === 0 || name === 'kube-root-ca.crt') return;
      const url = `${path}/${encodeURIComponent(name)}`;
      const version = textAt(await this.get(`${url}?${NO_OBJECTS}`, AS_TABLE), 'metadata', 'resourceVersion');
      if (version === undefined) return;
      const doubted = used.filter((each) => hasChangedSinceUse(pods, each, version));
      if (doubted.length === 0) return;
      const metadata = kind === 'ConfigMap' ? await this.get(url, AS_METADATA) : undefined;
      if (!doubted.every(({ key }) => managesKey(metadata, key!))) changed.set(name, version);
    };
    await pMap(rows, look, { concurrency: GETS_AT_ONCE });
    return changed;
  }

  get notChecked(): NotChecked[] {
    const what = `Whether ${this.kind}s still have the keys that running pods started with`;
    const needs = `an account that may get ${this.kind}s, or the gather command's output (${this.failure})`;
    return this.failure ? [{ what, needs }] : [];
  }

  private async get(url: string, accept: string): Promise<Json | undefined> {
    // After a server's error or silence, each further request would wait as long.
    if (this.failure && !this.failure.startsWith('HTTP 403')) return undefined;
    try {
      const answer = await this.client.get(url, undefined, accept);
      if (answer.status !== 200 && answer.status !== 404) this.failure = explain(answer);
      return jsonOf(answer);
    } catch (error) {
      this.failure = failureOf(error).failure;
      return undefined;
    }
  }
}
