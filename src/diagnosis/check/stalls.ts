import type { Cluster } from '../../engine/cluster.js';
import { rolloutBlockers, type RolloutBlocker } from '../../engine/controllers/rollout-blockers.js';
import { rolloutProgress, type Rollable } from '../../engine/controllers/rollout-status.js';
import { templateOf } from '../../engine/pod-factory.js';
import { isKind } from '../../kube/kinds.js';
import { describeRef, refOf } from '../../kube/reference.js';
import { podRequests } from '../../kube/requests.js';
import { SECOND_MS } from '../../kube/time.js';
import type { Pod } from '../../kube/types.js';
import { toView } from '../../kube/view.js';
import type { Rolling } from '../../scenarios/check/rollouts.js';
import type { Rollout } from './result.js';

export interface JudgedRollout extends Rollout {
  readonly blockers: readonly RolloutBlocker[];
}

/** The kind of obstacle, whichever pod meets it. */
function natureOf({ cause, refusal, obstacle, reason }: RolloutBlocker): string {
  const subject = refusal?.subject ?? obstacle?.object;
  // The scheduler's reasons, without their counts.
  const reasons = cause === 'unschedulable' && reason.replace(/^.*?available: |preemption:.*|\d+ /g, '');
  return [cause, refusal?.code, obstacle?.code, subject && describeRef(subject), reasons].join(' ');
}

/** Whether its pods now request more of what there is too little of. That the old ones lacked it too is then no excuse. */
function asksForMore(
  run: Cluster,
  old: Rollable,
  next: Rollable,
  { reason, refusal }: RolloutBlocker,
): boolean {
  const [was, is] = [old, next].map((workload) =>
    podRequests(
      toView({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: 'pod' },
        spec: templateOf(workload).spec,
      }) as Pod,
      run.behaviour,
    ),
  );
  const lacked = [
    ...[...reason.matchAll(/Insufficient ([\w./-]*\w)/g)].map(([, resource]) => resource!),
    ...(refusal?.code === 'quota-exceeded' ? [refusal.detail?.replace(/^requests\./, '') ?? ''] : []),
  ];
  return lacked.some((resource) => (is!.get(resource) ?? 0) > (was!.get(resource) ?? 0));
}

/** `leftAlone` is the cluster without the change, settled. */
export function judgeRollout(
  run: Cluster,
  rolling: Readonly<Rolling>,
  leftAlone: () => Cluster,
): JudgedRollout {
  const { workload, startMs, endMs } = rolling;
  const { complete, ...counts } = rolloutProgress(workload);
  const blockers = rolloutBlockers(run, workload);
  // A partition is no part of the rollout's own counts.
  const isPartitioned =
    complete &&
    isKind(workload, 'StatefulSet') &&
    counts.desired < (workload.spec.replicas ?? 1) &&
    counts.updated < (workload.spec.replicas ?? 1);
  const outcomeOf = (): Rollout['outcome'] => {
    if (complete) return isPartitioned ? 'held' : 'completed';
    if (blockers[0]?.cause === 'not-captured') return 'inconclusive';
    const obstacles = blockers.filter(({ cause }) => cause !== 'paused' && cause !== 'on-delete');
    if (blockers.length > 0 && obstacles.length === 0) return 'held';
    const old = leftAlone().store.current(workload);
    const known = new Set(old ? rolloutBlockers(leftAlone(), old).map(natureOf) : []);
    return known.size > 0 &&
      obstacles.every((each) => known.has(natureOf(each)) && !asksForMore(run, old!, workload, each))
      ? 'stalled-before'
      : 'stalled';
  };
  return {
    workload: refOf(workload),
    outcome: outcomeOf(),
    ...counts,
    ...(isPartitioned && { desired: workload.spec.replicas ?? 1 }),
    seconds: (endMs - startMs) / SECOND_MS,
    blockers,
  };
}
