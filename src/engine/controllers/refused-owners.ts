import { ensure } from '../../kube/collections.js';
import { sameJson } from '../../kube/json.js';
import { isKindWith } from '../../kube/kinds.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { spaced } from '../../kube/memo.js';
import { keyOf } from '../../kube/reference.js';
import type { KubeObject } from '../../kube/views/meta.js';
import { ADMISSION_KINDS, isSuperseded, recheck } from '../admission/chain.js';
import { onParamChange } from '../admission/policies/params.js';
import { tryAdmitting, type Refusal } from '../admission/refusal.js';
import type { Task } from '../core/agenda.js';
import type { Cluster } from '../core/cluster.js';
import type { Component } from '../core/component.js';
import type { Change } from '../core/store.js';
import { recordedRefusals } from './recorded-refusals.js';
import { sameTemplate } from './templates.js';
import { idFor, type Workload } from './workload.js';

interface Entry {
  readonly refusal: Refusal;
  /** As it was when refused. Another template deserves another try. */
  readonly owner: KubeObject;
  readonly retry?: Task;
  /** The real cluster gave it. It is believed until a plugin can tell better. */
  readonly isRecorded?: boolean;
  /** The copy that was refused, where its template had been admitted. */
  readonly pod?: Pod;
  /** Something has changed, and the owner is about to try again. */
  readonly isDue?: boolean;
}

const idOf = (owner: KubeObject): string => idFor(owner.kind, keyOf(owner));

/**
 * Whose creates the API server refuses. A real controller retries ever more slowly for ever. These retry when the
 * obstacle may have gone, so a stalled run comes to rest.
 */
export class RefusedOwners implements Component {
  static readonly id = 'refused-owners';
  readonly watches = [...new Set([...ADMISSION_KINDS, 'ResourceQuota', 'Pod'])];
  private readonly entries = new Map<string, Entry>();
  /** By the kind and namespace of `waitsFor`, in the order of their first refusals. */
  private readonly waiting = new Map<string, Set<string>>();

  constructor(
    private readonly cluster: Cluster,
    parent?: RefusedOwners,
  ) {
    for (const entry of parent?.entries.values() ?? []) this.keep(entry);
    onParamChange(cluster, () => this.reconsider(undefined));
  }

  start(): void {
    const { cluster } = this;
    for (const { owner, refusal } of recordedRefusals(cluster.store, cluster.nowMs)) {
      if (!isSuperseded(cluster, refusal, owner.metadata.namespace))
        this.keep({ owner, refusal, isRecorded: true });
    }
  }

  observe({ kind, before, after }: Change): void {
    if (this.entries.size === 0) return;
    const { name, namespace } = (after ?? before)!.metadata;
    // A controller backs off further with each refusal, so the one that was refused last is the first to try again.
    for (const id of [...(this.waiting.get(spaced(kind, namespace ?? '')) ?? [])].reverse())
      this.cluster.markDirty(RefusedOwners, id);
    if (ADMISSION_KINDS.includes(kind)) this.reconsider(kind === 'Namespace' ? name : namespace);
  }

  /** Admission has changed, in one namespace or in all. */
  private reconsider(scope: string | undefined): void {
    for (const [id, entry] of this.entries) {
      const concerns =
        scope === undefined ||
        [entry.owner.metadata.namespace, entry.refusal.waitsFor?.namespace].includes(scope);
      if (concerns && entry.isRecorded) this.cluster.markDirty(RefusedOwners, id);
      else if (concerns) this.release(entry);
    }
  }

  reconcile(id: string): void {
    const entry = this.entries.get(id);
    if (!entry || entry.isDue) return;
    const { refusal, owner, isRecorded, pod } = entry;
    if (isRecorded && !isSuperseded(this.cluster, refusal, owner.metadata.namespace)) return;
    const present = pod && tryAdmitting(() => recheck(this.cluster, pod)).refusal;
    if (present) this.keep({ ...entry, refusal: present });
    else this.release(entry);
  }

  /** Why the owner's creates are refused, if they are. With `retry`, that runs when they may no longer be. */
  refusalOf(owner: KubeObject, retry?: Task): Refusal | undefined {
    const entry = this.entries.size > 0 ? this.entries.get(idOf(owner)) : undefined;
    if (!entry || entry.isDue || entry.owner.metadata.uid !== owner.metadata.uid) return undefined;
    if (isKindWith(owner, 'podTemplate') && !sameTemplate(entry.owner as Workload, owner as Workload))
      return undefined;
    if (retry && !entry.retry) this.keep({ ...entry, retry });
    return entry.refusal;
  }

  /** Every owner that is refused at this moment, as it now is. */
  standing(): { owner: KubeObject; refusal: Refusal }[] {
    return [...this.entries.values()].flatMap((entry) => {
      const owner = this.cluster.store.current(entry.owner);
      const refusal = owner && this.refusalOf(owner);
      return refusal ? { owner, refusal } : [];
    });
  }

  /** Returns whether it is news. */
  refuse(entry: Omit<Entry, 'isRecorded' | 'isDue'>): boolean {
    const last = this.entries.get(idOf(entry.owner))?.refusal;
    this.keep(entry);
    return !last || last.code !== entry.refusal.code || !sameJson(last.subject, entry.refusal.subject);
  }

  /** The owner has created what it wanted to. */
  clear(owner: KubeObject): void {
    if (this.entries.size > 0) this.drop(idOf(owner));
  }

  /** The quotas and the like that the real cluster's refusals in a namespace name. */
  recordedIn(namespace: string | undefined): Refusal[] {
    const ids = this.waiting.get(spaced('ResourceQuota', namespace ?? '')) ?? [];
    return [...ids]
      .map((id) => this.entries.get(id)!)
      .flatMap(({ isRecorded, refusal }) => (isRecorded ? refusal : []));
  }

  private release(entry: Entry): void {
    this.entries.set(idOf(entry.owner), { ...entry, isDue: true });
    if (entry.retry) this.cluster.markDirty({ id: entry.retry.component }, entry.retry.key);
  }

  private waitersLike({ refusal: { waitsFor } }: Entry): Set<string> | undefined {
    return waitsFor && ensure(this.waiting, spaced(waitsFor.kind, waitsFor.namespace ?? ''), () => new Set());
  }

  private keep(entry: Entry): void {
    const id = idOf(entry.owner);
    const last = this.entries.get(id);
    if (last && this.waitersLike(last) !== this.waitersLike(entry)) this.waitersLike(last)?.delete(id);
    this.entries.set(id, entry);
    this.waitersLike(entry)?.add(id);
  }

  private drop(id: string): void {
    const entry = this.entries.get(id);
    if (entry) this.waitersLike(entry)?.delete(id);
    this.entries.delete(id);
  }
}
