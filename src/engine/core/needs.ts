import { ensure } from '../../kube/collections.js';
import type { Gap } from '../../snapshot/coverage.js';

/** A lookup whose answer decided something in a run, and which only a source that lists the kind gets right. */
export interface Need {
  readonly kind: string;
  /** Without one, across the cluster. */
  readonly namespace?: string;
  /** The first object that was asked for by name, and was not there. */
  readonly name?: string;
  /** A pod was refused, or found no node, for lack of it. */
  readonly holdsPodsBack?: boolean;
}

/** What a run looked up, and what it met that the double does not model. It grows with namespaces, not with pods. */
export class Needs {
  private readonly byKind = new Map<string, Map<string | undefined, Need>>();
  /** By the field of a pod: the workloads that use it. */
  readonly unmodelled = new Map<string, Set<string>>();
  /** Whether pods were picked by their node and owner, which text may not show. */
  drains = false;
  private met = new Map<string, Gap>();
  private isShared = false;

  /** A fork starts with what its parent needed, and what it needs itself is its own. */
  fork(): Needs {
    if (this.isShared) return this;
    const copy = new Needs();
    for (const [kind, needs] of this.byKind) copy.byKind.set(kind, new Map(needs));
    for (const [field, users] of this.unmodelled) copy.unmodelled.set(field, new Set(users));
    copy.met = new Map(this.met);
    copy.drains = this.drains;
    return copy;
  }

  add(other: Needs): void {
    for (const needs of other.byKind.values())
      for (const need of needs.values())
        if (need.name || need.holdsPodsBack) this.miss(need);
        else this.list(need.kind, need.namespace);
    for (const [field, users] of other.unmodelled) for (const user of users) this.meetUnmodelled(field, user);
    for (const [key, gap] of other.met) this.met.set(key, gap);
  }

  /** For a result that is worked out on forks, as a trial drain is: what they need counts here too. */
  includingForks<T>(work: () => T): T {
    this.isShared = true;
    try {
      return work();
    } finally {
      this.isShared = false;
    }
  }

  get all(): Need[] {
    return [...this.byKind.values()].flatMap((needs) => [...needs.values()]);
  }

  get gaps(): Gap[] {
    return [...this.met.values()];
  }

  /** The run went on past something that it could not tell, and that no list of a kind describes. */
  lack(gap: Gap): void {
    this.met.set(JSON.stringify(gap), gap);
  }

  /** It has turned out not to matter. */
  withdraw(gap: Gap): void {
    this.met.delete(JSON.stringify(gap));
  }

  /** The run took the objects of this kind that it saw to be all that there are. */
  list(kind: string, namespace?: string): void {
    const needs = this.of(kind);
    if (!needs.has(namespace)) needs.set(namespace, { kind, namespace });
  }

  /** The run asked for one object, and did not find it. */
  miss(need: Need): void {
    const needs = this.of(need.kind);
    const known = needs.get(need.namespace);
    if (!known?.holdsPodsBack && (need.holdsPodsBack || !known?.name)) needs.set(need.namespace, need);
  }

  meetUnmodelled(field: string, user: string): void {
    ensure(this.unmodelled, field, () => new Set()).add(user);
  }

  private of(kind: string): Map<string | undefined, Need> {
    return this.byKind.get(kind) ?? ensure(this.byKind, kind, () => new Map());
  }
}
