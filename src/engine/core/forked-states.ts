import { ForkableMap } from '../../snapshot/forkable-map.js';

/** Running counts by key, which are changed in place. A fork copies each of its parent's when it first asks for it. */
export class ForkedStates<V extends { copy(): V }> {
  private readonly own = new Map<string, V>();
  /** As they were at a fork. Nobody changes these. */
  private readonly shared: ForkableMap<V>;

  constructor(parent?: ForkedStates<V>) {
    for (const [key, value] of parent?.own ?? []) parent!.shared.set(key, value);
    parent?.own.clear();
    this.shared = parent?.shared.fork() ?? new ForkableMap();
  }

  /** It is the caller's to change until the next fork. */
  get(key: string): V | undefined {
    let value = this.own.get(key);
    if (!value && (value = this.shared.get(key)?.copy())) this.own.set(key, value);
    return value;
  }

  set(key: string, value: V): void {
    this.own.set(key, value);
  }

  delete(key: string): void {
    this.own.delete(key);
    if (this.shared.get(key)) this.shared.delete(key);
  }
}
