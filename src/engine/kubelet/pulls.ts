import { containerRefOf } from '../../kube/reference.js';
import type { ContainerState } from '../../kube/types.js';
import { pullMsOf } from '../core/durations.js';
import { diskBytesOf, findImage, type StoredImage } from './image-store.js';
import type { KubeletState, Subject } from './kubelet-state.js';
import {
  imageNamed,
  isListFull,
  noteAssumedSize,
  placesOn,
  storedImages,
  storePulled,
} from './node-images.js';

/** Why a container cannot get its image or its sandbox's, as its status would say. */
export function imageObstacle({ kubelet, pod, container, behaviour }: Subject): ContainerState['waiting'] {
  const nodeName = pod.spec.nodeName!;
  const { lost } = kubelet.node(nodeName);
  const sandbox = lost?.find((image) => image.sandbox && image.local);
  if (sandbox && pod.status.phase !== 'Running') {
    const message = `Failed to create pod sandbox: failed to get sandbox image "${sandbox.names[0]}"`;
    return { reason: 'ContainerCreating', message };
  }
  const { image = '', imagePullPolicy } = container;
  const pullError = behaviour.pullError ?? (lost && findImage(lost, image)?.local ? 'not found' : undefined);
  if (pullError === undefined && imagePullPolicy !== 'Never') return undefined;
  const images = storedImages(kubelet, nodeName);
  // A captured failure is believed, even where the node lists the image.
  const mustAsk = imagePullPolicy === 'Always' || (behaviour.pullError && behaviour.sinceMs === -Infinity);
  if (!mustAsk && findImage(images, image)) return undefined;
  if (imagePullPolicy !== 'Never') {
    const prefix = `Back-off pulling image "${image}"`;
    return {
      reason: 'ImagePullBackOff',
      message: pullError!.startsWith(prefix) ? pullError! : `${prefix}: ${pullError}`,
    };
  }
  const mayBeUnlisted = isListFull(kubelet, nodeName) || images.every(({ unreported }) => unreported);
  if (mayBeUnlisted && pullError === undefined) {
    const { needs, snapshot } = kubelet.cluster;
    if (!snapshot.objects.current(pod)?.spec.nodeName) needs.meetUnmodelled('imagePullPolicy', image);
    return undefined;
  }
  const message = `Container image "${image}" is not present with pull policy of Never`;
  return { reason: 'ErrImageNeverPull', message };
}

function startPull(kubelet: KubeletState, nodeName: string, image: StoredImage): number {
  const { cluster } = kubelet;
  const { pulls = [], settings } = kubelet.node(nodeName);
  const underWay = pulls.find((pull) => pull.image.id === image.id);
  if (underWay) return underWay.doneMs;
  if (image.unreported) noteAssumedSize(kubelet);
  const images = storedImages(kubelet, nodeName);
  const missingBytes = image.layers ? diskBytesOf([...images, image]) - diskBytesOf(images) : image.sizeBytes;
  const queuedUntilMs = settings.serializeImagePulls ? (pulls.at(-1)?.doneMs ?? 0) : 0;
  const tookMs = pullMsOf(cluster, missingBytes);
  const doneMs = Math.max(cluster.nowMs, queuedUntilMs) + tookMs;
  kubelet.updateNode(nodeName, { pulls: [...pulls, { image, doneMs }] });
  return doneMs;
}

/** When the container's image is on its node, starting a pull if it takes one. */
export function pullFor({ kubelet, pod, container, behaviour }: Subject): number {
  const { cluster } = kubelet;
  const nodeName = pod.spec.nodeName!;
  const sandbox = kubelet.node(nodeName).lost?.find((image) => image.sandbox && !image.local);
  const sandboxMs = sandbox ? startPull(kubelet, nodeName, sandbox) : cluster.nowMs;
  const { image, imagePullPolicy } = container;
  if (!image || imagePullPolicy === 'Never' || placesOn(kubelet, nodeName).find(image)) return sandboxMs;
  const subject = containerRefOf(pod, container.name);
  cluster.record({
    type: 'Normal',
    reason: 'Pulling',
    subject,
    node: nodeName,
    message: `Pulling image "${image}"`,
  });
  return Math.max(
    sandboxMs,
    startPull(kubelet, nodeName, imageNamed(kubelet, image, behaviour.imageSizeBytes)),
  );
}

/** Stores the images whose pulls are done. Gives the time when the next one is. */
export function landPulls(kubelet: KubeletState, nodeName: string): number {
  const { pulls } = kubelet.node(nodeName);
  if (!pulls) return Infinity;
  const { nowMs } = kubelet.cluster;
  const left = pulls.filter(({ doneMs }) => doneMs > nowMs);
  if (left.length < pulls.length) {
    kubelet.remember(nodeName, { pulls: left.length > 0 ? left : undefined });
    for (const { image, doneMs } of pulls) if (doneMs <= nowMs) storePulled(kubelet, nodeName, image);
  }
  return left.reduce((firstMs, { doneMs }) => Math.min(firstMs, doneMs), Infinity);
}
