import { textAt } from '../../../kube/json.js';
import { claimNames, isActive, isDaemonPod, isFinished, isReady } from '../../../kube/pods.js';
import { controllerOf, describeRef, keyOf, refOf } from '../../../kube/reference.js';
import { hasLabels, labelValue } from '../../../kube/selectors.js';
import type { Labels, PersistentVolume, Pod, PodDisruptionBudget } from '../../../kube/types.js';
import { wholeOf, withMetadata } from '../../../kube/view.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import type { Cluster } from '../../core/cluster.js';
import { podsServing } from '../outsiders/known-controllers.js';
import { budgetCovers } from './budgets.js';

/** A pod that a budget keeps on its node. */
export interface Held {
  readonly objects: ObjectSet;
  readonly budget: PodDisruptionBudget;
  readonly pod: Pod;
}

/**
 * `evict`: the pod may go. `ask-again`: it is under other budgets now. `leave`: it goes, and is made again where it was,
 * so the drain need not wait for it.
 */
export type Opening = 'evict' | 'ask-again' | 'leave';

/** An operator that closes a budget on purpose, and lets the pod go once it has made that safe. */
export interface Opener {
  readonly operator: string;
  /** Its key among the known controllers. */
  readonly domain: string;
  /** What it does, and when: the words that follow its name. */
  readonly promise: string;
  /** Why it is not able, as a clause. */
  readonly lack: string;
  keeps(budget: PodDisruptionBudget, objects: ObjectSet): boolean;
  /** Whether it would get there from here, given a drain of the pod's node. */
  isAble(held: Held, captured: ObjectSet): boolean;
  /** Whether it would act at once on a cordoned node. */
  isDue?(held: Held): boolean;
  open(cluster: Cluster, held: Held): Opening;
}

const ROLE_LABELS = ['cnpg.io/instanceRole', 'k8s.enterprisedb.io/instanceRole', 'role', 'spilo-role'];
const LONGHORN_DRIVER = 'driver.longhorn.io';

function selected({ spec }: PodDisruptionBudget, key: string): string | undefined {
  return labelValue(spec.selector?.matchLabels, key);
}

function selectsPrimary(budget: PodDisruptionBudget): boolean {
  return ROLE_LABELS.some((key) => /^(primary|master)$/.test(selected(budget, key) ?? ''));
}

function withoutRoles(labels: Labels | undefined): Labels {
  return Object.fromEntries(Object.entries(labels ?? {}).filter(([key]) => !ROLE_LABELS.includes(key)));
}

function standbysOf({ objects, budget, pod }: Held): Pod[] {
  const shared = withoutRoles(budget.spec.selector?.matchLabels);
  return objects
    .listIn('Pod', pod.metadata.namespace)
    .filter(
      (each) => keyOf(each) !== keyOf(pod) && !isFinished(each) && hasLabels(shared, each.metadata.labels),
    )
    .filter((each) => controllerOf(each)?.name === controllerOf(pod)?.name);
}

function isServing(pod: Pod): boolean {
  return isActive(pod) && isReady(pod);
}

function canTakeOver(objects: ObjectSet, standby: Pod): boolean {
  return isServing(standby) && !objects.get('Node', standby.spec.nodeName ?? '')?.spec.unschedulable;
}

/** The primary steps down first, so the Service for writes has no endpoint for a moment. */
function switchOver(cluster: Cluster, held: Held): Opening {
  const { objects, pod } = held;
  const standby = standbysOf(held).find((each) => canTakeOver(objects, each))!;
  const take = (taker: Pod, giver: Pod): void => {
    const roles = Object.entries(giver.metadata.labels ?? {}).filter(([key]) => ROLE_LABELS.includes(key));
    const labels = { ...withoutRoles(taker.metadata.labels), ...Object.fromEntries(roles) };
    cluster.store.put(withMetadata(taker, { ...taker.metadata, labels }));
  };
  take(pod, standby);
  take(standby, pod);
  const message = `Switching over from ${pod.metadata.name} to ${standby.metadata.name}`;
  cluster.record({
    type: 'Normal',
    reason: 'SwitchingOver',
    subject: refOf(pod),
    node: pod.spec.nodeName,
    message,
  });
  return 'ask-again';
}

function othersUnder({ objects, budget, pod }: Held): Pod[] {
  return objects
    .listIn('Pod', pod.metadata.namespace)
    .filter((each) => keyOf(each) !== keyOf(pod) && !isFinished(each) && budgetCovers(budget, each));
}

function isLonghorns(volume: PersistentVolume | undefined): boolean {
  return volume?.spec.csi?.driver === LONGHORN_DRIVER;
}

function mayMountLonghorn(objects: ObjectSet, pod: Pod): boolean {
  return claimNames(pod).some((name) => {
    const claim = objects.get('PersistentVolumeClaim', name, pod.metadata.namespace);
    const volume = objects.get('PersistentVolume', claim?.spec.volumeName ?? '');
    return !volume || isLonghorns(volume);
  });
}

function longhornUsers({ objects, pod }: Held): Pod[] {
  return objects
    .podsOn(pod.spec.nodeName!)
    .filter((each) => !isFinished(each) && mayMountLonghorn(objects, each));
}

