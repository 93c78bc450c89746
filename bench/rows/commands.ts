import { dump } from 'js-yaml';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Check } from '../../src/diagnosis/check/result.js';
import { builtFile } from '../../src/testing/built.js';
import { releaseOf } from '../generate/release.js';
import { sumOf } from '../../src/kube/collections.js';
import type { Diff } from '../../src/diagnosis/diff/diff.js';
import type { Diagnosis } from '../../src/diagnosis/finding.js';
import { GIB, MIB, formatSize } from '../../src/sources/limits.js';
import { sharedPath } from '../../src/testing/shared.js';
import { logOf, writeArchiveWithLogs } from '../generate/logs.js';
import type { ClusterSize } from '../generate/plan.js';
import { sizeForPodYaml, writeJsonList, writeMustGather } from '../generate/write.js';
import { closedBudgets, pendingDeployments, pendingJobs } from '../scaling/faults.js';
import { timeUpgrade } from '../upgrade.js';
import {
  medians,
  run,
  runCommand,
  runCommandForMemory,
  runCommandOnPipe,
  runNode,
  type Run,
} from './processes.js';
import { againstReleased, releasedCommand, releasedFile } from './released.js';
import { compared, comparedMemory, figure, secondsText, type Measured, type Row } from './row.js';

const FAULTS = 4;
const POD_YAML_MEGABYTES = 80;
export const LARGEST: ClusterSize = { nodes: 5000, pods: 150_000 };
const LARGEST_BROKEN: ClusterSize = { ...LARGEST, faults: FAULTS };
export const A_TENTH: ClusterSize = { nodes: 500, pods: 15_000 };
const MAX_GROWTH = 12;
const AS_JSON = ['-o', 'json'];

const MANY_FAULTS = [
  { what: 'closed budgets', objects: closedBudgets, size: 1000, isOneFinding: false },
  { what: 'Pending Deployments', objects: pendingDeployments, size: 1000, isOneFinding: true },
  { what: 'Pending Jobs', objects: pendingJobs, size: 3000, isOneFinding: true, mostBytes: 400 * MIB },
];

const LOG_BYTES = 1.5e9;
const ARCHIVE_PEAK_BYTES = 300 * MIB;
const PASTE_BYTES = 20e6;
const PASTED_TABLE = 'NAME    READY   STATUS    RESTARTS   AGE\nweb-0   1/1     Running   0          5d\n\n';

const BARE_PARSE = `const { load } = require(process.argv[1]);
for (const path of process.argv.slice(2)) load(require('fs').readFileSync(path, 'utf8'));`;

const RELEASE_OBJECTS = 200;
const USUAL_ROLLOUTS = 3;
const LOAD = 'await (await import(process.argv[1])).load({ sources: [process.argv[2]] });';

function bareParse(paths: readonly string[]): Run {
  return runNode('-e', BARE_PARSE, createRequire(import.meta.url).resolve('js-yaml'), ...paths);
}

function* growthRows(large: Measured, small: Measured): Iterable<Row> {
  yield compared('Its time, from 500 to 5,000 nodes', large, '500 nodes', small, MAX_GROWTH);
  yield comparedMemory('Its memory, from 500 to 5,000 nodes', large, '500 nodes', small, MAX_GROWTH);
}

/** A quick run counts only if it found the planted faults, and tried fixes. */
function checked(diagnosis: Run): Run {
  const { findings } = JSON.parse(diagnosis.output) as Diagnosis;
  const proven = findings.filter(({ fixes }) => fixes.some(({ proof }) => proof.after === 0)).length;
  if (findings.length === FAULTS && proven > 0) return diagnosis;
  throw new Error(
    `Expected ${FAULTS} findings, some with a proven fix. Got ${findings.length}, and ${proven} with one.`,
  );
}

function runReleased(...args: readonly string[]): Run {
  return runNode(releasedCommand(), ...args);
}

/** The rows that read files. Those are made in `folder`, which the caller removes. */
export class CommandRows {
  private largestRun: Run | undefined;

  constructor(private readonly folder: string) {}

  *capture(): Iterable<Row> {
    const folder = this.realGather();
    const files = run('find', folder, '-name', '*.yaml').output.trimEnd().split('\n');
    const [ours, bare, released] = medians(
      7,
      () => runCommand('diagnose', folder),
      () => bareParse(files),
      () => runReleased('diagnose', folder),
    );
    const row = compared('`diagnose` on `mg-aws`, unpacked', ours, '`js-yaml` on its YAML', bare, Infinity);
    yield { ...row, target: 'under 1 s', met: ours.seconds < 1 };
    yield againstReleased(ours, released);
  }

