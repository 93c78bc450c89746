import type { Cluster } from '../../engine/cluster.js';
import { isReleasePayload } from '../../engine/kubelet/image-names.js';
import { kubeletSettingsOf } from '../../engine/kubelet/operations.js';
import { groupBy, sumOf } from '../../kube/collections.js';
import { repositoryOf } from '../../kube/images.js';
import type { Node } from '../../kube/types.js';

/** So many entries of one repository are a pile-up, not a few versions in use. */
const CROWD_SIZE = 5;
const FEW_REPOSITORIES = 3;

/** A node that reports as many images as it may, so that smaller ones can be missing. */
export interface FullList {
  readonly node: Node;
  readonly length: number;
  readonly smallestBytes: number;
}

export interface Crowd {
  readonly repository: string;
  /** Entries in the list that no pod runs. */
  readonly count: number;
}

export function fullLists(cluster: Cluster): FullList[] {
  return cluster.store.list('Node').flatMap((node) => {
    const { images = [] } = node.status;
    if (images.length === 0 || images.length !== kubeletSettingsOf(cluster, node).nodeStatusMaxImages)
      return [];
    return [
      {
        node,
        length: images.length,
        smallestBytes: Math.min(...images.map(({ sizeBytes = 0 }) => sizeBytes)),
      },
    ];
  });
}

/** The repositories that have piled up, the largest crowd first. A release is many digests of one, and no pile-up. */
export function onlyCrowds(counted: readonly Crowd[]): Crowd[] {
  return counted
    .filter(
      ({ repository, count }) =>
        count >= CROWD_SIZE && repository !== '<none>' && !isReleasePayload(repository),
    )
    .sort((left, right) => right.count - left.count);
}

/** From the repository of each image. */
export function crowdsIn(repositories: readonly string[]): Crowd[] {
  const groups = groupBy(repositories, (repository) => repository);
  return onlyCrowds([...groups].map(([repository, { length }]) => ({ repository, count: length })));
}

/** The repositories with many unused entries in a node's list, the largest crowd first. */
export function crowdsOn({ store }: Cluster, { node }: FullList): Crowd[] {
  const used = new Set(
    store
      .podsOn(node.metadata.name)
      .flatMap(({ spec, status }) => [
        ...spec.containers.map(({ image }) => image),
        ...(status.containerStatuses ?? []).map(({ imageID }) => imageID?.replace(/^[\w-]+:\/\//, '')),
      ]),
  );
  const unused = (node.status.images ?? []).filter(
    ({ names = [] }) => names.length > 0 && !names.some((name) => used.has(name)),
  );
  return crowdsIn(unused.map(({ names = [] }) => repositoryOf(names[0]!)));
}

export function isMostlyCrowded(cluster: Cluster, list: FullList): boolean {
  return sumOf(crowdsOn(cluster, list).slice(0, FEW_REPOSITORIES), ({ count }) => count) > list.length / 2;
}

/** The crowds of several nodes, each with its largest count on any of them. */
export function crowdsAcross(cluster: Cluster, lists: readonly FullList[]): Crowd[] {
  const byRepository = groupBy(
    lists.flatMap((list) => crowdsOn(cluster, list)),
    ({ repository }) => repository,
  );
  return [...byRepository]
    .map(([repository, crowds]) => ({ repository, count: Math.max(...crowds.map(({ count }) => count)) }))
    .sort((left, right) => right.count - left.count);
}
