import type { Cluster } from '../../engine/cluster.js';
import { notUpgradeable, unmanagedIn } from '../../engine/openshift/preconditions.js';
import { minorSteps, releaseBehaviourOf } from '../../engine/openshift/release.js';
import { unique } from '../../kube/collections.js';
import { nodePoolOf, type PoolProvider } from '../../kube/node-pools.js';
import { describeRef, keyOf, nameKey } from '../../kube/reference.js';
import { formatDuration } from '../../kube/time.js';
import type { Pod } from '../../kube/types.js';
import { capitalised, countOf, listOf } from '../../kube/wording.js';
import type { Gap } from '../../snapshot/coverage.js';
import type { Assessment } from '../availability/availability.js';
import { conclude, type Blocker, type Conclusion, type Simulation } from '../simulation.js';
import type { Exploration } from './explore.js';
import type { UpgradeHold } from './holds.js';
import { lacksPools, nodesIn, type UpgradePlan } from './plan.js';

/** How an upgrade went, up to its end or its first stall. */
export interface Course {
  readonly finished: boolean;
  readonly tookMs: number;
  /** How many nodes. */
  readonly restarted: number;
  readonly replaced: number;
  /** What data is lost. */
  readonly losses: readonly string[];
  readonly waves: number | null;
  readonly stages: readonly string[];
  readonly preemptions: readonly string[];
  readonly assessment: Assessment;
  /** The pods that had no node when it ended. */
  readonly unplaced: readonly Pod[];
}

function nameOf({ kind, target, resumed, pool }: UpgradePlan): string {
  if (kind === 'pools') return 'the node update under way';
  return `the upgrade${pool ? ` of pool ${pool.name}` : ''}${target ? ` to ${target}` : ''}${resumed ? ' that is under way' : ''}`;
}

/** The hold's reason, and what waits for it, nearest first. */
export function blockerOf({ subject, reason, chain }: UpgradeHold): Blocker {
  const above = chain.slice(
    0,
    chain.findIndex((each) => each.subject === subject),
  );
  const waiting = above
    .filter((each) => each.subject.kind !== 'Pod')
    .map((each) => describeRef(each.subject));
  return {
    subject,
    reason: waiting.length > 0 ? `${reason} It holds up ${listOf(waiting.reverse())}.` : reason,
  };
}

function describeStall(
  plan: UpgradePlan,
  afterMs: number | undefined,
  holds: readonly UpgradeHold[],
): string {
  const [first] = holds;
  const when = afterMs ? ` after ${formatDuration(afterMs)}` : '';
  const opening = `${capitalised(nameOf(plan))} stalls${when}`;
  if (!first) return `${opening}, and the double cannot tell why.`;
  const others = holds.length > 1 ? ` It would meet ${countOf(holds.length, 'blocker')} in all.` : '';
  return `${opening} on ${describeRef(first.subject)}. ${first.reason}${others}`;
}

export function describePreemptions({ trace }: Cluster): string[] {
  const preempted = unique(
    trace
      .filter(({ reason }) => reason === 'Preempted')
      .map(({ subject }) => nameKey(subject.name, subject.namespace)),
  );
  return preempted.length > 0 ? [`To make room, the scheduler preempts ${listOf(preempted, 3)}.`] : [];
}

/** When each stage ended, from the events that mark it. */
export function describeStages(fork: Cluster, startMs: number): string[] {
  return fork.trace.flatMap(({ reason, subject, atMs }) => {
    const after = formatDuration(atMs - startMs);
    if (reason === 'PoolUpdated') return `Pool ${subject.name} is updated after ${after}.`;
    return reason === 'UpdateCompleted' ? `ClusterVersion says Completed after ${after}.` : [];
  });
}

/** What the choice of target leaves out. */
function describeTarget(cluster: Cluster, plan: UpgradePlan): string[] {
  const { store, snapshot } = cluster;
  if (plan.kind === 'pools')
    return ['Only the nodes are still to update. To try a new upgrade as well, give --to.'];
  if (plan.kind === 'batches') return [];
  if (plan.resumed || minorSteps(snapshot.openshiftVersion, plan.target) > 0) return [];
  const objectors = notUpgradeable(store).map(({ object }) => `${object.kind} ${keyOf(object)}`);
  const unmanaged = releaseBehaviourOf(cluster).overridesStopPatchUpdates ? [] : unmanagedIn(store);
  return [
    ...(plan.guessed ? [`No --to was given, so this is a patch update: ${plan.target} stands for any.`] : []),
    ...(objectors.length > 0
      ? [`A minor update would be refused: Upgradeable=False on ${listOf(objectors)}.`]
      : []),
    ...(unmanaged.length > 0
      ? [
          `ClusterVersion's overrides keep ${listOf(unmanaged, 3)} out of this update, and would stop a minor one.`,
        ]
      : []),
  ];
}

