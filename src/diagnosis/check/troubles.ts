import type { Cluster } from '../../engine/cluster.js';
import { scaleUpRefusals } from '../../engine/controllers/node-autoscaler/node-autoscaler.js';
import type { RolloutBlocker } from '../../engine/controllers/rollout-blockers.js';
import { groupBy } from '../../kube/collections.js';
import { at } from '../../kube/json.js';
import { isKind, isKindWith } from '../../kube/kinds.js';
import { describeRef, distinctRefs, refOf, type ObjectRef } from '../../kube/reference.js';
import type { Pod } from '../../kube/types.js';
import { countOf, sentenceAbout } from '../../kube/wording.js';
import type { Availability } from '../../scenarios/availability/availability.js';
import { isService } from '../../scenarios/availability/standing.js';
import { describeAvailability, isHarmed } from '../../scenarios/availability/wording.js';
import { runBlockers, type FailedHook } from '../../scenarios/check/hooks.js';
import type { Item } from '../../scenarios/check/release.js';
import type { Release } from '../../scenarios/check/run-release.js';
import { explainBlockers } from '../../scenarios/rollout/nearest-miss.js';
import { topControllerOf } from '../../snapshot/workloads.js';
import type { Trouble } from './blame.js';
import type { JudgedRollout } from './stalls.js';

function heldBy(run: Cluster, blockers: readonly RolloutBlocker[]): Pick<Trouble, 'message' | 'obstacle'> {
  const first = blockers.find(({ cause }) => cause !== 'terminating') ?? blockers[0];
  if (!first) return { message: '' };
  const { subject, refusal, obstacle } = first;
  const { reason } = explainBlockers(run, [first])[0]!;
  const pod = first.cause === 'unschedulable' ? (run.store.find(subject) as Pod | undefined) : undefined;
  const noNode = pod && scaleUpRefusals(run, [pod]).get(pod)?.reason;
  const told = subject.kind === 'Pod' ? sentenceAbout(`Pod ${subject.name}`, reason) : reason;
  return {
    message: noNode ? `${told} ${noNode}` : told,
    obstacle:
      refusal ?? (obstacle && { code: obstacle.code, subject: obstacle.object, detail: obstacle.detail }),
  };
}

export function stallTrouble(
  run: Cluster,
  { workload, desired, updated, available, blockers }: JudgedRollout,
): Trouble {
  const { message, obstacle } = heldBy(run, blockers);
  const isScalingStuck = blockers.some(({ cause }) => cause === 'scaling-stuck');
  const counts = `${updated} of ${countOf(desired, 'pod')} updated and ${available} available`;
  return {
    type: 'rollout-stalls',
    severity: 'critical',
    subject: workload,
    message: `Its rollout stalls with ${counts}. ${message}`.trim(),
    obstacle,
    waitsForOldPods: workload.kind === 'Deployment' && available >= desired && !isScalingStuck,
    ...(isScalingStuck && {
      field: 'spec.replicas',
      advice: 'Keep the replicas as they are until the rollout under way has ended.',
    }),
  };
}

/** Pausing may be meant, so it fails nothing. */
function heldTrouble(run: Cluster, { workload, desired, updated }: JudgedRollout): Trouble {
  const object = run.store.find(workload)!;
  const isPaused = isKind(object, 'Deployment');
  const [why, field, advice] = isPaused
    ? ['It is paused', 'spec.paused', 'Write paused: false to roll it.']
    : isKind(object, 'StatefulSet') && object.spec.updateStrategy?.type !== 'OnDelete'
      ? [
          'Its partition holds pods back',
          'spec.updateStrategy.rollingUpdate.partition',
          'Lower the partition to roll the rest.',
        ]
      : ['Its strategy is OnDelete', 'spec.updateStrategy.type', 'Delete its pods, or use RollingUpdate.'];
  return {
    type: 'rollout-held',
    severity: 'info',
    subject: workload,
    message: `${why}: ${desired - updated} of ${countOf(desired, 'pod')} will not get the change, and whether they would run with it is not tried.`,
    field,
    advice,
  };
}

/** Where being held leaves a workload short, that is one trouble and not two. */
export function withHeld(
  run: Cluster,
  troubles: readonly Trouble[],
  rollouts: readonly JudgedRollout[],
): Trouble[] {
  const held = new Map(
    rollouts.flatMap((each) =>
      each.outcome === 'held' ? [[describeRef(each.workload), heldTrouble(run, each)] as const] : [],
    ),
  );
  const told = troubles.map((trouble) => {
    const id = describeRef(trouble.subject);
    const cause = trouble.type === 'workload-harmed' && !trouble.obstacle ? held.get(id) : undefined;
    if (cause) held.delete(id);
    return cause ? { ...trouble, field: cause.field, advice: cause.advice } : trouble;
  });
  return [...told, ...held.values()];
}

