import { patchObject, requireObject } from '../../engine/api.js';
import type { Cluster } from '../../engine/cluster.js';
import { Autoscaler } from '../../engine/controllers/autoscaler/autoscaler.js';
import { isUnreported, ownPodsIn } from '../../engine/controllers/hand-written.js';
import { rolloutBlockers } from '../../engine/controllers/rollout-blockers.js';
import {
  isRollingOut,
  podsPerWave,
  rolloutProgress,
  unseenPodsOf,
  type Rollable,
} from '../../engine/controllers/rollout-status.js';
import { hasUsableNodes, isManaged, isObserved } from '../../engine/controllers/workload.js';
import { settle } from '../../engine/settle.js';
import { InputError } from '../../kube/errors.js';
import { isKind, isKindWith } from '../../kube/kinds.js';
import { checkReplicas } from '../../kube/limits.js';
import { describeRef, refOf, type ObjectRef } from '../../kube/reference.js';
import { SECOND_MS } from '../../kube/time.js';
import { countOf, listOf } from '../../kube/wording.js';
import type { Gap } from '../../snapshot/coverage.js';
import { trackedFork } from '../availability/tracker.js';
import { evidentNodeGaps } from '../evident-gaps.js';
import { recordOf, type Simulation } from '../simulation.js';
import { overrideStrategy, type StrategyOverrides } from './strategy.js';
import { finishedResult, forecastResult, stalledResult, type RolloutResult } from './verdicts.js';
import { RolloutWatch } from './watch.js';

const RESTARTED_AT_ANNOTATION = 'kubectl.kubernetes.io/restartedAt';

export interface RolloutOptions extends StrategyOverrides {
  readonly workload: ObjectRef;
  /** Begin again even if a rollout is under way. */
  readonly restart?: boolean;
}

function requireRollable(cluster: Cluster, ref: ObjectRef): Rollable {
  const object = requireObject(cluster, ref);
  if (isKindWith(object, 'rollsOut')) return object;
  throw new InputError(
    `${describeRef(ref)} has no rollout`,
    'Name a DaemonSet, a Deployment or a StatefulSet.',
  );
}

/** Changes the template as `kubectl rollout restart` does. */
function restartWorkload(cluster: Cluster, workload: Rollable): void {
  const last = workload.spec.template?.metadata.annotations?.[RESTARTED_AT_ANNOTATION];
  // A second restart at the same virtual moment must still be a change.
  const stamp = last === cluster.now ? `${cluster.now.slice(0, -1)}+00:00` : cluster.now;
  const annotations = { [RESTARTED_AT_ANNOTATION]: stamp };
  patchObject(cluster, refOf(workload), { spec: { template: { metadata: { annotations } } } });
}

function statedWaveMs({ settings }: Cluster, { spec }: Rollable): number | undefined {
  const podTimeMs = settings.options.durations?.podTimeMs;
  return podTimeMs === undefined ? undefined : podTimeMs + (spec.minReadySeconds ?? 0) * SECOND_MS;
}

function run(fork: Cluster, workload: Rollable, underWay: boolean): RolloutResult {
  const { desired, updated } = rolloutProgress(workload);
  const forecast = (gaps: readonly Gap[], waveMs?: number): RolloutResult => {
    const pods = underWay && updated < desired ? desired - updated : desired;
    return forecastResult(fork, workload, gaps, pods, statedWaveMs(fork, workload) ?? waveMs);
  };
  if (!isManaged(workload))
    return forecast([{ kind: workload.kind, field: 'spec.template', why: 'text-only' }]);
  if (!hasUsableNodes(fork)) return forecast(evidentNodeGaps(fork.snapshot));

  // A DaemonSet rolls on every node, and any workload may have pods that are not updated yet.
  fork.needs.list('Pod');
  const startMs = fork.nowMs;
  const unseen = unseenPodsOf(fork, workload);
  const current = (): Rollable => fork.store.current(workload) ?? workload;
  const watch = new RolloutWatch(fork, workload, underWay);
  if (!underWay) restartWorkload(fork, workload);
  const isOver = (): boolean => rolloutProgress(current()).complete && !fork.component(Autoscaler).isBehind;
  const finished = settle(fork, { until: isOver }) === 'reached';
  watch.stop();
  const elapsedMs = (finished ? fork.nowMs : watch.lastProgressMs) - startMs;
  const effort = { waves: watch.waves, seconds: elapsedMs / SECOND_MS };
  const unseenPods: Gap[] = [{ kind: 'Pod', why: 'not-gathered', shownBy: [describeRef(refOf(workload))] }];
  const gaps = unseen > 0 && fork.snapshot.coverage.whole !== 'vouched' ? unseenPods : [];

  if (!finished) {
    const blockers = rolloutBlockers(fork, current());
    if (blockers[0]?.cause === 'not-captured') return forecast(unseenPods);
    return stalledResult(fork, current(), blockers, effort, gaps);
  }
  // A Deployment makes new pods for its unseen ones, so its run is whole. The others skip theirs.
  if (unseen > 0 && !isKind(workload, 'Deployment')) {
    return forecast(unseenPods, effort.waves > 0 ? elapsedMs / effort.waves : undefined);
  }
  return finishedResult(fork, workload, { underWay, wasOverdue: watch.wasOverdue }, effort, gaps);
}

/** `found` is the workload before any change of its strategy. */
function describeRun(fork: Cluster, found: Rollable, workload: Rollable, underWay: boolean): string[] {
  const { desired, updated } = rolloutProgress(workload);
  const perWave = Math.min(podsPerWave(fork, workload), desired);
  const preempted = fork.trace
    .filter(({ reason }) => reason === 'Preempted')
    .map(({ subject }) => describeRef(subject));
  const lines = preempted.length > 0 ? [`To make room, the scheduler preempts ${listOf(preempted)}.`] : [];
  if (!underWay) lines.push('This restarts every pod with the same spec, as "rollout restart" does.');
  else if (isObserved(found))
    lines.push(`This goes on from ${updated} of ${countOf(desired, 'pod')} updated.`);
  for (const { reason, subject, message } of fork.trace)
    if (reason === 'SuccessfulRescale')
      lines.push(`${describeRef(subject)} scales its workload. ${message}.`);
  const kept = isKind(workload, 'StatefulSet')
    ? (workload.spec.updateStrategy?.rollingUpdate?.partition ?? 0)
    : 0;
  if (kept > 0)
    lines.push(
      `Pods below its partition of ${kept} keep their template, so the new one is not tried on them.`,
    );
  if (perWave > 0) lines.push(`Its strategy replaces up to ${countOf(perWave, 'pod')} at a time.`);
  return lines;
}

/** Rolls a workload on a fork: goes on with a rollout that is under way, or else restarts its pods. */
export function simulateRollout(cluster: Cluster, options: RolloutOptions): Simulation {
  const fork = trackedFork(cluster);
  fork.start();
  const found = requireRollable(fork, options.workload);
  checkReplicas(found);
  // With no nodes nothing has counted its pods, and that none is updated says nothing.
  const uncounted = !hasUsableNodes(fork) && isUnreported(fork, found, ownPodsIn(fork.store));
  const underWay = !options.restart && !uncounted && isRollingOut(fork, found);
  const workload = overrideStrategy(fork, found, options);
  const result = run(fork, workload, underWay);
  const details = [...result.details, ...describeRun(fork, found, workload, underWay)];
  return {
    scenario: 'rollout',
    ...recordOf(fork, cluster.nowMs),
    ...result,
    details,
  };
}
