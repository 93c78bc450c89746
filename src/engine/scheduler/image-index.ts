import { ensure } from '../../kube/collections.js';
import type { Node, NodeImage } from '../../kube/types.js';

/** Which nodes report an image name. */
export interface ImageSpread {
  readonly listedOn: Uint8Array;
  nodeCount: number;
  /** As the first node to report it gave it. */
  sizeBytes: number;
}

const NO_IMAGES: ReadonlyMap<string, number> = new Map();
const sizesByList = new WeakMap<object, ReadonlyMap<string, number>>();

/** The size of each image that a node reports, under each of its names. */
export function reportedSizes({ status: { images } }: Node): ReadonlyMap<string, number> {
  if (!images) return NO_IMAGES;
  return ensure(
    sizesByList,
    images,
    () => new Map(images.flatMap(({ names = [], sizeBytes = 0 }) => names.map((name) => [name, sizeBytes]))),
  );
}

/** Which nodes report each image. */
export class ImageIndex {
  private readonly spreads = new Map<string, ImageSpread>();
  /** The nodes that report each name that no pod has asked for yet. Built on first use. */
  private holders: Map<string, Set<number>> | undefined;

  constructor(private readonly nodes: readonly Node[]) {}

  spreadOf(name: string): ImageSpread {
    return this.spreads.get(name) ?? this.startSpread(name);
  }

  /** Takes in a node's new list. */
  refresh(node: number, before: Node): void {
    if (!this.holders) return;
    for (const name of namesThatMoved(before.status.images ?? [], this.nodes[node]!.status.images ?? [])) {
      const sizeBytes = reportedSize(this.nodes[node]!, name);
      const spread = this.spreads.get(name);
      if (spread) note(spread, node, sizeBytes);
      else if (sizeBytes === undefined) this.holders.get(name)?.delete(node);
      else ensure(this.holders, name, () => new Set()).add(node);
    }
  }

  private startSpread(name: string): ImageSpread {
    const holders = (this.holders ??= holdersOf(this.nodes));
    const nodes = holders.get(name);
    holders.delete(name);
    const spread = { listedOn: new Uint8Array(this.nodes.length), nodeCount: nodes?.size ?? 0, sizeBytes: 0 };
    for (const node of nodes ?? []) spread.listedOn[node] = 1;
    if (spread.nodeCount > 0) spread.sizeBytes = reportedSize(this.nodes[spread.listedOn.indexOf(1)]!, name)!;
    this.spreads.set(name, spread);
    return spread;
  }
}

/** Every name that is in only one of two lists, and perhaps others. A pull adds one entry and may push one off the end. */
function namesThatMoved(old: readonly NodeImage[], next: readonly NodeImage[]): string[] {
  const moved: string[] = [];
  let kept = 0;
  for (const image of next) {
    if (kept < old.length && (image === old[kept] || image.names === old[kept]!.names)) kept++;
    else moved.push(...(image.names ?? []));
  }
  for (const { names = [] } of old.slice(kept)) moved.push(...names);
  return moved;
}

function holdersOf(nodes: readonly Node[]): Map<string, Set<number>> {
  const holders = new Map<string, Set<number>>();
  nodes.forEach(({ status }, node) => {
    for (const { names = [] } of status.images ?? [])
      for (const name of names) ensure(holders, name, () => new Set()).add(node);
  });
  return holders;
}

function reportedSize({ status }: Node, name: string): number | undefined {
  const image = status.images?.findLast(({ names }) => names?.includes(name));
  return image && (image.sizeBytes ?? 0);
}

function note(spread: ImageSpread, node: number, sizeBytes: number | undefined): void {
  const listed = sizeBytes === undefined ? 0 : 1;
  if (listed === spread.listedOn[node]) return;
  if (spread.nodeCount === 0) spread.sizeBytes = sizeBytes ?? 0;
  spread.nodeCount += listed ? 1 : -1;
  spread.listedOn[node] = listed;
}
