import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const KEPT_LOG_LINES = 40;

export interface Daemon {
  readonly pid: number | undefined;
  /** How it ended: a signal's name, or words such as `exit code 0`. */
  readonly ending: Promise<string>;
  /** Throws, with the end of its log, if the program has ended. */
  assertRunning(): void;
  recentLog(): string;
  stop(): Promise<void>;
}

export interface CommandResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/**
 * Has a shell run `script` when this process ends, and returns the function that calls that off.
 * The shell waits on a pipe, which closes however we die: no handler of ours would survive a SIGKILL.
 */
function onOurDeath(script: string, argument: string): () => void {
  const watchdog = spawn('sh', ['-c', `read -r dismissed || { ${script}; }`, 'watchdog', argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watchdog.stdin.on('error', () => undefined);
  watchdog.unref();
  return () => {
    if (!watchdog.stdin.writableEnded) watchdog.stdin.end('\n');
  };
}

/** Starts a long-running program that cannot outlive this process. */
export function startDaemon(program: string, args: string[], onLine?: (line: string) => void): Daemon {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const dismissWatchdog = child.pid ? onOurDeath('kill -9 "$1"', String(child.pid)) : undefined;
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      if (lines.push(line) > KEPT_LOG_LINES) lines.shift();
      onLine?.(line);
    });
  }
  let ending: string | undefined;
  const ended = new Promise<void>((resolve) => {
    const end = (how: string): void => {
      ending ??= how;
      dismissWatchdog?.();
      resolve();
    };
    child.on('error', (error) => end(error.message));
    child.on('close', (code, signal) => end(signal ?? `exit code ${code}`));
  });
  const recentLog = (): string => lines.map((line) => line.slice(0, 500)).join('\n');
  return {
    pid: child.pid,
    ending: ended.then(() => ending!),
    recentLog,
    assertRunning() {
      if (ending) throw new Error(`${basename(program)} ended (${ending}):\n${recentLog()}`);
    },
    stop() {
      // Its data is thrown away, so there is nothing that a graceful shutdown would save.
      child.kill('SIGKILL');
      return ended;
    },
  };
}

/** Runs a program to its end. A non-zero exit is a result, not an error. */
export function runCommand(program: string, args: string[], input = ''): Promise<CommandResult> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args);
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
    child.stdin.on('error', () => undefined).end(input);
    child.on('error', reject);
    child.on('close', (code) => resolve({ code, ...output }));
  });
}

/** A private folder that goes when `remove` is called or this process ends. */
export function scratchDirectory(): { path: string; remove(): void } {
  const path = mkdtempSync(join(tmpdir(), 'kubedouble-lab-'));
  const dismissWatchdog = onOurDeath('sleep 1; rm -rf -- "$1"', path);
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true });
      dismissWatchdog();
    },
  };
}

/** Distinct loopback ports that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const listen = (): Promise<Server> =>
    new Promise((resolve, reject) => {
      const server = createServer().on('error', reject);
      server.listen(0, '127.0.0.1', () => resolve(server));
    });
  const servers = await Promise.all(Array.from({ length: count }, listen));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

/** Polls until `check` gives something truthy, and returns that. An error from `check` ends the wait. */
export async function waitFor<T>(
  what: string,
  check: () => T | Promise<T>,
  { timeoutMs = 120_000, intervalMs = 50 } = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadlineMs = Date.now() + timeoutMs;
  for (;;) {
    const found = await check();
    if (found) return found as Exclude<NonNullable<T>, false>;
    if (Date.now() > deadlineMs) throw new Error(`Gave up after ${timeoutMs / 1000} s waiting for ${what}.`);
    await sleep(intervalMs);
  }
}
