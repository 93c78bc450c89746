import { expect, it } from 'vitest';
import { cloudNode, filled } from '../../testing/autoscaled.js';
import { clusterOf, workload } from '../../testing/objects.js';
import { domainNamed } from './domains.js';
import { simulateOutages, startOf } from './outage.js';

it.each([
  ['Deployment', 'Directory', false, 'inconclusive'],
  ['Deployment', undefined, false, 'inconclusive'],
  ['Deployment', 'Directory', true, 'completed'],
  ['Deployment', 'Socket', false, 'completed'],
  ['DaemonSet', 'Directory', false, 'completed'],
])('losing a %s with a host path of type %s, read-only: %s, is %s', (kind, type, readOnly, outcome) => {
  const db = workload(kind, 'db', kind === 'Deployment' ? { replicas: 2 } : {});
  const { spec } = db.spec.template;
  spec.volumes = [{ name: 'data', hostPath: { path: '/mnt/db', type } }];
  spec.containers[0].volumeMounts = [{ name: 'data', mountPath: '/data', readOnly }];
  const nodes = ['a', 'b'].map((zone) => cloudNode(`node-${zone}`, zone, {}));
  const cluster = clusterOf(filled(nodes, db));
  const { result } = simulateOutages(startOf(cluster), [domainNamed(cluster.store, 'zone', ['a'])]);
  expect(result.outcome).toBe(outcome);
  expect(result.summary.includes('hostPath data of Pod default/db-')).toBe(outcome === 'inconclusive');
});
