import { valueAt } from '../kube/json.js';
import type { Snapshot } from './snapshot.js';

function bytesIn(disk: unknown, field: string): number | undefined {
  const value = valueAt(disk, field);
  return typeof value === 'number' && value >= 0 ? value : undefined;
}

/** The disk that holds a node's images, as far as its `/stats/summary` in the source shows it. */
export function imageDiskOf(
  { nodeStats }: Snapshot,
  node: string,
): { capacityBytes?: number; availableBytes?: number } {
  const disk = valueAt(nodeStats.get(node), 'runtime', 'imageFs');
  return { capacityBytes: bytesIn(disk, 'capacityBytes'), availableBytes: bytesIn(disk, 'availableBytes') };
}
