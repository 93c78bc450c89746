import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { pod, workload } from '../../src/testing/objects.js';
import { waitFor } from '../processes.js';
import { minorOf } from '../binaries.js';
import type { ControlPlane } from '../control-plane.js';
import { compareDrain } from './drain.js';
import { Lockstep } from './lockstep.js';
import { playRandomScript } from './random-script.js';
import { EVICTS_BY_TAINT, LAB_VERSION, startControllerLab } from './real-side.js';

const MINOR = minorOf(LAB_VERSION);
const RANDOM_SCRIPTS = Number(process.env['KUBEDOUBLE_LAB_SCRIPTS'] || 6);

let plane: ControlPlane;
beforeAll(async () => void (plane = await startControllerLab()));
afterAll(async () => {
  console.log(`${Lockstep.comparisons} states agreed with kube-controller-manager ${LAB_VERSION}`);
  await plane?.stop();
});

const rolling = (rollingUpdate: object): object => ({ type: 'RollingUpdate', rollingUpdate });
const fail = (lab: Lockstep, image?: string): Promise<void> =>
  lab.withPod('lose readiness', { image }, (side, each) => side.setPodStatus(each, 'Running', false));
const evict = (lab: Lockstep, ready = true): Promise<void> =>
  lab.withPod('evict', { ready }, (side, each) => side.evict(each.metadata.name));

