import { clientCommand } from '../../diagnosis/commands/shell.js';
import type { Draft } from '../../diagnosis/rule.js';
import { symptoms } from '../../diagnosis/symptom.js';
import type { Cluster } from '../../engine/cluster.js';
import { groupBy } from '../../kube/collections.js';
import { nameKey, refTo } from '../../kube/reference.js';
import { MINUTE_MS } from '../../kube/time.js';
import { countOf } from '../../kube/wording.js';
import { eventTimeMs } from '../../snapshot/capture-time.js';
import { isGone } from '../../snapshot/current-events.js';
import { observationsOf } from '../../snapshot/observations.js';
import { holdsWholePods, printedAgeMs } from '../../snapshot/partial.js';
import type { SchedulingRecord } from '../../snapshot/scheduling-record.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { mainReasonOf, reasonKeys, recordedFailure, tellingReasons } from './recorded-failure.js';
import type { Pod } from '../../kube/types.js';
import type { Stuck } from './stuck-pods.js';
import { claimCauses, claimRootCause } from '../storage/claim-account.js';
import { claimRemedies } from '../storage/claim-remedies.js';
import { isKarpenters, scaleUpOf } from '../../snapshot/autoscalers/scale-up.js';
import { describeScaleUp, scaleUpCause, scaleUpRemedy, withScaleUp } from './scale-up.js';
import { causeOfReason, claimFaults } from './scheduling-cause.js';
import { adviceFromRecord } from './stuck-advice.js';
import { reasonClause } from './stuck-cause.js';

/** A scheduler tries a Pending pod again every five minutes, though it may write its events less often. */
const STALE_AFTER_MS = 30 * MINUTE_MS;

/** One thing that the scheduler said of a pod. With no record, it bound the pod. */
interface Word {
  readonly name: string | undefined;
  readonly namespace: string | undefined;
  readonly ageMs: number;
  readonly record?: SchedulingRecord;
  readonly isAutoscalers?: boolean;
}

function wordsOf(snapshot: Snapshot): Word[] {
  const ageOf = (timeMs: number | null | undefined): number =>
    timeMs && snapshot.capturedAtMs ? snapshot.capturedAtMs - timeMs : 0;
  const events = snapshot.objects.list('Event').flatMap((event): Word[] => {
    const { reason, message, involvedObject, metadata } = event;
    const ageMs = printedAgeMs(event) ?? ageOf(eventTimeMs(event));
    const word = { name: involvedObject?.name, namespace: metadata.namespace, ageMs };
    if (message && /^(?:FailedScheduling|NotTriggerScaleUp|FailedScaleUp)$/.test(reason ?? ''))
      return [
        {
          ...word,
          record: { message, holder: event },
          isAutoscalers: reason !== 'FailedScheduling' || isKarpenters(message),
        },
      ];
    return reason === 'Scheduled' ? [word] : [];
  });
  const logged = [
    ...observationsOf(snapshot, 'scheduling-failure'),
    ...observationsOf(snapshot, 'scale-up-failure'),
    ...observationsOf(snapshot, 'bind'),
  ].map((each): Word => ({
    name: each.pod?.name,
    namespace: each.pod?.namespace ?? undefined,
    ageMs: ageOf(each.timeMs),
    record: each.type === 'bind' ? undefined : { message: each.message, logged: each },
    isAutoscalers: each.type === 'scale-up-failure',
  }));
  // Of two at the same time, binding is the later.
  return [...events, ...logged].sort(
    (left, right) => right.ageMs - left.ageMs || Number(!left.record) - Number(!right.record),
  );
}

