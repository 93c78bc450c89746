import fc from 'fast-check';
import type { Job, Report } from './supervise.js';
import type { Target } from './target.js';
import { TARGETS } from './targets.js';

/** Runs cases in a process of its own, which the supervisor can end when one hangs. */

const SHRINK_MS = 20_000;

function tell(report: Report): Promise<unknown> {
  return new Promise((resolve) => process.send!(report, resolve));
}

function describe(target: Target, input: unknown): string {
  return target.describe?.(input) ?? JSON.stringify(input);
}

/** A case is the first input of its seed, so that one number reproduces it. */
async function runCase(target: Target, seed: number, { replay }: Job): Promise<void> {
  const property = fc.asyncProperty(target.arbitrary, async (input) => {
    await tell({ seed, input: replay ? describe(target, input) : undefined });
    await target.check(input);
  });
  const shrinking = replay ? { interruptAfterTimeLimit: SHRINK_MS } : { endOnFailure: true };
  const { counterexample, errorInstance } = await fc.check(property, {
    seed,
    numRuns: 1,
    unbiased: true,
    ...shrinking,
  });
  if (!counterexample) return;
  const error = errorInstance instanceof Error ? errorInstance.stack! : String(errorInstance);
  await tell({ seed, error, input: replay ? describe(target, counterexample[0]) : undefined });
}

const job = JSON.parse(process.argv[2]!) as Job;
const target = await TARGETS.get(job.target)!(job.sources);
const endMs = performance.now() + job.durationMs;
let seed = job.seed;
do await runCase(target, seed++, job);
while (!job.replay && performance.now() < endMs);
process.disconnect();
