import { ForkableMap } from './forkable-map.js';

interface Bucket<K, V> {
  /** The one index that may change it in place. */
  readonly owner: object;
  readonly entries: ForkableMap<V, K>;
}

/** Maps within a map, shared with forks until one side writes. */
export class ForkableIndex<V, K = string> {
  private static readonly NOTHING: ReadonlyMap<never, never> = new Map<never, never>();

  private buckets = new ForkableMap<Bucket<K, V>>();
  /** What marks the buckets that no fork shares. */
  private owner = {};

  fork(): ForkableIndex<V, K> {
    const copy = new ForkableIndex<V, K>();
    copy.buckets = this.buckets.fork();
    this.owner = {};
    return copy;
  }

  bucket(name: string): ReadonlyMap<K, V> {
    return this.buckets.get(name)?.entries.all ?? ForkableIndex.NOTHING;
  }

  set(name: string, key: K, value: V): void {
    this.writable(name, this.buckets.get(name)).set(key, value);
  }

  delete(name: string, key: K): void {
    const bucket = this.buckets.get(name);
    if (bucket?.entries.get(key) === undefined) return;
    const entries = this.writable(name, bucket);
    if (entries.size > 1) entries.delete(key);
    else this.buckets.delete(name);
  }

  private writable(name: string, bucket: Bucket<K, V> | undefined): ForkableMap<V, K> {
    if (bucket && bucket.owner === this.owner) return bucket.entries;
    const entries = bucket?.entries.fork() ?? new ForkableMap<V, K>();
    this.buckets.set(name, { owner: this.owner, entries });
    return entries;
  }
}
