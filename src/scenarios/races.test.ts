import { expect, test } from 'vitest';
import { applyObject } from '../engine/apply.js';
import { refTo } from '../kube/reference.js';
import { toView } from '../kube/view.js';
import { autoscaler } from '../testing/jobs.js';
import { node, nodes, pod, workload } from '../testing/objects.js';
import { budget, running } from '../testing/running.js';
import { simulateDrain } from './drain/drain.js';
import { inSeveralOrders, otherOrders } from './races.js';
import { simulateRollout } from './rollout/rollout.js';
import { simulateUpgrade } from './upgrade/upgrade.js';

/** Both pods start on node-1, which is by far the emptiest. */
function drainOnto(...cpus) {
  const cluster = running(
    [node('node-1', { cpu: '64' }), ...cpus.map((cpu, index) => node(`spare-${index}`, { cpu }))],
    [
      workload('Deployment', 'large', { replicas: 1 }, { requests: { cpu: '3' } }),
      workload('Deployment', 'small', { replicas: 1 }, { requests: { cpu: '2' } }),
    ],
  );
  expect(cluster.store.podsOn('node-1')).toHaveLength(2);
  return inSeveralOrders(cluster, (each) => simulateDrain(each, { nodes: ['node-1'] }));
}

test('a drain that fits only if the large pod is placed first is inconclusive, and shows how it fails', () => {
  const result = drainOnto('4', '2');
  expect(result.outcome).toBe('inconclusive');
  expect(result.summary).toMatch(/^Deployment default\/large ends with 0 of 1 .* [1-7] of 8 runs failed/);
});

test('a drain that fits in any order completes, and one that fits in none is degraded', () => {
  expect(drainOnto('4', '4').outcome).toBe('completed');
  expect(drainOnto('4').outcome).toBe('degraded');
});

test('an upgrade is inconclusive if a waiting pod gets its node back only where the next drain is not at once', () => {
  const sized = (name, cpu) => workload('Deployment', name, { replicas: 1 }, { requests: { cpu } });
  const cluster = running(
    [node('node-1', { cpu: '3' }), node('node-2', { cpu: '2' })],
    [sized('large', '3'), sized('small', '2')],
  );
  expect(simulateUpgrade(cluster, {}).outcome).toBe('degraded');
  const result = inSeveralOrders(cluster, (each) => simulateUpgrade(each, {}));
  expect(result.outcome).toBe('inconclusive');
  expect(result.summary).toMatch(/^Deployment default\/large ends with 0 of 1 .* runs failed/);
});

test('a run in which a pod waits for room is made in more orders than one in which none does', () => {
  const runsOnto = (cpu) => {
    const cluster = running(
      [node('node-1', { cpu: '64' }), node('node-2', { cpu })],
      ['3', '1'].map((size) => workload('Deployment', `web-${size}`, {}, { requests: { cpu: size } })),
    );
    let runs = 0;
    inSeveralOrders(cluster, (each) => {
      runs++;
      return simulateDrain(each, { nodes: ['node-1'] });
    });
    return runs;
  };
  expect([runsOnto('4'), runsOnto('2')]).toEqual([8, 32]);
});

test("a drain is run with either pod getting a budget's one disruption first", () => {
  const sized = (name, cpu) =>
    workload('Deployment', name, { replicas: 1 }, { requests: { cpu }, labels: { tier: 'app' } });
  const shared = budget('tier', 'none', { maxUnavailable: 1, selector: { matchLabels: { tier: 'app' } } });
  const cluster = running(
    [node('node-1', { cpu: '64' }), node('spare', { cpu: '2' })],
    [sized('large', '3'), sized('small', '1'), shared],
  );
  const outcomes = new Set();
  inSeveralOrders(
    cluster,
    (each) => {
      const result = simulateDrain(each, { nodes: ['node-1'] });
      outcomes.add(result.outcome);
      return result;
    },
    () => true,
  );
  expect(outcomes).toEqual(new Set(['stalled', 'degraded']));
});

test.each([
  ['1.30.3', 12],
  ['1.34.3', 310],
])(
  'on %s, pods that must stay together are down for %i s when their only node is drained',
  (kubernetesVersion, seconds) => {
    const near = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'kubernetes.io/hostname' };
    const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [near] } };
    const durations = { podStopMs: 2000, podStartMs: 10_000 };
    const cluster = running(
      [node('node-1'), node('node-2')],
      [workload('Deployment', 'web', { replicas: 2 }, { spec: { affinity } })],
      { kubernetesVersion, durations },
    );
    const { outcome, availability } = simulateDrain(cluster, {
      nodes: [cluster.store.list('Pod')[0].spec.nodeName],
    });
    expect(outcome).toBe('completed');
    expect(availability[0].secondsDown).toBeCloseTo(seconds, -1);
  },
);

test('a rollout is inconclusive if it has room only until its autoscaler puts a dropped replica back', () => {
  const web = (replicas, image) =>
    workload('Deployment', 'web', { replicas }, { image, requests: { cpu: '2' } });
  const cluster = running([...nodes(2, { cpu: '3' }), autoscaler('web', 2, 5)], [web(2, 'app:1')]);
  applyObject(cluster, web(1, 'app:2'));
  const roll = (each) => simulateRollout(each, { workload: refTo('Deployment', 'web', 'default') });
  expect([roll(cluster).outcome, inSeveralOrders(cluster, roll).outcome]).toEqual([
    'stalled',
    'inconclusive',
  ]);
});

test('of two pods that started in the same second, either is preempted in some order', () => {
  const tenant = (name) => pod(name, { on: 'node-1', requests: { cpu: '2' } });
  const cluster = running([node('node-1', { cpu: '4' }), tenant('a'), tenant('b')]);
  const urgent = toView(pod('urgent', { requests: { cpu: '2' }, spec: { priority: 100 } }));
  const victims = Array.from(
    otherOrders(cluster, 1, 7),
    (fork) => fork.scheduler.judge(urgent).failure.candidates[0].victims[0].metadata.name,
  );
  expect(new Set(victims)).toEqual(new Set(['a', 'b']));
});

test("from 1.32, a new pod that an old one's anti-affinity kept away waits five minutes after that has gone", () => {
  const apart = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'kubernetes.io/hostname' };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };
  const web = (spec) =>
    workload(
      'Deployment',
      'web',
      { replicas: 1, strategy: { rollingUpdate: { maxUnavailable: 1 } } },
      { spec },
    );
  const minutesOn = (kubernetesVersion) => {
    const cluster = running(nodes(1), [web({ affinity })], {
      kubernetesVersion,
      durations: { podStopMs: 2000 },
    });
    applyObject(cluster, web({}));
    return Math.round(
      simulateRollout(cluster, { workload: refTo('Deployment', 'web', 'default') }).seconds / 60,
    );
  };
  expect([minutesOn('1.30.3'), minutesOn('1.34.3')]).toEqual([0, 5]);
});