  *yaml(): Iterable<Row> {
    const folder = join(this.folder, 'must-gather');
    const podFiles = writeMustGather(folder, sizeForPodYaml(POD_YAML_MEGABYTES, { faults: FAULTS }));
    const megabytes = figure(sumOf(podFiles, (path) => statSync(path).size) / 1e6);
    const [ours, bare, released] = medians(
      3,
      () => checked(runCommand('diagnose', folder, ...AS_JSON)),
      () => bareParse(podFiles),
      () => runReleased('diagnose', folder, ...AS_JSON),
    );
    yield compared(
      `\`diagnose\` on ${megabytes} MB of pod YAML`,
      ours,
      '`js-yaml` on those files',
      bare,
      1.25,
    );
    yield againstReleased(ours, released);
  }

  *list(): Iterable<Row> {
    const [ours, path] = [this.largest(), this.listOf(LARGEST_BROKEN)];
    const work = '`diagnose` on 5,000 nodes and 150,000 pods in JSON';
    yield compared(work, ours, '`jq empty`', run('jq', 'empty', path), 0.25);
    yield againstReleased(ours, runReleased('diagnose', path, ...AS_JSON));
    const peak = formatSize(ours.peakBytes);
    const met = ours.peakBytes <= 2 * GIB;
    yield { work: 'Its peak memory', ours: peak, baseline: '', ratio: '', target: 'at most 2 GiB', met };
  }

  *stdin(): Iterable<Row> {
    const path = this.listOf(LARGEST_BROKEN);
    const piped = checked(runCommandOnPipe(path, 'diagnose', '-', ...AS_JSON));
    const work = `Peak memory of \`diagnose\` on a list of ${formatSize(statSync(path).size)} from a pipe`;
    yield comparedMemory(work, piped, 'as a file', this.largest(), 1.25);
  }

  async *archive(): AsyncIterable<Row> {
    const [withLogs, without] = await Promise.all(
      [LOG_BYTES, 0].map(async (bytes) => {
        const path = join(this.folder, `logs-${bytes}.tar.gz`);
        await writeArchiveWithLogs(path, this.realGather(), bytes);
        return path;
      }),
    );
    const ours = runCommandForMemory('diagnose', withLogs!);
    const work = `Peak memory of \`diagnose\` on an archive of \`mg-aws\` with ${LOG_BYTES / 1e9} GB of logs`;
    yield {
      ...comparedMemory(work, ours, 'without them', runCommandForMemory('diagnose', without!), Infinity),
      target: `at most ${formatSize(ARCHIVE_PEAK_BYTES)}`,
      met: ours.peakBytes <= ARCHIVE_PEAK_BYTES,
    };
  }

  /** The same words, with and without their line ends. A small table ahead of them gives both an answer. */
  *line(): Iterable<Row> {
    const lines = logOf(PASTE_BYTES).toString();
    const [inOneLine, inLines] = [lines.replaceAll('\n', ' '), lines].map((text, index) => {
      const path = join(this.folder, `paste-${index}.txt`);
      writeFileSync(path, PASTED_TABLE + text);
      return () => runCommand('diagnose', path);
    });
    const [ours, usual] = medians(3, inOneLine!, inLines!);
    yield compared(
      `\`diagnose\` on a paste with a line of ${PASTE_BYTES / 1e6} MB`,
      ours,
      'in short lines',
      usual,
      1,
    );
  }

  *growth(): Iterable<Row> {
    const large = this.largest();
    const path = this.listOf({ ...A_TENTH, faults: FAULTS });
    const [small] = medians(3, () => checked(runCommandForMemory('diagnose', path, ...AS_JSON)));
    yield* growthRows(large, small);
  }