const CLOUD_NATIVE_PG: Opener = {
  operator: 'CloudNativePG',
  domain: 'cnpg.io',
  promise: 'switches a primary over once every standby is Ready on a node that is not cordoned',
  lack: 'there is no standby, or one is not Ready',
  keeps: (budget) =>
    selectsPrimary(budget) &&
    ['cnpg.io/cluster', 'k8s.enterprisedb.io/cluster', 'postgresql'].some((key) => selected(budget, key)),
  isAble: (held) => standbysOf(held).length > 0 && standbysOf(held).every(isServing),
  isDue: (held) => standbysOf(held).every((each) => canTakeOver(held.objects, each)),
  open: switchOver,
};

const ZALANDO: Opener = {
  operator: "Zalando's Postgres operator",
  domain: 'acid.zalan.do',
  promise:
    'switches a primary over to a Ready standby when its node is cordoned and lacks the node_readiness_label',
  lack: 'no standby is Ready',
  keeps: (budget) => selectsPrimary(budget) && selected(budget, 'spilo-role') !== undefined,
  isAble: (held) => standbysOf(held).some(isServing),
  isDue: (held) => standbysOf(held).some((each) => canTakeOver(held.objects, each)),
  open(cluster, held) {
    const { budget, pod } = held;
    // That setting gives the pods a node affinity. Without it, most releases take a cordoned node for a good one.
    if (!pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution)
      cluster.needs.meetUnmodelled('node_readiness_label', describeRef(refOf(budget)));
    return switchOver(cluster, held);
  },
};

const STRIMZI: Opener = {
  operator: "Strimzi's Drain Cleaner",
  domain: 'drain-cleaner.strimzi.io',
  promise:
    'has the operator restart a pod whose eviction is asked for, once the others are Ready and in sync',
  lack: 'another pod under the budget is not Ready',
  keeps: (budget, objects) =>
    /-(kafka|zookeeper)$/.test(selected(budget, 'strimzi.io/name') ?? '') &&
    (objects.count('ValidatingWebhookConfiguration') > 0
      ? objects.some('ValidatingWebhookConfiguration', ({ webhooks }) =>
          webhooks.some(({ name }) => name.includes('drain-cleaner')),
        )
      : podsServing(objects, 'drain-cleaner.strimzi.io')!.length > 0),
  isAble: (held) => othersUnder(held).every(isServing),
  open: () => 'evict',
};

const LONGHORN: Opener = {
  operator: 'Longhorn',
  domain: 'longhorn.io',
  promise:
    "removes an instance manager's budget once the node's volumes are detached, if none has its last healthy replica there",
  lack: 'a daemon pod on the node may mount one of its volumes',
  keeps: (budget) =>
    selected(budget, 'longhorn.io/component') === 'instance-manager' ||
    (budget.metadata.namespace === 'longhorn-system' && budget.metadata.name.startsWith('instance-manager-')),
  isAble: (held) => !longhornUsers(held).some(isDaemonPod),
  isDue: (held) => longhornUsers(held).length === 0,
  open(cluster) {
    for (const volume of cluster.store.list('PersistentVolume').filter(isLonghorns)) {
      if (textAt(wholeOf(volume), 'spec', 'csi', 'volumeAttributes', 'numberOfReplicas') === '1')
        cluster.needs.meetUnmodelled('numberOfReplicas', describeRef(refOf(volume)));
    }
    return 'leave';
  },
};

const ROOK: Opener = {
  operator: 'Rook',
  domain: 'rook.io',
  promise: "lets all of a host's OSDs go while those of the other hosts are up, and Ceph is clean",
  lack: 'an OSD of another host is down, or no other host has one',
  keeps: ({ metadata }) => /^rook-ceph-osd(-|$)/.test(metadata.name),
  isAble({ objects, pod }) {
    const hostOf = ({ metadata }: Pod): string | undefined =>
      labelValue(metadata.labels, 'topology-location-host');
    const isBeside = (other: Pod): boolean =>
      other.spec.nodeName === pod.spec.nodeName ||
      (hostOf(pod) !== undefined && hostOf(other) === hostOf(pod));
    const away = objects
      .listIn('Pod', pod.metadata.namespace)
      .filter(
        (each) => each.metadata.labels?.app === 'rook-ceph-osd' && !isFinished(each) && !isBeside(each),
      );
    return away.length > 0 && away.every(isServing);
  },
  open: () => 'evict',
};

const ECK: Opener = {
  operator: 'ECK',
  domain: 'k8s.elastic.co',
  promise:
    'lets one pod go whenever Elasticsearch is green, as it is taken to be once all its pods are Ready again',
  lack: 'a pod is not Ready, or the budget was closed with all of them Ready, so it is not green',
  keeps: ({ metadata }) => metadata.name.endsWith('-es-default'),
  isAble(held, captured) {
    const { budget, pod } = held;
    // Closed with every pod Ready, it tells of a health that is not green for another reason.
    const wasShort = captured
      .listIn('Pod', pod.metadata.namespace)
      .some((each) => budgetCovers(budget, each) && !isFinished(each) && !isServing(each));
    const others = othersUnder(held);
    const closesOnAll = Number(budget.spec.minAvailable) === others.length + 1;
    return wasShort && closesOnAll && others.every(isServing);
  },
  open: () => 'evict',
};

export const OPENERS = [CLOUD_NATIVE_PG, ZALANDO, STRIMZI, LONGHORN, ROOK, ECK];
