import fc from 'fast-check';
import { expect, it } from 'vitest';
import { bindPod } from '../../engine/scheduler/binding.js';
import { wholeOf } from '../../kube/view.js';
import { clusterOf, node, nodes, pod, workload } from '../../testing/objects.js';
import { podSourceOf } from '../manifest-pods.js';
import { simulatePlace } from './place.js';

const web = (template = {}) => workload('Deployment', 'web', { replicas: 6 }, template);

it('spreads a Deployment, and lists nodes that got nothing', () => {
  const cluster = clusterOf([...nodes(3), node('off', { spec: { unschedulable: true } })]);
  const { outcome, podsPerNode } = simulatePlace(cluster, [web()]);
  expect(outcome).toBe('completed');
  expect(podsPerNode).toEqual({ 'node-1': 2, 'node-2': 2, 'node-3': 2, off: 0 });
  expect(cluster.store.count('Pod')).toBe(0);
});

it('stalls when the room runs out, and says by how much', () => {
  const result = simulatePlace(clusterOf(nodes(2)), [web({ requests: { cpu: '3' } })], { replicas: 3 });
  expect(result).toMatchObject({ outcome: 'stalled', summary: 'Placed 2 of 3 pods.' });
  expect(result.pending).toHaveLength(1);
  expect(result.blockers[0].reason).toContain('is 2 cores short of cpu');
});

it('preempts, and says whom', () => {
  const cluster = clusterOf([node('n'), pod('low', { on: 'n', requests: { cpu: '4' } })]);
  const result = simulatePlace(cluster, [
    pod('high', { requests: { cpu: '1' }, spec: { priorityClassName: 'system-node-critical' } }),
  ]);
  expect(result.timeline.map(({ reason, subject }) => `${reason} ${subject.name}`)).toEqual([
    'Preempted low',
    'Scheduled high',
  ]);
});

it('samples above 100 nodes, so the best node can be missed', () => {
  const images = [{ names: ['registry.example/app:1'], sizeBytes: 200e9 }];
  const cluster = clusterOf([...nodes(249), node('warm', { status: { images } })]);
  const placedOnWarm = (replicas) => simulatePlace(cluster, [pod('web')], { replicas }).podsPerNode.warm;
  // Each search covers 120 of the 250 nodes, and starts where the last one ended.
  expect([1, 2, 3].map(placedOnWarm)).toEqual([0, 0, 1]);
});

it('breaks ties by the seed', () => {
  const placed = (seed) => simulatePlace(clusterOf(nodes(20), { seed }), [web()]).podsPerNode;
  expect(placed(1)).toEqual(placed(1));
  expect(placed(1)).not.toEqual(placed(2));
});

it('chooses, with all its caches, a node that a fresh scheduler ranks first', () => {
  const on = (topologyKey, app) => ({ topologyKey, labelSelector: { matchLabels: { app } } });
  const specs = [
    {},
    { topologySpreadConstraints: [{ maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...on('zone', 'w1') }] },
    {
      affinity: {
        podAntiAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: [on('kubernetes.io/hostname', 'w0')],
        },
      },
    },
    {
      affinity: {
        podAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 9, podAffinityTerm: on('zone', 'w2') }],
        },
      },
    },
  ];
  const step = fc.record({ source: fc.nat(specs.length - 1), removes: fc.boolean() });
  const holds = (steps) => {
    const cluster = clusterOf(
      [0, 1, 2, 3, 4].map((n) => node(`n${n}`, { cpu: `${n + 2}`, labels: { zone: `z${n % 2}` } })),
    );
    const sources = specs.map((spec, index) =>
      podSourceOf(
        cluster,
        workload('Deployment', `w${index}`, {}, { spec, requests: { cpu: `${300 * (index + 1)}m` } }),
      ),
    );
    for (const { source, removes } of steps) {
      const next = sources[source].podAt(0);
      const fresh = clusterOf(cluster.store.kinds().flatMap((kind) => cluster.store.list(kind).map(wholeOf)));
      const { best, failure } = fresh.scheduler.judge(next);
      const choice = cluster.scheduler.choose(next);
      if (typeof choice !== 'string') expect(choice.message).toBe(failure?.message);
      else expect(best).toContain(bindPod(cluster, next, choice).spec.nodeName);
      if (removes && cluster.store.count('Pod') > 4) cluster.store.remove(cluster.store.list('Pod')[0]);
    }
  };
  fc.assert(fc.property(fc.array(step, { minLength: 25, maxLength: 40 }), holds), { seed: 1, numRuns: 15 });
});

it.each(['Immediate', 'WaitForFirstConsumer'])(
  'gives new claims the default class, which binds %s',
  (volumeBindingMode) => {
    const metadata = {
      name: 'standard',
      annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' },
    };
    const storageClass = { kind: 'StorageClass', metadata, provisioner: 'disks.example', volumeBindingMode };
    const claim = {
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    };
    const user = pod('user', {
      spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    });
    const set = workload('StatefulSet', 'db', { replicas: 2, volumeClaimTemplates: [claim] });
    expect(simulatePlace(clusterOf([node('n'), storageClass]), [claim, user, set]).summary).toBe(
      'Placed 3 of 3 pods.',
    );
    const notDefault = { ...storageClass, metadata: { name: 'standard' } };
    expect(simulatePlace(clusterOf([node('n'), notDefault]), [claim, user, set]).summary).toBe(
      'Placed 0 of 3 pods.',
    );
  },
);

it('refuses to judge nodes whose room the source does not show', () => {
  const bare = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n' } };
  expect(() => simulatePlace(clusterOf([bare]), [web()])).toThrow(
    "does not show the nodes' allocatable resources",
  );
});

const withContainer = (fields) => ({ containers: [{ name: 'app', image: 'app:1', ...fields }] });
const configured = withContainer({ envFrom: [{ configMapRef: { name: 'settings' } }] });

it.each([
  [configured, 'ConfigMap default/settings does not exist'],
  [{ os: { name: 'windows' } }, 'PodOSNotSupported'],
  [withContainer({ image: 'app:${TAG}' }), 'is not valid'],
])('stalls where the pods of %j get a node and cannot start', (spec, words) => {
  expect(simulatePlace(clusterOf(nodes(2)), [web({ spec })])).toMatchObject({
    outcome: 'stalled',
    summary: 'Placed 6 of 6 pods. Those of Deployment default/web cannot start.',
    blockers: [{ reason: expect.stringContaining(words) }],
  });
});

it('finds a ConfigMap that comes in the same file', () => {
  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } };
  expect(simulatePlace(clusterOf(nodes(2)), [web({ spec: configured }), settings]).outcome).toBe('completed');
});