  /** Small clusters on their worst day, against a tenth of the faults and against the largest cluster. */
  *faults(): Iterable<Row> {
    const largest = this.largest();
    for (const { what, objects, size, isOneFinding, mostBytes } of MANY_FAULTS) {
      const [few, many] = [size / 10, size].map((count) => {
        const path = join(this.folder, `faults-${count}.json`);
        writeFileSync(path, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects(count) }));
        const { length } = (JSON.parse(runCommand('diagnose', path, ...AS_JSON).output) as Diagnosis)
          .findings;
        if (length !== (isOneFinding ? 1 : count))
          throw new Error(`${count} ${what} gave ${length} findings.`);
        return () => runCommandForMemory('diagnose', path);
      });
      const [small, large] = medians(3, few!, many!);
      yield compared(`\`diagnose\` on ${figure(size)} ${what}`, large, figure(size / 10), small, MAX_GROWTH);
      yield compared('The same', large, '`diagnose` on 150,000 pods', largest, 1);
      yield {
        work: 'Its peak memory, and its text',
        ours: `${formatSize(large.peakBytes)}, ${formatSize(large.output.length)}`,
        baseline: '',
        ratio: '',
        target: mostBytes ? `at most ${formatSize(mostBytes)}` : '',
        met: mostBytes ? large.peakBytes <= mostBytes : undefined,
      };
    }
  }

  *diff(): Iterable<Row> {
    const [healthy, broken] = [this.listOf(A_TENTH), this.listOf({ ...A_TENTH, faults: FAULTS })];
    const [ours, diagnosis] = medians(
      3,
      () => runCommand('diff', healthy, broken, ...AS_JSON),
      () => checked(runCommand('diagnose', broken, ...AS_JSON)),
    );
    const { length } = (JSON.parse(ours.output) as Diff).newFindings;
    if (length !== FAULTS) throw new Error(`Expected ${FAULTS} new findings. Got ${length}.`);
    const work = '`diff` on 500 nodes and 15,000 pods';
    yield { ...compared(work, ours, '`diagnose` on the new source', diagnosis, Infinity), target: '' };
  }

  /** The time goes with the pods that roll, so both a usual pull request and the worst one are timed. */
  *check(): Iterable<Row> {
    const [list, capture] = [this.listOf(A_TENTH), join(this.folder, 'cluster.kd.gz')];
    runCommand('capture', '--from', list, '--out', capture);
    for (const [form, cluster] of Object.entries({ 'a capture': capture, 'a JSON list': list }))
      for (const changed of [USUAL_ROLLOUTS, Infinity]) yield this.checkRow(form, cluster, changed);
  }

  private checkRow(form: string, cluster: string, changed: number): Row {
    const release = join(this.folder, 'release.yaml');
    const documents = releaseOf(A_TENTH, RELEASE_OBJECTS, changed).map((object) =>
      dump(object, { noRefs: true, skipInvalid: true }),
    );
    writeFileSync(release, documents.join('---\n'));
    const [ours, loading] = medians(
      3,
      () => runCommand('check', '-f', release, '--from', cluster, '--assume-complete', ...AS_JSON),
      () => runNode('--input-type=module', '-e', LOAD, pathToFileURL(builtFile('index.js')).href, cluster),
    );
    const { rollouts } = JSON.parse(ours.output) as Check;
    if (rollouts.length === 0) throw new Error('The release rolled nothing out.');
    const work = `\`check\` of ${RELEASE_OBJECTS} objects with ${rollouts.length} rollouts, on ${form} of 500 nodes and 15,000 pods`;
    return compared(work, ours, 'loading that cluster', loading, 1.5);
  }

  *help(): Iterable<Row> {
    const [ours, empty, released] = medians(
      21,
      () => runCommand('--help'),
      () => runNode('-e', ''),
      () => runReleased('--help'),
    );
    yield compared('`--help`', ours, 'empty Node.js', empty, 2);
    yield againstReleased(ours, released);
  }

  *upgrade(): Iterable<Row> {
    const [largest, aTenth] = [this.listOf(LARGEST), this.listOf(A_TENTH)];
    // A minute's run averages out the machine's noise by itself.
    const large = timeUpgrade(largest);
    const { seconds, outcome, podsMoved } = large;
    // A plain list does not show that the cluster has no webhooks or quotas, so its upgrade is never certain.
    if (!['completed', 'inconclusive'].includes(outcome) || podsMoved < LARGEST.pods)
      throw new Error(`The upgrade of a healthy cluster ended as ${outcome}, with ${podsMoved} pods placed.`);
    yield {
      work: '`simulate upgrade` on 5,000 nodes and 150,000 pods, after loading',
      ours: `${secondsText(seconds)}, ${figure(podsMoved)} pods placed`,
      baseline: '',
      ratio: '',
      target: 'at most 60 s',
      met: seconds <= 60,
    };
    yield againstReleased(large, timeUpgrade(largest, releasedFile('.'), releasedFile('dist')));
    const [small] = medians(3, () => timeUpgrade(aTenth));
    yield* growthRows(large, small);
  }

  private largest(): Run {
    return (this.largestRun ??= checked(
      runCommandForMemory('diagnose', this.listOf(LARGEST_BROKEN), ...AS_JSON),
    ));
  }

  private realGather(): string {
    const folder = join(this.folder, 'mg-aws');
    if (existsSync(folder)) return folder;
    const archive = sharedPath('captures/mg-aws/must-gather.tar.gz');
    mkdirSync(folder);
    run('tar', '-xf', archive, '-C', folder);
    return folder;
  }

  private listOf(size: ClusterSize): string {
    const path = join(this.folder, `${size.nodes}-${size.faults ?? 0}.json`);
    if (!existsSync(path)) writeJsonList(path, size);
    return path;
  }
}
