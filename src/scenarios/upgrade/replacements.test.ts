import { describe, expect, it } from 'vitest';
import { applyObject } from '../../engine/apply.js';
import { nodePool } from '../../testing/autoscaled.js';
import { node, pod, workload } from '../../testing/objects.js';
import { budget, recaptured, running } from '../../testing/running.js';
import { simulateUpgrade } from './upgrade.js';

const ZONE = 'topology.kubernetes.io/zone';
const member = (name, pool, labels = {}) =>
  node(name, { labels: { 'eks.amazonaws.com/nodegroup': pool, [ZONE]: 'a', ...labels } });
const inPool = (pool) => ({ spec: { nodeSelector: { 'eks.amazonaws.com/nodegroup': pool } } });
const two = [member('edge-1', 'edge'), member('main-1', 'main')];
const events = ({ timeline }, ...reasons) =>
  timeline.filter(({ reason }) => reasons.includes(reason)).map(({ reason, node }) => `${reason} ${node}`);
const harms = ({ availability }) =>
  availability.filter(({ harm }) => harm).map(({ workload, harm }) => `${workload.name} ${harm}`);

describe('a pool of one node', () => {
  const cluster = () =>
    running(two, [
      workload('Deployment', 'proxy', { replicas: 2 }, inPool('edge')),
      budget('proxy', 'proxy', { minAvailable: 1 }),
    ]);

  it.each([undefined, 0])('stalls with a surge of %s, and says what would help', (surge) => {
    const { outcome, summary } = simulateUpgrade(cluster(), { surge });
    expect(outcome).toBe('stalled');
    expect(summary).toMatch(/With --surge 1.*every drain finishes\./);
  });

  it('passes with a spare node, and touches no other pool', () => {
    const result = simulateUpgrade(cluster(), { surge: 1, pool: 'edge' });
    expect(result).toMatchObject({ outcome: 'completed', waves: 1, availability: [{ lowest: 1, after: 2 }] });
    expect(result.podsPerNode).toEqual({ 'edge-1-copy-1': 2, 'main-1': 0 });
    expect(events(result, 'Ready', 'Drained', 'NodeDone')).toEqual([
      'Ready edge-1-copy-1',
      'Drained edge-1',
      'NodeDone edge-1',
    ]);
  });

  it('names the pool that may have been meant', () => {
    expect(() => simulateUpgrade(cluster(), { pool: 'edg' })).toThrow('no node is in the pool');
  });
});

it.each([
  [{ surge: 2 }, 4],
  [{ surge: '50%' }, 3],
  [{ surge: 1, maxUnavailable: 4 }, 2],
  [{ surge: 1, maxUnavailable: 0 }, 6],
])('replaces each node once with %j, and restarts the control plane in place', (pace, waves) => {
  const master = node('master', { labels: { 'node-role.kubernetes.io/control-plane': '' } });
  const workers = [1, 2, 3, 4, 5].map((index) => member(`main-${index}`, 'main'));
  const done = [];
  const cluster = running([master, ...workers], [workload('DaemonSet', 'agent')]);
  const result = simulateUpgrade(cluster, { ...pace, onProgress: (count) => done.push(count) });
  expect(result).toMatchObject({ outcome: 'completed', waves, availability: [{ desired: 6, after: 6 }] });
  expect(result.summary).toContain('restarting 1 node and replacing 5 nodes');
  expect(done).toEqual([1, 2, 3, 4, 5, 6]);
});

describe('what is tied to a node', () => {
  const withVolume = (key, value) => [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: 'disk' },
      spec: {
        capacity: { storage: '1Gi' },
        accessModes: ['ReadWriteOnce'],
        claimRef: { name: 'data', namespace: 'default' },
        nodeAffinity: {
          required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] },
        },
      },
      status: { phase: 'Bound' },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { volumeName: 'disk', accessModes: ['ReadWriteOnce'] },
      status: { phase: 'Bound' },
    },
  ];
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const db = workload('StatefulSet', 'db', {}, { spec: { volumes } });
  const nodes = [
    member('a-1', 'main', { 'openebs.io/nodename': 'a-1' }),
    member('b-1', 'main', { [ZONE]: 'b' }),
  ];

  it.each([
    [ZONE, 'a', []],
    ['kubernetes.io/hostname', 'a-1', ['db lost-pods']],
    ['openebs.io/nodename', 'a-1', ['db lost-pods']],
  ])('a volume by %s', (key, value, expected) => {
    const cluster = running([...nodes, ...withVolume(key, value)], [db]);
    const result = simulateUpgrade(cluster, { surge: 1 });
    expect(harms(result)).toEqual(expected);
    expect(result.details.filter((line) => line.endsWith('is lost: default/data.'))).toHaveLength(
      expected.length,
    );
    expect(simulateUpgrade(cluster).outcome).toBe('completed');
  });

  it.each([
    ['Deployment', { nodeSelector: { 'kubernetes.io/hostname': 'a-1' } }],
    ['Deployment', { nodeName: 'a-1' }],
    ['DaemonSet', { nodeSelector: { 'kubernetes.io/hostname': 'a-1' } }],
  ])('a %s with %j', (kind, spec) => {
    const result = simulateUpgrade(running(nodes, [workload(kind, 'web', {}, { spec })]), { surge: 1 });
    expect([result.outcome, ...harms(result)]).toEqual(['degraded', 'web lost-pods']);
  });

  it('a pod with no controller, and its emptyDir, but not a static pod', () => {
    const bare = pod('bare', { on: 'a-1', spec: { volumes: [{ name: 'tmp', emptyDir: {} }] } });
    const metadata = { annotations: { 'kubernetes.io/config.mirror': 'x' } };
    const proxy = pod('proxy-a-1', { on: 'a-1', owner: 'Node/a-1', metadata });
    const result = simulateUpgrade(running([...nodes, bare, proxy]), { surge: 1 });
    expect(harms(result)).toEqual(['bare gone']);
    expect(result.details).toContain('The emptyDir data of 1 pod is lost: default/bare.');
    expect(result.availability.map(({ workload }) => workload.name)).toContain('proxy-a-1-copy-1');
  });
});

it('finds that admission refuses the daemons of new nodes', () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  const cluster = running(two, [workload('DaemonSet', 'agent')]);
  const strict = recaptured(cluster);
  applyObject(strict, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default', labels } });
  expect(harms(simulateUpgrade(strict, { surge: 1 }))).toEqual(['agent lost-pods']);
});

it.each([
  ['4', 'inconclusive'],
  ['8', 'completed'],
])('a surge in a NodePool of 4 cores that is limited to %s is %s', (cpu, outcome) => {
  const labels = { 'karpenter.sh/nodepool': 'general' };
  const only = node('n', { labels, status: { capacity: { cpu: '4' }, allocatable: { cpu: '4' } } });
  const result = simulateUpgrade(running([only, nodePool('general', { limits: { cpu } })], []), { surge: 1 });
  expect(result.outcome).toBe(outcome);
  expect(result.summary.includes('general would pass its limit of 4 of cpu')).toBe(cpu === '4');
});
