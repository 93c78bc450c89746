import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { InputError, messageOf } from '../kube/errors.js';
import { parsePlaybook, type Playbook } from '../playbook/parse.js';
import { runPlaybook, type PlaybookResult } from '../playbook/run.js';
import { setUp } from '../playbook/setup.js';
import type { Envelope } from '../scenarios/envelope.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { loadSnapshot } from '../sources/load.js';
import type { Recipe } from './recipe.js';
import { resultOf } from './results.js';

export async function readScenarioFile(file: string): Promise<Playbook> {
  const content = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new InputError(`cannot read ${file}: ${messageOf(error)}`);
  });
  return parsePlaybook(content, file);
}

/** The paths of the sources that a scenario names, which are relative to its file. */
export function ownSources({ scenario }: Playbook, file: string): string[] {
  return (scenario.cluster?.sources ?? []).map((path) =>
    isAbsolute(path) || path === '-' ? resolve(path) : join(dirname(file), path),
  );
}

async function baseFor(snapshot: Snapshot, sources: readonly string[]): Promise<Snapshot | undefined> {
  const isEmpty = snapshot.objects.kinds().length + snapshot.observations.length === 0;
  if (sources.length === 0) return isEmpty ? undefined : snapshot;
  if (isEmpty) return loadSnapshot(sources);
  throw new InputError(
    'simulate: the scenario names sources of its own, and the double is not empty',
    'Load { objects: [] }, or move those sources from the file to load().',
  );
}

/** The double stands where the command has `--from` and its other flags. */
export async function playScenarioFile(
  recipe: Recipe,
  file: string | undefined,
): Promise<Envelope & PlaybookResult> {
  const { snapshot, manifests, nodeCount, namespace, options } = recipe;
  if (!file) throw new InputError('simulate: file must be the path of a scenario file');
  if (recipe.delete?.length || options.schedulerConfig || namespace !== undefined) {
    throw new InputError(
      'simulate: a scenario cannot run on a double loaded with delete, schedulerConfig or namespace',
      'Say those in the scenario file.',
    );
  }
  const playbook = await readScenarioFile(file);
  const cluster = setUp(playbook, {
    base: await baseFor(snapshot, ownSources(playbook, file)),
    manifests: manifests.map(({ object }) => object),
    nodeCount,
    kubernetesVersion: options.kubernetesVersion,
    seed: options.seed,
  });
  return resultOf(cluster, runPlaybook(cluster, playbook));
}