/** What each service does about a drain that does not finish. The double's waits for ever. */
const AT_A_STALL: Partial<Record<PoolProvider, string>> = {
  EKS: 'EKS fails the update of a managed node group after 15 minutes of such a drain, unless it is forced.',
  GKE: 'GKE waits an hour for such a drain, and then deletes the pods whatever their budgets say.',
  AKS: 'AKS fails the upgrade after 30 minutes of such a drain, by default.',
};

function describeProviders(cluster: Cluster, plan: UpgradePlan, holds: readonly UpgradeHold[]): string[] {
  if (plan.kind !== 'batches' || cluster.snapshot.openshift) return [];
  const providers = unique(nodesIn(cluster, plan).flatMap((node) => nodePoolOf(node)?.provider ?? []));
  const replaces = `The run restarts nodes in place, where ${listOf(providers)} would replace them. For that, give --surge.`;
  return [
    ...(providers.length > 0 && plan.surge === undefined ? [replaces] : []),
    ...(holds.some(({ cause }) => cause === 'budget')
      ? providers.flatMap((each) => AT_A_STALL[each] ?? [])
      : []),
  ];
}

export function describeScope(cluster: Cluster, plan: UpgradePlan, holds: readonly UpgradeHold[]): string[] {
  const noPools =
    'The source has no MachineConfigPool, so node updates are not in the time or the timeline. Their drains were tried apart, for blockers.';
  return [
    ...(lacksPools(cluster, plan) ? [noPools] : []),
    ...describeTarget(cluster, plan),
    ...describeProviders(cluster, plan, holds),
  ];
}

function describePassage(plan: UpgradePlan, { tookMs, restarted, replaced, waves }: Course): string {
  const batches = waves ? ` in ${countOf(waves, 'batch', 'batches')}` : '';
  const deeds = [
    ...(restarted > 0 ? [`restarting ${countOf(restarted, 'node')}`] : []),
    ...(replaced > 0 ? [`replacing ${countOf(replaced, 'node')}`] : []),
  ];
  const how = deeds.length > 0 ? `, ${listOf(deeds)}${batches}` : '';
  return `takes ${plan.resumed ? 'another ' : ''}${formatDuration(tookMs)}${how}.`;
}

function describeObjections(plan: UpgradePlan, objections: readonly Blocker[], holds: number): string {
  const { subject, reason } = objections[0]!;
  const total = objections.length + holds;
  const others = total > 1 ? ` It has ${countOf(total, 'blocker')} in all.` : '';
  // This Service only stands for a control plane that has no node.
  const about = describeRef(subject) === 'Service default/kubernetes' ? '' : `${describeRef(subject)}: `;
  return `${capitalised(nameOf(plan))} should not begin. ${about}${reason}${others}`;
}

/** What stands in an upgrade's way. */
export interface Obstacles extends Exploration {
  /** Against the target version, whatever becomes of the nodes. */
  readonly objections: readonly Blocker[];
  readonly gaps: readonly Gap[];
  /** What would get it past its stall. */
  readonly advice: readonly string[];
}

export function verdictOn(
  fork: Cluster,
  plan: UpgradePlan,
  course: Course,
  { holds, exhaustive, objections, gaps, advice }: Obstacles,
): Conclusion & Pick<Simulation, 'details'> {
  const { finished, tookMs, stages, preemptions, assessment, unplaced, losses } = course;
  const isClear = finished && exhaustive && holds.length === 0;
  if (isClear && objections.length === 0) {
    const result = [
      `${capitalised(nameOf(plan))} meets no blocker and ${describePassage(plan, course)}`,
      ...preemptions,
    ].join(' ');
    return {
      ...conclude(fork, result, { failed: false, gaps, assessment }),
      details: [...losses, ...stages],
    };
  }
  const onlyWantsRoom =
    objections.length === 0 && holds.length > 0 && holds.every(({ wantsRoom }) => wantsRoom);
  const result =
    objections.length > 0
      ? describeObjections(plan, objections, holds.length)
      : describeStall(plan, finished ? undefined : tookMs, holds);
  const conclusion = conclude(fork, [result, ...advice].join(' '), {
    failed: true,
    assessment,
    listsEveryBlocker: true,
    waitsFor: onlyWantsRoom ? unplaced : undefined,
    gaps,
  });
  const details = [
    ...(isClear ? [`Apart from that, it ${describePassage(plan, course)}`] : []),
    ...losses,
    ...(conclusion.notChecked.length > 0 ? ['There may be more blockers, in what was not checked.'] : []),
    ...(exhaustive ? [] : ['The run could not step past every blocker, so more may follow.']),
    // A blocker that the run did not itself meet makes its times void.
    ...(finished ? [] : stages),
  ];
  return { ...conclusion, details };
}