/** The usual surprise of handing a workload to an autoscaler. */
export function unsetReplicaTroubles({ store }: Cluster, { items, previous }: Release): Trouble[] {
  const states = ({ object }: Item): boolean => typeof at(object, 'spec.replicas') === 'number';
  const stated = new Set(previous.filter(states).map(({ id }) => id));
  return items.flatMap((item): Trouble[] => {
    const current = stated.has(item.id) && !states(item) ? store.find(item.ref) : undefined;
    const replicas = current && isKindWith(current, 'scales') ? (current.spec.replicas ?? 1) : 1;
    if (replicas < 2) return [];
    const message = `Its replicas are no longer stated, so they fall from ${replicas} to 1 until something scales it up.`;
    const advice = 'If an autoscaler is to take over, release this when one pod can carry the load.';
    return [
      {
        type: 'replicas-reset',
        severity: 'info',
        subject: item.ref,
        message,
        field: 'spec.replicas',
        advice,
      },
    ];
  });
}

export function hookTrouble(run: Cluster, { item, event, blockers, failure }: FailedHook): Trouble {
  const { message, obstacle } = heldBy(run, blockers);
  const fate = failure === undefined ? 'never finishes' : `fails (${failure})`;
  const isEarly = event.startsWith('pre-') && obstacle?.code.endsWith('-missing');
  const order = isEarly ? ' What it needs from the release must be a hook too, of a lower weight.' : '';
  return {
    type: 'hook-failed',
    severity: 'critical',
    subject: item.ref,
    message: `This ${event} hook ${fate}, which stops the release. ${message}${order}`.trim(),
    obstacle,
  };
}

/** What keeps the pods of a Job from running. */
function obstacleOf(run: Cluster, workload: ObjectRef): Trouble['obstacle'] {
  const object = run.store.find(workload);
  return object && isKind(object, 'Job') ? heldBy(run, runBlockers(run, object)).obstacle : undefined;
}

/** A Service that only follows its workload down is no problem of its own. */
export function harmTroubles(
  run: Cluster,
  availability: readonly Availability[],
  suspects: readonly ObjectRef[],
): Trouble[] {
  const harmed = availability.filter(isHarmed);
  const hasFallen = (namespace: string | null): boolean =>
    harmed.some(
      ({ workload, harm }) => !isService(workload) && workload.namespace === namespace && harm !== 'short',
    );
  return harmed
    .filter(({ workload, after }) => !isService(workload) || (after === 0 && !hasFallen(workload.namespace)))
    .map((entry) => ({
      type: 'workload-harmed',
      severity: 'critical',
      subject: entry.workload,
      message: [describeAvailability(entry), entry.reason].filter(Boolean).join(' '),
      suspects,
      obstacle: obstacleOf(run, entry.workload),
      advice: isService(entry.workload)
        ? "Keep the Service's selector and target port in step with its pods."
        : undefined,
    }));
}

/** The pods of the run that took the place of others, and those that they drove out, by workload. */
export function preemptionTroubles(start: Cluster, run: Cluster): Trouble[] {
  const victims = run.trace.flatMap(({ reason, subject, node }) => {
    const pod = reason === 'Preempted' ? (start.store.find(subject) as Pod | undefined) : undefined;
    return pod ? [{ pod, node, owner: topControllerOf(start.store, pod) ?? subject }] : [];
  });
  return [...groupBy(victims, ({ owner }) => describeRef(owner)).values()].map((group) => {
    const takers = group.flatMap(({ pod, node }) =>
      run.store
        .podsOn(node ?? pod.spec.nodeName ?? '')
        .filter((each) => !start.store.current(each) && (each.spec.priority ?? 0) > (pod.spec.priority ?? 0)),
    );
    return {
      type: 'pods-preempted',
      severity: 'info',
      subject: group[0]!.owner,
      message: `To make room, the scheduler preempts ${countOf(group.length, 'pod')} of ${describeRef(group[0]!.owner)}.`,
      suspects: distinctRefs(takers.map(refOf)),
      advice: 'If that is not meant, lower the priority or the requests of the new pods.',
    };
  });
}
