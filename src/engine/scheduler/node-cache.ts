/** Searches start where the last one ended, so a plan meets the same nodes again only after this many or so. */
const WORTH_CACHING_AFTER = 32;
/** After more changes to the nodes than this, a plan's turn does not follow on from its last. */
const MAX_CHANGES_BETWEEN_TURNS = 64;

/** Tells whether a plan has had enough turns in close succession for a value per node to be worth its memory. */
export class Streak {
  private turns = 0;
  private lastVersion = 0;

  isLongAt(tableVersion: number): boolean {
    if (tableVersion - this.lastVersion > MAX_CHANGES_BETWEEN_TURNS) this.turns = 0;
    this.lastVersion = tableVersion;
    return ++this.turns > WORTH_CACHING_AFTER;
  }
}

/** A value per node, worked out again only after something on that node changed. */
export class PerNodeCache {
  private readonly values: Float64Array;
  private readonly atVersion: Uint32Array;

  constructor(
    private readonly versions: Uint32Array,
    private readonly compute: (node: number) => number,
  ) {
    this.values = new Float64Array(versions.length);
    this.atVersion = new Uint32Array(versions.length);
  }

  get(node: number): number {
    if (this.atVersion[node] !== this.versions[node]) this.refresh(node);
    return this.values[node]!;
  }

  /** Writes the values of the nodes to `into`, in their order. */
  gather(nodes: Int32Array, into: Float64Array): void {
    const { values, atVersion, versions } = this;
    for (let at = 0, count = nodes.length; at < count; at++) {
      const node = nodes[at]!;
      if (atVersion[node] !== versions[node]) this.refresh(node);
      into[at] = values[node]!;
    }
  }

  /** Of the nodes from `from` up to `to` in the list, moves those whose value is 1 to the front. Gives their end. */
  keepMarked(nodes: Int32Array, from: number, to: number): number {
    const { values, atVersion, versions } = this;
    let end = from;
    for (let at = from; at < to; at++) {
      const node = nodes[at]!;
      if (atVersion[node] !== versions[node]) this.refresh(node);
      if (values[node] === 1) nodes[end++] = node;
    }
    return end;
  }

  private refresh(node: number): void {
    this.atVersion[node] = this.versions[node]!;
    this.values[node] = this.compute(node);
  }
}
