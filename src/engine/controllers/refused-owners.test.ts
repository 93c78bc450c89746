import { describe, expect, it } from 'vitest';
import { conditionOf } from '../../kube/conditions.js';
import type { Json } from '../../kube/json.js';
import { refTo } from '../../kube/reference.js';
import { wholeOf } from '../../kube/view.js';
import { grade } from '../../scenarios/grade.js';
import { account, enforcing, quota, specWith } from '../../testing/limits.js';
import { clusterOf, merged, node, nodes, pod, workload } from '../../testing/objects.js';
import { readyPods, recaptured, running, setImage, writesInADay } from '../../testing/running.js';
import { createObject, deleteObject, deletePod, patchObject } from '../api.js';
import { Cluster } from '../cluster.js';
import { settle } from '../settle.js';
import { rolloutBlockers } from './rollout-blockers.js';

const TEAM = refTo('ResourceQuota', 'team', 'default');
const web = (spec: Json = {}, template = {}) =>
  workload('Deployment', 'web', { replicas: 2, ...spec }, template);
const complaints = ({ trace }: Cluster) =>
  trace.filter(({ type }) => type === 'Warning').map(({ message }) => message);
const objectsOf = ({ store }: Cluster) => store.kinds().flatMap((kind) => store.list(kind).map(wholeOf));

