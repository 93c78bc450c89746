import { ensure } from '../../kube/collections.js';

const texts = new WeakMap<object, string>();

/** Stands for a part of an object in a cache key. Unlike its identity, it is the same for equal parts. */
export function textOf(part: object | undefined): string {
  return part ? ensure(texts, part, () => JSON.stringify(part)) : '';
}
