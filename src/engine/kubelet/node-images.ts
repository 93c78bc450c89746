import { ensure, withFields } from '../../kube/collections.js';
import { sameJson } from '../../kube/json.js';
import { allContainers } from '../../kube/pods.js';
import { describeImageSize } from '../../kube/quantity.js';
import type { NodeImage, Pod } from '../../kube/types.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { statusOf } from './captured-faults.js';
import { mayHoldImage, withImageAdded, withImagesChanged } from './held-names.js';
import { IMAGE_GC_PERIOD_MS } from './image-gc.js';
import { isPauseImage } from './image-names.js';
import {
  canonicalName,
  findImage,
  reportedImages,
  reportedWith,
  storedImage,
  type ImageSpec,
  type StoredImage,
} from './image-store.js';
import type { Kubelet } from './kubelet.js';
import { DEFAULT_KUBELET_SETTINGS } from './settings.js';

export const ASSUMED_IMAGE_BYTES = 100e6;

const catalogs = new WeakMap<ObjectSet, Map<string, NodeImage>>();
const capturedImages = new WeakMap<NodeImage, StoredImage>();

/** Every image that some captured node reports, by each of its names. */
function catalogOf(objects: ObjectSet): ReadonlyMap<string, NodeImage> {
  return ensure(catalogs, objects, () => {
    const catalog = new Map<string, NodeImage>();
    for (const image of new Set(objects.list('Node').flatMap(({ status }) => status.images ?? []))) {
      for (const name of image.names ?? [])
        if (image.sizeBytes && !catalog.has(name)) catalog.set(name, image);
    }
    return catalog;
  });
}

function capturedImage(image: NodeImage): StoredImage {
  return ensure(capturedImages, image, () => {
    const { names = [], sizeBytes = 0 } = image;
    const sandbox = isPauseImage({ names });
    const id = names.find((name) => !name.startsWith('<none>')) ?? `<none>-${sizeBytes}`;
    return storedImage({ id, names, sizeBytes, ...(sandbox && { sandbox, pinned: true }) }, 0, 0);
  });
}

/** What a registry holds under a name, as far as any node has shown. */
export function imageNamed(kubelet: Kubelet, name: string, sizeBytes?: number): StoredImage {
  const canonical = canonicalName(name);
  const added = kubelet.registry.get(canonical);
  if (added) return added;
  const catalog = catalogOf(kubelet.cluster.snapshot.objects);
  const listed = catalog.get(canonical) ?? catalog.get(name);
  if (listed) return capturedImage(listed);
  const size = sizeBytes === undefined ? { sizeBytes: ASSUMED_IMAGE_BYTES, unreported: true } : { sizeBytes };
  return storedImage({ id: canonical, names: [canonical], ...size }, 0, 0);
}

export function noteAssumedSize({ cluster }: Kubelet): void {
  cluster.assume(
    `An image whose size no node reports counts as ${describeImageSize(ASSUMED_IMAGE_BYTES)}, and stays out of the nodes' image lists.`,
    'crictl images',
  );
}

/** For each container that exists, running or exited, the names that its image may be listed under. */
function imagesUsedBy(pod: Pod, withVolumes: boolean): string[][] {
  // The containers of an evicted pod are removed with it.
  if (pod.status.phase === 'Failed' && (pod.status.reason === 'Evicted' || !pod.status.containerStatuses))
    return [];
  const used = allContainers(pod.spec).flatMap((container) => {
    const { state, lastState, imageID } = statusOf(pod, container) ?? {};
    const exists = state
      ? !state.waiting || lastState?.terminated
      : (pod.status.phase ?? 'Pending') !== 'Pending';
    return exists && container.image ? [imageID ? [container.image, imageID] : [container.image]] : [];
  });
  const volumes = withVolumes && used.length > 0 ? (pod.spec.volumes ?? []) : [];
  return [...used, ...volumes.flatMap(({ image }) => (image?.reference ? [[image.reference]] : []))];
}

function findAny(images: readonly StoredImage[], names: readonly string[]): StoredImage | undefined {
  return findImage(images, names[0]!) ?? (names[1] === undefined ? undefined : findImage(images, names[1]));
}

