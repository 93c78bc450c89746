import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../../src/engine/cluster.js';
import { presenceOf } from '../../src/engine/kubelet/start/presence.js';
import { ClusterApi } from '../../src/hosts/agents/cluster/api.js';
import { writeCapture } from '../../src/hosts/node/capture.js';
import { findTarget } from '../../src/hosts/node/live/kubeconfig.js';
import { loadSnapshot } from '../../src/hosts/node/load.js';
import { keysOf } from '../../src/kube/config-references.js';
import { wholeOf } from '../../src/kube/view.js';
import { gatherCommand } from '../../src/snapshot/coverage-wording.js';
import { folderOf } from '../../src/testing/files.js';
import { pod } from '../../src/testing/objects.js';
import { config } from '../../src/testing/storage.js';
import { NEWEST_LAB_VERSION } from '../binaries.js';
import { startControlPlane, type ControlPlane } from '../control-plane.js';

const VALUE = 'dmFsdWU';
let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane({ version: NEWEST_LAB_VERSION });
  const binary = { ...config('ConfigMap', 'app', ['a']), binaryData: { 'b.bin': `${VALUE}=` } };
  const empty = { ...config('ConfigMap', 'empty'), data: undefined };
  const items = [binary, empty, config('Secret', 'db', ['password'])];
  // Applying leaves a copy of the values in an annotation.
  await plane.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
}, 300_000);
afterAll(() => plane?.stop());

it('reads names without values, live and with the gather command', async () => {
  const live = await loadSnapshot([], { kubeconfig: plane.kubeconfig, secretNames: true });
  expect(live.coverage.listed).toMatchObject({ ConfigMap: 'all', Secret: 'all' });
  const named = [
    live.objects.get('ConfigMap', 'app', 'default')!,
    live.objects.get('Secret', 'db', 'default')!,
  ];
  expect(named.map(({ metadata }) => metadata.uid)).toEqual([undefined, undefined]);
  expect(JSON.stringify(named.map(wholeOf))).not.toContain(VALUE);

  const cwd = folderOf();
  const env = { PATH: `${plane.binDirectory}:${process.env.PATH}`, HOME: cwd, KUBECONFIG: plane.kubeconfig };
  spawnSync('sh', ['-c', gatherCommand(live, [{ kind: 'Secret', why: 'not-gathered' }])], { cwd, env });
  const file = join(cwd, 'gathered.json');
  expect(readFileSync(file, 'utf8')).not.toContain(VALUE);
  const { objects, coverage, skipped } = await loadSnapshot([file]);
  expect([coverage.listed.ConfigMap, coverage.listed.Secret, skipped]).toEqual(['all', 'all', []]);
  expect(['app', 'empty'].map((name) => keysOf(objects.get('ConfigMap', name, 'default')!))).toEqual([
    ['a', 'b.bin'],
    [],
  ]);
  expect(keysOf(objects.get('Secret', 'db', 'default')!)).toEqual(['password']);
}, 300_000);

it('doubts a key that may have gone since its pod started', async () => {
  const keyOf = (kind, name) => ({ name, valueFrom: { [`${kind}KeyRef`]: { name, key: 'a' } } });
  const names = ['kept', 'cut', 'edited'];
  const items = names.flatMap((name) => [
    config('ConfigMap', name, ['a', 'b']),
    config('Secret', name, ['a', 'b']),
  ]);
  const env = names.flatMap((name) => [keyOf('configMap', name), keyOf('secret', name)]);
  await plane.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await plane.kubectl(['create', 'serviceaccount', 'default']).catch(() => {});
  await plane.api.create(pod('web', { spec: { containers: [{ name: 'app', image: 'app:1', env }] } }));
  await plane.kubectl([
    'patch',
    'pod',
    'web',
    '--subresource=status',
    '-p',
    '{"status":{"phase":"Running"}}',
  ]);
  for (const kind of ['configmap', 'secret'])
    for (const [name, key] of Object.entries({ cut: 'a', edited: 'b' }))
      await plane.kubectl(['patch', kind, name, '-p', JSON.stringify({ data: { [key]: null } })]);

  const live = await loadSnapshot([], { kubeconfig: plane.kubeconfig, secretNames: true });
  const file = join(folderOf(), 'cluster.kd.gz');
  await writeCapture(live, file);
  for (const snapshot of [live, await loadSnapshot([file])]) {
    const cluster = Cluster.from(snapshot);
    const presences = (kind) =>
      names.map((name) => presenceOf(cluster, { kind, name, key: 'a' }, 'default').is);
    expect(presences('ConfigMap')).toEqual(['there', 'keys-unlisted', 'there']);
    expect(presences('Secret')).toEqual(['there', 'keys-unlisted', 'keys-unlisted']);
    expect(JSON.stringify(snapshot.objects.list('ConfigMap').map(wholeOf))).not.toContain(VALUE);
  }
}, 60_000);

it('follows ConfigMaps by their metadata', async () => {
  const api = await ClusterApi.open(findTarget({ kubeconfig: plane.kubeconfig }));
  const selection = { path: '/api/v1/namespaces/default/configmaps', metadataOnly: true };
  const seen: object[] = [];
  const resourceVersion = await api.list(selection, (item) => seen.push(item));
  const listed = seen.length;
  await plane.kubectl(['create', 'configmap', 'later', '--from-literal=a=b']);
  await api.watch(selection, {
    resourceVersion,
    seconds: 1,
    onOpen() {},
    onEvent: ({ object }) => seen.push(object),
  });
  api.close();
  expect(seen.length).toBeGreaterThan(listed);
  expect(seen.filter((each) => 'data' in each)).toEqual([]);
}, 60_000);
