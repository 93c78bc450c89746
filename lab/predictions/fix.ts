import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Finding, Fix } from '../../src/index.js';
import { filesOf } from '../../src/report/fix-files.js';
import type { Manifest } from '../api-client.js';
import { runCommand } from '../processes.js';
import { drain, FORCED_DRAIN } from '../real-cluster/drain.js';
import type { MirroredKind } from '../real-cluster/mirror.js';
import { isActive, isBehind, isServing, keyOf } from '../real-cluster/objects.js';
import type { RealCluster } from '../real-cluster/real-cluster.js';
import { Dice } from '../scheduler/generator/dice.js';
import type { Trial } from './generator/trial.js';
import { isRolledOut, topOf, type RealOutcome } from './outcome.js';
import { outcomeOf, restFully, stall, type Failure } from './perform.js';

export interface ProvenFix {
  readonly finding: Finding;
  readonly fix: Fix;
}

/** Any one of the fixes that are said to resolve their finding, and that need only kubectl. */
export function chooseFix({ seed }: Trial, findings: readonly Finding[]): ProvenFix | undefined {
  const proven = findings
    .flatMap((finding) => finding.fixes.map((fix) => ({ finding, fix })))
    .filter(
      ({ fix }) =>
        fix.proof.verdict === 'resolves' &&
        fix.steps.length > 0 &&
        fix.steps.every(({ runOn }) => runOn === 'client'),
    );
  return new Dice(`fix/${seed}`).some(proven, 1, 1)[0];
}

/** Runs the script that `diagnose --fixes` writes. Its kubectl is the lab's, and knows of no other cluster. */
async function runScript({ plane }: RealCluster, { finding, fix }: ProvenFix): Promise<Failure> {
  const folder = mkdtempSync(join(plane.directory, 'fix-'));
  for (const [name, text] of filesOf(finding, fix)) writeFileSync(join(folder, name), text);
  // The values of a ConfigMap or Secret are the user's to write, as the step says.
  for (const action of fix.actions) {
    if (action.type !== 'supply-config') continue;
    const values = join(folder, `values-${action.target.name}`);
    mkdirSync(values, { recursive: true });
    for (const key of action.keys.length > 0 ? action.keys : ['value']) writeFileSync(join(values, key), 'x');
  }
  const searched = [plane.binDirectory, '/usr/bin', '/bin'].join(delimiter);
  const environment = [`PATH=${searched}`, `HOME=${plane.directory}`, `KUBECONFIG=${plane.kubeconfig}`];
  for (let step = 1; step <= fix.steps.length; step++) {
    const words = ['-i', '-C', folder, ...environment, 'timeout', '120', 'sh', 'apply.sh', String(step)];
    const { code, stderr } = await runCommand('env', words);
    if (code !== 0) return { outcome: code === 124 ? 'stalled' : 'refused', why: stderr.trim() };
  }
  return undefined;
}

/** The workloads, bare pods and Services that the finding is about. */
function patientsOf({ mirror }: RealCluster, { subjects }: Finding): Manifest[] {
  return subjects
    .filter(({ kind }) => /^(Pod|ReplicaSet|Deployment|StatefulSet|DaemonSet|Job|Service)$/.test(kind))
    .flatMap(
      ({ kind, name, namespace }) => mirror.get(kind as MirroredKind, name, namespace ?? undefined) ?? [],
    )
    .map((subject) => topOf(mirror, subject));
}

function isWell({ mirror }: RealCluster, { kind, metadata }: Manifest): boolean {
  const current = mirror.get(kind as MirroredKind, metadata.name, metadata.namespace);
  if (!current) return false;
  const pods = mirror.list('Pod').filter(isActive);
  if (kind === 'Service') return pods.some((pod) => isServing(pod) && isBehind(pod, current));
  const own = pods.filter((pod) => keyOf(topOf(mirror, pod)) === keyOf(current));
  if (!own.every(isServing)) return false;
  if (kind === 'Pod' || kind === 'Job') return own.length > 0;
  // Those two replace no pod by themselves, and a fix need not make them.
  const isByHand = current.spec.updateStrategy?.type === 'OnDelete' || current.spec.paused;
  return isByHand ? own.length >= (current.spec.replicas ?? 0) : isRolledOut(current);
}

interface BlockedDrain {
  readonly node: string | undefined;
  /** The held pods' values of the label `app`. A drain's selector knows no namespace, and these are unique. */
  readonly apps: readonly string[];
}

/** The node that is being drained, else the one with most of the pods that the finding's budget holds. */
async function blockedDrainOf(
  { api, mirror }: RealCluster,
  { subjects, rootCause }: Finding,
): Promise<BlockedDrain | undefined> {
  const named = subjects.filter(({ kind }) => kind === 'PodDisruptionBudget');
  if (named.length === 0) return undefined;
  // Where budgets overlap, only a pod in all of them is held.
  const budgets: Manifest[] = await Promise.all(
    (rootCause.code === 'budgets-overlap' ? named : named.slice(0, 1)).map(({ name, namespace }) =>
      api.get(`/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets/${name}`),
    ),
  );
  const covering = budgets.map((each) => ({
    ...each,
    spec: { selector: each.spec.selector.matchLabels ?? { app: each.metadata.name } },
  }));
  const held = mirror.list('Pod').filter((pod) => covering.every((budget) => isBehind(pod, budget)));
  const nodes: string[] = held.flatMap(({ spec }) => spec.nodeName ?? []);
  const count = (node: string): number => nodes.filter((each) => each === node).length;
  const [busiest] = nodes.toSorted((left, right) => count(right) - count(left));
  return {
    node: subjects.find(({ kind }) => kind === 'Node')?.name ?? busiest,
    apps: [...new Set<string>(held.map(({ metadata }) => metadata.labels.app))],
  };
}

/** Drains the budget's pods from the node, and gives the node back. */
async function drainPast(cluster: RealCluster, { node, apps }: BlockedDrain): Promise<Failure> {
  // None of its pods had a node, so there was no drain for it to block.
  if (!node || apps.length === 0) return undefined;
  const wasCordoned = cluster.mirror.get('Node', node)!.spec.unschedulable;
  const failure = await drain(cluster, node, [...FORCED_DRAIN, `--pod-selector=app in (${apps.join()})`]);
  if (!failure && !wasCordoned)
    await cluster.api.patch(`/api/v1/nodes/${node}`, { spec: { unschedulable: null } });
  return stall(failure);
}

/** A fix has worked if what the finding is about is up, or can be drained, and nothing is worse off. */
export async function performFix(cluster: RealCluster, proven: ProvenFix): Promise<RealOutcome> {
  const { finding } = proven;
  const patients = patientsOf(cluster, finding);
  const blocked = await blockedDrainOf(cluster, finding);
  return outcomeOf(cluster, async () => {
    const failure = await runScript(cluster, proven);
    if (failure) return failure;
    await restFully(cluster);
    if (blocked) return drainPast(cluster, blocked);
    const unwell = patients.filter((patient) => !isWell(cluster, patient));
    return stall(
      unwell.length > 0 ? `Still not up: ${[...new Set(unwell.map(keyOf))].join(', ')}` : undefined,
    );
  });
}
