import { expect, test } from 'vitest';
import { runActions } from '../engine/actions.js';
import { refTo } from '../kube/reference.js';
import { merged, node, nodes, pod, workload } from '../testing/objects.js';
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

const inZone = (zone, count, cpu) =>
  Array.from({ length: count }, (_, index) => node(`${zone}-${index}`, { cpu, labels: { zone } }));
const ownZone = { topologyKey: 'zone', labelSelector: { matchLabels: { app: 'web' } } };
const spread = {
  topologySpreadConstraints: [{ ...ownZone, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
};
const together = { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [ownZone] } } };

function isRoomyAfter(start, manifests) {
  const run = start.fork();
  runActions(
    run,
    manifests.map((manifest) => ({ type: 'apply', manifest })),
  );
  return hasRoomToSpare(start, run);
}

test.each([
  [
    'spread over large zones',
    [...inZone('a', 9, '4'), ...inZone('b', 9, '4')],
    app('web', '100m', spread),
    true,
  ],
  [
    'spread over a small zone',
    [...inZone('a', 9, '4'), ...inZone('b', 1, '400m')],
    app('web', '100m', spread),
    false,
  ],
  ['pods that keep together', inZone('a', 20, '4'), app('web', '100m', together), false],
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
  expect(isRoomyAfter(running(captured), [web, app('api', '100m')])).toBe(isRoomy);
});

test('the room that an old pod gives up is none for its successor', () => {
  const start = () => running(nodes(12, { cpu: '4' }), [app('web', '3800m', {}, 12)]);
  const recreated = (cpu) => merged(app('web', cpu, {}, 12), { spec: { strategy: { type: 'Recreate' } } });
  expect([isRoomyAfter(start(), [recreated('10m')]), isRoomyAfter(start(), [recreated('200m')])]).toEqual([
    true,
    false,
  ]);
});

test('a pod that has gone again is not vouched for', () => {
  const start = running(many);
  const run = start.fork();
  runActions(run, [{ type: 'create', manifest: pod('hook') }]);
  expect(hasRoomToSpare(start, run)).toBe(true);
  runActions(run, [{ type: 'delete', target: refTo('Pod', 'hook', 'default') }]);
  expect(hasRoomToSpare(start, run)).toBe(false);
});
