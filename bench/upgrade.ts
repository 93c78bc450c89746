import { Cluster } from '../src/engine/cluster.js';
import { sumOf } from '../src/kube/collections.js';
import type { Outcome } from '../src/scenarios/simulation.js';
import { simulateUpgrade, type UpgradeOptions } from '../src/scenarios/upgrade.js';
import { loadSnapshot } from '../src/sources/load.js';

export interface UpgradeTiming {
  /** From the loaded snapshot to the result. */
  readonly seconds: number;
  readonly outcome: Outcome;
  /** How many times a pod was placed. One that lands on a node that is yet to be drained counts again. */
  readonly podsMoved: number;
}

/** Loads a cluster, and times one `simulate upgrade` of it. */
export async function timeUpgrade(clusterFile: string, options?: UpgradeOptions): Promise<UpgradeTiming> {
  const snapshot = await loadSnapshot([clusterFile]);
  const startMs = performance.now();
  const { outcome, podsPerNode } = simulateUpgrade(Cluster.from(snapshot), options);
  const seconds = (performance.now() - startMs) / 1000;
  return { seconds, outcome, podsMoved: sumOf(Object.values(podsPerNode), (pods) => pods) };
}
