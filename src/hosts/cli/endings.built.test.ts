import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { builtFile, isolatedEnv } from '../../testing/built.js';
import { fileOf, folderOf } from '../../testing/files.js';
import { nodes, workload } from '../../testing/objects.js';

const MAIN = builtFile('cli/main.js');
const EXAMPLE = resolve('examples/cluster.yaml');
const ONE_BLOCK = 'ulimit -f 1;';

/** Runs a script, in which `kd` is the command, in an empty folder that also takes the temporary files. */
function shell(script: string) {
  const cwd = folderOf();
  const kd = `kd() { "$NODE" "$MAIN" "$@"; }; set -o pipefail;`;
  const env = { ...isolatedEnv(cwd), TMPDIR: cwd, NODE: process.execPath, MAIN, EXAMPLE };
  const { status, stderr } = spawnSync('bash', ['-c', kd + script], { cwd, env, encoding: 'utf8' });
  return { status, stderr, cwd, left: readdirSync(cwd, { recursive: true }) };
}

function start(cwd: string, ...args: string[]): ChildProcess {
  const child = spawn(process.execPath, [MAIN, ...args], { cwd, env: { ...isolatedEnv(cwd), TMPDIR: cwd } });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

const until = (holds: () => boolean) => vi.waitUntil(holds, { timeout: 100_000, interval: 2 });
const listOf = (items: readonly object[]) => fileOf(JSON.stringify({ kind: 'List', items }));

describe('a full disk', () => {
  it.each(['diagnose "$EXAMPLE"', 'capture "$EXAMPLE" --out -'])('ends %s with the cause', (command) => {
    expect(shell(`kd ${command} >/dev/full`)).toMatchObject({
      status: 2,
      stderr: 'kubedouble: cannot write the output: the disk is full\n',
    });
  });

  it('leaves no part of a report in the file that standard output goes to', () => {
    const { status, stderr, cwd } = shell(`${ONE_BLOCK} kd diagnose "$EXAMPLE" -o json >report`);
    expect([status, stderr]).toEqual([2, expect.stringContaining('limit on file size')]);
    expect(readFileSync(join(cwd, 'report'), 'utf8')).toBe('');
  });

  it.each([
    ['capture "$EXAMPLE" --out capture', []],
    ['diagnose "$EXAMPLE" --fixes fixes', ['fixes']],
    ['serve "$EXAMPLE" --kubeconfig-out config -- true', []],
    ['serve "$EXAMPLE" -- true', []],
  ])('leaves no file of %s', (command, left) => {
    const run = shell(`ulimit -f 0; kd ${command}`);
    expect(run).toMatchObject({
      status: 2,
      left,
      stderr: expect.stringMatching(/annot write.*limit on file size/),
    });
  });
});

describe('a closed pipe', () => {
  it.each(['stdout', 'stderr'] as const)('on %s costs neither the fixes nor the exit code', async (pipe) => {
    const cwd = folderOf();
    const child = start(
      cwd,
      'diagnose',
      EXAMPLE,
      '--fixes',
      '.',
      '--fail-on',
      'info',
      '--context',
      'ignored',
    );
    child[pipe]!.destroy();
    expect(await once(child, 'exit')).toEqual([1, null]);
    expect(readdirSync(cwd)).toEqual(readdirSync(shell('kd diagnose "$EXAMPLE" --fixes .').cwd));
  });

  it('ends a capture in silence', async () => {
    const child = start(folderOf(), 'capture', EXAMPLE, '--out', '-');
    child.stdout!.destroy();
    expect(await Promise.all([child.stderr!.toArray(), once(child, 'exit')])).toEqual([[], [0, null]]);
  });
});

describe.each(['SIGINT', 'SIGTERM'] as const)('%s', (signal) => {
  it('ends a capture that is being written, and leaves nothing', async () => {
    const data = { noise: randomBytes(2 ** 15).toString('hex') };
    const maps = Array.from({ length: 500 }, (_, n) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `m${n}` },
      data,
    }));
    const cwd = folderOf();
    const child = start(cwd, 'capture', listOf(maps), '--out', 'capture');
    await until(() => readdirSync(cwd).length > 0);
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([null, signal]);
    expect(readdirSync(cwd)).toEqual([]);
  });

  it('ends a simulation that never yields', async () => {
    const manifest = listOf([{ ...workload('Deployment', 'web', { replicas: 190_000 }), spelt: 'wrongly' }]);
    const child = start(folderOf(), 'diagnose', listOf(nodes(2000)), '--apply', manifest);
    // The warning of the misspelt field is the last thing before the run.
    await once(child.stderr!, 'data');
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([null, signal]);
    expect(await child.stdout!.toArray()).toEqual([]);
  });

  it('ends a server, and takes its kubeconfig away', async () => {
    const cwd = folderOf();
    const child = start(cwd, 'serve', EXAMPLE, '--kubeconfig-out', 'config');
    await until(() => readdirSync(cwd).includes('config'));
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([0, null]);
    expect(readdirSync(cwd)).toEqual([]);
  });
});

it('says how to get more heap when it runs out', () => {
  const manifest = listOf([workload('Deployment', 'web', { replicas: 900_000 })]);
  const run = shell(
    `NODE_OPTIONS=--max-old-space-size=64 kd simulate place -f ${manifest} --from "$EXAMPLE"`,
  );
  expect([run.status, run.stderr]).toEqual([
    2,
    expect.stringMatching(/^kubedouble: out of memory.*\n.*-size=\d+.*\n$/),
  ]);
});

it.each([
  ['NODE_OPTIONS=--max-old-space-size=100', /heap that Node.js allows/],
  ['ulimit -d 300000;', /293 MiB that ulimit -d allows/],
  ['ulimit -d 400000;', /391 MiB that ulimit -d allows/],
])('names the limit when a long paste needs more than %s', (limit, message) => {
  const run = shell(`yes 'a b c d e f' | head -c 20000000 | (${limit} kd diagnose -)`);
  expect([run.status, run.stderr]).toEqual([2, expect.stringMatching(message)]);
});
