import { expect, it } from 'vitest';
import type { Cluster } from '../engine/cluster.js';
import { cloudNode, filled } from '../testing/autoscaled.js';
import { clusterOf, node, workload } from '../testing/objects.js';
import { trackedFork } from './availability/tracker.js';
import { simulateNodeLike } from './capacity/node-like.js';
import { shapeIn } from './capacity/node-shape.js';
import { domainNamed } from './outage/domains.js';
import { simulateOutages, startOf } from './outage/outage.js';
import { simulateUpgrade } from './upgrade/upgrade.js';

/** Three pods of one core fill the quota, and a worker waits for it. */
function withWorkerOf(cpu: string): Cluster {
  const metadata = { name: 'tight', namespace: 'default' };
  return clusterOf(
    filled(
      ['a', 'b', 'c'].map((zone) => cloudNode(`node-${zone}`, zone, {})),
      { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { 'requests.cpu': '3' } } },
      workload('Deployment', 'web', { replicas: 3 }, { requests: { cpu: '1' } }),
      workload('Deployment', 'worker', { replicas: 1 }, { requests: { cpu } }),
    ),
  );
}

it.each([
  ['1', 'inconclusive'],
  ['4', 'completed'],
])(
  'where a pod of %s cores waits for a quota of 3, an upgrade, an outage and a move to other nodes are %s',
  (cpu, outcome) => {
    const cluster = withWorkerOf(cpu);
    const { result } = simulateOutages(startOf(cluster), [domainNamed(cluster.store, 'zone', ['a'])]);
    const moved = simulateNodeLike(trackedFork(withWorkerOf(cpu)), shapeIn([node('other')]));
    for (const run of [result, moved, simulateUpgrade(withWorkerOf(cpu), {})]) {
      expect(run.outcome).toBe(outcome);
      expect(run.summary.includes('waits for room in ResourceQuota default/tight')).toBe(
        outcome !== 'completed',
      );
    }
  },
);
