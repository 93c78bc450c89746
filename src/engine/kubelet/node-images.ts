import { ensure, withFields } from '../../kube/collections.js';
import { sameJson } from '../../kube/json.js';
import { allContainers } from '../../kube/pods.js';
import { describeImageSize } from '../../kube/quantity.js';
import type { Node, NodeImage, Pod } from '../../kube/types.js';
import { withStatus } from '../../kube/view.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { statusOf } from '../../kube/containers.js';
import type { Settings } from '../core/settings.js';
import { IMAGE_GC_PERIOD_MS } from './image-gc.js';
import { isPauseImage } from './image-names.js';
import { ImagePlaces } from './image-places.js';
import {
  canonicalName,
  findImage,
  reportedImages,
  reportedWith,
  storedImage,
  type ImageSpec,
  type StoredImage,
} from './image-store.js';
import type { KubeletState } from './kubelet-state.js';
import { DEFAULT_KUBELET_SETTINGS } from './settings.js';

const ASSUMED_IMAGE_BYTES = 100e6;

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
export function imageNamed(kubelet: KubeletState, name: string, sizeBytes?: number): StoredImage {
  const canonical = canonicalName(name);
  const added = kubelet.registry.get(canonical);
  if (added) return added;
  const catalog = catalogOf(kubelet.cluster.snapshot.objects);
  const listed = catalog.get(canonical) ?? catalog.get(name);
  if (listed) return capturedImage(listed);
  const size = sizeBytes === undefined ? { sizeBytes: ASSUMED_IMAGE_BYTES, unreported: true } : { sizeBytes };
  return storedImage({ id: canonical, names: [canonical], ...size }, 0, 0);
}

export function noteAssumedSize({ cluster }: KubeletState): void {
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
  const used: string[][] = [];
  for (const container of allContainers(pod.spec)) {
    const status = statusOf(pod, container);
    const exists = status?.state
      ? !status.state.waiting || status.lastState?.terminated
      : (pod.status.phase ?? 'Pending') !== 'Pending';
    if (exists && container.image)
      used.push(status?.imageID ? [container.image, status.imageID] : [container.image]);
  }
  if (!withVolumes || used.length === 0) return used;
  for (const { image } of pod.spec.volumes ?? []) if (image?.reference) used.push([image.reference]);
  return used;
}

function findAny(places: ImagePlaces, names: readonly string[]): StoredImage | undefined {
  return places.find(names[0]!) ?? (names[1] === undefined ? undefined : places.find(names[1]));
}

/** The reported list, and the images of the captured pods, which must be there whether they are listed or not. */
function seed(kubelet: KubeletState, nodeName: string): ImagePlaces {
  const { store, snapshot, behaviour } = kubelet.cluster;
  const images = (store.get('Node', nodeName)?.status.images ?? []).map(capturedImage);
  const cutBytes = isListFull(kubelet, nodeName) ? images.at(-1)!.sizeBytes : 0;
  const places = ImagePlaces.of(images);
  const pods = snapshot.objects.get('Node', nodeName)
    ? snapshot.objects.podsOn(nodeName)
    : store.podsOn(nodeName);
  for (const names of pods.flatMap((pod) => imagesUsedBy(pod, behaviour.imageVolumesInUse))) {
    const listed = findAny(places, names);
    if (listed?.lastUsedMs && places.find(names[0]!)) continue;
    const image = listed ?? imageNamed(kubelet, names[0]!);
    // An unlisted image that is too large to have been cut off the list must not push its way onto it now.
    const unreported = image.unreported || (!listed && image.sizeBytes > cutBytes);
    const marked = unreported && !image.unreported ? withFields(image, { unreported }) : image;
    const place = listed ? images.indexOf(listed) : images.length;
    // Nothing else has seen this list yet.
    images[place] = storedImage(marked, image.firstDetectedMs, kubelet.originMs);
    if (!listed) places.note(images[place], place);
  }
  return places;
}

/** By a node's name. Forks that find it as it was captured would each seed it alike. */
const seeds = new WeakMap<
  Settings,
  Map<string, { readonly node: Node; readonly originMs: number; readonly places: ImagePlaces }>
>();

function seedOnce(kubelet: KubeletState, nodeName: string): ImagePlaces {
  const { cluster, originMs, registry } = kubelet;
  const node = cluster.snapshot.objects.get('Node', nodeName);
  if (!node || registry.size > 0 || node.status.images !== cluster.store.get('Node', nodeName)?.status.images)
    return seed(kubelet, nodeName);
  const byName = ensure(seeds, cluster.settings, () => new Map());
  const known = byName.get(nodeName);
  if (known?.node === node && known.originMs === originMs) return known.places;
  const places = seed(kubelet, nodeName);
  byName.set(nodeName, { node, originMs, places });
  return places;
}

/** Whether the node had as many images as it may report, so that it may well have had more. */
export function isListFull({ cluster }: KubeletState, nodeName: string): boolean {
  const node = cluster.snapshot.objects.get('Node', nodeName) ?? cluster.store.get('Node', nodeName);
  return node?.status.images?.length === DEFAULT_KUBELET_SETTINGS.nodeStatusMaxImages;
}

export function storedImages(kubelet: KubeletState, nodeName: string): readonly StoredImage[] {
  return kubelet.node(nodeName).images ?? placesOn(kubelet, nodeName).images;
}

/** The node's images, to be found by name. */
export function placesOn(kubelet: KubeletState, nodeName: string): ImagePlaces {
  const { images, places: known } = kubelet.node(nodeName);
  if (known && known.images === images) return known;
  const places = images ? ImagePlaces.of(images) : seedOnce(kubelet, nodeName);
  kubelet.remember(nodeName, { images: places.images, places });
  return places;
}

