/** Past this share of the entries, a copy is cheaper than looking in two places. */
const MOST_CHANGED = 1 / 8;
/** So few are copied at the first write. */
const FEW_ENTRIES = 16;

/**
 * A map in the order of arrival, shared with its forks. A fork keeps its first writes apart, so a short run on a large
 * cluster copies nothing.
 */
export class ForkableMap<V, K = string> {
  private isShared = false;
  /** What was written since `entries` became shared. A key that left and came back is in both. */
  private changes: { readonly put: Map<K, V>; readonly deleted: Set<K>; size: number } | undefined;

  constructor(private entries = new Map<K, V>()) {}

  fork(): ForkableMap<V, K> {
    const copy = new ForkableMap<V, K>(this.entries);
    const { changes } = this;
    copy.isShared = this.isShared = true;
    copy.changes = changes && {
      put: new Map(changes.put),
      deleted: new Set(changes.deleted),
      size: changes.size,
    };
    return copy;
  }

  get size(): number {
    return (this.changes ?? this.entries).size;
  }

  get(key: K): V | undefined {
    const { changes, entries } = this;
    return changes
      ? (changes.put.get(key) ?? (changes.deleted.has(key) ? undefined : entries.get(key)))
      : entries.get(key);
  }

  /** Good until the next write. */
  get all(): ReadonlyMap<K, V> {
    if (this.changes) this.copy();
    return this.entries;
  }

  set(key: K, value: V): void {
    const changes = this.changesToWrite();
    if (!changes) return void this.entries.set(key, value);
    if (this.get(key) === undefined) changes.size++;
    changes.put.set(key, value);
  }

  delete(key: K): void {
    const changes = this.changesToWrite();
    if (!changes) return void this.entries.delete(key);
    if (this.get(key) !== undefined) changes.size--;
    changes.put.delete(key);
    changes.deleted.add(key);
  }

  /** Undefined if `entries` is this map's own. */
  private changesToWrite(): typeof this.changes {
    if (!this.isShared) return undefined;
    const { size } = this.entries;
    const changed = this.changes ? this.changes.put.size + this.changes.deleted.size : 0;
    if (size <= FEW_ENTRIES || changed >= size * MOST_CHANGED) this.copy();
    else this.changes ??= { put: new Map(), deleted: new Set(), size };
    return this.changes;
  }

  private copy(): void {
    const entries = new Map<K, V>();
    // The constructor would make a pair of each entry.
    this.entries.forEach((value, key) => entries.set(key, value));
    this.changes?.deleted.forEach((key) => entries.delete(key));
    this.changes?.put.forEach((value, key) => entries.set(key, value));
    this.entries = entries;
    this.changes = undefined;
    this.isShared = false;
  }
}
