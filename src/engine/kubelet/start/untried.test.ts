import { expect, it } from 'vitest';
import { isImageReference } from '../../../kube/images.js';
import { grade } from '../../../scenarios/grade.js';
import { containerOf, podNamed } from '../../../testing/kubelet.js';
import { nodes, pod } from '../../../testing/objects.js';
import { running } from '../../../testing/running.js';
import { podBlocker } from '../../controllers/rollout-blockers.js';

const container = (fields) => ({ containers: [{ name: 'app', image: 'app:1', ...fields }] });
const started = (spec, captured = []) => running([...nodes(1), ...captured], [pod('web', { spec })]);
const asks = (type, port) =>
  container({ ports: [{ name: 'http', containerPort: 80 }], [type]: { httpGet: { port } } });

it.each([
  'nginx',
  'a/b_c__d--e.f:V1.0-rc_1',
  'localhost:5000/a',
  'Reg/a',
  '[::1]:5000/a',
  `q.io/a:1@sha256:${'0'.repeat(64)}`,
])('parses the image %s', (image) => expect(isImageReference(image)).toBe(true));

it.each([
  'app:',
  ':1',
  'q.io/App:1',
  'app:${TAG}',
  'app:1.0+7',
  'https://q.io/a',
  'q.io//a',
  'a@sha256:12',
  'a:1:2',
])('never starts the image %s', (image) =>
  expect(containerOf(started(container({ image })), 'web').state.waiting.reason).toBe('InvalidImageName'),
);

it.each([
  [container({ resources: { limits: { memory: '512m' } } }), false],
  [container({ resources: { limits: { memory: '512Mi' } } }), true],
  [asks('readinessProbe', 'htp'), false],
  [asks('startupProbe', 'htp'), false],
  [asks('livenessProbe', 'htp'), true],
  [asks('readinessProbe', 'http'), true],
  [asks('readinessProbe', 9000), true],
])('with %j, readiness is %s', (spec, ready) => {
  expect(containerOf(started(spec), 'web').ready).toBe(ready);
});

it('names the port that a probe does not find', () => {
  const cluster = started(asks('readinessProbe', 'htp'));
  expect(podBlocker(cluster, podNamed(cluster, 'web')).reason).toContain('a port named htp, which it lacks');
});

it('believes a captured pod that is Ready with the same', () => {
  const spec = asks('readinessProbe', 'htp');
  expect(containerOf(started(spec, [pod('old', { on: 'node-1', spec })]), 'web').ready).toBe(true);
});

const sysctl = (name) => ({ securityContext: { sysctls: [{ name, value: '1' }] } });
const hostPath = (path, type = 'Directory') => ({ volumes: [{ name: 'v', hostPath: { path, type } }] });
const claim = {
  accessModes: ['ReadWriteOnce'],
  storageClassName: 'fast',
  resources: { requests: { storage: '1Gi' } },
};
const storage = (kind, name) => ({ apiVersion: 'storage.k8s.io/v1', kind, metadata: { name } });

it.each([
  [
    sysctl('net.core.somaxconn'),
    pod('old', { on: 'node-1', spec: sysctl('net.core.somaxconn') }),
    'unsafe sysctl',
  ],
  [{ volumes: [{ name: 'v', csi: { driver: 'd.io' } }] }, storage('CSIDriver', 'd.io'), 'no CSIDriver'],
  [
    { volumes: [{ name: 'v', ephemeral: { volumeClaimTemplate: { spec: claim } } }] },
    storage('StorageClass', 'fast'),
    'no storage class',
  ],
  [hostPath('/mnt/data'), pod('old', { on: 'node-1', spec: hostPath('/mnt/data') }), 'host path of'],
  [{ nodeName: 'node-2' }, nodes(2)[1], 'no node of the name'],
])('%j is a gap until the source shows what it counts on', (spec, shown, words) => {
  expect(grade(started(spec), { failed: false }).doubt).toContain(words);
  expect(grade(started(spec, [shown]), { failed: false }).outcome).toBe('completed');
});