function setImages(kubelet: KubeletState, nodeName: string, images: readonly StoredImage[]): void {
  const { gc } = kubelet.node(nodeName);
  kubelet.updateNode(nodeName, { images, reportDue: true, gc: gc && { ...gc, futile: false } });
}

export function imagesInUse(kubelet: KubeletState, nodeName: string): Set<StoredImage> {
  const { store, behaviour } = kubelet.cluster;
  const places = placesOn(kubelet, nodeName);
  const used = store.podsOn(nodeName).flatMap((pod) => imagesUsedBy(pod, behaviour.imageVolumesInUse));
  return new Set(used.flatMap((names) => findAny(places, names) ?? []));
}

/** The kubelet looks at its images every five minutes. This is the first look at or after a time. */
export function detectionAtMs(kubelet: KubeletState, nodeName: string, fromMs: number): number {
  const originMs = kubelet.node(nodeName).restartedMs ?? kubelet.originMs;
  return originMs + Math.ceil((fromMs - originMs) / IMAGE_GC_PERIOD_MS) * IMAGE_GC_PERIOD_MS;
}

/** Records the last look at which a pod that has now gone was still using its images. */
export function releaseImages(kubelet: KubeletState, pod: Pod, startedMs: number): void {
  const nodeName = pod.spec.nodeName!;
  const { images, gc } = kubelet.node(nodeName);
  if (!images) return;
  const { nowMs, behaviour } = kubelet.cluster;
  const lastUsedMs = detectionAtMs(kubelet, nodeName, nowMs + 1) - IMAGE_GC_PERIOD_MS;
  const seen = startedMs <= lastUsedMs ? imagesUsedBy(pod, behaviour.imageVolumesInUse) : [];
  const places = placesOn(kubelet, nodeName);
  const used = seen.map((names) => findAny(places, names));
  if (gc) kubelet.remember(nodeName, { gc: { ...gc, futile: false } });
  if (used.every((image) => !image || image.lastUsedMs === lastUsedMs)) return;
  const retimed = images.slice();
  for (const image of used)
    if (image) retimed[images.indexOf(image)] = storedImage(image, image.firstDetectedMs, lastUsedMs);
  retimeImages(kubelet, nodeName, retimed);
}

/** `images` may differ from the node's only in when each was seen or used, which no report shows. */
export function retimeImages(kubelet: KubeletState, nodeName: string, images: readonly StoredImage[]): void {
  const { images: before, places, report: last } = kubelet.node(nodeName);
  kubelet.remember(nodeName, {
    images,
    places: places && places.images === before ? places.withChanged(images) : undefined,
    report:
      last && last.images === before
        ? { images, maxImages: last.maxImages, entries: last.entries }
        : undefined,
  });
}

/** The quick way to store an image that shares no name with any on the node. */
function storeNewImage(
  kubelet: KubeletState,
  nodeName: string,
  before: ImagePlaces,
  image: StoredImage,
): void {
  const { report: last } = kubelet.node(nodeName);
  const places = before.withAdded(image);
  const { images } = places;
  const entries =
    last?.images === before.images ? reportedWith(last.entries, image, last.maxImages) : undefined;
  kubelet.remember(nodeName, {
    images,
    places,
    reportDue: true,
    report: entries && { images, maxImages: last!.maxImages, entries },
  });
}

/** What a finished pull brings. The caller reports it. */
export function storePulled(kubelet: KubeletState, nodeName: string, image: StoredImage): void {
  const places = placesOn(kubelet, nodeName);
  const { lost, gc } = kubelet.node(nodeName);
  const isKnown = (name: string): boolean => places.find(name) !== undefined;
  if (lost?.length || gc || image.names.some(isKnown) || (image.id !== image.names[0] && isKnown(image.id)))
    return storeImages(kubelet, nodeName, [definedIn(image)]);
  const detectedMs = detectionAtMs(kubelet, nodeName, kubelet.cluster.nowMs);
  storeNewImage(kubelet, nodeName, places, storedImage(image, detectedMs, 0));
}

/** A field that a spec sets to undefined is cleared, and a pull clears none. */
function definedIn(spec: ImageSpec): ImageSpec {
  return Object.fromEntries(
    Object.entries(spec).filter(([, value]) => value !== undefined),
  ) as unknown as ImageSpec;
}

/** Puts images on a node. One that is there already is updated, and a tag moves to the image that now has it. */
export function storeImages(kubelet: KubeletState, nodeName: string, specs: readonly ImageSpec[]): void {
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

export function dropImages(kubelet: KubeletState, nodeName: string, dropped: ReadonlySet<StoredImage>): void {
  if (dropped.size === 0) return;
  const missed = [...dropped].filter(({ sandbox, local }) => sandbox || local);
  kubelet.remember(nodeName, { lost: [...(kubelet.node(nodeName).lost ?? []), ...missed] });
  setImages(
    kubelet,
    nodeName,
    storedImages(kubelet, nodeName).filter((image) => !dropped.has(image)),
  );
}

export function reportImages(kubelet: KubeletState, nodeName: string): void {
  const { store } = kubelet.cluster;
  const { reportDue, settings, report } = kubelet.node(nodeName);
  const node = reportDue && store.get('Node', nodeName);
  if (!node) return;
  const images = storedImages(kubelet, nodeName);
  const maxImages = settings.nodeStatusMaxImages;
  const isCurrent = report?.images === images && report.maxImages === maxImages;
  const entries = isCurrent ? report.entries : reportedImages(images, maxImages);
  kubelet.remember(nodeName, {
    reportDue: false,
    report: isCurrent ? report : { images, maxImages, entries },
  });
  if (!sameJson(entries, node.status.images ?? []))
    store.put(withStatus(node, withFields(node.status, { images: entries })));
}
