import { describe, expect, it } from 'vitest';
import type { Cluster } from '../../engine/cluster.js';
import type { Json } from '../../kube/json.js';
import { cloudNode, filled, large } from '../../testing/autoscaled.js';
import { clusterOf, merged, node, workload } from '../../testing/objects.js';
import { budget } from '../../testing/running.js';
import { trackedFork } from '../availability/tracker.js';
import { simulateFits } from './fits.js';
import { simulateNodeLike } from './node-like.js';
import { shapeIn } from './node-shape.js';
import { simulateShrink } from './shrink.js';

/** Of 4 cores each. */
const nodes = ['a', 'b', 'c'].map((zone) => cloudNode(`node-${zone}`, zone, {}));

function withWorkloads(...manifests: Json[]): Cluster {
  return trackedFork(clusterOf(filled(nodes, ...manifests)));
}

function web(replicas: number): Json {
  return workload('Deployment', 'web', { replicas }, { requests: { cpu: '1' } });
}

describe('more replicas', () => {
  const fits = (cluster: Cluster, survive?: 'zone') =>
    simulateFits(cluster, cluster.store.get('Deployment', 'web', 'default')!, { survive });

  it('fill the cores that are left', () => {
    expect(fits(withWorkloads(web(3)))).toMatchObject({ outcome: 'completed', fits: 9, limitedBy: 'cpu' });
  });

  it('leave room for a zone', () => {
    expect(fits(withWorkloads(web(3)), 'zone')).toMatchObject({ fits: 5 });
  });

  it('stop at a quota', () => {
    const metadata = { name: 'few', namespace: 'default' };
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { pods: '5' } } };
    expect(fits(withWorkloads(quota, web(3)))).toMatchObject({
      fits: 2,
      limitedBy: 'quota default/few (pods)',
    });
  });

  it('stall where none fits', () => {
    expect(fits(withWorkloads(large('web', 3)))).toMatchObject({ outcome: 'stalled', fits: 0 });
  });
});

describe('fewer nodes', () => {
  const causesIn = (cluster: Cluster): string[] =>
    simulateShrink(cluster, {}).kept!.map(({ keptBy }) => keptBy[0]!.cause);
  const annotated = (annotations: Json): Json =>
    merged(web(3), { spec: { template: { metadata: { annotations } } } });

  it.each([
    [3, undefined, 2],
    [6, undefined, 1],
    [3, 'node', 1],
    [9, undefined, 0],
  ] as const)('hold %i cores, surviving %s, without %i', (cores, survive, count) => {
    expect(simulateShrink(withWorkloads(web(cores)), { survive }).removable).toHaveLength(count);
  });

  it.each([
    ['do-not-disrupt', [annotated({ 'karpenter.sh/do-not-disrupt': 'true' })]],
    ['not-safe-to-evict', [annotated({ 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' })]],
    ['budget', [web(3), budget('web', 'web', { maxUnavailable: 0 })]],
    ['no-room', [large('web', 3)]],
  ])('are all kept by %s', (cause, manifests) => {
    expect(causesIn(withWorkloads(...manifests))).toEqual([cause, cause, cause]);
  });

  describe('under a quota', () => {
    const quota = (cpu: string): Json => ({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'tight', namespace: 'default' },
      spec: { hard: { 'requests.cpu': cpu } },
    });
    const withRival = (limit: string, cpu: string): Cluster =>
      withWorkloads(
        quota(limit),
        web(3),
        workload('Deployment', 'worker', { replicas: 1 }, { requests: { cpu } }),
      );

    it('are kept where a refused workload may take what an eviction frees', () => {
      expect(causesIn(withRival('3', '1'))).toEqual(['quota', 'quota', 'quota']);
    });

    it('can go where nothing else waits, or the quota holds a pod beside its successor', () => {
      expect(simulateShrink(withWorkloads(quota('3'), web(3))).removable).toHaveLength(2);
      expect(simulateShrink(withWorkloads(quota('3'), web(4))).removable).toHaveLength(2);
      expect(causesIn(withRival('4', '3'))).not.toContain('quota');
    });
  });

  it('are drained with only the flags that their pods need, or that were given', () => {
    const removal = (app: Json, deleteLocalData?: boolean): string | null | undefined =>
      simulateShrink(withWorkloads(app), { deleteLocalData }).removal;
    const volumes = [{ name: 'scratch', emptyDir: { medium: 'Memory' } }];
    expect(removal(web(3))).toContain('--ignore-daemonsets && ');
    expect(removal(web(3), true)).toContain('--delete-emptydir-data && ');
    expect(removal(merged(web(3), { spec: { template: { spec: { volumes } } } }))).toContain(
      '--delete-emptydir-data && ',
    );
  });
});

describe('nodes of another shape', () => {
  const needed = (cpu: string, ...manifests: Json[]): number | null | undefined => {
    const shape = shapeIn([merged(node('other'), { status: { allocatable: { cpu } } })]);
    return simulateNodeLike(withWorkloads(...manifests), shape, {}).nodesNeeded;
  };

  it('each run the daemons too', () => {
    expect(needed('2', web(6))).toBe(3);
    expect(needed('2', web(6), workload('DaemonSet', 'agent', {}, { requests: { cpu: '500m' } }))).toBe(6);
  });

  it('get the room for a loss that the old ones lack, where more nodes can give it', () => {
    const labelSelector = { matchLabels: { app: 'quorum' } };
    const apart = [{ topologyKey: 'topology.kubernetes.io/zone', labelSelector }];
    const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } };
    const quorum = workload('Deployment', 'quorum', { replicas: 3 }, { spec, requests: { cpu: '0' } });
    const surviving = (...manifests: Json[]): ReturnType<typeof simulateNodeLike> =>
      simulateNodeLike(withWorkloads(...manifests), shapeIn([node('other', { cpu: '4' })]), {
        survive: 'zone',
      });
    expect(surviving(web(12))).toMatchObject({
      nodesNeeded: 5,
      summary: expect.stringContaining('with room for the loss of a zone'),
    });
    const { nodesNeeded, details } = surviving(web(12), quorum);
    expect(nodesNeeded).toBe(5);
    expect(details.at(-1)).toMatch(/no room for 1 pod of Deployment default\/quorum\.$/);
  });

  it('are of no use if a pod fits none', () => {
    expect(needed('2', large('web', 1))).toBeNull();
  });
});

it('keeps a zoned node beside nodes with no zone, which may all be lost together', () => {
  const mixed = [nodes[0], node('plain-1', { cpu: '8' }), node('plain-2', { cpu: '8' })];
  const cluster = trackedFork(clusterOf(filled(mixed, web(2))));
  const { removable } = simulateShrink(cluster, { survive: 'zone' });
  expect(removable).toEqual([expect.stringMatching(/^plain-/)]);
});
