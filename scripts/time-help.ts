// Times the built command's help beside an empty Node.js process, in turns, so that a busy machine slows both alike.
import { spawnSync } from 'node:child_process';
import { builtFile } from '../src/testing/built.js';

const ROUNDS = 41;
const MAX_RATIO = 2;
const CASES = ['--help', 'diagnose --help', 'simulate upgrade --help'];

function timeMs(args: readonly string[]): number {
  const startMs = performance.now();
  if (spawnSync(process.execPath, args).status !== 0) throw new Error(`node ${args.join(' ')} failed`);
  return performance.now() - startMs;
}

const runs = [['-e', ''], ...CASES.map((line) => [builtFile('cli/main.js'), ...line.split(' ')])];
const rounds = Array.from({ length: ROUNDS }, () => runs.map(timeMs));
const [emptyMs = 0, ...mediansMs] = runs.map(
  (_, index) => rounds.map((round) => round[index]!).sort((left, right) => left - right)[ROUNDS >> 1]!,
);

console.log(
  `Node.js ${process.version}; medians of ${ROUNDS}; an empty process takes ${emptyMs.toFixed(0)} ms\n`,
);
console.log('| Command | Time | Times an empty process |\n| --- | --- | --- |');
mediansMs.forEach((ms, index) =>
  console.log(`| ${CASES[index]} | ${ms.toFixed(0)} ms | ${(ms / emptyMs).toFixed(2)} |`),
);
if (mediansMs.some((ms) => ms > MAX_RATIO * emptyMs)) process.exitCode = 1;
