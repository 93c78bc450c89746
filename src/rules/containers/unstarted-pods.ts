import { evidenceOf } from '../../diagnosis/evidence.js';
import { SEVERITIES, type Cause, type Evidence } from '../../diagnosis/finding.js';
import type { Draft } from '../../diagnosis/rule.js';
import { symptoms } from '../../diagnosis/symptom.js';
import type { Cluster } from '../../engine/cluster.js';
import { isCreationWarning } from '../../engine/kubelet/health/fault.js';
import { printedStatusOf, unlistedPods } from '../../engine/kubelet/health/pasted.js';
import { doubtfulPods } from '../../engine/kubelet/health/classify.js';
import { isNodeDown } from '../../engine/kubelet/operations.js';
import { mayAwaitVolumes } from '../../engine/kubelet/start/captured-starts.js';
import { perState } from '../../engine/per-state.js';
import { ensure } from '../../kube/collections.js';
import { statusesOf } from '../../kube/containers.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { isActive, isReady, isUnscheduled } from '../../kube/pods.js';
import { refOf } from '../../kube/reference.js';
import { capitalised, countOf, listOf } from '../../kube/wording.js';
import { sentence } from '../../snapshot/quotes.js';
import { formatDuration } from '../../kube/time.js';
import { pastEventsOf, RECENT_MS, recentEventsOf } from '../../snapshot/observed-events.js';
import { describeWorkload, groupFaults, severityOf, type FaultGroup } from './faults.js';

const CONFIG_ERROR = 'CreateContainerConfigError';
const BEFORE_START =
  /^(?:|Pending|ContainerCreating|PodInitializing|Init:\d.*|(?:Init:)?CreateContainerConfigError)$/;

/** What the cluster said of a container or a volume. */
export interface Complaint {
  readonly reason: string;
  readonly message: string;
  readonly evidence: Evidence;
  readonly ageMs?: number;
}

/** `The cluster says: …`, with its age if it is old. */
export function quoteOf({ message, ageMs = 0 }: Complaint): Cause {
  const verb = ageMs > RECENT_MS ? `said ${formatDuration(ageMs)} ago` : 'says';
  return { text: `The cluster ${verb}: ${sentence(message)}`, basis: 'observed' };
}

/** A pod that waits for its volumes or its environment. For one that only events name, a stand-in with no spec. */
export interface UnstartedPod {
  readonly pod: Pod;
  /** Oldest first, and none that the pod has since got past. */
  readonly complaints: readonly Complaint[];
}

function refusedContainers(pod: Pod): Complaint[] {
  return statusesOf(pod).flatMap(({ name, state }) => {
    const { reason, message = '' } = state?.waiting ?? {};
    if (reason !== CONFIG_ERROR) return [];
    return [
      {
        reason,
        message,
        evidence: evidenceOf(pod, `Container ${name} of pod ${pod.metadata.name}: ${reason}: ${message}`),
      },
    ];
  });
}

function complaintsOf({ snapshot }: Cluster, pod: Pod, refused: readonly Complaint[]): Complaint[] {
  const captured = snapshot.objects.current(pod);
  const isOwn = (captured?.metadata.uid ?? pod.metadata.uid) === pod.metadata.uid;
  if (!isOwn || refused.some(({ message }) => message)) return [...refused];
  const recent = recentEventsOf(snapshot, refOf(pod));
  const events = recent.length === 0 && captured ? pastEventsOf(snapshot, pod) : recent;
  // An image is pulled once the volumes are there, and before the environment is made.
  const mountedAt = events.findLastIndex(({ reason }) => /^(?:Pulling|Pulled|Created|Started)$/.test(reason));
  const attachedAt = events.findLastIndex(({ reason }) => reason === 'SuccessfulAttachVolume');
  const startedAt = events.findLastIndex(({ reason }) => reason === 'Started');
  const isMounting = refused.length === 0 && !printedStatusOf(pod).endsWith(CONFIG_ERROR);
  return events.filter((event, index) => {
    if (!isCreationWarning(event)) return false;
    if (event.reason === 'Failed') return !isMounting || index > startedAt;
    return isMounting && index > Math.max(mountedAt, event.reason === 'FailedAttachVolume' ? attachedAt : -1);
  });
}

export const unstartedPods = perState((cluster): readonly UnstartedPod[] => {
  const { store, snapshot } = cluster;
  const unready = doubtfulPods(store)
    .concat(unlistedPods(snapshot))
    .filter((pod) => !isReady(pod));
  return unready.flatMap((pod) => {
    if (!isActive(pod) || (isUnscheduled(pod) && printedStatusOf(pod) === 'Pending')) return [];
    const refused = refusedContainers(pod);
    const isWaiting =
      statusesOf(pod).length > 0 ? mayAwaitVolumes(pod) : BEFORE_START.test(printedStatusOf(pod));
    if (!(isWaiting || refused.length > 0) || isNodeDown(store.get('Node', pod.spec.nodeName ?? '')))
      return [];
    const complaints = complaintsOf(cluster, pod, refused);
    return pod.spec.nodeName || complaints.length > 0 ? [{ pod, complaints }] : [];
  });
});

const groups = new WeakMap<readonly Pod[], FaultGroup[]>();

export function byWorkload(cluster: Cluster, pods: readonly Pod[]): FaultGroup[] {
  return ensure(groups, pods, () =>
    groupFaults(
      cluster,
      pods.map((pod) => ({
        kind: 'stuck',
        pod,
        container: undefined,
        events: [],
        down: printedStatusOf(pod) !== '',
      })),
    ),
  );
}

/** `2 pods of Deployment shop/web`, to start a sentence. */
export function describePods(cluster: Cluster, pods: readonly Pod[]): string {
  const workloads = byWorkload(cluster, pods).map(({ workload }) => workload);
  const names = listOf(workloads.map(describeWorkload), 3);
  if (workloads.some(({ ownerless }) => ownerless)) return capitalised(names);
  return `${pods.length === 1 ? 'A pod' : countOf(pods.length, 'pod')} of ${names}`;
}

/** The parts of a draft that say whom it keeps from starting. */
export function heldBack(
  cluster: Cluster,
  pods: readonly Pod[],
): Pick<Draft, 'severity' | 'subjects' | 'affects' | 'explains'> {
  const each = byWorkload(cluster, pods);
  const severities = each.map((group) => severityOf(cluster, group));
  const owners = each.flatMap(({ workload }) => (workload.ownerless ? [] : [workload.ref]));
  return {
    severity: SEVERITIES.find((severity) => severities.includes(severity))!,
    subjects: pods.map(refOf),
    affects: owners,
    explains: [...symptoms('failing', pods.map(refOf)), ...symptoms('short', owners)],
  };
}
