import { doubtfulPods } from '../../engine/kubelet/health/classify.js';
import { evidenceOf } from '../../diagnosis/evidence.js';
import { rootCause } from '../../diagnosis/root-cause.js';
import { defineRule, type Draft, type Remedy } from '../../diagnosis/rule.js';
import type { Cluster } from '../../engine/cluster.js';
import { containerNamed } from '../../engine/kubelet/health/fault.js';
import { printedStatusOf } from '../../engine/kubelet/health/pasted.js';
import { groupBy, unique } from '../../kube/collections.js';
import { isConditionTrue } from '../../kube/conditions.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { describeAmount, parseQuantity } from '../../kube/quantity.js';
import { keyOf, refOf, refTo } from '../../kube/reference.js';
import { capitalised, countOf, listOf } from '../../kube/wording.js';
import { agoMs, hasClock } from '../../snapshot/ages.js';
import { RECENT_MS, recentEventsOf } from '../../snapshot/observed-events.js';
import { printedAgeMs } from '../../snapshot/partial.js';
import { quote, sentence } from '../../snapshot/quotes.js';
import { workloadsOf, type Workload } from '../../snapshot/workloads.js';
import { POD_KINDS } from '../common/kinds-read.js';
import { editWorkloadContainer } from './container-edits.js';
import { describeWorkload, groupIdOf } from './faults.js';
import { causes, describeCommand } from './loop-facts.js';

const NODE_SHORT = /low on resource: \[?([a-z-]+)|had condition: \[(\w+)/;
const OWN_LIMIT = /exceed(?:s|ed) (?:the|its) .*limit/;
const OVER_REQUEST =
  /Container (\S+) was using (\d{1,15}(?:[KMG]i)?), (?:which exceeds its request|request is)/;
const PRESSURES = ['MemoryPressure', 'DiskPressure', 'PIDPressure'];

function messageOf({ snapshot }: Cluster, pod: Pod): string | undefined {
  const events = recentEventsOf(snapshot, refOf(pod));
  return pod.status.message ?? events.findLast(({ reason }) => reason === 'Evicted')?.message;
}

/** Evicted pods stay listed for weeks. One that was pasted by itself is what its reader asks about. */
function isFresh({ snapshot }: Cluster, pod: Pod): boolean {
  const { conditions = [], startTime } = pod.status;
  const ages = [...conditions.map((each) => each.lastTransitionTime), startTime].flatMap(
    (time) => agoMs(snapshot, time) ?? [],
  );
  const hasEvent = recentEventsOf(snapshot, refOf(pod)).some(({ reason }) => reason === 'Evicted');
  const isDated = hasClock(snapshot) && ages.length > 0;
  const hasSuccessor = (): boolean =>
    snapshot.objects.listIn('Pod', pod.metadata.namespace).some(({ status }) => status.phase === 'Running');
  if (hasEvent || (isDated && Math.min(...ages) <= RECENT_MS)) return true;
  return !isDated && ((printedAgeMs(pod) ?? 0) <= RECENT_MS || !hasSuccessor());
}

/** The kubelet first evicts the pods that use more than they request. */
function requestRemedy(cluster: Cluster, workload: Workload, resource: string, message: string): Remedy[] {
  const [, container, amount = ''] = OVER_REQUEST.exec(message) ?? [];
  const used = amount && parseQuantity(amount);
  const pod = workload.pods[0]!;
  if (!used || workload.ownerless || !containerNamed(pod, container)) return [];
  const request = `${Math.ceil(used / 2 ** 20)}Mi`;
  return [
    {
      name: 'request-its-use',
      title: `Request the ${describeAmount(resource, used)} of ${resource} that container ${container} was using`,
      ...editWorkloadContainer(cluster, { ...workload, pods: [] }, pod, container, {
        resources: { requests: { [resource]: request } },
      }),
      untested: 'The source does not show how its use grows.',
    },
  ];
}

function evictionDraft(cluster: Cluster, key: string, pods: Pod[]): Draft {
  const pod = pods.findLast((each) => messageOf(cluster, each)) ?? pods[0]!;
  const workload = { ...workloadsOf(cluster.store, [pod])[0]!, pods };
  const message = messageOf(cluster, pod);
  const [, low, condition] = NODE_SHORT.exec(message ?? '') ?? [];
  const isOwn = OWN_LIMIT.test(message ?? '');
  const nodes = unique(pods.flatMap(({ spec }) => spec.nodeName ?? []));
  const node = nodes.length > 0 ? `node ${listOf(nodes, 3)}` : 'its node';
  const why = isOwn
    ? ': it went over its own limit on local storage'
    : low
      ? `: ${node} ran low on ${low}`
      : condition
        ? `: ${node} had ${condition}`
        : '';
  const who = workload.ownerless ? '' : `${countOf(pods.length, 'pod')} of `;
  const blamed = isOwn || nodes.length !== 1 ? workload.ref : refTo('Node', nodes[0]!);
  return {
    key,
    severity: 'warning',
    summary: `${capitalised(who + describeWorkload(workload))} ${pods.length === 1 ? 'was' : 'were'} evicted${why}.`,
    rootCause: rootCause('evicted', blamed, isOwn ? 'ephemeral-storage' : (low ?? condition)),
    subjects: pods.map(refOf),
    affects: [workload.ref],
    cause: causes(
      message === undefined
        ? { text: 'The source does not show why.', basis: 'observed', check: describeCommand(cluster, pod) }
        : { text: `The kubelet says: ${sentence(message)}`, basis: 'observed' },
      workload.ownerless &&
        pod.spec.containers.length > 0 && {
          text: 'It has no controller, so nothing replaces it.',
          basis: 'derived',
        },
    ),
    evidence: [evidenceOf(pod, quote(`Pod ${keyOf(pod)}: Evicted`))],
    remedies: () => (low ? requestRemedy(cluster, workload, low, message!) : []),
  };
}

export const podEvicted = defineRule({
  name: 'pod-evicted',
  about: 'Pods that a kubelet has just evicted',
  reads: POD_KINDS,
  check({ cluster }) {
    const { store } = cluster;
    // A node that is still short answers for its evictions.
    const isNodes = (pod: Pod): boolean => {
      const node = store.get('Node', pod.spec.nodeName ?? '');
      const isShort = !!node && PRESSURES.some((type) => isConditionTrue(node, type));
      return isShort && !OWN_LIMIT.test(pod.status.message ?? '');
    };
    const evicted = doubtfulPods(store)
      .filter((pod) => pod.status.reason === 'Evicted' || printedStatusOf(pod) === 'Evicted')
      .filter((pod) => !isNodes(pod) && isFresh(cluster, pod));
    return [...groupBy(evicted, (pod) => groupIdOf(cluster, pod))].map(([key, pods]) =>
      evictionDraft(cluster, key, pods),
    );
  },
});
