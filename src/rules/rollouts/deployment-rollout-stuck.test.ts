import { describe, expect, it } from 'vitest';
import { describeContainers } from '../../engine/kubelet/operations.js';
import { settle } from '../../engine/settle.js';
import { fixTitled, subjectNames } from '../../testing/diagnosis.js';
import { afterFix, diagnosisOfText, findingsIn, verdictsOf } from '../../testing/fixes.js';
import { nodes, workload } from '../../testing/objects.js';
import { except, patchSpec, recaptured, running, setImage } from '../../testing/running.js';

const rules = ['deployment-rollout-stuck'];
const NEW_IMAGE = 'registry.example/app:2';
const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } };
const ONE_PER_NODE = {
  'anti-affinity': {
    spec: { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } },
  },
  'host port 80': {
    spec: { containers: [{ name: 'app', image: 'app:1', ports: [{ containerPort: 80, hostPort: 80 }] }] },
  },
  'short of cpu': { requests: { cpu: '3' } },
};

const web = (template, replicas = 3) =>
  running(nodes(3), [workload('Deployment', 'web', { replicas }, template)]);
function updated(cluster, forMs?) {
  setImage(cluster, 'Deployment', 'web', NEW_IMAGE);
  if (forMs) cluster.run({ forMs });
  else settle(cluster);
  return cluster;
}

it('finds that scaling under Recreate in mid-rollout has stopped the controller', () => {
  const cluster = updated(web({}), 1000);
  patchSpec(cluster, 'Deployment', 'web', {
    replicas: 2,
    strategy: { type: 'Recreate', rollingUpdate: null },
  });
  settle(cluster);
  const [finding] = findingsIn(cluster, rules);
  expect(finding.summary).toContain('scaled from 3 to 2 in mid-rollout under Recreate');
  expect(fixTitled(finding, /back to 3 replicas/).proof.verdict).toBe('resolves');
});

it('pairs a rollback with scaling back, and gives no manifest for half of that', () => {
  const cluster = web({});
  setImage(cluster, 'Deployment', 'web', 'app:${TAG}');
  settle(cluster);
  patchSpec(cluster, 'Deployment', 'web', {
    replicas: 2,
    strategy: { type: 'Recreate', rollingUpdate: null },
  });
  settle(cluster);
  const fix = fixTitled(findingsIn(cluster, rules)[0], /^Roll back.*and scale it back/);
  expect([fix.proof.verdict, fix.manifests]).toEqual(['resolves', []]);
});

describe('stays quiet', () => {
  it('on a rollout that is merely under way', () => {
    expect(findingsIn(updated(web({}), 12_000), rules)).toEqual([]);
  });

  it('on a surge pod that is Pending only until an old pod has gone', () => {
    const cluster = web(ONE_PER_NODE['anti-affinity']);
    patchSpec(cluster, 'Deployment', 'web', { strategy: { rollingUpdate: { maxUnavailable: 1 } } });
    expect(findingsIn(updated(cluster, 1000), rules)).toEqual([]);
  });

  it('on more replicas than fit, which is no update', () => {
    expect(findingsIn(web(ONE_PER_NODE['anti-affinity'], 4), rules)).toEqual([]);
  });

  it('on a paused Deployment', () => {
    const cluster = web({});
    patchSpec(cluster, 'Deployment', 'web', { paused: true });
    expect(findingsIn(updated(cluster), rules)).toEqual([]);
  });

  it('on a table that cannot show it, and says what would', () => {
    const { findings, notChecked } = diagnosisOfText(
      '$ kubectl get deploy -n shop\nNAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    3/3     1            3           9d\n',
      rules,
    );
    expect(findings).toEqual([]);
    expect(notChecked).toMatchObject([{ what: expect.stringContaining('shop/web (1 of 3') }]);
  });
});

it.each(Object.entries(ONE_PER_NODE))(
  'finds a surge pod held by %s, a second after it stopped',
  (words, template) => {
    const cluster = updated(web(template), 1000);
    const [finding, ...others] = findingsIn(cluster);
    expect(others).toEqual([]);
    expect(finding).toMatchObject({ rule: rules[0], severity: 'critical' });
    expect(subjectNames(finding)).toEqual(['web', expect.stringMatching(/^web-/)]);
    expect(finding.cause[0].text).toContain(words);
    expect(finding.cause.at(-1).text).toContain('maxUnavailable 0 (25% of 3 replicas, rounded down)');
    for (const title of [/^Let an old pod/, /Recreate/]) {
      const fix = fixTitled(finding, title);
      expect(fix.proof).toMatchObject({ verdict: 'resolves', before: 3, after: 0 });
      expect(findingsIn(afterFix(cluster, fix))).toEqual([]);
    }
  },
);

it("does not claim that a preference gets past the old pods' own required anti-affinity", () => {
  const [finding] = findingsIn(updated(web(ONE_PER_NODE['anti-affinity'])), rules);
  expect(verdictsOf(finding).filter((each) => /preferred/.test(each))).toEqual([
    expect.stringMatching(/^resolves: .*preferred.*maxUnavailable: 1/),
  ]);
});

it('offers no strategy that would stop the old pods for nothing', () => {
  const cluster = web({});
  const containers = [{ name: 'app', resources: { requests: { cpu: '64' } } }];
  patchSpec(cluster, 'Deployment', 'web', { template: { spec: { containers } } });
  settle(cluster);
  const [finding] = findingsIn(cluster, rules);
  expect(verdictsOf(finding).join()).not.toMatch(/maxUnavailable|Recreate/);
});

it('reports new pods that cannot be pulled once, and proves the rollback', () => {
  const cluster = web({});
  describeContainers(cluster, { image: NEW_IMAGE }, { pullError: 'manifest unknown' });
  const [finding, ...others] = findingsIn(updated(cluster));
  expect(others).toEqual([]);
  expect(finding).toMatchObject({ rule: rules[0], summary: expect.stringMatching(/ImagePull/) });
  expect(fixTitled(finding, /^Roll back/).proof).toMatchObject({ verdict: 'resolves', after: 0 });
});

it("takes in the chain of a new pod's own fault", () => {
  const cluster = web({});
  describeContainers(
    cluster,
    { image: NEW_IMAGE },
    { exit: { afterMs: 1000, code: 137, reason: 'OOMKilled' } },
  );
  const [own] = findingsIn(updated(cluster), ['container-oom-loop']);
  const [finding, ...others] = findingsIn(cluster);
  expect(others).toEqual([]);
  expect(finding.rule).toBe(rules[0]);
  expect(finding.cause.slice(0, own.cause.length)).toEqual(own.cause);
});

it('does without the ReplicaSets', () => {
  const cluster = recaptured(updated(web(ONE_PER_NODE['short of cpu'])), except('ReplicaSet'));
  const [finding] = findingsIn(cluster, rules);
  expect(fixTitled(finding, /maxUnavailable: 1/).proof.verdict).toBe('resolves');
});

it('believes a missed deadline where the source has no pods, and says that the cause is open', () => {
  const cluster = recaptured(updated(web(ONE_PER_NODE['short of cpu'])), except('Pod', 'Node'));
  const [finding] = findingsIn(cluster, rules);
  expect(finding.summary).toContain('past its deadline');
  expect(finding.cause[0]).toMatchObject({ basis: 'assumed', check: expect.stringContaining('kubectl get') });
});
