import type { Cluster } from '../../engine/cluster.js';
import { ensure } from '../../kube/collections.js';
import { sharesContents, configReferences, type ConfigReference } from '../../kube/config-references.js';
import { REDACTED } from '../../kube/hidden.js';
import { jsonAt, type Json } from '../../kube/json.js';
import { isReady } from '../../kube/pods.js';
import { toView, wholeOf } from '../../kube/view.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import type { Item } from './release.js';

function keysIn(manifest: Json): string[] {
  return ['data', 'binaryData', 'stringData'].flatMap((field) => Object.keys(jsonAt(manifest, field) ?? {}));
}

const uses = new WeakMap<ObjectSet, Map<string | null, ConfigReference[]>>();

function keysInUse(objects: ObjectSet, namespace: string | null): ConfigReference[] {
  return ensure(
    ensure(uses, objects, () => new Map()),
    namespace,
    () =>
      objects
        .listIn('Pod', namespace)
        .filter(isReady)
        .filter((pod, index, all) => index === 0 || !sharesContents(all[index - 1]!.spec, pod.spec))
        .flatMap(({ spec }) => configReferences(spec))
        .filter(({ key }) => key),
  );
}

/**
 * Gives a ConfigMap or Secret that the source shows no keys of those that it has after the release. A key that running
 * pods use stays if someone else put it there: the last release did not, or with none known, this one states no key.
 */
export function showKeys(
  { store, snapshot }: Cluster,
  { ref, object }: Item,
  previous: Item | undefined,
): void {
  const stored = store.find(ref);
  if (!stored) return;
  const isOthers = (key: string): boolean =>
    previous ? !keysIn(previous.object).includes(key) : keysIn(object).length === 0;
  const kept = keysInUse(snapshot.objects, ref.namespace)
    .filter(({ kind, name, key }) => kind === ref.kind && name === ref.name && isOthers(key!))
    .map(({ key }) => key!);
  const whole = wholeOf(stored);
  const data = { ...Object.fromEntries(kept.map((key) => [key, REDACTED])), ...jsonAt(whole, 'data') };
  store.put(toView({ ...whole, data }));
}