it('needs nothing for a safe sysctl', () => {
  expect(grade(started(sysctl('net.ipv4.ip_unprivileged_port_start')), { failed: false }).doubt).toBeNull();
});

it.each([
  [hostPath('/mnt/data', 'DirectoryOrCreate'), null],
  [hostPath('/mnt/data', ''), null],
  [hostPath('/var/log/'), null],
  [hostPath('/etc/localtime', 'File'), null],
  [hostPath('/var/log', 'File'), expect.stringContaining('(/var/log)')],
  [hostPath('/proc/driver/nvidia'), expect.stringContaining('nvidia')],
  [hostPath('/var/log/app'), expect.stringContaining('(/var/log/app)')],
  [{ setHostnameAsFQDN: true, hostname: 'h'.repeat(63) }, null],
  [{ setHostnameAsFQDN: true, subdomain: 's'.repeat(34) }, null],
  [{ setHostnameAsFQDN: true, subdomain: 's'.repeat(35) }, expect.stringContaining('over 64 characters')],
])('doubts %j only if the node may not serve it', (spec, doubt) => {
  expect(grade(started(spec), { failed: false }).doubt).toEqual(doubt);
});

it.each([
  [hostPath('/mnt/data', ''), {}, 'completed'],
  [hostPath('/mnt/data/', 'DirectoryOrCreate'), { phase: 'Succeeded' }, 'completed'],
  [hostPath('/mnt/data/a.sock', 'Socket'), {}, 'completed'],
  [hostPath('/mnt/data', 'FileOrCreate'), {}, 'inconclusive'],
  [hostPath('/mnt/database'), {}, 'inconclusive'],
  [hostPath('/mnt/data'), { phase: 'Pending' }, 'inconclusive'],
  [hostPath('/mnt/data'), { phase: 'Failed' }, 'inconclusive'],
])('judges a directory by a captured pod with %j and the status %j: %s', (spec, status, outcome) => {
  const cluster = started(hostPath('/mnt/data'), [pod('old', { on: 'node-1', spec, status })]);
  expect(grade(cluster, { failed: false }).outcome).toBe(outcome);
});

it("learns nothing of a host path from another node's pod", () => {
  const spec = { ...hostPath('/mnt/data'), nodeName: 'node-1' };
  const elsewhere = [nodes(2)[1], pod('old', { on: 'node-2', spec: hostPath('/mnt/data') })];
  expect(grade(started(spec, elsewhere), { failed: false }).outcome).toBe('inconclusive');
});

const probed = (port, fields = {}) => container({ readinessProbe: { tcpSocket: { port } }, ...fields });
const ports = [{ containerPort: 80 }];

it.each([
  ['is declared', probed(80, { ports }), undefined, false],
  ['is the only one known', probed(81), undefined, false],
  ['an argument names', probed(81, { ports, args: ['--health=:81'] }), undefined, false],
  ['a captured pod is probed on', probed(81, { ports }), probed(81, { ports }), false],
  ['is not the declared one', probed(81, { ports }), undefined, true],
  ['is not the one that was probed', probed(81), probed(80), true],
])('knows whether to doubt a probe of a port that %s', (_, spec, old, isGap) => {
  const { doubt } = grade(started(spec, old ? [pod('old', { on: 'node-1', spec: old })] : []), {
    failed: false,
  });
  expect(doubt).toEqual(isGap ? expect.stringContaining('a probe of Pod default/web (port 81)') : null);
});

it.each([
  ['windows', {}, 'PodOSNotSupported'],
  ['linux', { 'kubernetes.io/os': 'windows' }, 'PodOSNotSupported'],
  ['windows', { 'kubernetes.io/os': 'windows' }, undefined],
  ['linux', {}, undefined],
])('gives a pod for %s on a node with %j the reason %s', (name, labels, reason) => {
  const cluster = running(nodes(1, { labels }), [pod('web', { spec: { os: { name } } })]);
  expect(podNamed(cluster, 'web').status.reason).toBe(reason);
});
