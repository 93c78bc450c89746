import { fork } from 'node:child_process';

export interface Job {
  readonly target: string;
  readonly sources: readonly string[];
  /** That of the first case. Each further case takes the next. */
  readonly seed: number;
  readonly durationMs: number;
  /** Run the one case, make its input as small as will still fail, and show it. */
  readonly replay: boolean;
}

/** A worker sends one as it starts a case, and another with `error` if the case fails. */
export interface Report {
  readonly seed: number;
  readonly input?: string;
  readonly error?: string;
}

export interface Outcome {
  readonly cases: number;
  readonly failures: readonly Report[];
}

/** Gives the last case that the worker began. One that hangs or kills the worker counts as failed. */
function runWorker(worker: string | URL, job: Job, hangMs: number, failures: Report[]): Promise<Report> {
  const child = fork(worker, [JSON.stringify(job)], { stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
  let last: Report | undefined;
  let watchdog: NodeJS.Timeout | undefined;
  let stderr = '';
  child.stderr!.on('data', (chunk) => (stderr += String(chunk)));
  child.on('message', (report: Report) => {
    last = report;
    if (report.error !== undefined) failures.push(report);
    watchdog = watchdog?.refresh() ?? setTimeout(() => child.kill('SIGKILL'), hangMs);
  });
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      clearTimeout(watchdog);
      if (!last) return reject(new Error(`${job.target} did not start: ${stderr}`));
      const error = child.killed
        ? `It hangs: no answer in ${hangMs / 1000} s`
        : `The process died: ${stderr.trim()}`;
      if (code !== 0) failures.push({ ...last, error });
      resolve(last);
    });
  });
}

/** Runs a target for its time. After a hang or a death, a new worker goes on with the next case. */
export async function supervise(worker: string | URL, job: Job, hangMs: number): Promise<Outcome> {
  const failures: Report[] = [];
  const endMs = performance.now() + job.durationMs;
  let { seed } = job;
  do {
    const durationMs = endMs - performance.now();
    seed = (await runWorker(worker, { ...job, seed, durationMs }, hangMs, failures)).seed + 1;
  } while (!job.replay && performance.now() < endMs);
  return { cases: seed - job.seed, failures };
}
