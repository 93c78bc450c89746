import { sumOf } from '../../../kube/collections.js';
import { withDefaultTag } from '../../../kube/images.js';
import { allContainers } from '../../../kube/pods.js';
import { MIB } from '../../../kube/quantity.js';
import type { PodSpec } from '../../../kube/types.js';
import type { Behaviour } from '../../../kube/versions.js';
import { MAX_SCORE, type ScorePlugin } from '../framework.js';
import type { ImageSpread } from '../image-index.js';

export const IMAGE_LOCALITY = 'ImageLocality';
/** Upstream's range of image sizes that are worth telling apart. */
const MIN_BYTES = 23 * MIB;
const MAX_BYTES_PER_IMAGE = 1000 * MIB;
/** With so few, it is quicker to score each subset of them than each node. */
const FEW_IMAGES = 4;
const scoreBySubset = new Float64Array(2 ** FEW_IMAGES);

/** The image names that the score looks up, once for each use. */
export function scoredImages(spec: PodSpec, behaviour: Behaviour): string[] {
  const containers = behaviour.imageLocalityInitContainers ? allContainers(spec) : spec.containers;
  const volumes = behaviour.imageLocalityVolumes === 'ignored' ? [] : (spec.volumes ?? []);
  const mounted = volumes.flatMap(({ image }) => (image?.reference ? [image.reference] : []));
  return [...containers.map(({ image }) => image ?? ''), ...mounted].map(withDefaultTag);
}

export const imageLocality: ScorePlugin = {
  name: IMAGE_LOCALITY,
  prepare({ pod: { spec }, table, behaviour }) {
    const names = scoredImages(spec, behaviour);
    const images = names.map((name) => table.images.spreadOf(name));
    const uses = behaviour.imageLocalityVolumes === 'summed' ? allContainers(spec).length : names.length;
    const maxBytes = MAX_BYTES_PER_IMAGE * uses;
    // An image counts for less the fewer nodes have it, so that those few do not attract every pod.
    const bytesOf = ({ sizeBytes, nodeCount }: ImageSpread): number =>
      Math.trunc(sizeBytes * (nodeCount / table.size));
    return {
      addAll(nodes, totals, weight, sums) {
        const counted = images.filter((image) => bytesOf(image) !== 0);
        if (sumOf(counted, (image) => Math.max(0, bytesOf(image))) <= MIN_BYTES) return true;
        const worth = (bytes: number): number => weight * scoreOf(bytes, maxBytes);
        if (counted.length <= FEW_IMAGES) {
          const subsetBytes = [0];
          for (const image of counted) {
            const bytes = bytesOf(image);
            for (let at = 0, count = subsetBytes.length; at < count; at++)
              subsetBytes.push(subsetBytes[at]! + bytes);
          }
          subsetBytes.forEach((bytes, subset) => (scoreBySubset[subset] = worth(bytes)));
          addBySubset(totals, nodes, counted, scoreBySubset);
          return true;
        }
        sums.fill(0, 0, nodes.length);
        for (const image of counted) addWhereListed(sums, nodes, image.listedOn, bytesOf(image));
        for (let at = 0; at < nodes.length; at++) totals[at]! += worth(sums[at]!);
        return true;
      },
    };
  },
};

function scoreOf(bytes: number, maxBytes: number): number {
  if (bytes <= MIN_BYTES) return 0;
  return Math.floor((MAX_SCORE * (Math.min(bytes, maxBytes) - MIN_BYTES)) / (maxBytes - MIN_BYTES));
}

function addWhereListed(sums: Float64Array, nodes: Int32Array, listedOn: Uint8Array, bytes: number): void {
  for (let at = 0; at < nodes.length; at++) sums[at]! += listedOn[nodes[at]!]! * bytes;
}

/** `scores` has one for each subset of the images, which is numbered with a bit for each. */
function addBySubset(
  totals: Float64Array,
  nodes: Int32Array,
  images: readonly ImageSpread[],
  scores: Float64Array,
): void {
  const listOf = (at: number): Uint8Array => images[Math.min(at, images.length - 1)]!.listedOn;
  const [first, second, third, fourth] = [listOf(0), listOf(1), listOf(2), listOf(3)];
  const usedBits = (1 << images.length) - 1;
  for (let at = 0, count = nodes.length; at < count; at++) {
    const node = nodes[at]!;
    totals[at]! +=
      scores[(first[node]! | (second[node]! << 1) | (third[node]! << 2) | (fourth[node]! << 3)) & usedBits]!;
  }
}
