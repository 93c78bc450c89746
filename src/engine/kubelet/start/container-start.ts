import {
  configReferences,
  environmentReferences,
  volumeReferences,
  type ConfigReference,
} from '../../../kube/config-references.js';
import { allContainers, isActive } from '../../../kube/pods.js';
import { describeRef, keyOf, nameKey, refOf, refTo } from '../../../kube/reference.js';
import type { Container, ContainerState, Pod } from '../../../kube/types.js';
import { topControllerOf } from '../../../snapshot/workloads.js';
import { asCaptured } from '../../controllers/workload.js';
import type { Cluster } from '../../core/cluster.js';
import type { Change } from '../../core/store.js';
import { Scheduler } from '../../scheduler/scheduler.js';
import { POD_SYNC, type KubeletState, type Subject } from '../kubelet-state.js';
import { osRejection } from '../pod-admission.js';
import { imageObstacle } from '../pulls.js';
import { capturedAttachments } from './attachments.js';
import { mayAwaitVolumes } from './captured-starts.js';
import { mayBringConfig, presenceOf } from './presence.js';
import { singleNodeClaims } from './single-node-volumes.js';
import {
  describeStartObstacle,
  environmentObstacle,
  missingConfig,
  volumeObstacle,
  type StartObstacle,
} from './start-obstacle.js';
import { noteUntried, untriedFlawsOf } from './untried.js';

/** Before a claim's key, for the kubelets' task of detaching its volume. */
export const VOLUME_TASK = 'volume ';

/** Why a container cannot be created. */
export interface Wait {
  /** As its status says. */
  readonly waiting: NonNullable<ContainerState['waiting']>;
  /** Where the event says something else. */
  readonly event?: { readonly reason: string; readonly message: string };
}

function configError(message: string): Wait {
  return {
    waiting: { reason: 'CreateContainerConfigError', message },
    event: { reason: 'Failed', message: `Error: ${message}` },
  };
}

/** Where no user is given, the image decides, and that is not known. */
function rootRefusal({ metadata, spec }: Pod, { name, securityContext: own }: Container): Wait | undefined {
  const mustNotBeRoot = own?.runAsNonRoot ?? spec.securityContext?.runAsNonRoot;
  if (!mustNotBeRoot || (own?.runAsUser ?? spec.securityContext?.runAsUser) !== 0) return undefined;
  const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
  return configError(`container's runAsUser breaks non-root policy (pod: "${pod}", container: ${name})`);
}

