import type { Cluster } from '../../engine/cluster.js';
import { createObject } from '../../engine/api.js';
import { settle } from '../../engine/settle.js';
import { groupBy, unique } from '../../kube/collections.js';
import { InputError } from '../../kube/errors.js';
import { listAt } from '../../kube/json.js';
import type { NotChecked } from '../../snapshot/snapshot.js';
import { describeOrigin } from '../../sources/documents.js';
import { outsetOf } from '../outset.js';
import { DEFINITION } from './definitions.js';
import { hookFaults } from './hook-faults.js';
import { runHooks, type FailedHook } from './hooks.js';
import { addWhatJobsMake } from './made-by-jobs.js';
import { problemIn, type Problem } from './problem.js';
import { droppedBy, hooksFor, isInstalledOnce, type Item } from './release.js';
import { followRollouts, type Rolling } from './rollouts.js';
import { Writer, type Change } from './writer.js';

export const OPERATIONS = ['install', 'upgrade'] as const;
export type Operation = (typeof OPERATIONS)[number];

export interface Release {
  readonly items: readonly Item[];
  /** The last release's. Empty if it is not known. */
  readonly previous: readonly Item[];
  readonly operation?: Operation;
  /** Make the namespaces that its objects are in. */
  readonly createNamespace?: boolean;
  /** What a pass rests on if anything is written: as a sentence, and as the gap that it is. */
  readonly condition?: { readonly text: string; readonly gap: NotChecked };
  /** Hooks that are taken to succeed, to see what comes after them. */
  readonly passed?: readonly Item[];
}

export interface ReleaseRun {
  /** A tracked fork that has settled. */
  readonly run: Cluster;
  readonly operation: Operation;
  readonly changes: ReadonlyMap<Item, Change>;
  /** Those that stay, with the manifest that the last release had. */
  readonly repeated: ReadonlySet<Item>;
  /** Whether any request went out. */
  readonly writes: boolean;
  readonly problems: readonly Problem[];
  readonly unchecked: readonly Item[];
  readonly rollouts: ReadonlyMap<string, Readonly<Rolling>>;
  readonly failedHook?: FailedHook;
  /** When its last hook ended, or else when it started. */
  readonly hooksEndMs: number;
}

function operationOf(cluster: Cluster, { items, previous, operation }: Release): Operation {
  const stated = items.find(({ manifest }) => manifest.release?.isUpgrade !== undefined)?.manifest.release;
  const exists = ({ hook, kind, ref }: Item): boolean =>
    !hook && kind !== 'Namespace' && kind !== DEFINITION && !!cluster.store.find(ref);
  return (
    operation ?? ((stated?.isUpgrade ?? (previous.length > 0 || items.some(exists))) ? 'upgrade' : 'install')
  );
}

function duplicatesIn(items: readonly Item[]): Problem[] {
  return [...groupBy(items, ({ id }) => id).values()].flatMap(([first, ...others]) =>
    (first!.ref.name ? others : []).map((item) =>
      problemIn(item, {
        type: 'duplicate',
        severity: 'warning',
        field: 'metadata.name',
        message: `The release has it at ${describeOrigin(first!.manifest.origin)} too. Helm cannot install both, and kubectl keeps the last`,
        suggestion: 'Remove or rename one.',
      }),
    ),
  );
}

/** Sources may be dumps that were joined, so the reader parts them. Helm and kubectl read one map, whose last keys win. */
function unseparatedIn(items: readonly Item[]): Problem[] {
  return items
    .filter(({ manifest }) => manifest.isRunOn)
    .map((item) =>
      problemIn(item, {
        type: 'duplicate',
        severity: 'warning',
        message:
          'No --- parts it from the next object, so Helm and kubectl read the two as one, and this one is lost',
        suggestion: 'Write a line of --- after it.',
      }),
    );
}

