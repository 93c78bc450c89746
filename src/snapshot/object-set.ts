import { unique } from '../kube/collections.js';
import { kindKey, kindKeyOf, type ViewOf } from '../kube/kinds.js';
import { controllerOf, keyOf, nameKey, type ObjectRef } from '../kube/reference.js';
import type { KubeObject, Pod } from '../kube/types.js';
import { KindTable, NO_NODE } from './kind-table.js';

const NO_OBJECTS = new KindTable('');

/** Objects by kind key (`Pod`, `Build.build.openshift.io`), in the order that they arrived. */
export class ObjectSet {
  private readonly tables: Map<string, KindTable>;
  /** The tables that no fork shares. Any other is copied when it is first written. */
  private readonly owned = new Map<string, KindTable>();

  /** Starts as a copy of `parent`, sharing everything with it. */
  constructor(parent?: ObjectSet) {
    this.tables = new Map(parent?.tables);
    parent?.owned.clear();
  }

  kinds(): string[] {
    return [...this.tables.keys()].filter((kind) => this.count(kind) > 0);
  }

  count(kind: string): number {
    return this.table(kind).size;
  }

  countIn(kind: string, namespace: string | undefined): number {
    return this.table(kind).countIn(namespace ?? '');
  }

  get<K extends string>(kind: K, name: string, namespace?: string | null): ViewOf<K> | undefined {
    return this.at(kind, nameKey(name, namespace));
  }

  /** By `keyOf(object)`. */
  at<K extends string>(kind: K, key: string): ViewOf<K> | undefined {
    return this.table(kind).at(key) as ViewOf<K> | undefined;
  }

  find(ref: ObjectRef): KubeObject | undefined {
    return this.get(kindKey(ref.kind, ref.apiGroup), ref.name, ref.namespace);
  }

  /** The stored object with the same kind and name. */
  current<T extends KubeObject>(object: T): T | undefined {
    return this.at(kindKeyOf(object), keyOf(object)) as T | undefined;
  }

  list<K extends string>(kind: K): ViewOf<K>[] {
    return this.table(kind).all() as ViewOf<K>[];
  }

  /** For a test that many callers share, and that reads only the object. Every set with the same objects gets one answer. */
  where<K extends string>(kind: K, test: (object: ViewOf<K>) => boolean): readonly ViewOf<K>[] {
    return this.table(kind).where(test as (object: KubeObject) => boolean) as readonly ViewOf<K>[];
  }

  /** Stops at the first that passes, without making a list. */
  some<K extends string>(kind: K, test: (object: ViewOf<K>) => boolean): boolean {
    return this.table(kind).some(test as (object: KubeObject) => boolean);
  }

  listIn<K extends string>(kind: K, namespace: string | null | undefined): ViewOf<K>[] {
    return this.table(kind).inNamespace(namespace ?? '') as ViewOf<K>[];
  }

  /** Every pod bound to the node, finished ones too. */
  podsOn(nodeName: string): Pod[] {
    return this.table('Pod').onNode(nodeName) as Pod[];
  }

  /** Every pod that names no node, finished ones too. */
  unboundPods(): Pod[] {
    return this.podsOn(NO_NODE);
  }

  /** The objects whose controller has this kind and name. The controller itself need not be here. */
  controlledBy<K extends string>(
    kind: K,
    owner: Pick<ObjectRef, 'kind' | 'namespace' | 'name'>,
  ): ViewOf<K>[] {
    return this.table(kind)
      .underController(nameKey(owner.name, owner.namespace))
      .filter((object) => controllerOf(object)!.kind === owner.kind) as ViewOf<K>[];
  }

  /** True only if the two sets hold the very same objects of a kind. It looks at none of them. */
  shares(kind: string, other: ObjectSet): boolean {
    return this.table(kind) === other.table(kind);
  }

  /** The objects of a kind that only one of two sets holds. A changed one comes in both forms. */
  differences<K extends string>(kind: K, other: ObjectSet): ViewOf<K>[] {
    const [ours, theirs] = [this.table(kind), other.table(kind)];
    return (ours === theirs ? [] : [...ours.without(theirs), ...theirs.without(ours)]) as ViewOf<K>[];
  }

  /** The namespaces in which this set differs from another in a kind. */
  changedNamespaces(kind: string, other: ObjectSet): string[] {
    return unique(this.differences(kind, other).flatMap(({ metadata }) => metadata.namespace ?? []));
  }

  /** Puts `after` under the key, or with none, removes what is there. Gives what was there. */
  protected swap(kind: string, key: string, after: KubeObject | undefined): KubeObject | undefined {
    return (this.owned.get(kind) ?? this.own(kind)).swap(key, after);
  }

  private table(kind: string): KindTable {
    return this.tables.get(kind) ?? NO_OBJECTS;
  }

  private own(kind: string): KindTable {
    const table = new KindTable(kind, this.tables.get(kind));
    this.tables.set(kind, table);
    this.owned.set(kind, table);
    return table;
  }
}
