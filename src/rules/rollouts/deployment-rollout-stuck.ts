import type { Cluster } from '../../engine/cluster.js';
import {
  deploymentBudget,
  isRecreate,
  sizeOf,
  stuckScalingFrom,
} from '../../engine/controllers/deployment/deployment-scaling.js';
import { unseenPodsOf } from '../../engine/controllers/rollout-status.js';
import { conditionOf } from '../../kube/conditions.js';
import { jsonAt } from '../../kube/json.js';
import { describeRef, keyOf, refOf } from '../../kube/reference.js';
import type { Deployment } from '../../kube/types.js';
import { countOf } from '../../kube/wording.js';
import { gatherCommand } from '../../snapshot/coverage-wording.js';
import { isKnown } from '../../snapshot/partial.js';
import type { Cause } from '../../diagnosis/finding.js';
import {
  CANNOT_RUN,
  deadNodeRemedies,
  finishesWith,
  isReproduced,
  pendingRemedies,
  rollbackRemedies,
  strategyPatch,
} from './hold-remedies.js';
import { holdsOf, type BlockedPod } from './holds.js';
import { canRun, isUpdating } from './progress.js';
import {
  describeProgress,
  describeStuck,
  progressEvidence,
  rolloutSymptoms,
  stuckDraft,
  type StuckRollout,
} from './stuck-draft.js';
import { templateChange } from '../common/template-change.js';
import { defineRule, type Draft, type Remedy, type RuleContext } from '../../diagnosis/rule.js';
import { rootCause } from '../../diagnosis/root-cause.js';
import { symptoms } from '../../diagnosis/symptom.js';
import { DOUBLE_KINDS } from '../common/kinds-read.js';

function strategyCause(deployment: Deployment): Cause {
  if (isRecreate(deployment))
    return { text: 'Under Recreate, the old pods stop before any new one starts.', basis: 'derived' };
  if (!isKnown(deployment, 'spec', 'strategy'))
    return { text: 'A rolling update keeps the old pods until new ones are available.', basis: 'derived' };
  const { maxUnavailable } = deploymentBudget(deployment);
  const stated = deployment.spec.strategy?.rollingUpdate?.maxUnavailable ?? '25%';
  const rounded =
    typeof stated === 'string'
      ? ` (${stated} of ${countOf(sizeOf(deployment), 'replica')}, rounded down)`
      : '';
  return {
    text: `With maxUnavailable ${maxUnavailable}${rounded}, no ${maxUnavailable > 0 ? 'more old pods stop' : 'old pod stops'} until a new one is available.`,
    basis: 'derived',
  };
}

/** These help only where the old pods are what is in the way. Anywhere else they cause an outage. */
function strategyRemedies(cluster: Cluster, deployment: Deployment, holds: readonly BlockedPod[]): Remedy[] {
  if (isRecreate(deployment) || holds.some(({ cause }) => cause !== 'unschedulable')) return [];
  const replicas = sizeOf(deployment);
  const oneAtATime: Remedy = {
    name: 'raise-max-unavailable',
    title: 'Let an old pod stop first, with maxUnavailable: 1',
    actions: [strategyPatch(deployment, { rollingUpdate: { maxUnavailable: 1 } })],
    costs: [
      replicas > 1
        ? `Only ${replicas - 1} of its ${replicas} replicas serve during each update.`
        : 'Its only replica is down during each update.',
    ],
  };
  const recreate: Remedy = {
    name: 'recreate-strategy',
    title: 'Switch to the Recreate strategy',
    actions: [strategyPatch(deployment, { type: 'Recreate', rollingUpdate: null })],
    costs: ['Every replica is down at once, now and in each later update.'],
  };
  const remedies = deploymentBudget(deployment).maxUnavailable === 0 ? [oneAtATime, recreate] : [recreate];
  if (isReproduced(cluster, deployment, holds))
    return remedies.filter((remedy) => finishesWith(cluster, deployment, remedy));
  const clashes = holds[0]!.stuck?.recorded?.parsed?.reasons.some(
    ({ kind }) => kind === 'pod-anti-affinity' || kind === 'host-port',
  );
  return clashes && remedies.includes(oneAtATime) ? [{ ...oneAtATime, untested: CANNOT_RUN }] : [];
}

/** The controller takes up no other change, such as a rollback, until the scaling is taken back. */
function afterScalingBack(cluster: Cluster, deployment: Deployment, others: Remedy[]): Remedy[] {
  const replicas = stuckScalingFrom(cluster, deployment);
  if (replicas === undefined) return others;
  const alone: Remedy = {
    name: 'scale-back',
    title: `Scale it back to ${countOf(replicas, 'replica')}`,
    actions: [{ type: 'patch', target: refOf(deployment), patch: { spec: { replicas } } }],
    costs: ['Scale it again once the rollout has ended.'],
  };
  const both = (other: Remedy): Remedy => ({
    ...other,
    title: `${other.title}, and scale it back to ${countOf(replicas, 'replica')}`,
    actions: [...other.actions, ...alone.actions],
    costs: [...(other.costs ?? []), ...alone.costs!],
  });
  return [alone, ...others.map(both)];
}