/** The last word on each pod that the source does not hold, if it is a recent failure. */
function openFailures(snapshot: Snapshot): Word[] {
  const words = wordsOf(snapshot);
  if (words.length === 0) return [];
  const pods = snapshot.objects.list('Pod');
  const nonePending = pods.length > 0 && pods.every(({ status }) => status.phase !== 'Pending');
  // Where the source lists a namespace's pods, one that it lacks is gone.
  const isShown = ({ name, namespace }: Word): boolean =>
    name === undefined
      ? nonePending
      : pods.some(({ metadata }) => metadata.name === name) ||
        isGone(snapshot, refTo('Pod', name, namespace ?? 'default'));
  const byPod = groupBy(words, ({ name, namespace }) => nameKey(name ?? '', namespace));
  return [...byPod.values()]
    .map(
      (words) =>
        (words.at(-1)!.record && words.findLast((word) => word.record && !word.isAutoscalers)) ??
        words.at(-1)!,
    )
    .filter((word) => word.record && word.ageMs < STALE_AFTER_MS && !isShown(word));
}

/** Pods that only an event, a log line or a quoted message speaks of, in a source that does not list them. */
export function reportedDrafts(cluster: Cluster): Draft[] {
  const { snapshot } = cluster;
  if (holdsWholePods(snapshot.objects)) return [];
  const failures = openFailures(snapshot).map((word) => {
    const recorded = recordedFailure(word.record!, word.name ?? '');
    const pinned = !!recorded.parsed?.reasons.some(({ kind }) => kind === 'not-the-pinned-node');
    const key = `${word.namespace ?? ''} reported ${reasonKeys(tellingReasons(recorded.parsed, pinned)).join()}`;
    return { ...word, recorded, pinned, key };
  });
  return [...groupBy(failures, ({ key }) => key)].map(([key, group]): Draft => {
    const last = group.at(-1)!;
    const subjects = group.flatMap(({ name, namespace }) => (name ? [refTo('Pod', name, namespace)] : []));
    const one = last.name ? `pod ${nameKey(last.name, last.namespace)}` : 'a pod that the text does not name';
    const who = group.length > 1 ? `${countOf(group.length, 'pod')}, such as ${one}` : one;
    const scaleUp = scaleUpOf(snapshot, refTo('Pod', last.name ?? '', last.namespace ?? 'default'));
    const stub: Pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: last.name ?? '', namespace: last.namespace ?? 'default' },
      spec: { containers: [] },
      status: {},
    };
    const stuck: Stuck = { ...last, pod: stub, derived: undefined, dissent: undefined };
    const [fault] = claimFaults(cluster, stuck);
    const reason = last.isAutoscalers ? undefined : mainReasonOf(cluster, last);
    const root = withScaleUp(causeOfReason(cluster, undefined, reason, subjects.at(-1)), scaleUp);
    const said = `The scheduler said: ${last.recorded.message}`;
    return {
      key,
      severity: scaleUp?.state === 'coming' ? 'info' : 'warning',
      summary: last.isAutoscalers
        ? `There is no node for ${who}.${scaleUp ? ` ${describeScaleUp(scaleUp)}` : ''}`
        : `The scheduler found no node for ${who}: ${reasonClause(cluster, stuck)}.`,
      rootCause: fault ? claimRootCause(fault) : root,
      explains: symptoms('unbound', fault ? [fault.ref] : []),
      reports: symptoms('unscheduled', subjects),
      subjects,
      cause: [
        ...(fault ? claimCauses(cluster, fault) : []),
        ...(last.isAutoscalers ? [] : [{ text: said, basis: 'observed' } as const]),
        ...(scaleUp ? [scaleUpCause(scaleUp)] : []),
        {
          text: 'The pod is still Pending: the source has the message, and nothing later.',
          basis: 'assumed',
          check: clientCommand(cluster, 'get', 'pods', '-A', '--field-selector=status.phase=Pending'),
        },
      ],
      evidence: [last.recorded.evidence, ...(scaleUp && !last.isAutoscalers ? [scaleUp.evidence] : [])],
      remedies: () => {
        if (fault) return claimRemedies(cluster, fault);
        return root.code === 'scale-up-impossible'
          ? [scaleUpRemedy(cluster, scaleUp!)]
          : adviceFromRecord(cluster, last);
      },
    };
  });
}
