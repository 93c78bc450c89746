import type { Cluster } from '../engine/cluster.js';
import { trackedFork } from './availability/tracker.js';

const outsets = new WeakMap<Cluster, { readonly state: string; readonly outset: Cluster }>();

/**
 * A tracked fork in which what is due at this very moment has been done: above all, each controller's first look at
 * each workload. Runs that fork it do not repeat that. Nothing else may be done to it.
 */
export function outsetOf(cluster: Cluster): Cluster {
  const state = `${cluster.store.resourceVersion} ${cluster.nowMs}`;
  const known = outsets.get(cluster);
  if (known?.state === state) return known.outset;
  // Built before forking, the scheduler's index and the components' stock are copied instead of made anew.
  void cluster.scheduler.table;
  cluster.start();
  const outset = trackedFork(cluster);
  outset.run({ until: () => true });
  outsets.set(cluster, { state, outset });
  return outset;
}
