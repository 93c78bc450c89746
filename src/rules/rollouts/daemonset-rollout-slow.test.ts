import { describe, expect, it } from 'vitest';
import { refTo } from '../../kube/reference.js';
import { simulateRollout } from '../../scenarios/rollout/rollout.js';
import { findingsOf, fixTitled, onlyFinding } from '../../testing/diagnosis.js';
import { afterFix, diagnosisOfText, findingsIn, verdictsOf } from '../../testing/fixes.js';
import { merged, nodes, pod, workload } from '../../testing/objects.js';
import { running } from '../../testing/running.js';

const rules = ['daemonset-rollout-slow'];
const ref = refTo('DaemonSet', 'agent', 'default');

/** A DaemonSet by itself, as its status describes it. */
function recorded(count, spec = {}, template = {}) {
  const status = {
    desiredNumberScheduled: count,
    currentNumberScheduled: count,
    updatedNumberScheduled: count,
    numberReady: count,
    numberAvailable: count,
  };
  return merged(workload('DaemonSet', 'agent', spec, template), { status });
}

/** Twenty pods that each took two minutes to become ready, on nodes that came up at midnight. */
function slowStarters(hour) {
  const [startTime, lastTransitionTime] = ['00', '02'].map((minute) => `2025-03-01T${hour}:${minute}:00Z`);
  const status = { startTime, conditions: [{ type: 'Ready', status: 'True', lastTransitionTime }] };
  const pods = nodes(20).map((_, index) =>
    pod(`agent-${index}`, {
      on: `node-${index + 1}`,
      owner: 'DaemonSet/agent',
      metadata: { creationTimestamp: startTime },
      status,
    }),
  );
  return [...nodes(20), recorded(20), ...pods];
}

describe('stays quiet', () => {
  it.each([
    ['50 waves', [recorded(50)]],
    ['a percentage', [recorded(5000, { updateStrategy: { rollingUpdate: { maxUnavailable: '10%' } } })]],
    ['OnDelete', [recorded(500, { updateStrategy: { type: 'OnDelete' } })]],
    ['one long wave', [recorded(1, { minReadySeconds: 7200 })]],
    ['pods that were slow only because their nodes were starting', slowStarters('00')],
  ])('on %s', (_, objects) => {
    expect(findingsOf(objects, { rules })).toEqual([]);
  });

  it('on a table, which does not show the strategy, and says what would', () => {
    const text =
      '$ kubectl get ds -n net\nNAME    DESIRED   CURRENT   READY   UP-TO-DATE   AVAILABLE   NODE SELECTOR   AGE\nagent   250       250       250     250          250         <none>          40d\n';
    expect(diagnosisOfText(text, rules)).toMatchObject({
      findings: [],
      notChecked: [{ needs: expect.stringContaining(' ds ') }],
    });
  });
});

it('forecasts the waves that a run takes, before and after each fix', () => {
  const cluster = running(nodes(60), [workload('DaemonSet', 'agent')]);
  const [finding, ...others] = findingsIn(cluster);
  expect(others).toEqual([]);
  expect(finding.summary).toContain('60 waves and about 10m');
  expect(simulateRollout(cluster, { workload: ref })).toMatchObject({ waves: 60, seconds: 600 });
  for (const title of [/maxUnavailable to 10%.*10 waves and about 1m40s/, /maxSurge to 10%/]) {
    const fix = fixTitled(finding, title);
    expect(fix.proof).toMatchObject({ verdict: 'resolves', metric: 'waves', before: 60, after: 10 });
    expect(simulateRollout(afterFix(cluster, fix), { workload: ref })).toMatchObject({
      waves: 10,
      seconds: 100,
    });
    expect(findingsIn(afterFix(cluster, fix))).toEqual([]);
  }
});

it('counts time as well as waves', () => {
  expect(onlyFinding(slowStarters('05'), { rules }).summary).toContain('20 waves and about 40m');
  const finding = onlyFinding([recorded(12, { minReadySeconds: 300 })], { rules });
  expect(finding.cause[1].basis).toBe('assumed');
  expect(verdictsOf(finding)[0]).toMatch(/^resolves: Set maxUnavailable to 20%/);
});

it.each([
  [
    'a host port',
    { spec: { containers: [{ name: 'app', ports: [{ containerPort: 80, hostPort: 80 }] }] } },
    {},
  ],
  ['a cluster from before surge', {}, { kubernetesVersion: '1.21.2' }],
])('offers no surge with %s', (_, template, options) => {
  const finding = onlyFinding([recorded(250, {}, template)], { rules, ...options });
  expect(verdictsOf(finding)).toEqual([expect.stringMatching(/^resolves: Set maxUnavailable/)]);
});