function makeNamespaces(run: Cluster, items: readonly Item[]): void {
  const own = new Set(items.flatMap(({ kind, ref }) => (kind === 'Namespace' ? ref.name : [])));
  for (const name of unique(items.flatMap(({ ref }) => ref.namespace ?? [])))
    if (!own.has(name) && !run.store.get('Namespace', name))
      createObject(run, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
}

function hasNewImage({ store }: Cluster, { ref, object }: Item): boolean {
  const imagesOf = (workload: unknown): string =>
    listAt(workload, 'spec', 'template', 'spec', 'containers')
      .map(({ image }) => image)
      .join();
  return imagesOf(object) !== imagesOf(store.find(ref));
}

/** Whether all that the source shows of the release is as its manifests have it. It stops at the first that is not. */
function changesNothingSeen(start: Cluster, items: readonly Item[], previous: Map<string, Item>): boolean {
  const trial = new Writer(start.fork(), previous);
  const seen = items.filter((item) => !trial.isUnseen(item)).reverse();
  const likeliestFirst = [...seen.filter((item) => hasNewImage(start, item)), ...seen];
  return seen.length > 0 && likeliestFirst.every((item) => trial.apply(item) === 'unchanged');
}

/** Applies a release to a fork as Helm would, and runs that until it settles. */
export function runRelease(start: Cluster, release: Release): ReleaseRun {
  const operation = operationOf(start, release);
  const [pre, post] = [`pre-${operation}`, `post-${operation}`];
  const [before, after] = [hooksFor(release.items, pre), hooksFor(release.items, post)];
  const items = release.items.filter(({ hook }) => !hook);
  const isMisspelt = release.items.some(({ hook }) => hook?.unknownEvents.length);
  if (items.length + before.length + after.length === 0 && !isMisspelt)
    throw new InputError(`the manifests hold only hooks, and none that runs on an ${operation}`);
  const previous = new Map(release.previous.map((item) => [item.id, item]));
  const dropped = droppedBy(release.items, release.previous);
  const run = outsetOf(start).fork();
  const writer = new Writer(run, previous);
  const rollouts = followRollouts(run);
  const isQuiet = (): boolean =>
    operation === 'upgrade' && dropped.length === 0 && changesNothingSeen(start, items, previous);
  const isPresumed = previous.size === 0 && items.some((item) => writer.isUnseen(item)) && isQuiet();
  const isRepeated = release.items.every((item) => writer.isAsBefore(item)) && isQuiet();
  if (isPresumed)
    run.assume(
      'What the source does not show of the release is unchanged, as all the rest is. --previous would tell.',
    );

  if (release.createNamespace) makeNamespaces(run, release.items);
  const isFirst = (item: Item): boolean =>
    isInstalledOnce(item) || (item.kind === 'Namespace' && !start.store.find(item.ref));
  const rest = items.filter((item) => !isFirst(item));
  for (const item of items.filter(isFirst)) writer.apply(item, isPresumed);
  const isDue = (hook: Item): boolean => !release.passed?.includes(hook);
  let failedHook = isRepeated ? undefined : runHooks(writer, before.filter(isDue), pre);
  let hooksEndMs = run.nowMs;
  if (!failedHook) {
    const isWebhook = ({ kind }: Item): boolean => kind.endsWith('WebhookConfiguration');
    const split = rest.some(isWebhook) ? rest.findIndex(isWebhook) : rest.length;
    for (const item of rest.slice(0, split)) writer.apply(item, isPresumed);
    const jobs = [...before, ...items, ...after].filter(({ kind }) => kind === 'Job');
    addWhatJobsMake(run, jobs, release.items);
    // Controllers are quicker than Helm: pods are made before a webhook of the same release is there to be asked.
    if (split < rest.length) run.run({ until: () => true });
    for (const item of rest.slice(split)) writer.apply(item, isPresumed);
    for (const item of dropped) writer.drop(item, dropped);
  }
  settle(run);
  if (!failedHook && !isRepeated && after.length > 0) {
    const [waitedMs, rolledMs] = [
      run.nowMs,
      Math.max(hooksEndMs, ...[...rollouts.values()].map(({ endMs }) => endMs)),
    ];
    failedHook = runHooks(writer, after.filter(isDue), post);
    hooksEndMs = rolledMs + (failedHook?.atMs ?? run.nowMs) - waitedMs;
    settle(run);
  } else if (failedHook) hooksEndMs = failedHook.atMs;

  const isWritten = ([item, change]: [Item, Change]): boolean =>
    change !== 'unchanged' && !(change === 'unknown' && isPresumed && !item.hook);
  return {
    run,
    operation,
    changes: writer.changes,
    repeated: new Set(items.filter((item) => writer.isAsBefore(item))),
    writes: [...writer.changes].some(isWritten),
    problems: [
      ...writer.problems,
      ...hookFaults(writer, release.items),
      ...duplicatesIn(items),
      ...unseparatedIn(release.items),
    ],
    unchecked: writer.unchecked,
    rollouts,
    failedHook,
    hooksEndMs,
  };
}
