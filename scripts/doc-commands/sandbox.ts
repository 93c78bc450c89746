import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installKubernetes, installTool, NEWEST_LAB_VERSION } from '../../lab/binaries.js';
import { isolatedEnv, linkPrograms } from '../../src/testing/built.js';
import { STAND_IN_PROGRAMS, standIns } from './stand-ins.js';

export interface Outcome {
  readonly status: number | null;
  /** Standard output and error, as a terminal would show them. */
  readonly output: string;
}

/** What `serve` prints once it is up, and `watch` once it has judged the cluster. */
const READY = /Ctrl-C stops it|msg=finding /;

/** A server stays in the foreground, and `watch` takes a free port in place of its usual one. */
function inForeground(line: string): string {
  return line.replace(/ &(\s+#.*)?$/, '').replace(/double watch\b/, '$& --listen 127.0.0.1:0');
}

/** Puts the programs and the stand-in files under `root`, for every sandbox to use. */
export async function prepareSandboxes(root: string): Promise<void> {
  const [bin, files] = [linkPrograms(join(root, 'bin')), join(root, 'files')];
  symlinkSync(join(await installKubernetes(NEWEST_LAB_VERSION), 'kubectl'), join(bin, 'kubectl'));
  symlinkSync(await installTool('openshift-cli', 'oc'), join(bin, 'oc'));
  symlinkSync(await installTool('kubernetes-helm', 'helm'), join(bin, 'helm'));
  for (const [name, line] of Object.entries(STAND_IN_PROGRAMS))
    writeFileSync(join(bin, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  mkdirSync(join(files, '.config/fish/completions'), { recursive: true });
  for (const folder of ['examples', 'deploy']) cpSync(folder, join(files, folder), { recursive: true });
  for (const [name, content] of Object.entries(await standIns())) writeFileSync(join(files, name), content);
}

/** A folder that is also HOME, with the stand-in files. Its kubeconfig is `kubeconfig` under the root. */
export class Sandbox {
  private readonly options: { cwd: string; env: NodeJS.ProcessEnv };
  private readonly stops: (() => Promise<unknown>)[] = [];
  private readonly exports: string[] = [];

  constructor(root: string) {
    const cwd = mkdtempSync(join(root, 'home-'));
    cpSync(join(root, 'files'), cwd, { recursive: true });
    this.options = {
      cwd,
      env: { ...isolatedEnv(cwd, join(root, 'bin', 'kubedouble')), KUBECONFIG: join(root, 'kubeconfig') },
    };
  }

  async exec(program: string, args: readonly string[]): Promise<void> {
    await promisify(execFile)(program, args, { ...this.options, maxBuffer: 2 ** 26 });
  }

  /** Ends with the line, or when a server in it is up. */
  run(line: string, { isServer = false } = {}): Promise<Outcome> {
    const script = [...this.exports, isServer ? inForeground(line) : line].join('\n');
    if (line.startsWith('export ')) this.exports.push(line);
    const child = spawn('bash', ['-o', 'pipefail', '-c', script], {
      ...this.options,
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const closed = once(child, 'close');
    const stop = (): Promise<unknown> => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!);
      return closed;
    };
    this.stops.push(stop);
    return new Promise((resolve) => {
      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text: string) => {
          output += text;
          if (isServer && READY.test(output)) resolve({ status: 0, output });
        });
      }
      void closed.then(() => resolve({ status: child.exitCode, output }));
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.stops.map((stop) => stop()));
  }
}
