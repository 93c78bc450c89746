/**
 * Maps within a map, shared with forks until one side writes. A fork costs nothing up front; the first write
 * then copies the outer map, and each inner map is copied when it is first written.
 */
export class ForkableIndex<V> {
  private static readonly NOTHING: ReadonlyMap<string, never> = new Map<string, never>();

  private buckets = new Map<string, Map<string, V>>();
  /** The buckets that no fork shares. Undefined while the outer map is shared too. */
  private owned: Map<string, Map<string, V>> | undefined = new Map();

  fork(): ForkableIndex<V> {
    const copy = new ForkableIndex<V>();
    copy.buckets = this.buckets;
    copy.owned = this.owned = undefined;
    return copy;
  }

  names(): string[] {
    return [...this.buckets.keys()];
  }

  namesNotSharedWith(other: ForkableIndex<V>): string[] {
    const names = this.names().filter((name) => this.buckets.get(name) !== other.buckets.get(name));
    return [...names, ...other.names().filter((name) => !this.buckets.has(name))];
  }

  bucket(name: string): ReadonlyMap<string, V> {
    return this.buckets.get(name) ?? ForkableIndex.NOTHING;
  }

  set(name: string, key: string, value: V): void {
    this.writable(name).set(key, value);
  }

  delete(name: string, key: string): void {
    if (!this.bucket(name).has(key)) return;
    const bucket = this.writable(name);
    bucket.delete(key);
    if (bucket.size > 0) return;
    this.buckets.delete(name);
    this.owned?.delete(name);
  }

  private writable(name: string): Map<string, V> {
    if (!this.owned) {
      this.buckets = new Map(this.buckets);
      this.owned = new Map();
    }
    let bucket = this.owned.get(name);
    if (!bucket) {
      bucket = new Map(this.buckets.get(name));
      this.buckets.set(name, bucket);
      this.owned.set(name, bucket);
    }
    return bucket;
  }
}
