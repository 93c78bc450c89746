import { refusalIn } from '../../engine/admission/refusal.js';
import { createObject, deleteObject } from '../../engine/api.js';
import { upgradeObject } from '../../engine/apply.js';
import type { Cluster } from '../../engine/cluster.js';
import { Store } from '../../engine/core/store.js';
import { readObject } from '../../engine/write-checks.js';
import { InputError } from '../../kube/errors.js';
import { REDACTED } from '../../kube/hidden.js';
import { copyJson, jsonAt, sameJson, type Json } from '../../kube/json.js';
import { hasTrait } from '../../kube/kinds.js';
import { refOf } from '../../kube/reference.js';
import type { KubeObject } from '../../kube/types.js';
import { checkObject } from '../../kube/validation/objects.js';
import { refuseIfAny } from '../../kube/validation/refusal.js';
import { originOf, toView, wholeOf } from '../../kube/view.js';
import { isListed } from '../../snapshot/coverage.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { noteIntent } from '../availability/tracker.js';
import { showsKind } from './definitions.js';
import { problemIn, type Complaint, type Problem } from './problem.js';
import { complainOfError } from './refusals.js';
import { isInstalledOnce, isKept, type Item } from './release.js';
import { readAgainstSchema } from './schemas.js';
import { sweptAwayBy } from './swept-away.js';
import { showKeys } from './unseen-keys.js';

/** `unknown`: the source does not show what the cluster has of it. */
export type Change = 'added' | 'modified' | 'removed' | 'unchanged' | 'unknown' | 'refused';

/** What pods name. Where one is refused it is put there all the same, or each of its users would be a problem too. */
const NAMED_BY_PODS = new Set(['Namespace', 'ServiceAccount', 'Secret', 'ConfigMap', 'PriorityClass']);

/** An object that is there though no request made it. Only the keys of its data matter. */
function standIn({ object, ref }: Item): KubeObject {
  const blank = (field: string): Json | undefined => {
    const data = jsonAt(object, field);
    return data && Object.fromEntries(Object.keys(data).map((key) => [key, REDACTED]));
  };
  const { apiVersion, kind } = object;
  const metadata = { name: ref.name, namespace: ref.namespace ?? undefined };
  return toView({
    apiVersion,
    kind,
    metadata,
    data: { ...blank('data'), ...blank('binaryData'), ...blank('stringData') },
  });
}

/** The last release tells of Secrets and the like that no source lists. Their loss shows only if they were there. */
export function withDropped(snapshot: Snapshot, dropped: readonly Item[]): Snapshot {
  const unseen = dropped.filter(
    ({ kind, ref }) =>
      NAMED_BY_PODS.has(kind) &&
      !isListed(snapshot.coverage, kind, ref.namespace ?? undefined) &&
      !snapshot.objects.find(ref),
  );
  if (unseen.length === 0) return snapshot;
  const objects = new Store(snapshot.objects);
  for (const item of unseen) objects.put(standIn(item));
  return { ...snapshot, objects, objectsAsRead: snapshot.objectsAsRead ?? snapshot.objects };
}

/** Sends a release's requests. A refusal is noted, and the next request goes out all the same. */
export class Writer {
  readonly problems: Problem[] = [];
  readonly changes = new Map<Item, Change>();
  /** Those whose kind has no schema in the source. */
  readonly unchecked: Item[] = [];

  constructor(
    readonly run: Cluster,
    private readonly previous: ReadonlyMap<string, Item>,
  ) {}

  /** Whether the source cannot tell what the cluster has of it. */
  isUnseen({ kind, ref }: Item): boolean {
    const stored = this.run.snapshot.objects.find(ref);
    if (stored) return hasTrait(kind, 'namesOnly') && originOf(stored)?.form === 'table';
    return !this.run.store.find(ref) && !showsKind(this.run, kind, ref.namespace);
  }

  isAsBefore(item: Item): boolean {
    return sameJson(this.previous.get(item.id)?.object, item.object);
  }

