import type { Cluster } from '../../engine/cluster.js';
import { rolloutProgress, type Rollable } from '../../engine/controllers/rollout-status.js';
import { isKindWith } from '../../kube/kinds.js';
import { describeRef, refOf } from '../../kube/reference.js';
import { haveSameSpec } from '../availability/units.js';

export interface Rolling {
  workload: Rollable;
  readonly startMs: number;
  /** When it finished, or else when its counts last took a value that they had not had. */
  endMs: number;
  readonly counts: Set<string>;
}

/** Follows each workload from the moment that its spec changes, whoever changes it: an autoscaler too. */
export function followRollouts(run: Cluster): ReadonlyMap<string, Readonly<Rolling>> {
  const rollouts = new Map<string, Rolling>();
  run.store.subscribe(({ kind, before, after }) => {
    const object = (after ?? before)!;
    if (kind === 'Pod' || !isKindWith(object, 'rollsOut')) return;
    const id = describeRef(refOf(object));
    if (!after) return void rollouts.delete(id);
    const isChanged =
      before?.metadata.generation !== after.metadata.generation || !haveSameSpec(before, after);
    if (isChanged && !rollouts.has(id))
      rollouts.set(id, { workload: object, startMs: run.nowMs, endMs: run.nowMs, counts: new Set() });
    const rolling = rollouts.get(id);
    if (!rolling) return;
    const { desired, updated, available, complete } = rolloutProgress(object);
    const counts = `${desired} ${updated} ${available} ${complete}`;
    // It may end with the very counts that it had before its controller saw the change.
    const hasEnded = complete && !rolloutProgress(rolling.workload).complete;
    if (hasEnded || !rolling.counts.has(counts)) rolling.endMs = run.nowMs;
    rolling.counts.add(counts);
    rolling.workload = object;
  });
  return rollouts;
}
