import type { Json, Manifest } from '../api-client.js';
import { waitFor } from '../processes.js';
import { drain, upgradeNode } from '../real-cluster/drain.js';
import type { MirroredKind } from '../real-cluster/mirror.js';
import type { RealCluster } from '../real-cluster/real-cluster.js';
import { replaceNodes } from '../real-cluster/replace-nodes.js';
import type { Replacement, Rollout, Trial, WhatIf } from './generator/trial.js';
import { CONTROL_PLANE } from './generator/world.js';
import { complaintsIn, isRolledOut, losses, standingOf, type RealOutcome } from './outcome.js';
import { apply } from './set-up.js';

/** How a change fell short of running through, if it did. */
export type Failure = RealOutcome | undefined;

export function stall(why: string | undefined): Failure {
  return why === undefined ? undefined : { outcome: 'stalled', why };
}

async function rollOut(
  cluster: RealCluster,
  trial: Trial,
  { workload, by, manifests }: Rollout,
): Promise<Failure> {
  const {
    kind,
    metadata: { name, namespace },
  } = workload;
  const target = [`${kind}/${name}`, '-n', namespace!];
  const words =
    by === 'patch'
      ? ['patch', ...target, '-p', JSON.stringify(manifests[0])]
      : ['rollout', 'restart', ...target];
  const { code, stderr } = await (by === 'apply'
    ? apply(cluster, trial, manifests)
    : cluster.plane.kubectl(words));
  if (code !== 0) return { outcome: 'refused', why: stderr.trim() };
  await cluster.rest();
  const current = cluster.mirror.get(kind as MirroredKind, name, namespace)!;
  return isRolledOut(current)
    ? undefined
    : stall(JSON.stringify({ ...current.status, conditions: undefined }));
}

/** The scheduler tries a pod again after five minutes, and looks for such pods every 30 seconds. */
const FLUSH_MS = 360_000;

async function upgrade(cluster: RealCluster, { nodes }: Trial): Promise<Failure> {
  const masters = nodes.filter(({ metadata }) => CONTROL_PLANE in metadata.labels);
  for (const { metadata } of new Set([...masters, ...nodes])) {
    const failure = await upgradeNode(cluster, metadata.name);
    if (failure) return stall(`${metadata.name}: ${failure}`);
  }
  return undefined;
}

async function replacePool(cluster: RealCluster, { pool, surge }: Replacement): Promise<Failure> {
  const nodes = cluster.mirror.list('Node').filter(({ metadata }) => metadata.labels.pool === pool);
  const waiting: string[] = nodes.map(({ metadata }) => metadata.name).sort();
  while (waiting.length > 0) {
    const failure = await replaceNodes(cluster, waiting.splice(0, surge));
    if (failure) return stall(failure);
  }
  return undefined;
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

/** Whether the scheduler turned it away for pods of its own kind that have gone since. */
function awaitsFlush({ mirror }: RealCluster, { metadata, spec, status }: Manifest): boolean {
  if (spec.nodeName) return false;
  const app = metadata.labels?.app;
  const verdict = JSON.stringify(status.conditions ?? []);
  const kin = mirror
    .list('Pod')
    .filter(
      (other) =>
        other.spec.nodeName &&
        other.metadata.namespace === metadata.namespace &&
        other.metadata.labels?.app === app,
    );
  const near: Json[] = spec.affinity?.podAffinity?.[REQUIRED] ?? [];
  if (verdict.includes("didn't match pod affinity rules"))
    return kin.length === 0 && near.every((term) => term.labelSelector?.matchLabels?.app === app);
  const barred = Number(/(\d+) node\(s\) didn't satisfy existing pods/.exec(verdict)?.[1]);
  const apart: Json[] = kin.flatMap((other) => other.spec.affinity?.podAntiAffinity?.[REQUIRED] ?? []);
  return apart.length < barred && apart.every(({ topologyKey }) => topologyKey === 'kubernetes.io/hostname');
}

/** Waits also for the scheduler to try again a pod that no event has woken. */
export async function restFully(cluster: RealCluster): Promise<void> {
  const stale = (): Manifest | undefined =>
    cluster.mirror.list('Pod').find((pod) => awaitsFlush(cluster, pod));
  await cluster.rest();
  for (let pod; (pod = stale()); await cluster.rest()) {
    const { uid } = pod.metadata;
    await waitFor('the scheduler to try a pod again', () => stale()?.metadata.uid !== uid, {
      timeoutMs: FLUSH_MS,
    });
  }
}

/** Judges whatever `act` does to the cluster. */
export async function outcomeOf(cluster: RealCluster, act: () => Promise<Failure>): Promise<RealOutcome> {
  const before = standingOf(cluster.mirror);
  const failure = await act();
  if (failure?.outcome === 'refused') return failure;
  await restFully(cluster);
  const lost = losses(before, standingOf(cluster.mirror));
  const why = [failure?.why ?? [], lost, complaintsIn(cluster.mirror)].flat().join('\n');
  return { outcome: failure?.outcome ?? (lost.length > 0 ? 'degraded' : 'completed'), why };
}

export function perform(cluster: RealCluster, trial: Trial, change: WhatIf): Promise<RealOutcome> {
  return outcomeOf(cluster, async () => {
    if (change.type === 'rollout') return rollOut(cluster, trial, change);
    if (change.type === 'upgrade') return upgrade(cluster, trial);
    if (change.type === 'replace') return replacePool(cluster, change);
    const flags = [
      '--ignore-daemonsets',
      `--force=${change.force}`,
      `--delete-emptydir-data=${change.deleteEmptyDirData}`,
    ];
    return stall(await drain(cluster, change.node, flags));
  });
}
