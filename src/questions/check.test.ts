import { join, relative } from 'node:path';
import { expect, it, vi } from 'vitest';
import { runProgram } from '../hosts/cli/program.js';
import { check, load } from '../index.js';
import { fileOf, folderOf } from '../testing/files.js';
import { node, workload } from '../testing/objects.js';

const CLUSTER = 'examples/shop/cluster.yaml';
const web = (cpu) => `# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web:2
          resources:
            requests: {cpu: ${cpu}}
`;

async function run(...args) {
  const written = { stdout: '', stderr: '' };
  const spies = ['stdout', 'stderr'].map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => !!(written[name] += text)),
  );
  await runProgram(['check', '-n', 'shop', ...args]).finally(() => spies.forEach((spy) => spy.mockRestore()));
  const status = process.exitCode ?? 0;
  process.exitCode = undefined;
  return { status, ...written };
}

it.each([
  ['a change that rolls out', web('500m'), ['--assume-complete'], 0],
  ['one that stalls', web('900m'), ['--assume-complete'], 1],
  ['one that is refused', web('lots'), [], 1],
  ['one that the source cannot tell of', web('500m'), [], 3],
  ['empty input', '\n', [], 2],
  ['input that does not parse', `${web('500m')}---\na: [\n`, [], 2],
  ["a chart's values", 'replicas: 2\n', [], 2],
  [
    'a test pod alone',
    'apiVersion: v1\nkind: Pod\nmetadata: {name: a, annotations: {helm.sh/hook: test}}\n',
    [],
    2,
  ],
])('exits as it should on %s', async (_, text, flags, status) => {
  const result = await run('-f', fileOf(text), '--from', CLUSTER, ...flags);
  expect(result.status, result.stdout + result.stderr).toBe(status);
});

it('writes SARIF with paths from the root of the repository', async () => {
  const folder = folderOf({ 'out/a b.yaml': web('900m') });
  vi.stubEnv('GITHUB_WORKSPACE', folder);
  const sarif = async (...flags) =>
    JSON.parse((await run('-f', join(folder, 'out'), '--from', CLUSTER, '-o', 'sarif', ...flags)).stdout);
  const placeOf = ({ runs }) => runs[0].results[0].locations[0].physicalLocation;
  const plain = await sarif();
  expect(plain).toMatchObject({
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { rules: [{ id: 'rollout-stalls' }] } },
        results: [{ ruleIndex: 0, level: 'error' }],
      },
    ],
  });
  expect(placeOf(plain)).toMatchObject({
    artifactLocation: { uri: 'out/a%20b.yaml' },
    region: { startLine: 15 },
  });
  const inChart = await sarif('--chart', relative('.', join(folder, 'deploy/chart')));
  expect(placeOf(inChart).artifactLocation.uri).toBe('deploy/chart/templates/deployment.yaml');
  vi.unstubAllEnvs();
});

it('states the age of an old capture', async () => {
  const heartbeat = new Date(Date.now() - 49.5 * 3_600_000).toISOString();
  const old = node('a');
  old.status.conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: heartbeat }];
  const { stdout } = await run('-f', fileOf(web('1')), '--from', fileOf(JSON.stringify(old)));
  expect(stdout).toContain('The capture is 2d1h old.');
});

it('writes HTML with the problem, and without a value of the release', async () => {
  const secret = '---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {key: marmalade}\n';
  const { stdout } = await run('-f', fileOf(web('900m') + secret), '--from', CLUSTER, '-o', 'html');
  expect(stdout).toContain('exceeded quota: compute');
  expect(stdout).not.toContain('marmalade');
});

it.each([
  ['2', 'inconclusive'],
  ['4', 'completed'],
])(
  'with a second node of %s cores, two new workloads that vie for the first are %s',
  async (cpu, outcome) => {
    const sized = (name, cpu) => workload('Deployment', name, {}, { requests: { cpu } });
    const cluster = await load({ objects: [node('node-1'), node('node-2', { cpu })] });
    const result = await check(cluster, { manifests: [sized('large', '3'), sized('small', '2')] });
    expect(result.outcome).toBe(outcome);
  },
);
