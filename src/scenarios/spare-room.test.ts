import { expect, test } from 'vitest';
import { node, nodes, workload } from '../testing/objects.js';
import { running } from '../testing/running.js';
import { boundClaim, mounting } from '../testing/storage.js';
import { hasRoomToSpare } from './spare-room.js';

const app = (name, cpu, spec = {}, replicas = 2) =>
  workload('Deployment', name, { replicas }, { requests: { cpu }, spec });
const apartFrom = (app) => {
  const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app } } };
  return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
};
const onPort = {
  containers: [{ name: 'app', image: 'app:1', ports: [{ containerPort: 80, hostPort: 80 }] }],
};
const many = nodes(20, { cpu: '4' });

test.each([
  ['small pods on many nodes', many, app('web', '100m'), true],
  ['pods that keep apart from their own kind', many, app('web', '100m', apartFrom('web')), true],
  ['pods that need a whole node, which one small pod spoils', many, app('web', '4'), false],
  ['pods that keep apart from the others', many, app('web', '100m', apartFrom('api')), false],
  ['a host port', many, app('web', '100m', onPort), false],
  ['a volume', [...many, ...boundClaim('data')], app('web', '100m', mounting('data'), 1), false],
  [
    'a small pool in a large cluster',
    [...many, node('own', { cpu: '1', labels: { pool: 'own' } })],
    app('web', '300m', { nodeSelector: { pool: 'own' } }),
    false,
  ],
  ['a pod that is left waiting', many, app('web', '5'), false],
])('%s', (_, captured, web, isRoomy) => {
  expect(hasRoomToSpare(running(captured, [web, app('api', '100m')]))).toBe(isRoomy);
});
