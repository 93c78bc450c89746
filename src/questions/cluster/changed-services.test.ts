import { expect, it } from 'vitest';
import { load, simulate } from '../../index.js';
import { service } from '../../testing/admission-objects.js';
import { nodes, workload } from '../../testing/objects.js';

const web = (...names) => {
  const ports = names.map((name, index) => ({ name, containerPort: 8080 + index }));
  const containers = [{ name: 'app', image: 'app:1', ports }];
  return workload('Deployment', 'web', { replicas: 2 }, { spec: { containers } });
};
const front = (app, ...targets) =>
  service('front', {
    selector: { app },
    ports: targets.map((name, index) => ({ name, port: 80 + index, targetPort: name })),
  });

async function rollOut(apply, objects = []) {
  const cluster = await load({ objects: [...nodes(2), web('http', 'grpc'), ...objects], apply });
  return simulate(cluster, { scenario: 'rollout', workload: 'deployment/web' });
}

it.each([
  ['reaches the pods', front('web', 'http'), 'completed'],
  ['names a port that no container has', front('web', 'htp'), 'degraded'],
  ['just misses a workload', front('webb', 'http'), 'degraded'],
  ['selects nothing like any', front('billing', 'http'), 'inconclusive'],
])('with a new Service that %s', async (_, applied, outcome) => {
  const result = await rollOut([applied]);
  expect(result.outcome).toBe(outcome);
  expect(result.summary.includes('Service default/front')).toBe(outcome !== 'completed');
});

it('does not pass a workload that drops one of the ports of its Service', async () => {
  const { outcome, summary } = await rollOut([web('http')], [front('web', 'http', 'grpc')]);
  expect(outcome).not.toBe('completed');
  expect(summary).toContain('grpc');
});

it('does not blame a change for a Service that was broken before', async () => {
  expect((await rollOut([web('http')], [front('web', 'htp')])).outcome).toBe('completed');
});