describe.concurrent('against the real controllers', () => {
  test('a DaemonSet rolls in waves of its budget, rounded up, also from a capture without revisions', async () => {
    const lab = await Lockstep.open(plane, 10);
    await lab.deploy('DaemonSet', { updateStrategy: rolling({ maxUnavailable: '25%' }) });
    await lab.setImage('DaemonSet', 'app:2');
    await lab.round();
    await lab.recapture(['ControllerRevision']);
    expect(1 + (await lab.finish())).toBe(4);
  });

  test('a DaemonSet stalls on pods that never get ready, and a rollback frees it', async () => {
    const lab = await Lockstep.open(plane, 5);
    await lab.deploy(
      'DaemonSet',
      { updateStrategy: rolling({ maxUnavailable: 2 }) },
      { spec: { hostNetwork: true } },
    );
    await lab.setImage('DaemonSet', 'app:broken');
    expect(await lab.finish()).toBe(1);
    await lab.recapture();
    await lab.setImage('DaemonSet', 'app:1');
    expect(await lab.finish()).toBe(1);
  });

  test("a DaemonSet's unavailable old pod is replaced first", async () => {
    const lab = await Lockstep.open(plane, 4);
    await lab.deploy('DaemonSet');
    await fail(lab);
    await lab.setImage('DaemonSet', 'app:2');
    await lab.finish();
    expect(lab.count(/app:2 Running ready/)).toBe(4);
  });

  test.runIf(MINOR >= 22)('a DaemonSet surges, and a host port then deadlocks it', async () => {
    const lab = await Lockstep.open(plane, 5);
    const containers = [{ name: 'app', image: 'app:1' }];
    await lab.deploy(
      'DaemonSet',
      { updateStrategy: rolling({ maxUnavailable: 0, maxSurge: 2 }) },
      { spec: { containers } },
    );
    // The real status counts a node's oldest pod, and between two made in the same second their random names decide.
    await sleep(1100);
    await lab.patchSpec('DaemonSet', {
      template: {
        spec: { containers: [{ name: 'app', image: 'app:2', ports: [{ containerPort: 80, hostPort: 80 }] }] },
      },
    });
    expect(await lab.finish()).toBe(3);
    await sleep(1100);
    await lab.setImage('DaemonSet', 'app:3');
    expect(lab.count(/app:3 unscheduled/)).toBe(2);
  });

  test('a DaemonSet follows taints and labels, replaces failed pods, and under OnDelete waits', async () => {
    const lab = await Lockstep.open(plane, 4);
    await lab.deploy('DaemonSet', { updateStrategy: { type: 'OnDelete' } });
    const taint = (effect: string): object => ({ taints: [{ key: 'example', effect }] });
    // The real controller recounts only when something else gives it a turn.
    await lab.step('taint a node', async (side) => {
      await side.patch('Node', lab.nodeName(1), { spec: taint('NoSchedule') });
      await sleep(1000);
      await side.patch('DaemonSet', 'app', { spec: { revisionHistoryLimit: 5 } });
    });
    expect(lab.count(/numberMisscheduled=1/)).toBe(1);
    await lab.patchSpec('Node', taint('NoExecute'), lab.nodeName(1));
    await lab.finish();
    await lab.setImage('DaemonSet', 'app:2');
    await lab.withPod('fail', {}, (side, each) => side.setPodStatus(each, 'Failed', false));
    await lab.finish();
    expect([lab.count(/old Running/), lab.count(/app:2 Running/)]).toEqual([2, 1]);
  });

  test('a DaemonSet waits out minReadySeconds', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('DaemonSet');
    await lab.patchSpec('DaemonSet', { minReadySeconds: 3600 });
    expect(lab.count(/numberReady=2 numberAvailable=0/)).toBe(1);
    await lab.setImage('DaemonSet', 'app:2');
    expect(lab.count(/terminating/)).toBe(2);
  });

  test('a Deployment rolls, from a capture without ReplicaSets too, with the same event', async () => {
    const lab = await Lockstep.open(plane, 3);
    await lab.deploy('Deployment', { replicas: 10 });
    const event = await waitFor('an event', async () =>
      (await lab.real.list('Event')).find(({ reason }) => reason === 'ScalingReplicaSet'),
    );
    const predicted = lab.double.cluster.trace.find(({ reason }) => reason === 'ScalingReplicaSet')!;
    expect(predicted.message.replace(/app-\w+/, '')).toBe(event.message.replace(/app-\w+/, ''));
    await lab.setImage('Deployment', 'app:2');
    await lab.recapture(['ReplicaSet']);
    expect(await lab.finish()).toBe(2);
  });

  test('a stuck Deployment scales in proportion, and rolls back', async () => {
    const lab = await Lockstep.open(plane, 3);
    await lab.deploy('Deployment', { replicas: 10, strategy: rolling({ maxSurge: 3, maxUnavailable: 2 }) });
    await lab.setImage('Deployment', 'app:broken');
    await lab.finish();
    await lab.recapture();
    await lab.patchSpec('Deployment', { replicas: 15 });
    await lab.finish();
    expect([lab.count(/app:1 Running/), lab.count(/app:broken Running/)]).toEqual([11, 7]);
    await lab.setImage('Deployment', 'app:1');
    await lab.finish();
    expect(lab.count(/^Pod/)).toBe(15);
  });

  test('a Deployment that is scaled under Recreate in mid-rollout stops until that is taken back', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('Deployment', { replicas: 3 });
    await lab.setImage('Deployment', 'app:broken');
    await lab.finish();
    await lab.patchSpec('Deployment', { replicas: 1, strategy: { type: 'Recreate', rollingUpdate: null } });
    await lab.finish();
    expect(lab.count(/app:1 Running/)).toBe(3);
    await lab.patchSpec('Deployment', { replicas: 3 });
    await lab.finish();
    expect([lab.count(/app:1 Running/), lab.count(/app:broken Running/)]).toEqual([0, 1]);
  });

  test('a Deployment misses its deadline when its surge pod has no node', async () => {
    const lab = await Lockstep.open(plane, 2);
    const term = { labelSelector: { matchLabels: { app: 'app' } }, topologyKey: 'kubernetes.io/hostname' };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    await lab.deploy('Deployment', { replicas: 2 }, { spec: { affinity } });
    await lab.setImage('Deployment', 'app:2');
    await lab.patchSpec('Deployment', { progressDeadlineSeconds: 1 });
    expect(lab.count(/ProgressDeadlineExceeded/)).toBe(1);
  });

  test('a Deployment recreates, pauses, scales while paused and resumes', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('Deployment', { replicas: 3, strategy: { type: 'Recreate' }, revisionHistoryLimit: 0 });
    await lab.patchSpec('Deployment', { paused: true });
    await lab.setImage('Deployment', 'app:2');
    await lab.recapture();
    await lab.patchSpec('Deployment', { replicas: 4 });
    await lab.finish();
    await lab.patchSpec('Deployment', { paused: false });
    expect(await lab.finish()).toBe(1);
  });

  test('a ReplicationController sheds unready pods first, lets a relabelled one go, and is cleaned up', async () => {
    const lab = await Lockstep.open(plane, 2);
    const spec = { replicas: 4, selector: { app: 'app' } };
    await lab.create({
      ...workload('ReplicationController', 'app', spec, lab.podOptions()),
      apiVersion: 'v1',
    });
    await lab.finish();
    await fail(lab);
    await lab.patchSpec('ReplicationController', { replicas: 3 });
    await lab.finish();
    const relabel = { metadata: { labels: { app: 'other' } } };
    await lab.withPod('relabel', {}, (side, each) => side.patch('Pod', each.metadata.name, relabel));
    await lab.finish();
    await lab.step('delete the owner', (side) => side.delete('ReplicationController', 'app'));
    await lab.finish();
    expect(lab.count(/^Pod/)).toBe(1);
  });

  test('a StatefulSet starts in order, keeps its partition, and shrinks from the top', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('StatefulSet', { replicas: 4, updateStrategy: rolling({ partition: 2 }) });
    await lab.setImage('StatefulSet', 'app:2');
    expect(await lab.finish()).toBe(2);
    await lab.recapture();
    await lab.step('delete an old pod', (side) => side.delete('Pod', 'app-0'));
    await lab.finish();
    await lab.patchSpec('StatefulSet', { replicas: 2 });
    await lab.finish();
    expect(lab.count(/app:1 Running/)).toBe(2);
  });

  test('a parallel StatefulSet still updates one pod at a time, and stops at a broken one', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('StatefulSet', { replicas: 3, podManagementPolicy: 'Parallel' });
    await lab.setImage('StatefulSet', 'app:broken');
    expect(await lab.finish()).toBe(1);
    await lab.setImage('StatefulSet', 'app:2');
    expect(await lab.finish()).toBe(3);
  });

  test.each([{ minAvailable: 3 }, { minAvailable: '50%' }, { maxUnavailable: '30%' }])(
    'a budget of %o allows the same evictions',
    async (spec) => {
      const lab = await Lockstep.open(plane, 2);
      await lab.deploy('Deployment', { replicas: 5 });
      await lab.budget('budget', spec);
      for (let attempt = 0; attempt < 3; attempt++) await evict(lab);
      expect(lab.count(/terminating/)).toBe(2);
      await lab.finish();
      await lab.recapture();
      await lab.patchSpec('Deployment', { replicas: 3 });
    },
  );

  test('unready pods are evicted by the policy, and pods in two budgets never', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('Deployment', { replicas: 4 });
    await lab.budget('budget', { minAvailable: 3 });
    await fail(lab);
    await evict(lab, false);
    await lab.finish();
    await fail(lab);
    await fail(lab);
    await evict(lab, false);
    expect(lab.count(/terminating/)).toBe(0);
    await lab.patchSpec('PodDisruptionBudget', { unhealthyPodEvictionPolicy: 'AlwaysAllow' }, 'budget');
    await evict(lab, false);
    await lab.budget('second', { minAvailable: 0 });
    await evict(lab);
  });

  test('a budget that counts by scale fails on daemon pods, and ignores or fails on bare ones', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('DaemonSet');
    await lab.budget('budget', { maxUnavailable: 1 });
    await evict(lab);
    await lab.create(pod('bare', lab.podOptions({ labels: { app: 'bare' } })));
    await lab.create(
      workload('ReplicaSet', 'web', { replicas: 2 }, lab.podOptions({ labels: { tier: 'web' } })),
    );
    await lab.finish();
    const matchExpressions = [{ key: 'app', operator: 'In', values: ['bare', 'web'] }];
    await lab.budget('mixed', { maxUnavailable: 1, selector: { matchExpressions } });
  });

  test.runIf(EVICTS_BY_TAINT)('a NoExecute taint evicts each pod when its tolerance is up', async () => {
    const lab = await Lockstep.open(plane, 1);
    for (const [name, tolerationSeconds] of Object.entries({ brief: 1, patient: 3600, forever: undefined })) {
      const tolerations = [{ key: 'example', operator: 'Exists', effect: 'NoExecute', tolerationSeconds }];
      await lab.create(pod(name, lab.podOptions({ image: name, spec: { tolerations } })));
    }
    await lab.create(pod('intolerant', lab.podOptions()));
    await lab.finish();
    await lab.patchSpec('Node', { taints: [{ key: 'example', effect: 'NoExecute' }] }, lab.nodeName(1));
    expect(lab.count(/terminating/)).toBe(2);
  });

  test('kubectl drain refuses the same pods, and then removes the same', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('DaemonSet');
    const nodeName = lab.nodeName(1);
    const volumes = [{ name: 'scratch', emptyDir: {} }];
    await lab.create(pod('bare', lab.podOptions({ spec: { nodeName } })));
    await lab.create(pod('bare-with-data', lab.podOptions({ spec: { nodeName, volumes } })));
    await lab.create(
      workload('Deployment', 'web', { replicas: 4 }, lab.podOptions({ image: 'web:1', spec: { volumes } })),
    );
    await lab.finish();
    expect(await compareDrain(lab, {})).toBe('stalled');
    expect(await compareDrain(lab, { ignoreDaemonSets: true, deleteEmptyDirData: true })).toBe('stalled');
    // Nothing replaces the bare pods.
    expect(await compareDrain(lab, { ignoreDaemonSets: true, deleteEmptyDirData: true, force: true })).toBe(
      'degraded',
    );
  });

  test('kubectl drain hangs on a closed budget, and gets through a tight one', async () => {
    const lab = await Lockstep.open(plane, 2);
    await lab.deploy('Deployment', { replicas: 4 });
    await lab.budget('budget', { maxUnavailable: 0 });
    expect(await compareDrain(lab, { timeoutMs: 3000 })).toBe('stalled');
    await plane.kubectl(['patch', 'pdb/budget', '-n', lab.namespace, '-p', '{"spec":{"maxUnavailable":1}}']);
    expect(await compareDrain(lab, {})).toBe('completed');
  });

  test.each(Array.from({ length: RANDOM_SCRIPTS }, (_, index) => index + 1))(
    'random script %i',
    async (seed) => {
      expect(await playRandomScript(plane, seed)).toBeGreaterThan(0);
    },
  );
});