/** The old pods' own required anti-affinity keeps a new pod away too, so a preference alone may change nothing. */
function withOldPodsGoing(cluster: Cluster, deployment: Deployment, remedy: Remedy): Remedy {
  const softens = remedy.actions.some(
    (action) =>
      action.type === 'patch' &&
      jsonAt(action.patch, 'spec', 'template', 'spec', 'affinity', 'podAntiAffinity'),
  );
  if (!softens || isRecreate(deployment) || finishesWith(cluster, deployment, remedy)) return remedy;
  return {
    ...remedy,
    title: `${remedy.title}, and get past the old pods with maxUnavailable: 1`,
    actions: [...remedy.actions, strategyPatch(deployment, { rollingUpdate: { maxUnavailable: 1 } })],
    costs: [
      'The old pods still require it, so this update runs one replica short. Afterwards maxUnavailable can go back.',
      'Some schedulers, such as 1.34, try the new pod again only five minutes after the old one has gone.',
      ...(remedy.costs ?? []),
    ],
  };
}

function lacksPods(cluster: Cluster, deployment: Deployment): boolean {
  return !canRun(cluster, deployment) || unseenPodsOf(cluster, deployment) > 0;
}

/** The cluster says that the rollout has stopped, and the source does not show the pod that it waits for. */
function overdueDraft(context: RuleContext, deployment: Deployment): Draft | undefined {
  if (conditionOf(deployment, 'Progressing')?.reason !== 'ProgressDeadlineExceeded') return undefined;
  if (!lacksPods(context.cluster, deployment)) return undefined;
  const ref = refOf(deployment);
  const check = gatherCommand(context.cluster.snapshot);
  const overdue = `The rollout of ${describeRef(ref)} ${describeStuck(deployment)}, past its deadline.`;
  const effects: Cause[] = [
    ...[templateChange(context.cluster, deployment) ?? []].flat(),
    strategyCause(deployment),
    { text: 'The Deployment reports ProgressDeadlineExceeded.', basis: 'observed' },
  ];
  return {
    key: describeRef(ref),
    severity: 'critical',
    summary: `${overdue} The source does not show why.`,
    subjects: [ref],
    rootCause: rootCause('unknown', ref),
    ...rolloutSymptoms(ref),
    waitsFor: symptoms('refused', [ref]),
    given: ([cause]) => ({
      summary: `${overdue} ${cause!.summary}`,
      cause: effects,
      remedies: () => cause!.remedies(),
    }),
    cause: [
      { text: 'A new pod does not become available. The cause is not determined.', basis: 'assumed', check },
      ...effects,
    ],
    evidence: [progressEvidence(deployment)],
    remedies: () => [
      {
        name: 'look',
        title: 'Find what the new pods wait for',
        actions: [],
        steps: [`${check} | kubedouble diagnose -`],
        untested: CANNOT_RUN,
      },
    ],
  };
}

/** A draft for each Deployment whose update the double cannot finish. */
function stuckDeploymentRollouts(context: RuleContext): StuckRollout<Deployment>[] {
  const { cluster } = context;
  return cluster.store.list('Deployment').flatMap((deployment) => {
    if (!isUpdating(cluster, deployment)) return [];
    const holds = holdsOf(context, deployment);
    const remedies = (): Remedy[] =>
      afterScalingBack(cluster, deployment, [
        ...strategyRemedies(cluster, deployment, holds),
        ...pendingRemedies(context, deployment, holds).map((remedy) =>
          withOldPodsGoing(cluster, deployment, remedy),
        ),
        ...rollbackRemedies(context, deployment, holds),
        ...deadNodeRemedies(holds),
      ]);
    const draft =
      holds.length > 0
        ? stuckDraft(
            context,
            deployment,
            holds,
            holds[0]!.cause === 'scaling-stuck' ? [] : [strategyCause(deployment)],
            remedies,
          )
        : overdueDraft(context, deployment);
    return draft ? [{ workload: deployment, holds, draft }] : [];
  });
}

export const deploymentRolloutStuck = defineRule({
  name: 'deployment-rollout-stuck',
  about: 'A new pod that can never start',
  reads: DOUBLE_KINDS,
  figure: 'rollout',
  check(context) {
    const { cluster } = context;
    const stuck = stuckDeploymentRollouts(context);
    for (const deployment of cluster.store.list('Deployment')) {
      if (!isUpdating(cluster, deployment) || !lacksPods(cluster, deployment)) continue;
      if (stuck.some(({ workload }) => workload === deployment)) continue;
      context.unanswered(
        `Whether the rollout of Deployment ${keyOf(deployment)} (${describeProgress(deployment)}) will finish`,
      );
    }
    return stuck.map(({ draft }) => draft);
  },
});
