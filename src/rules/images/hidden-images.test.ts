import { expect, it } from 'vitest';
import { clusterOf, node, pod } from '../../testing/objects.js';
import { hiddenImages } from './hidden-images.js';
import { fullLists } from './image-lists.js';

const others = Array.from({ length: 50 }, (_, index) => ({ names: [`tool-${index}:1`], sizeBytes: 900e6 }));
const app = { names: ['registry.example/app:1'], sizeBytes: 700e6 };

/** 600 pods on eight nodes that list their image and four that cannot. */
function clusterWith(podsOnCutOff, cutOffScale) {
  const sized = (scale) => ({ cpu: `${400 * scale}`, memory: `${1600 * scale}Gi` });
  const nodes = Array.from({ length: 12 }, (_, index) =>
    index < 8
      ? node(`n${index}`, { ...sized(1), status: { images: [app] } })
      : node(`n${index}`, { ...sized(cutOffScale), status: { images: others } }),
  );
  const pods = Array.from({ length: 600 }, (_, index) =>
    pod(`app-${index}`, {
      on: `n${index < podsOnCutOff ? 8 + (index % 4) : index % 8}`,
      requests: { cpu: '1', memory: '4Gi' },
    }),
  );
  return clusterOf([...nodes, ...pods]);
}

it.each([
  [0, 1, 1],
  [100, 1, 1],
  [200, 1, 0],
  [200, 4, 1],
  [400, 4, 0],
])(
  'answers alike by shares and by placing, with %d pods on cut-off nodes of size %d',
  (count, scale, found) => {
    const cluster = clusterWith(count, scale);
    const names = (manyPods) => hiddenImages(cluster, fullLists(cluster), manyPods).map(({ name }) => name);
    expect([names(undefined).length, names(undefined)]).toEqual([found, names(Infinity)]);
  },
);