  /** With `isPresumed`, what the source does not show is taken to be there as the manifest has it. */
  apply(item: Item, isPresumed = false): Change {
    const current = this.run.store.find(item.ref);
    const object = copyJson(item.object);
    const complaints: Complaint[] = [];
    let change: Change = 'refused';
    try {
      const { complaints: slips, isUnserved, isUnchecked } = readAgainstSchema(this.run, item, object);
      complaints.push(...slips);
      if (isUnchecked) this.unchecked.push(item);
      const hidesKeys = hasTrait(item.kind, 'namesOnly') && this.isUnseen(item);
      if (!isUnserved) change = this.send(item, object, isPresumed);
      if (hidesKeys) showKeys(this.run, item, this.previous.get(item.id));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const isNews = ({ field }: Complaint): boolean => !complaints.some((each) => each.field === field);
      complaints.push(...complainOfError(error, object, current && wholeOf(current)).filter(isNews));
      if (NAMED_BY_PODS.has(item.kind) && item.ref.name && (!current || hasTrait(item.kind, 'namesOnly')))
        this.run.store.put(standIn(item));
    }
    this.problems.push(...complaints.map((complaint) => problemIn(item, complaint)));
    if (complaints.length > 0) change = 'refused';
    this.changes.set(item, change);
    return change;
  }

  /** What is wrong with it as it is written. No request goes out. */
  validate(item: Item): Complaint[] {
    const object = copyJson(item.object);
    const complaints: Complaint[] = [];
    try {
      const { complaints: slips, isUnserved } = readAgainstSchema(this.run, item, object);
      complaints.push(...slips);
      // The server would have to make up a name first.
      if (!isUnserved && item.ref.name)
        refuseIfAny(item.ref, checkObject(readObject(item.ref, object), this.run.behaviour));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      complaints.push(...complainOfError(error, object, undefined));
    }
    return complaints;
  }

  /** False if admission keeps the object. */
  delete(item: Item): boolean {
    const target = item.ref;
    const current = this.run.store.find(target);
    try {
      if (!current) return true;
      noteIntent(this.run, [{ type: 'delete', target }]);
      deleteObject(this.run, refOf(current));
      return true;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.problems.push(
        ...complainOfError(error, item.object, undefined).map((each) => problemIn(item, each)),
      );
      this.changes.set(item, 'refused');
      return false;
    }
  }

  /** `dropped` is all that the release means to delete. */
  drop(item: Item, dropped: readonly Item[]): void {
    const current = this.run.store.find(item.ref);
    if (current ? isKept(wholeOf(current)) : !this.isUnseen(item)) return;
    const losses = sweptAwayBy(this.run, item, dropped);
    if (!this.delete(item)) return;
    this.changes.set(item, 'removed');
    this.problems.push(...losses);
  }

  private send(item: Item, object: Json, isPresumed: boolean): Change {
    const { run } = this;
    const current = run.store.find(item.ref);
    const previous = this.previous.get(item.id);
    if (current && isInstalledOnce(item)) return 'unchanged';
    if (item.hook) return (createObject(run, object), 'added');
    const isUnseen = this.isUnseen(item);
    const isAsBefore = this.isAsBefore(item);
    if (
      isUnseen &&
      (isAsBefore || isPresumed) &&
      !hasTrait(item.kind, 'podTemplate') &&
      item.kind !== 'Pod'
    ) {
      const read = readObject(item.ref, object);
      refuseIfAny(item.ref, checkObject(read, run.behaviour));
      run.store.put(toView(read));
      return isAsBefore ? 'unchanged' : 'unknown';
    }
    if (current) {
      const isSame = upgradeObject(run, current, object, previous?.object) === current;
      // No source keeps a Secret's values, so only the last release can tell.
      return isSame || (isAsBefore && item.kind === 'Secret')
        ? 'unchanged'
        : isUnseen && !previous
          ? 'unknown'
          : 'modified';
    }
    if (!isUnseen) return (createObject(run, object), 'added');
    // Whether it is new decides what rolls out.
    if (hasTrait(item.kind, 'podTemplate')) run.needs.list(item.kind, item.ref.namespace ?? undefined);
    try {
      createObject(run, object);
    } catch (error) {
      // If it is there already, the quota has counted it.
      if (refusalIn(error)?.code !== 'quota-exceeded' || (this.previous.size > 0 && !previous)) throw error;
      if (!previous) run.needs.list(item.kind, item.ref.namespace ?? undefined);
      run.store.put(toView(readObject(item.ref, object)));
    }
    return previous ? 'modified' : this.previous.size > 0 ? 'added' : 'unknown';
  }
}
