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
      ofNodes(nodes, scores) {
        const count = nodes.length;
        scores.fill(0, 0, count);
        if (sumOf(images, (image) => Math.max(0, bytesOf(image))) <= MIN_BYTES) return true;
        for (const image of images) addWhereListed(scores, nodes, image.listedOn, bytesOf(image));
        scaleBytes(scores, count, maxBytes);
        return true;
      },
    };
  },
};

function addWhereListed(totals: Float64Array, nodes: Int32Array, listedOn: Uint8Array, bytes: number): void {
  for (let at = 0; at < nodes.length; at++) totals[at]! += listedOn[nodes[at]!]! * bytes;
}

function scaleBytes(values: Float64Array, count: number, maxBytes: number): void {
  const [best, minBytes] = [MAX_SCORE, MIN_BYTES];
  for (let at = 0; at < count; at++) {
    const bytes = values[at]!;
    values[at] =
      bytes <= minBytes
        ? 0
        : Math.floor((best * (Math.min(bytes, maxBytes) - minBytes)) / (maxBytes - minBytes));
  }
}
