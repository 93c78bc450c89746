export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) ensure(groups, keyOf(item), () => []).push(item);
  return groups;
}

interface Keyed<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The entry at `key`, made and stored on first use. */
export function ensure<K, V>(map: Keyed<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** A copy, for a map that others go on using. */
export function without<K, V>(map: ReadonlyMap<K, V>, key: K): Map<K, V> {
  const copy = new Map(map);
  copy.delete(key);
  return copy;
}

export function sumOf<T>(items: Iterable<T>, valueOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** Byte order, as Go sorts strings. It does not depend on the locale. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number that stands for this very object, for cache keys over interned parts. */
export function identityOf(part: object | undefined): number {
  return part === undefined ? 0 : ensure(identities, part, () => ++lastIdentity);
}

/**
 * `{ ...base, ...fields }` for hot paths. In Node.js 20 a spread that gains a key gives every result a hidden class of
 * its own, which is slow to make and slows each later read.
 */
export function withFields<T extends object>(base: T, fields: Partial<T>): T {
  return Object.assign({}, base, fields);
}