/** The reported list, and the images of the captured pods, which must be there whether they are listed or not. */
function seed(kubelet: Kubelet, nodeName: string): StoredImage[] {
  const { store, snapshot, behaviour } = kubelet.cluster;
  const images = (store.get('Node', nodeName)?.status.images ?? []).map(capturedImage);
  const cutBytes = isListFull(kubelet, nodeName) ? images.at(-1)!.sizeBytes : 0;
  const pods = snapshot.objects.get('Node', nodeName)
    ? snapshot.objects.podsOn(nodeName)
    : store.podsOn(nodeName);
  for (const names of pods.flatMap((pod) => imagesUsedBy(pod, behaviour.imageVolumesInUse))) {
    const listed = findAny(images, names);
    if (listed?.lastUsedMs && findImage(images, names[0]!)) continue;
    const image = listed ?? imageNamed(kubelet, names[0]!);
    // An unlisted image that is too large to have been cut off the list must not push its way onto it now.
    const unreported = image.unreported || (!listed && image.sizeBytes > cutBytes);
    const marked = unreported && !image.unreported ? withFields(image, { unreported }) : image;
    const used = storedImage(marked, image.firstDetectedMs, kubelet.originMs);
    if (listed) images[images.indexOf(listed)] = used;
    else images.push(used);
  }
  return images;
}

/** Whether the node had as many images as it may report, so that it may well have had more. */
export function isListFull({ cluster }: Kubelet, nodeName: string): boolean {
  const node = cluster.snapshot.objects.get('Node', nodeName) ?? cluster.store.get('Node', nodeName);
  return node?.status.images?.length === DEFAULT_KUBELET_SETTINGS.nodeStatusMaxImages;
}

export function storedImages(kubelet: Kubelet, nodeName: string): readonly StoredImage[] {
  const images = kubelet.node(nodeName).images ?? seed(kubelet, nodeName);
  if (images !== kubelet.node(nodeName).images) kubelet.remember(nodeName, { images });
  return images;
}

export function setImages(kubelet: Kubelet, nodeName: string, images: readonly StoredImage[]): void {
  const { gc } = kubelet.node(nodeName);
  kubelet.updateNode(nodeName, { images, reportDue: true, gc: gc && { ...gc, futile: false } });
}

export function imagesInUse(kubelet: Kubelet, nodeName: string): Set<StoredImage> {
  const { store, behaviour } = kubelet.cluster;
  const images = storedImages(kubelet, nodeName);
  const used = store.podsOn(nodeName).flatMap((pod) => imagesUsedBy(pod, behaviour.imageVolumesInUse));
  return new Set(used.flatMap((names) => findAny(images, names) ?? []));
}

/** The kubelet looks at its images every five minutes. This is the first look at or after a time. */
export function detectionAtMs(kubelet: Kubelet, nodeName: string, fromMs: number): number {
  const originMs = kubelet.node(nodeName).restartedMs ?? kubelet.originMs;
  return originMs + Math.ceil((fromMs - originMs) / IMAGE_GC_PERIOD_MS) * IMAGE_GC_PERIOD_MS;
}

/** Records the last look at which a pod that has now gone was still using its images. */
export function releaseImages(kubelet: Kubelet, pod: Pod, startedMs: number): void {
  const nodeName = pod.spec.nodeName!;
  const { images, gc } = kubelet.node(nodeName);
  if (!images) return;
  const { nowMs, behaviour } = kubelet.cluster;
  const lastUsedMs = detectionAtMs(kubelet, nodeName, nowMs + 1) - IMAGE_GC_PERIOD_MS;
  const seen = startedMs <= lastUsedMs ? imagesUsedBy(pod, behaviour.imageVolumesInUse) : [];
  const used = seen.map((names) => findAny(images, names));
  if (gc) kubelet.remember(nodeName, { gc: { ...gc, futile: false } });
  if (used.every((image) => !image || image.lastUsedMs === lastUsedMs)) return;
  retimeImages(kubelet, nodeName, (image) =>
    used.includes(image) ? storedImage(image, image.firstDetectedMs, lastUsedMs) : image,
  );
}

/** `change` may alter only when an image was seen or used, which no report shows. */
export function retimeImages(
  kubelet: Kubelet,
  nodeName: string,
  change: (image: StoredImage) => StoredImage,
): void {
  const { images: before, report } = kubelet.node(nodeName);
  if (!before) return;
  const images = withImagesChanged(before, change);
  const kept =
    report?.images === before ? { images, maxImages: report.maxImages, entries: report.entries } : undefined;
  kubelet.remember(nodeName, { images, report: kept });
}

