import { expect, it } from 'vitest';
import { Cluster } from '../../../engine/cluster.js';
import { presenceOf } from '../../../engine/kubelet/start/presence.js';
import { failure, mockApi } from '../../../testing/mock-api.js';
import { merged, node, pod } from '../../../testing/objects.js';
import { config } from '../../../testing/storage.js';
import { loadSnapshot } from '../load.js';

const KEY = 'tls.crt';
const managing = (key) => ({ managedFields: [{ fieldsV1: { 'f:data': { '.': {}, [`f:${key}`]: {} } } }] });

async function read(kind, fields, override?) {
  const source = kind === 'Secret' ? 'secretKeyRef' : 'configMapKeyRef';
  const env = [{ name: 'X', valueFrom: { [source]: { name: 'app', key: KEY } } }];
  const spec = { containers: [{ name: 'app', image: 'app:1', env }] };
  const user = pod('web', { on: 'n1', spec, metadata: { resourceVersion: '20' } });
  const api = await mockApi([node('n1'), user, merged(config(kind, 'app'), fields)], override);
  const snapshot = await loadSnapshot([], { kubeconfig: api.kubeconfig(), secretNames: true });
  const { is } = presenceOf(Cluster.from(snapshot), { kind, name: 'app', key: KEY }, 'default');
  const asked = api.requests.filter(({ url }) => /secrets|configmaps/.test(url.pathname));
  const notes = snapshot.notChecked.map(({ what }) => what).filter((what) => what.includes('keys'));
  return {
    is,
    notes,
    beyondTables: asked.filter(({ url }) => url.searchParams.get('includeObject') !== 'None').length,
  };
}

it.each([
  ['Secret', { metadata: { resourceVersion: '9' } }, 'there', 0],
  ['Secret', { metadata: { resourceVersion: '100', ...managing(KEY) } }, 'keys-unlisted', 0],
  ['Secret', { metadata: { resourceVersion: '100' }, type: 'kubernetes.io/tls' }, 'there', 0],
  ['ConfigMap', { metadata: { resourceVersion: '9' } }, 'there', 0],
  ['ConfigMap', { metadata: { resourceVersion: '100', ...managing(KEY) } }, 'there', 1],
  ['ConfigMap', { metadata: { resourceVersion: '100', ...managing('other') } }, 'keys-unlisted', 1],
])('takes the key in use of a %s with %j as %s', async (kind, fields, is, beyondTables) => {
  expect(await read(kind, fields)).toEqual({ is, beyondTables, notes: [] });
});

it('goes by the running pod where the account may only list, and says so', async () => {
  const forbidGet = ({ url }) => url.pathname.endsWith('/app') && failure(403);
  expect(await read('Secret', { metadata: { resourceVersion: '100' } }, forbidGet)).toMatchObject({
    is: 'there',
    notes: ['Whether Secrets still have the keys that running pods started with'],
  });
});
