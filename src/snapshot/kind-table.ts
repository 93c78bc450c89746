import { ensure } from '../kube/collections.js';
import { addressOf, controllerOf, keyOf } from '../kube/reference.js';
import type { KubeObject, Pod } from '../kube/types.js';
import { ForkableIndex } from './forkable-index.js';
import { ForkableMap } from './forkable-map.js';
import { PagedList } from './paged-list.js';

/** No node can have this name. */
export const NO_NODE = ' ';

/** Sets of slots, each in the order that its objects joined it. */
type Index = ForkableIndex<true, number>;

type Test = (object: KubeObject) => boolean;

function controllerBucket(object: KubeObject | undefined): string | undefined {
  const owner = object && controllerOf(object);
  return owner && addressOf(object, owner).key;
}

function nodeBucket(pod: KubeObject | undefined): string | undefined {
  return pod && ((pod as Pod).spec.nodeName || NO_NODE);
}

function refile(index: Index, slot: number, from: string | undefined, to: string | undefined): void {
  if (from === to) return;
  if (from) index.delete(from, slot);
  if (to) index.set(to, slot, true);
}

/** The objects of one kind. Each keeps a numbered slot, and the indexes hold slots, so most writes touch no index. */
export class KindTable {
  private readonly objects: PagedList<KubeObject>;
  private readonly vacant: number[];
  /** By key, in the order that the objects arrived. */
  private readonly slots: ForkableMap<number>;
  private readonly byNamespace: Index;
  /** By the controller's key, whatever its kind. */
  private readonly byController: Index;
  private readonly byNode: Index | undefined;
  /** By test, until the next write. */
  private passing: Map<Test, readonly KubeObject[]> | undefined;

  /** Starts as a copy of `parent`, which must not be written from then on. */
  constructor(kind: string, parent?: KindTable) {
    this.objects = new PagedList(parent?.objects);
    this.vacant = parent?.vacant.slice() ?? [];
    this.slots = parent?.slots.fork() ?? new ForkableMap();
    this.byNamespace = parent?.byNamespace.fork() ?? new ForkableIndex();
    this.byController = parent?.byController.fork() ?? new ForkableIndex();
    this.byNode = kind === 'Pod' ? (parent?.byNode?.fork() ?? new ForkableIndex()) : undefined;
  }

  get size(): number {
    return this.slots.size;
  }

  at(key: string): KubeObject | undefined {
    const slot = this.slots.get(key);
    return slot === undefined ? undefined : this.objects.at(slot);
  }

  all(): KubeObject[] {
    return this.inSlots(this.slots.all.values());
  }

  where(test: Test): readonly KubeObject[] {
    return ensure((this.passing ??= new Map()), test, () => this.all().filter(test));
  }

  some(test: Test): boolean {
    for (const slot of this.slots.all.values()) if (test(this.objects.at(slot)!)) return true;
    return false;
  }

  inNamespace(namespace: string): KubeObject[] {
    return this.inSlots(this.byNamespace.bucket(namespace).keys());
  }

  countIn(namespace: string): number {
    return this.byNamespace.bucket(namespace).size;
  }

  onNode(nodeName: string): KubeObject[] {
    return this.byNode ? this.inSlots(this.byNode.bucket(nodeName).keys()) : [];
  }

  underController(key: string): KubeObject[] {
    return this.inSlots(this.byController.bucket(key).keys());
  }

  /** The objects that `other` does not hold in this very form. */
  without(other: KindTable): KubeObject[] {
    return this.objects.apartFrom(other.objects).filter((object) => other.at(keyOf(object)) !== object);
  }

  /** Puts `after` under the key, or with none, removes what is there. Gives what was there. */
  swap(key: string, after: KubeObject | undefined): KubeObject | undefined {
    const slot = this.slots.get(key) ?? (after && this.claimSlot(key));
    if (slot === undefined) return undefined;
    const before = this.objects.at(slot);
    this.objects.set(slot, after);
    this.passing = undefined;
    if (!after) this.vacate(key, slot);
    // One key has one namespace, and most writes leave the owners alone.
    if (!before || !after)
      refile(this.byNamespace, slot, before?.metadata.namespace, after?.metadata.namespace);
    if (before?.metadata.ownerReferences !== after?.metadata.ownerReferences)
      refile(this.byController, slot, controllerBucket(before), controllerBucket(after));
    if (this.byNode) refile(this.byNode, slot, nodeBucket(before), nodeBucket(after));
    return before;
  }

  private inSlots(slots: Iterable<number>): KubeObject[] {
    const found: KubeObject[] = [];
    for (const slot of slots) found.push(this.objects.at(slot)!);
    return found;
  }

  private claimSlot(key: string): number {
    const slot = this.vacant.pop() ?? this.objects.length;
    this.slots.set(key, slot);
    return slot;
  }

  private vacate(key: string, slot: number): void {
    this.slots.delete(key);
    this.vacant.push(slot);
  }
}