/** The quick way to store an image that shares no name with any on the node. */
function storeNewImage(kubelet: Kubelet, nodeName: string, image: StoredImage): void {
  const { images: before, report: last } = kubelet.node(nodeName);
  const images = withImageAdded(before!, image);
  const entries =
    last && last.images === before ? reportedWith(last.entries, image, last.maxImages) : undefined;
  kubelet.updateNode(nodeName, {
    images,
    reportDue: true,
    report: entries && { images, maxImages: last!.maxImages, entries },
  });
}

/** What a finished pull brings. */
export function storePulled(kubelet: Kubelet, nodeName: string, image: StoredImage): void {
  const images = storedImages(kubelet, nodeName);
  const { lost, gc } = kubelet.node(nodeName);
  const isKnown = (name: string): boolean => mayHoldImage(images, name);
  if (lost?.length || gc || isKnown(image.id) || image.names.some(isKnown))
    return storeImages(kubelet, nodeName, [definedIn(image)]);
  storeNewImage(
    kubelet,
    nodeName,
    storedImage(image, detectionAtMs(kubelet, nodeName, kubelet.cluster.nowMs), 0),
  );
}

/** A field that a spec sets to undefined is cleared, and a pull clears none. */
function definedIn(spec: ImageSpec): ImageSpec {
  return Object.fromEntries(
    Object.entries(spec).filter(([, value]) => value !== undefined),
  ) as unknown as ImageSpec;
}

/** Puts images on a node. One that is there already is updated, and a tag moves to the image that now has it. */
export function storeImages(kubelet: Kubelet, nodeName: string, specs: readonly ImageSpec[]): void {
  let images = storedImages(kubelet, nodeName);
  const firstDetectedMs = detectionAtMs(kubelet, nodeName, kubelet.cluster.nowMs);
  for (const spec of specs) {
    const digest = spec.names.find((name) => name.includes('@'));
    const present = findImage(images, spec.id ?? digest ?? spec.names[0]!);
    const names = present ? [...new Set([...present.names, ...spec.names])] : spec.names;
    const id = present?.id ?? spec.id ?? digest ?? names[0]!;
    const times = {
      firstDetectedMs: present?.firstDetectedMs ?? firstDetectedMs,
      lastUsedMs: present?.lastUsedMs ?? 0,
    };
    const merged = Object.assign({}, present, { unreported: undefined }, spec, { id, names });
    const image = storedImage(merged, times.firstDetectedMs, times.lastUsedMs);
    const untagged = (other: StoredImage): StoredImage =>
      other.names.some((name) => names.includes(name))
        ? { ...other, names: other.names.filter((name) => !names.includes(name)) }
        : other;
    images = images.map((other) => (other === present ? image : untagged(other)));
    if (!present) images = [...images, image];
  }
  const lost = kubelet.node(nodeName).lost?.filter(({ id }) => !findImage(images, id));
  kubelet.remember(nodeName, { lost });
  setImages(kubelet, nodeName, images);
}

export function dropImages(kubelet: Kubelet, nodeName: string, dropped: ReadonlySet<StoredImage>): void {
  if (dropped.size === 0) return;
  const missed = [...dropped].filter(({ sandbox, local }) => sandbox || local);
  kubelet.remember(nodeName, { lost: [...(kubelet.node(nodeName).lost ?? []), ...missed] });
  setImages(
    kubelet,
    nodeName,
    storedImages(kubelet, nodeName).filter((image) => !dropped.has(image)),
  );
}

export function reportImages(kubelet: Kubelet, nodeName: string): void {
  const { store } = kubelet.cluster;
  const node = store.get('Node', nodeName);
  const { reportDue, settings, report } = kubelet.node(nodeName);
  if (!node || !reportDue) return;
  const images = storedImages(kubelet, nodeName);
  const maxImages = settings.nodeStatusMaxImages;
  const isCurrent = report?.images === images && report.maxImages === maxImages;
  const entries = isCurrent ? report.entries : reportedImages(images, maxImages);
  kubelet.remember(nodeName, { reportDue: false, report: { images, maxImages, entries } });
  if (!sameJson(entries, node.status.images ?? []))
    store.put({ ...node, status: withFields(node.status, { images: entries }) });
}