describe('a controller whose pods are refused', () => {
  it('reports it once, comes to rest, and goes on when the quota is raised', () => {
    const cluster = running([...nodes(2), quota({ pods: '2' })], [web()]);
    setImage(cluster, 'Deployment', 'web', 'app:2');
    expect(settle(cluster)).toBe('idle');
    const deployment = cluster.store.get('Deployment', 'web', 'default')!;
    expect(conditionOf(deployment, 'ReplicaFailure')?.reason).toBe('FailedCreate');
    expect(complaints(cluster)).toEqual([
      expect.stringMatching(/^Error creating: pods "web-\w+-\w{5}" is forbidden: exceeded quota: team/),
    ]);
    expect(rolloutBlockers(cluster, deployment)[0]!.refusal).toMatchObject({
      code: 'quota-exceeded',
      subject: TEAM,
      detail: 'pods',
    });
    expect(writesInADay(cluster)).toEqual([]);

    patchObject(cluster, TEAM, { spec: { hard: { pods: '3' } } });
    settle(cluster);
    expect(readyPods(cluster, 'app:2')).toHaveLength(2);
    expect(cluster.store.get('ResourceQuota', 'team', 'default')!.status).toEqual({
      hard: { pods: '3' },
      used: { pods: '2' },
    });
  });

  it('loses freed quota to one that was refused later, and so has backed off less', () => {
    const api = workload('Deployment', 'api', { replicas: 1 });
    const cluster = running([...nodes(2), quota({ pods: '1' })], [api], { durations: { podStopMs: 2000 } });
    createObject(cluster, web());
    settle(cluster);
    deletePod(cluster, cluster.store.list('Pod')[0]!);
    settle(cluster);
    expect(cluster.store.list('Pod').map(({ metadata }) => metadata.labels!.app)).toEqual(['api']);
  });

  it.each([
    web({ strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } } }),
    workload('StatefulSet', 'web', { replicas: 2 }),
    workload('DaemonSet', 'web'),
  ])('rolls a $kind within a full quota, as old pods go', (manifest) => {
    const cluster = running([...nodes(2), quota({ pods: '2' })], [manifest]);
    let most = 0;
    cluster.store.subscribe(() => (most = Math.max(most, cluster.store.count('Pod'))));
    setImage(cluster, manifest.kind as string, 'web', 'app:2');
    settle(cluster);
    expect([readyPods(cluster, 'app:2').length, most]).toEqual([2, 2]);
  });

  it('stops counting a pod that is overdue by its grace period', () => {
    const stuck = pod('stuck', { on: 'lost', spec: { tolerations: [{ operator: 'Exists' }] } });
    const lost = node('lost', { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } });
    const cluster = running([...nodes(1), lost, stuck, quota({ pods: '1' })], [web({ replicas: 1 })]);
    deleteObject(cluster, refTo('Pod', 'stuck', 'default'));
    cluster.run({ forMs: 59_000 });
    expect(cluster.store.count('Pod')).toBe(1);
    cluster.run({ forMs: 2000 });
    expect(cluster.store.count('Pod')).toBe(2);
  });

  it('stops at a quota on ReplicaSets', () => {
    const cluster = running([...nodes(1), quota({ 'count/replicasets.apps': '1' })], [web()]);
    setImage(cluster, 'Deployment', 'web', 'app:2');
    settle(cluster);
    expect(complaints(cluster)).toEqual([
      expect.stringMatching(
        /^Failed to create new replica set "web-\w+": replicasets.apps .* exceeded quota/,
      ),
    ]);
  });

  it.each([
    [60_000, undefined, 'completed'],
    [100_000, undefined, 'inconclusive'],
    [100_000, { annotations: { again: '1' } }, 'completed'],
  ])('goes on when that is raised after %d ms, with the metadata %j: %s', (forMs, metadata, outcome) => {
    const cluster = running([...nodes(1), quota({ 'count/replicasets.apps': '1' })], [web()]);
    setImage(cluster, 'Deployment', 'web', 'app:2');
    cluster.run({ forMs });
    patchObject(cluster, TEAM, { spec: { hard: { 'count/replicasets.apps': '2' } } });
    if (metadata) patchObject(cluster, refTo('Deployment', 'web', 'default'), { metadata });
    settle(cluster);
    expect([readyPods(cluster, 'app:2').length, grade(cluster, { failed: false }).outcome]).toEqual([
      2,
      outcome,
    ]);
  });

  it('stops at a quota on claims', () => {
    const volumeClaimTemplates = [
      {
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '5Gi' } } },
      },
    ];
    const cluster = running(
      [...nodes(1), quota({ 'requests.storage': '8Gi' })],
      [workload('StatefulSet', 'db', { replicas: 2, volumeClaimTemplates })],
    );
    expect(readyPods(cluster)).toHaveLength(1);
    expect(complaints(cluster).at(-1)).toMatch(
      /persistentvolumeclaims "data-db-1" is forbidden: exceeded quota: team, requested: requests.storage=5Gi/,
    );
  });

  it('goes on when the account is created', () => {
    const cluster = running(
      [...nodes(1), account('default')],
      [web({}, { spec: { serviceAccountName: 'web' } })],
    );
    expect(complaints(cluster)).toEqual([
      expect.stringMatching(/^Error creating: pods "web-\w+-" is forbidden: error looking up/),
    ]);
    createObject(cluster, account('web'));
    settle(cluster);
    expect(readyPods(cluster)).toHaveLength(2);
  });

  it('is not held to what admission mended in its captured pods', () => {
    const secured = specWith({
      securityContext: {
        allowPrivilegeEscalation: false,
        capabilities: { drop: ['ALL'] },
        runAsNonRoot: true,
        seccompProfile: { type: 'RuntimeDefault' },
      },
    });
    const objects = objectsOf(running(nodes(1), [web()]));
    const rolled = (captured: Json[]) => {
      const cluster = clusterOf([...captured, enforcing('restricted')]);
      setImage(cluster, 'Deployment', 'web', 'app:2');
      settle(cluster);
      return readyPods(cluster, 'app:2').length;
    };
    expect(rolled(objects)).toBe(0);
    expect(
      rolled(objects.map((each) => (each.kind === 'Pod' ? merged(each, { spec: secured }) : each))),
    ).toBe(2);
  });
});

describe('a refusal that the source records', () => {
  const refused = () => running([...nodes(1), quota({ pods: '1' })], [web()]);

  it('is a fixed point', () => expect(writesInADay(recaptured(refused()))).toEqual([]));

  it('has passed if the quota has room', () => {
    const raised = objectsOf(refused()).map((each) =>
      each.kind === 'ResourceQuota' ? merged(each, { spec: { hard: { pods: '5' } } }) : each,
    );
    expect(readyPods(running(raised))).toHaveLength(2);
  });

  it('is believed where the source lacks the quota', () => {
    const { snapshot, settings } = recaptured(refused(), ({ kind }) => kind !== 'ResourceQuota');
    const cluster = Cluster.from(
      { ...snapshot, coverage: { listed: {}, whole: null, gaps: [] } },
      settings.options,
    );
    settle(cluster);
    expect(readyPods(cluster)).toHaveLength(1);
  });
});
