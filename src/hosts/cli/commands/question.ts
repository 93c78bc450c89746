import { relative, resolve, sep } from 'node:path';
import { Option, type Command } from 'commander';
import type { Diff } from '../../../diagnosis/diff/diff.js';
import { reaches, SEVERITIES, type Diagnosis, type Severity } from '../../../diagnosis/finding.js';
import { countOf } from '../../../kube/wording.js';
import { clusterOptions } from '../../../questions/cluster/options.js';
import { Recipe } from '../../../questions/cluster/recipe.js';
import { ask, type Question } from '../../../questions/question.js';
import { FORMATS, renderJson } from '../../../report/render.js';
import type { Simulation } from '../../../scenarios/simulation.js';
import { addClusterFlags, host, type ClusterReader } from '../cluster-flags.js';
import { EXIT } from '../exit-codes.js';
import { addExample } from '../help.js';
import { emit, emitFirstScreen, note, print, type OutputFlags } from '../output.js';
import { addFlags } from '../schema-flags.js';
import { tuneForQuestion } from '../v8-settings.js';

/** What only a command has: they say what becomes of an answer, and do not change it. */
interface Flags extends Omit<OutputFlags, 'output'> {
  readonly output: OutputFlags['output'] | 'sarif';
  readonly fixes?: string;
  readonly failOn?: Severity;
  readonly check?: boolean;
  readonly schema?: boolean;
}

const ANY_SOURCES = {
  usage: '[source...]',
  description: 'files, folders or archives, or - for standard input',
};

/** Of a diff, only the new ones count. */
function findingsIn(result: object): Diagnosis['findings'] {
  return (result as Partial<Diff>).newFindings ?? (result as Diagnosis).findings;
}

function addEndingFlags(command: Command, { failsOn, ownCluster }: Question): void {
  if (ownCluster) command.option('--schema', 'print the JSON Schema of scenario files, and run nothing');
  if (failsOn === 'findings') {
    command
      .option('--fixes <dir>', 'write each fix to a folder of its own, with its commands, undo and manifests')
      .addOption(
        new Option('--fail-on <severity>', 'exit 1 if a finding is this severe or worse').choices(SEVERITIES),
      );
  }
  if (failsOn === 'outcome')
    command.option(
      '--check',
      'exit 1 if the run stalls or leaves a workload worse off, and 3 if it is inconclusive',
    );
  if (failsOn === 'expectations')
    command.option(
      '--check',
      'also exit 3 if a source is known to be partial; a failed expectation always exits 1',
    );
}

function addSourcesOf(command: Command, { ownCluster }: Question): ClusterReader {
  if (!ownCluster) return addClusterFlags(command);
  const refused: readonly string[] = ['live', ...ownCluster.refuses];
  return addFlags(
    command,
    clusterOptions,
    "Beside the scenario's own sources and objects, or in place of its settings:",
    ({ path }) => !refused.includes(path[0]!),
  );
}

async function saveFixes(folder: string, result: object): Promise<void> {
  const count = await (await import('../write-fixes.js')).writeFixes(folder, findingsIn(result));
  note(`Wrote ${countOf(count, 'fix', 'fixes')} to ${folder}.`);
}

/** GitHub wants paths from the root of the checkout, wherever a step runs. */
function pathInRepository(file: string): string {
  return relative(process.env.GITHUB_WORKSPACE || '.', resolve(file)).replaceAll(sep, '/');
}

function exitCodeOf(result: object, { failsOn }: Question, flags: Flags): number | undefined {
  const { failOn, check = failsOn === 'change' } = flags;
  if (failOn)
    return findingsIn(result).some(({ severity }) => reaches(severity, failOn)) ? EXIT.failed : undefined;
  if (!check && failsOn !== 'expectations') return undefined;
  const { outcome } = result as Simulation;
  if (outcome === 'inconclusive') return check ? EXIT.inconclusive : undefined;
  return outcome === 'completed' ? undefined : EXIT.failed;
}

/** Makes the command of a question from its declaration. */
export function defineQuestionCommand(command: Command, question: Question): void {
  const readInput = addFlags(command, question.input);
  for (const flag of question.ignoredFlags ?? []) command.addOption(new Option(flag).hideHelp());
  const ownArguments = command.registeredArguments.length;
  const sources = question.takesSources === true ? ANY_SOURCES : question.takesSources;
  if (sources) command.argument(sources.usage, sources.description);
  addEndingFlags(command, question);
  const readCluster = addSourcesOf(command, question);
  command
    .optionsGroup('Output:')
    .addOption(
      new Option('-o, --output <format>', 'the format of the report')
        .choices(question.sarif ? [...FORMATS, 'sarif'] : FORMATS)
        .default('text'),
    )
    .option('--verbose', 'show all of what text output cuts short');
  addExample(command, ...question.examples).action(async () => {
    const flags = command.opts<Flags>();
    if (flags.schema) return void process.stdout.write(renderJson(question.ownCluster?.fileSchema()));
    const recipe = new Recipe(readCluster(sources ? command.args.slice(ownArguments) : []), host);
    const { output } = flags;
    const isWatched = output === 'text' && process.stdout.isTTY;
    tuneForQuestion();
    const answered = await ask(
      question,
      readInput(),
      recipe,
      isWatched ? (early) => emitFirstScreen(early, flags) : undefined,
    );
    if (output === 'sarif') print(renderJson(question.sarif!(answered.result, pathInRepository)));
    else await emit(answered, { ...flags, output });
    if (flags.fixes !== undefined) await saveFixes(flags.fixes, answered.result);
    process.exitCode = exitCodeOf(answered.result, question, flags);
  });
}
