import { expect, it } from 'vitest';
import { applyAction } from '../../engine/actions.js';
import { applyObject } from '../../engine/apply.js';
import { settle } from '../../engine/settle.js';
import { findingsIn, verdictsOf } from '../../testing/fixes.js';
import { enforcing, limitRange } from '../../testing/limits.js';
import { node, nodes, pod, workload } from '../../testing/objects.js';
import { budget, recaptured, running, setImage } from '../../testing/running.js';

const web = (replicas, cpu, name = 'web') =>
  workload('Deployment', name, { replicas }, { requests: { cpu } });

it('offers more replicas under a full quota only together with a higher quota', () => {
  const quota = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'team' },
    spec: { hard: { 'requests.cpu': '200m' } },
  };
  const cluster = running(nodes(3), [quota, web(2, '100m'), budget('web', 'web', { minAvailable: 2 })]);
  const [{ fixes }] = findingsIn(cluster, ['drain-blocked']);
  const scaling = fixes.filter(({ title }) => title.startsWith('Scale'));
  expect(
    scaling.map(({ proof, actions }) => [proof.verdict, ...actions.map(({ target }) => target.kind)]),
  ).toEqual([
    ['resolves', 'ResourceQuota', 'Deployment'],
    ['no-effect', 'Deployment'],
  ]);
  expect(scaling[1].proof.worse[0]).toContain('exceeded quota');
});

it('does not resolve a finding whose workload stays down for the cause of another', () => {
  const volumes = [{ name: 'logs', hostPath: { path: '/var/log' } }];
  const cluster = running(nodes(2), [workload('Deployment', 'agent', {}, { spec: { volumes } })]);
  for (const manifest of [limitRange({ type: 'Container', max: { cpu: '1' } }), enforcing('baseline')])
    applyObject(cluster, manifest);
  const containers = [{ name: 'app', image: 'app:1', resources: { limits: { cpu: '2' } } }];
  applyObject(cluster, workload('StatefulSet', 'db', {}, { spec: { volumes, containers } }));
  settle(cluster);
  const limited = findingsIn(cluster).find(({ summary }) => summary.includes('LimitRange'));
  expect(limited.fixes.map(({ proof }) => [proof.verdict, proof.reason])).toContainEqual([
    'improves',
    'StatefulSet default/db still has 0 of 1 pods ready, for another cause.',
  ]);
  expect(limited.fixes.map(({ proof }) => proof.verdict)).not.toContain('resolves');
});

it('does not blame a stuck rollout for a budget that stays closed after it', () => {
  const cluster = running(nodes(2), [web(2, '3'), budget('web', 'web', { minAvailable: 2 })]);
  setImage(cluster, 'Deployment', 'web', 'app:2');
  settle(cluster);
  const hasBudget = ({ subjects }) => subjects.some(({ kind }) => kind === 'PodDisruptionBudget');
  expect(findingsIn(cluster).map((finding) => [finding.rule, hasBudget(finding)])).toEqual([
    ['deployment-rollout-stuck', false],
    ['drain-blocked', true],
  ]);
});

it('moves a bare pod that a priority class would evict for good', () => {
  const cluster = running(
    [...nodes(2), pod('build', { on: 'node-1', requests: { cpu: '3950m' } })],
    [workload('DaemonSet', 'agent', {}, { requests: { cpu: '100m' } })],
  );
  applyAction(cluster, { type: 'create', manifest: { ...nodes(3, { cpu: '8' })[2] } });
  settle(cluster);
  const [finding] = findingsIn(cluster);
  expect(verdictsOf(finding)).toContainEqual(
    expect.stringMatching(/^resolves: .*priority class.*, and move default\/build/),
  );
  const harmful = finding.fixes.find(({ proof }) => proof.availability[0]?.harm === 'gone');
  expect(harmful).toMatchObject({ kind: 'workaround', proof: { verdict: 'improves' } });
});

