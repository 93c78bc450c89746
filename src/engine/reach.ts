import { ensure } from '../kube/collections.js';
import type { Labels, LabelSelector } from '../kube/types.js';

// These indexes only narrow a search. What they give must still be tried against the selector itself.

/** No label key has a space, so these cannot be mistaken for one. */
const NAMESPACE_KEY = ' namespace';
const TAG_KEY = ' tag';
/** Up to this many in a namespace, trying each is quicker than indexing their labels. */
const FEW_ITEMS = 32;

/** What a selector is matched against. A tag is one more thing to be found by. */
interface Selectable {
  readonly namespace: string;
  readonly labels: Labels | undefined;
  readonly tag?: string;
}

interface Trait {
  readonly key: string;
  readonly values: readonly string[];
}

/** Traits that everything a selector matches must have. With none, anything may match. */
export type Reach = readonly Trait[];

export function reachOf(namespaces: readonly string[] | 'all', selector: LabelSelector | undefined): Reach {
  if (!selector) return [{ key: NAMESPACE_KEY, values: [] }];
  const traits: Trait[] = namespaces === 'all' ? [] : [{ key: NAMESPACE_KEY, values: namespaces }];
  const { matchLabels, matchExpressions } = selector;
  for (const key in matchLabels) traits.push({ key, values: [matchLabels[key]!] });
  for (const { key, operator, values = [] } of matchExpressions ?? [])
    if (operator === 'In') traits.push({ key, values });
  return traits;
}

export function reachOfTags(tags: readonly string[]): Reach {
  return [{ key: TAG_KEY, values: tags }];
}

class Buckets<T> {
  private readonly byKey = new Map<string, Map<string, Set<T>>>();

  at(key: string, value: string): ReadonlySet<T> | undefined {
    return this.byKey.get(key)?.get(value);
  }

  add(key: string, value: string, item: T): void {
    const byValue = ensure(this.byKey, key, () => new Map());
    ensure(byValue, value, () => new Set()).add(item);
  }

  delete(key: string, value: string, item: T): void {
    const byValue = this.byKey.get(key);
    const bucket = byValue?.get(value);
    if (bucket?.delete(item) && bucket.size === 0) byValue!.delete(value);
  }

  sizeOf({ key, values }: Trait): number {
    let size = 0;
    for (const value of values) size += this.at(key, value)?.size ?? 0;
    return size;
  }

  /** The trait with the fewest items. Of equals the last, since a label tends to be rarer than a namespace. */
  rarest(reach: Reach): Trait | undefined {
    let rarest: Trait | undefined;
    let fewest = Infinity;
    for (const trait of reach) {
      const size = this.sizeOf(trait);
      if (size > fewest) continue;
      rarest = trait;
      fewest = size;
    }
    return rarest;
  }
}

/** Things that have selectors, found by what they may select. */
export class SelectorIndex<T> {
  private readonly buckets = new Buckets<T>();
  private readonly unbounded = new Set<T>();
  private readonly filed = new Map<T, { readonly order: number; readonly traits: readonly Trait[] }>();
  private added = 0;

  /** The item may select what is in any of the reaches. */
  add(item: T, reaches: readonly Reach[]): void {
    const traits: Trait[] = [];
    for (const reach of reaches) {
      const trait = this.buckets.rarest(reach);
      if (trait) traits.push(trait);
      else this.unbounded.add(item);
    }
    for (const { key, values } of traits) for (const value of values) this.buckets.add(key, value, item);
    this.filed.set(item, { order: this.added++, traits });
  }

  delete(item: T): void {
    for (const { key, values } of this.filed.get(item)?.traits ?? [])
      for (const value of values) this.buckets.delete(key, value, item);
    this.unbounded.delete(item);
    this.filed.delete(item);
  }

  /** Each item that may select the subject, in the order that they were added. */
  near({ namespace, labels, tag }: Selectable): T[] {
    const { buckets, filed } = this;
    if (filed.size === 0) return [];
    const found = [...this.unbounded];
    const take = (bucket: ReadonlySet<T> | undefined): void => {
      if (bucket) for (const item of bucket) found.push(item);
    };
    take(buckets.at(NAMESPACE_KEY, namespace));
    if (tag !== undefined) take(buckets.at(TAG_KEY, tag));
    for (const key in labels) take(buckets.at(key, labels[key]!));
    if (found.length < 2) return found;
    return [...new Set(found)].sort((left, right) => filed.get(left)!.order - filed.get(right)!.order);
  }
}

/** Things that have labels, found by a selector's reach. */
export class LabelIndex<T> {
  private readonly buckets = new Buckets<T>();
  private readonly subjects = new Map<T, Selectable>();
  private hasLabels = false;

  add(item: T, subject: Selectable): void {
    this.subjects.set(item, subject);
    this.buckets.add(NAMESPACE_KEY, subject.namespace, item);
    if (subject.tag !== undefined) this.buckets.add(TAG_KEY, subject.tag, item);
    if (this.hasLabels) this.addLabels(item, subject);
  }

  /** Each item that may be in reach, once. */
  within(reach: Reach): Iterable<T> {
    const trait = this.narrowest(reach);
    if (!trait) return this.subjects.keys();
    const { key, values } = trait;
    if (values.length === 1) return this.buckets.at(key, values[0]!) ?? [];
    return new Set(values.flatMap((value) => [...(this.buckets.at(key, value) ?? [])]));
  }

  private narrowest(reach: Reach): Trait | undefined {
    const [first] = reach;
    if (!first || first.key === TAG_KEY) return first;
    if (!this.hasLabels) {
      if (first.key === NAMESPACE_KEY && this.buckets.sizeOf(first) <= FEW_ITEMS) return first;
      for (const [item, subject] of this.subjects) this.addLabels(item, subject);
      this.hasLabels = true;
    }
    return this.buckets.rarest(reach);
  }

  private addLabels(item: T, { labels }: Selectable): void {
    for (const key in labels) this.buckets.add(key, labels[key]!, item);
  }
}
