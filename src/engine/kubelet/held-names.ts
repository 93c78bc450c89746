import { canonicalName, findImage, type StoredImage } from './image-store.js';

type Images = readonly StoredImage[];

/**
 * For a node's list of images: every name and ID in it, and perhaps more. A list passes its set on to the next, and
 * sets only grow, so forks can share them. Most pulls are of a name that the node has never had, and then no list is read.
 */
const heldNames = new WeakMap<Images, Set<string>>();

function addNames(held: Set<string>, images: Images): Set<string> {
  for (const { id, names } of images) {
    held.add(id);
    for (const name of names) held.add(name);
  }
  return held;
}

function namesOf(images: Images): Set<string> {
  return heldNames.get(images) ?? heldNames.set(images, addNames(new Set(), images)).get(images)!;
}

/** False only if no image has the name or ID, as it is written or as a runtime would write it. */
export function mayHoldImage(images: Images, name: string): boolean {
  const held = namesOf(images);
  return held.has(name) || held.has(canonicalName(name));
}

export function holdsImage(images: Images, name: string): boolean {
  return mayHoldImage(images, name) && findImage(images, name) !== undefined;
}

export function withImageAdded(images: Images, image: StoredImage): Images {
  const next = [...images, image];
  heldNames.set(next, addNames(namesOf(images), [image]));
  return next;
}

/** `change` must keep each image's names and ID. */
export function withImagesChanged(images: Images, change: (image: StoredImage) => StoredImage): Images {
  const next = images.map(change);
  const held = heldNames.get(images);
  if (held) heldNames.set(next, held);
  return next;
}
