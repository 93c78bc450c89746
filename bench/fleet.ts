// `kubedouble fleet` on a large hub, beside a bare client and a cache of all Secrets. It exits 1 if a target is missed.
import { Command } from 'commander';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { LabHub } from '../lab/fleet/lab-hub.js';
import { positiveInteger } from '../lab/options.js';
import { BenchHub, type Measurement } from './fleet-hub.js';

const MIB = 2 ** 20;
const TARGET = { timeRatio: 3, rssMib: 200, largeRssMib: 256, doublingPercent: 5 };

const program = new Command('npm run bench:fleet --')
  .option('--clusters <n>', 'clusters on the hub', positiveInteger, 3619)
  .option('--large <n>', 'clusters on the large hub', positiveInteger, 10_000)
  .option('--unrelated <n>', 'unrelated Secrets of 20 KB, before they are doubled', positiveInteger, 30_000)
  .option('--runs <n>', 'runs to take the median of, on all but the large hub', positiveInteger, 3)
  .option(
    '--command <file>',
    'the built command',
    fileURLToPath(new URL('../dist/cli/main.js', import.meta.url)),
  )
  .parse();
const { clusters, large, unrelated, runs, command } = program.opts<{
  clusters: number;
  large: number;
  unrelated: number;
  runs: number;
  command: string;
}>();
if (!existsSync(command)) program.error(`${command} is missing. Run npm run build first.`, { exitCode: 2 });
if (large < clusters) program.error('--large must be at least --clusters.', { exitCode: 2 });

function median(values: readonly number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1]!;
}

function medianOf(all: readonly Measurement[]): Measurement {
  return {
    seconds: median(all.map(({ seconds }) => seconds)),
    requests: median(all.map(({ requests }) => requests)),
    peakRssBytes: median(all.map(({ peakRssBytes = 0 }) => peakRssBytes)),
  };
}

function printRow(...cells: readonly (string | number)[]): void {
  console.log(`| ${cells.map((cell) => cell.toLocaleString('en-US')).join(' | ')} |`);
}

interface Stage {
  readonly timeRatio: number;
  readonly medianRssMib: number;
  readonly highestRssMib: number;
}

async function measure(
  bench: BenchHub,
  clusterCount: number,
  unrelatedCount: number,
  runCount: number,
): Promise<Stage> {
  const show = (client: string, { seconds, requests, peakRssBytes }: Measurement): void => {
    const rss = peakRssBytes ? `${Math.round(peakRssBytes / MIB).toLocaleString('en-US')} MiB` : '';
    printRow(clusterCount, unrelatedCount, client, `${seconds.toFixed(1)} s`, requests, rss);
  };
  await bench.growTo(clusterCount, unrelatedCount);
  const [bare, fleet]: [Measurement[], Measurement[]] = [[], []];
  for (let run = 0; run < runCount; run++) {
    bare.push(await bench.runBareClient());
    fleet.push(await bench.runFirstSync());
  }
  const restart = await bench.runRestart();
  show('Bare client, creating only', medianOf(bare));
  show('`fleet`, first sync', medianOf(fleet));
  show('`fleet`, restart', restart);
  show('Paged cache of all Secrets, reading only', await bench.runCacheOfAll());
  return {
    timeRatio: medianOf(fleet).seconds / medianOf(bare).seconds,
    medianRssMib: medianOf(fleet).peakRssBytes! / MIB,
    highestRssMib: Math.max(...[...fleet, restart].map(({ peakRssBytes }) => peakRssBytes!)) / MIB,
  };
}

function judge(what: string, value: number, limit: number, unit: string): void {
  const met = value <= limit;
  if (!met) process.exitCode = 1;
  printRow(what, `${value.toFixed(1)}${unit}`, `${limit}${unit}`, met ? 'met' : 'MISSED');
}

// The doubled Secrets come close to etcd's default quota of 2 GiB.
process.env.ETCD_QUOTA_BACKEND_BYTES = String(8192 * MIB);
const hub = await LabHub.start();
const bench = new BenchHub(hub, command);
try {
  console.log(
    `Node.js ${process.version}, Kubernetes ${hub.plane.version}, ${cpus().length} x ${cpus()[0]?.model}\n`,
  );
  printRow('Clusters', 'Unrelated Secrets', 'Client', 'Time', 'Requests', 'Peak RSS');
  printRow('---:', '---:', '---', '---:', '---:', '---:');
  const usual = await measure(bench, clusters, unrelated, runs);
  const doubled = await measure(bench, clusters, 2 * unrelated, runs);
  const largest = await measure(bench, large, 2 * unrelated, 1);

  console.log();
  printRow('Target', 'Measured', 'Limit', 'Verdict');
  printRow('---', '---:', '---:', '---');
  const at = (count: number): string => `${count.toLocaleString('en-US')} clusters`;
  judge(`Time against the bare client, ${at(clusters)}`, usual.timeRatio, TARGET.timeRatio, 'x');
  judge(`Highest peak RSS, ${at(clusters)}`, usual.highestRssMib, TARGET.rssMib, ' MiB');
  judge(`Highest peak RSS, ${at(large)}`, largest.highestRssMib, TARGET.largeRssMib, ' MiB');
  const changePercent = 100 * Math.abs(doubled.medianRssMib / usual.medianRssMib - 1);
  judge('Change in peak RSS when unrelated Secrets double', changePercent, TARGET.doublingPercent, '%');
} finally {
  bench.close();
  await hub.plane.stop();
}
