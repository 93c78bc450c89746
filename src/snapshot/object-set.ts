import { kindKey, kindKeyOf, type ViewOf } from '../kube/kinds.js';
import { spaced } from '../kube/memo.js';
import { controllerOf, keyOf, nameKey, type ObjectRef } from '../kube/reference.js';
import type { KubeObject, Pod } from '../kube/types.js';
import { ForkableIndex } from './forkable-index.js';

/** No node can have this name. */
const NO_NODE = ' ';

function nodeBucket(pod: KubeObject | undefined): string | undefined {
  return pod && ((pod as Pod).spec.nodeName || NO_NODE);
}

function namespaceBucket(kind: string, object: KubeObject | undefined): string | undefined {
  return object?.metadata.namespace && spaced(kind, object.metadata.namespace);
}

function controllerBucket(kind: string, object: KubeObject | undefined): string | undefined {
  const owner = object && controllerOf(object);
  return owner && spaced(spaced(kind, owner.kind), nameKey(owner.name, object.metadata.namespace));
}

/** Takes a key out of one bucket, and puts the object under it in another. */
function refile(
  index: ForkableIndex<KubeObject>,
  key: string,
  from: string | undefined,
  to: string | undefined,
  object: KubeObject | undefined,
): void {
  if (from && from !== to) index.delete(from, key);
  if (to && object) index.set(to, key, object);
}

/** Objects by kind key (`Pod`, `Route.route.openshift.io`), in the order that they arrived. */
export class ObjectSet {
  private readonly byKind: ForkableIndex<KubeObject>;
  private readonly byNamespace: ForkableIndex<KubeObject>;
  private readonly byController: ForkableIndex<KubeObject>;
  private readonly podsByNode: ForkableIndex<KubeObject>;

  /** Starts as a copy of `parent`, sharing everything with it. */
  constructor(parent?: ObjectSet) {
    this.byKind = parent?.byKind.fork() ?? new ForkableIndex();
    this.byNamespace = parent?.byNamespace.fork() ?? new ForkableIndex();
    this.byController = parent?.byController.fork() ?? new ForkableIndex();
    this.podsByNode = parent?.podsByNode.fork() ?? new ForkableIndex();
  }

  kinds(): string[] {
    return this.byKind.names();
  }

  count(kind: string): number {
    return this.byKind.bucket(kind).size;
  }

  get<K extends string>(kind: K, name: string, namespace?: string | null): ViewOf<K> | undefined {
    return this.at(kind, nameKey(name, namespace));
  }

  /** By `keyOf(object)`. */
  at<K extends string>(kind: K, key: string): ViewOf<K> | undefined {
    return this.byKind.bucket(kind).get(key) as ViewOf<K> | undefined;
  }

  find(ref: ObjectRef): KubeObject | undefined {
    return this.get(kindKey(ref.kind, ref.apiGroup), ref.name, ref.namespace);
  }

  list<K extends string>(kind: K): ViewOf<K>[] {
    return [...this.byKind.bucket(kind).values()] as ViewOf<K>[];
  }

  /** Stops at the first that passes, without making a list. */
  some<K extends string>(kind: K, test: (object: ViewOf<K>) => boolean): boolean {
    for (const object of this.byKind.bucket(kind).values()) if (test(object as ViewOf<K>)) return true;
    return false;
  }

  listIn<K extends string>(kind: K, namespace: string | null | undefined): ViewOf<K>[] {
    return [...this.byNamespace.bucket(`${kind} ${namespace}`).values()] as ViewOf<K>[];
  }

  /** Every pod bound to the node, finished ones too. */
  podsOn(nodeName: string): Pod[] {
    return [...this.podsByNode.bucket(nodeName).values()] as Pod[];
  }

  /** Every pod that names no node, finished ones too. */
  unboundPods(): Pod[] {
    return this.podsOn(NO_NODE);
  }

  /** The namespaces in which this set may differ from another in a kind. Forks share the others. */
  changedNamespaces(kind: string, other: ObjectSet): string[] {
    if (this.byKind.bucket(kind) === other.byKind.bucket(kind)) return [];
    const prefix = `${kind} `;
    return this.byNamespace
      .namesNotSharedWith(other.byNamespace)
      .flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : []));
  }

  /** The objects of a namespaced kind that only one of two sets holds. A changed one comes in both forms. */
  differences<K extends string>(kind: K, other: ObjectSet): ViewOf<K>[] {
    const found: KubeObject[] = [];
    for (const namespace of this.changedNamespaces(kind, other)) {
      const [ours, theirs] = [this, other].map((set) => set.byNamespace.bucket(`${kind} ${namespace}`));
      ours!.forEach((object, key) => theirs!.get(key) === object || found.push(object));
      theirs!.forEach((object, key) => ours!.get(key) === object || found.push(object));
    }
    return found as ViewOf<K>[];
  }

  /** The objects whose controller has this kind and name. The controller itself need not be here. */
  controlledBy<K extends string>(
    kind: K,
    owner: Pick<ObjectRef, 'kind' | 'namespace' | 'name'>,
  ): ViewOf<K>[] {
    const bucket = this.byController.bucket(
      spaced(spaced(kind, owner.kind), nameKey(owner.name, owner.namespace)),
    );
    return [...bucket.values()] as ViewOf<K>[];
  }

  /** Puts `after` in the place of `before`. Either may be absent. */
  protected swap(
    kind: string,
    key: string,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    refile(this.byKind, key, before && kind, after && kind, after);
    // One key has one namespace, and most writes leave the owners alone.
    const namespace = namespaceBucket(kind, after ?? before);
    refile(this.byNamespace, key, before && namespace, after && namespace, after);
    const owner = controllerBucket(kind, after);
    const sameOwner = before && after && before.metadata.ownerReferences === after.metadata.ownerReferences;
    refile(this.byController, key, sameOwner ? owner : controllerBucket(kind, before), owner, after);
    if (kind === 'Pod') refile(this.podsByNode, key, nodeBucket(before), nodeBucket(after), after);
  }

  /** The stored object with the same kind and name. */
  current<T extends KubeObject>(object: T): T | undefined {
    return this.at(kindKeyOf(object), keyOf(object)) as T | undefined;
  }
}