function waitFor({ kubelet, pod }: Subject, obstacle: StartObstacle): Wait {
  const { reason, message, object } = obstacle;
  if (obstacle.code === 'volume-held-elsewhere') {
    const claim = nameKey(object.name, object.namespace);
    kubelet.waitFor(VOLUME_TASK + claim, pod);
    if (obstacle.untilMs < Infinity) {
      kubelet.attachments.expectFrom(obstacle.detail, claim);
      kubelet.cluster.wakeAt(POD_SYNC, VOLUME_TASK + claim, obstacle.untilMs);
    }
  } else {
    kubelet.waitFor(`config ${object.namespace}`, pod);
  }
  if (reason === 'Failed') return configError(message);
  const waiting = { reason: pod.spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating' };
  return { waiting, event: { reason, message } };
}

/** What the start of this pod rests on, where the source does not show it. */
function noteReliance(cluster: Cluster, pod: Pod, references: readonly ConfigReference[]): void {
  const { namespace } = pod.metadata;
  const { needs } = cluster;
  for (const reference of references) {
    const presence = presenceOf(cluster, reference, namespace);
    if (presence.is === 'there') continue;
    const { kind, name, key } = reference;
    const object = describeRef(refTo(kind, name, namespace));
    if (presence.is === 'to-be-made')
      cluster.assume(
        `${object} is made, with the keys that pods ask for, by ${describeRef(refOf(presence.maker))}.`,
      );
    else if (presence.is === 'may-be-made') needs.meetUnmodelled('metadata.name', object);
    else if (presence.is === 'may-be-removed')
      needs.meetUnmodelled('metadata.annotations', `key ${key} of ${object}`);
    else if (presence.is === 'unlisted' && presence.isNew) needs.miss({ kind, namespace, name });
    else if (presence.is === 'unlisted') needs.list(kind, namespace);
    else if (presence.is === 'keys-unlisted') needs.meetUnmodelled('data', `key ${key} of ${object}`);
  }
}

function couldLandElsewhere(cluster: Cluster, pod: Pod): boolean {
  const unbound = { ...pod, spec: { ...pod.spec, nodeName: undefined } };
  const { nodes } = cluster.observer(Scheduler).judge(unbound);
  return nodes.some(({ name, rejection }) => !rejection && name !== pod.spec.nodeName);
}

function attachVolumes({ cluster, attachments }: KubeletState, pod: Pod, isPlacedByRun: boolean): void {
  const { namespace } = pod.metadata;
  const node = pod.spec.nodeName!;
  for (const { claim, isCertain } of singleNodeClaims(cluster, pod)) {
    const hold = attachments.holdOn(claim, namespace);
    const isShared = hold?.pods.some(
      (other) => keyOf(other) !== keyOf(pod) && isActive(other) && !mayAwaitVolumes(other),
    );
    if (isPlacedByRun && isShared && (hold!.node !== node || couldLandElsewhere(cluster, pod))) {
      const workload = describeRef(topControllerOf(cluster.store, pod) ?? refOf(pod));
      if (isCertain) cluster.needs.meetUnmodelled('spec.volumes', workload);
      else cluster.needs.list('CSIDriver');
    }
    if (!hold || hold.node === node) attachments.attach(claim, namespace, node);
  }
}

/** Volumes come first, then the image, then the environment. A container that gets past its volumes has them attached. */
export function obstacleTo(subject: Subject): Wait | undefined {
  const { kubelet, pod, container, behaviour } = subject;
  const { cluster } = kubelet;
  if (behaviour.stuck) return { waiting: behaviour.stuck };
  noteUntried(cluster, pod, container);
  const { volumes } = pod.spec;
  const hasReferences = !!volumes?.length || !!container.env?.length || !!container.envFrom;
  // A pod that was already starting when it was captured is no part of the question, so it needs nothing of the source.
  const isPlacedByRun = hasReferences && !asCaptured(cluster, pod)?.spec.nodeName;
  if (volumes?.length && mayAwaitVolumes(pod)) {
    const unmounted = volumeObstacle(cluster, kubelet.attachments, pod);
    if (unmounted) return waitFor(subject, unmounted);
    attachVolumes(kubelet, pod, isPlacedByRun);
    if (isPlacedByRun) noteReliance(cluster, pod, volumeReferences(volumes));
  }
  const waiting = imageObstacle(subject);
  if (waiting) return { waiting };
  const missing = environmentObstacle(cluster, pod, container);
  if (missing) return waitFor(subject, missing);
  if (isPlacedByRun) noteReliance(cluster, pod, environmentReferences(container));
  return rootRefusal(pod, container);
}

/** For a run with no kubelet: what is seen in a bound pod's spec to keep it from starting, as a clause. */
export function foreseenObstacle(cluster: Cluster, pod: Pod): string | undefined {
  const node = cluster.store.get('Node', pod.spec.nodeName ?? '');
  const rejection = node && osRejection(pod, node);
  if (rejection) return `the kubelet refuses them (${rejection.reason}: ${rejection.message})`;
  const references = configReferences(pod.spec);
  const [missing] = references.flatMap((reference) => missingConfig(cluster, pod, reference) ?? []);
  if (missing) return describeStartObstacle(missing);
  noteReliance(cluster, pod, references);
  for (const container of allContainers(pod.spec)) {
    noteUntried(cluster, pod, container);
    // A liveness probe that cannot be asked restarts nothing.
    const fatal = untriedFlawsOf(cluster, pod, container).find(
      ({ behaviour }) => !behaviour.probes?.liveness,
    );
    const flaw = rootRefusal(pod, container)?.waiting.message ?? fatal?.clause;
    if (flaw) return flaw;
  }
  return undefined;
}

/** Wakes the pods that wait for a ConfigMap or Secret, when one comes or something that makes one. */
export function observeSources(kubelet: KubeletState, { kind, after }: Change): void {
  if (after && mayBringConfig(kind)) kubelet.wakeWaiters(`config ${after.metadata.namespace}`);
}

/** Detaches a claim's volume if nothing holds it, which frees its node's slot and lets a waiting pod have it. */
export function detach(kubelet: KubeletState, claimKey: string): void {
  const { cluster, attachments } = kubelet;
  const [namespace, claim = ''] = claimKey.split('/');
  const hold = attachments.holdOn(claim, namespace);
  if (hold) return kubelet.wakePodAt(VOLUME_TASK + claimKey, hold.untilMs);
  kubelet.wakePodAt(VOLUME_TASK + claimKey, Infinity);
  attachments.markDetached(claimKey);
  const { volumeName, accessModes = [] } = cluster.store.at('PersistentVolumeClaim', claimKey)?.spec ?? {};
  if (!accessModes.some((mode) => mode.endsWith('Many')))
    for (const attachment of capturedAttachments(cluster.snapshot.objects, volumeName))
      cluster.store.remove(attachment);
  kubelet.wakeWaiters(VOLUME_TASK + claimKey);
}
