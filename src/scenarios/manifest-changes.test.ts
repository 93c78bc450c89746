import { expect, it } from 'vitest';
import { nodes, workload } from '../testing/objects.js';
import { recaptured, running } from '../testing/running.js';
import { applyManifests } from './manifest-changes.js';
import { simulateRollout } from './rollout/rollout.js';

const web = (spec = {}) => workload('Deployment', 'web', {}, { spec });
const secret = (name) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: 'default' } });
const login = { imagePullSecrets: [{ name: 'login' }] };
const profile = { securityContext: { seccompProfile: { type: 'Localhost', localhostProfile: 'web.json' } } };
const local = (image) => ({ containers: [{ name: 'app', image, imagePullPolicy: 'Never' }] });

function rollOut(before, ...manifests) {
  const cluster = recaptured(running(nodes(1), [secret('other'), web(before)]));
  const origin = { source: 'web.yaml', line: 1 };
  applyManifests(
    cluster,
    manifests.map((object) => ({ object, origin })),
  );
  const ref = { apiGroup: 'apps', kind: 'Deployment', namespace: 'default', name: 'web' };
  return simulateRollout(cluster, { workload: ref });
}

it.each([
  ['a pull Secret that comes with it', {}, [web(login), secret('login')]],
  ['a missing pull Secret that its pods do without', login, [web({ ...login, hostname: 'web' })]],
  ['the profile that it had', profile, [web({ ...profile, hostname: 'web' })]],
  ['an image that its node runs, and may not pull', {}, [web(local('registry.example/app:1'))]],
])('completes with %s', (_, before, manifests) => {
  expect(rollOut(before, ...manifests).outcome).toBe('completed');
});

it.each([
  [login, 'inconclusive', 'The pull Secret of Deployment default/web (login) does not exist'],
  [profile, 'inconclusive', 'the security profile of Deployment default/web (web.json)'],
  [local('app:2'), 'inconclusive', 'never pulls app:2'],
  [{ os: { name: 'windows' } }, 'stalled', 'refused by the kubelet on node-1 (PodOSNotSupported'],
])('with a new %j is %s', (spec, outcome, words) => {
  expect(rollOut({}, web(spec))).toMatchObject({ outcome, summary: expect.stringContaining(words) });
});