it('edits no workload in a fix but those that its finding or its title names', () => {
  const names = ['a', 'b', 'c'];
  const cluster = running(
    nodes(2),
    names.map((name) => web(2, '100m', name)),
  );
  const image = 'registry.example/app:2';
  applyAction(cluster, { type: 'describe-containers', image, exit: { after: '1s', code: 1 } });
  for (const name of names) setImage(cluster, 'Deployment', name, image);
  settle(cluster);
  const findings = findingsIn(cluster);
  expect(findings.flatMap(({ fixes }) => fixes).length).toBeGreaterThan(0);
  for (const { fixes, subjects } of findings) {
    expect(new Set(fixes.map(({ title }) => title)).size).toBe(fixes.length);
    for (const { title, actions } of fixes) {
      const others = actions.map(({ target }) => target.name).filter((name) => name !== subjects[0].name);
      expect(others.filter((name) => !title.includes(`default/${name}`))).toEqual([]);
    }
  }
});

const podQuota = (pods) => ({
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  metadata: { name: 'team' },
  spec: { hard: { pods } },
});

it('does not resolve a finding whose workload gains a pod and stays short', () => {
  const cluster = running(
    [...nodes(1), node('off', { spec: { unschedulable: true } })],
    [podQuota('2'), web(3, '3')],
  );
  const waiting = findingsIn(cluster).find(({ rule }) => rule === 'pod-unschedulable');
  const { proof } = waiting.fixes.find(({ title }) => title.startsWith('Uncordon'));
  expect(proof.verdict).toBe('improves');
  expect(proof.reason).toBe('Deployment default/web still has 2 of 3 pods ready, for another cause.');
});

it.each([
  ['2', 'improves'],
  ['4', 'resolves'],
])('with a second node of %s cores, a fix that lets two workloads start at once %s', (cpu, verdict) => {
  const sized = [web(1, '2', 'small'), web(1, '3', 'large')];
  const cluster = running([node('node-1'), node('node-2', { cpu })], [podQuota('0'), ...sized]);
  const [{ fixes }] = findingsIn(cluster, ['pods-refused']);
  expect(fixes[0].proof.verdict).toBe(verdict);
  expect(/runs failed/.test(fixes[0].proof.reason)).toBe(verdict === 'improves');
});

it('does not resolve a refusal that is yet to come while the workload is short for another cause', () => {
  const cluster = running(nodes(1), [web(2, '3')]);
  applyObject(cluster, podQuota('1'));
  settle(cluster);
  const [{ fixes }] = findingsIn(cluster, ['pods-refused']);
  expect([fixes[0].proof.verdict, fixes[0].proof.reason]).toEqual([
    'improves',
    'Deployment default/web still has 1 of 2 pods ready, for another cause.',
  ]);
});

it('does not resolve the Pending pod that closes a budget with a fix that still leaves the drain stuck', () => {
  const term = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'kubernetes.io/hostname' };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const apart = workload('Deployment', 'web', { replicas: 2 }, { spec: { affinity } });
  const cluster = running(nodes(1), [apart, budget('web', 'web', { maxUnavailable: 1 })]);
  const [{ fixes }] = findingsIn(cluster);
  const proofOf = (words) => fixes.find(({ title }) => title.includes(words)).proof;
  expect(proofOf('preferred')).toMatchObject({
    verdict: 'improves',
    reason: expect.stringMatching(/^Even so, a drain of node-1 does not finish\. Cannot evict pod/),
  });
  expect(proofOf('Add 1 node').verdict).toBe('resolves');
});

it("does not resolve a blocked drain that costs one of the budgets' Jobs its life, with the fix or without", () => {
  const job = workload('Job', 'train', { backoffLimit: 0 }, { spec: { restartPolicy: 'Never' } });
  const all = budget('all', 'web', { selector: {}, minAvailable: 0 });
  const verdictsWith = (...jobs) => {
    const cluster = running(nodes(1), [web(1, '1'), all, budget('web', 'web', { minAvailable: 0 })]);
    for (const each of jobs) applyObject(cluster, each);
    cluster.run({ forMs: 20_000 });
    applyObject(cluster, node('node-2'));
    return findingsIn(recaptured(cluster), ['drain-blocked'])[0].fixes.map(
      ({ proof }) => proof.reason ?? proof.verdict,
    );
  };
  expect(verdictsWith()).toContain('resolves');
  expect(
    verdictsWith({ ...job, apiVersion: 'batch/v1', spec: { ...job.spec, selector: undefined } }),
  ).toContain('Even so, Job default/train does not get its pods back after a drain of node-1.');
});
