import { expect, it } from 'vitest';
import { cloudNode, filled } from '../../testing/autoscaled.js';
import { clusterOf, workload } from '../../testing/objects.js';
import { localVolumesOf } from './keepers.js';

it('counts host paths, and emptyDirs that are not in memory, as local volumes', () => {
  const db = workload('Deployment', 'db', { replicas: 1 });
  db.spec.template.spec.volumes = [
    { name: 'data', hostPath: { path: '/mnt/db' } },
    { name: 'scratch', emptyDir: {} },
    { name: 'shm', emptyDir: { medium: 'Memory' } },
  ];
  const { store } = clusterOf(filled([cloudNode('node-a', 'a', {})], db));
  expect(store.list('Pod').map(localVolumesOf)).toEqual([['data', 'scratch']]);
});
