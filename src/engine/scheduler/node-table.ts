import { ensure, groupBy } from '../../kube/collections.js';
import { sameJson } from '../../kube/json.js';
import { spaced } from '../../kube/memo.js';
import { zoneOf } from '../../kube/nodes.js';
import { isFinished, priorityOf } from '../../kube/pods.js';
import { parseAmount } from '../../kube/quantity.js';
import { keyOf } from '../../kube/reference.js';
import type { ContainerStatus, Node, Pod } from '../../kube/types.js';
import type { Behaviour } from '../../kube/versions.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { digestOf } from '../core/random.js';
import type { PodGroup } from './affinity-terms.js';
import { Census } from './census.js';
import { demandOf, mayBeDisk, type Demand, type HostPort } from './demand.js';
import { ImageIndex } from './image-index.js';
import { NodeFacts } from './node-facts.js';
import type { Move } from './tally.js';
import { eachNodeAlone, topologyOf, type Topology } from './topology.js';

/** A pod that takes up room on a node. `pod` may lag behind the store in what does not affect that. */
export interface Resident {
  readonly key: string;
  /** Of the name. Comparing it spares fetching the key of every other pod on the node. */
  readonly digest: number;
  readonly pod: Pod;
  readonly demand: Demand;
  readonly group: PodGroup;
}

type Columns = Map<string, Float64Array>;

function copyOf(columns: Columns | undefined): Columns {
  return new Map([...(columns ?? [])].map(([resource, column]) => [resource, column.slice()]));
}

/** The scheduler takes nodes from each zone in turn, so that a sample covers all zones. */
function zonesInTurn(nodes: readonly Node[]): Node[] {
  const zones = [...groupBy(nodes, zoneOf).values()];
  const ordered: Node[] = [];
  for (let turn = 0; ordered.length < nodes.length; turn++) {
    for (const zone of zones) if (turn < zone.length) ordered.push(zone[turn]!);
  }
  return ordered;
}

/** The names of replicas differ in their last few characters. */
function digestOfName({ metadata: { name } }: Pod): number {
  return digestOf(name.slice(-5)) >>> 2;
}

function holdsResources(statuses: readonly ContainerStatus[] | undefined): boolean {
  return !!statuses?.some(({ resources }) => resources);
}

function isSoftTainted({ spec }: Node): boolean {
  return !!spec.taints?.some(({ effect }) => effect === 'PreferNoSchedule');
}

/** A quick test that holds for replicas and for most writes to one pod. It spares building two cache keys. */
function takeSameRoom({ metadata, spec, status }: Pod, other: Pod): boolean {
  return (
    spec.containers === other.spec.containers &&
    spec.initContainers === other.spec.initContainers &&
    spec.overhead === other.spec.overhead &&
    spec.resources === other.spec.resources &&
    spec.affinity === other.spec.affinity &&
    metadata.labels === other.metadata.labels &&
    metadata.namespace === other.metadata.namespace &&
    metadata.deletionTimestamp === other.metadata.deletionTimestamp &&
    !(spec.resources && (status.resources ?? other.status.resources)) &&
    !holdsResources(status.containerStatuses) &&
    !holdsResources(status.initContainerStatuses) &&
    !holdsResources(other.status.containerStatuses) &&
    !holdsResources(other.status.initContainerStatuses)
  );
}

/** The nodes and what is on them, in flat columns by node number. The set of nodes is fixed. */
export class NodeTable {
  readonly nodes: Node[];
  readonly residents: (readonly Resident[])[];
  /** Changes whenever anything on that node does, trial moves apart. Never 0. */
  readonly versions: Uint32Array;
  readonly census: Census;
  readonly images: ImageIndex;
  readonly facts: NodeFacts;
  /** Changes whenever any of `versions` does. */
  version = 0;
  /** No pod on any node has less. */
  lowestPriority: number;
  /** How many pods each node has. */
  readonly podCounts: Float64Array;
  /** How many nodes have a PreferNoSchedule taint. */
  softTaintedCount: number;
  /** Host ports that a trial move gave up. The real scheduler keeps a set, so it frees them for every holder. */
  vacatedPorts: readonly HostPort[] = [];
  private readonly numbers: ReadonlyMap<string, number>;
  /** Shared with forks, until a node's allocatable changes. */
  private allocatableColumns: Columns;
  private sharesAllocatable = false;
  private readonly requestedColumns: Columns;
  private readonly scoredColumns: Columns;
  private readonly heldColumns: Columns;
  /** Shared with forks, until a label changes. */
  private topologies: Map<string, Topology>;
  private lastResident: Resident | undefined;

  constructor(
    objects: ObjectSet,
    private readonly behaviour: Behaviour,
    parent?: NodeTable,
  ) {
    this.nodes = parent ? [...parent.nodes] : zonesInTurn(objects.list('Node'));
    this.numbers = parent?.numbers ?? new Map(this.nodes.map(({ metadata }, node) => [metadata.name, node]));
    this.residents = parent ? [...parent.residents] : this.nodes.map(() => []);
    this.versions = new Uint32Array(this.nodes.length).fill(1);
    this.census = new Census(behaviour, parent?.census);
    this.images = new ImageIndex(this.nodes, parent?.images);
    this.facts = new NodeFacts(this.nodes.length, parent?.facts);
    this.podCounts = parent?.podCounts.slice() ?? new Float64Array(this.nodes.length);
    this.softTaintedCount = parent?.softTaintedCount ?? this.nodes.filter(isSoftTainted).length;
    this.lowestPriority = parent?.lowestPriority ?? Infinity;
    this.heldColumns = copyOf(parent?.heldColumns);
    this.allocatableColumns = parent?.allocatableColumns ?? new Map();
    if (parent) this.sharesAllocatable = parent.sharesAllocatable = true;
    this.requestedColumns = copyOf(parent?.requestedColumns);
    this.scoredColumns = copyOf(parent?.scoredColumns);
    this.topologies = parent?.topologies ?? new Map();
    if (!parent) for (const pod of objects.list('Pod')) this.updatePod(undefined, pod);
  }

  get size(): number {
    return this.nodes.length;
  }

  /** Changes whenever what was worked out for a pod may no longer hold for its next replica. */
  get epoch(): number {
    return this.facts.epoch + this.census.stanceCount;
  }

  numberOf(name: string | undefined): number | undefined {
    return name === undefined ? undefined : this.numbers.get(name);
  }

  /** Leaves out names that are no node's. */
  numbersOf(names: readonly string[]): Int32Array {
    return Int32Array.from(names.flatMap((name) => this.numberOf(name) ?? []));
  }

  nameOf(node: number): string {
    return this.nodes[node]!.metadata.name;
  }

  allocatable(resource: string): Float64Array {
    return ensure(this.allocatableColumns, resource, () =>
      Float64Array.from(this.nodes, (node) => allocatableOn(node, resource)),
    );
  }

  requested(resource: string): Float64Array {
    return this.column(this.requestedColumns, resource);
  }

  /** As `requested`, where the resource `pods` counts them. */
  used(resource: string): Float64Array {
    return resource === 'pods' ? this.podCounts : this.requested(resource);
  }

  /** As `requested`, with the scoring defaults for containers that name no request. */
  scored(resource: string): Float64Array {
    return this.column(this.scoredColumns, resource);
  }

  /** How often each node's pods use a host port of this number, at any address and with any protocol. */
  portUses(port: number): Float64Array {
    return this.column(this.heldColumns, `port ${port}`);
  }

  /** How many volumes of each node's pods may be attached disks. */
  get diskUses(): Float64Array {
    return this.column(this.heldColumns, 'disks');
  }

  topology(key: string, missingAs?: string): Topology {
    return ensure(this.topologies, spaced(key, String(missingAs)), () =>
      topologyOf(this.nodes, key, missingAs),
    );
  }

  get eachNodeAlone(): Topology {
    return ensure(this.topologies, '', () => eachNodeAlone(this.size));
  }

  isOvercommitted(node: number): boolean {
    for (const resource of this.requestedColumns.keys())
      if (this.requested(resource)[node]! > this.allocatable(resource)[node]!) return true;
    return this.podCounts[node]! > this.allocatable('pods')[node]!;
  }

  residentOf(pod: Pod): Resident {
    const last = this.lastResident;
    const isAlike = last && takeSameRoom(last.pod, pod);
    const demand = isAlike ? last.demand : demandOf(pod, this.behaviour);
    const group = isAlike ? last.group : this.census.groupOf(pod);
    return (this.lastResident = { key: keyOf(pod), digest: digestOfName(pod), pod, demand, group });
  }

  add(node: number, resident: Resident, move: Move = 'real'): void {
    this.residents[node] = this.residents[node]!.concat(resident);
    this.account(node, resident, 1, move);
  }

  remove(node: number, resident: Resident, move: Move = 'real'): void {
    const residents = this.residents[node]!;
    const at = residents.indexOf(resident);
    if (at >= 0) this.residents[node] = residents.toSpliced(at, 1);
    this.account(node, resident, -1, move);
  }

  updatePod(before: Pod | undefined, after: Pod | undefined): void {
    const from = this.numberOf(before?.spec.nodeName);
    const to = after && !isFinished(after) ? this.numberOf(after.spec.nodeName) : undefined;
    if (from !== undefined && from === to && !isFinished(before!) && takeSameRoom(before!, after!)) return;
    const leaving = from === undefined ? undefined : this.find(from, before!);
    const arriving = to === undefined ? undefined : this.residentOf(after!);
    if (from === to && leaving?.demand === arriving?.demand && leaving?.group === arriving?.group) return;
    const isSamePod = before?.spec === after?.spec && from === to;
    if (isSamePod && leaving && leaving.demand === arriving?.demand)
      return this.regroup(from!, leaving, arriving);
    if (leaving) this.remove(from!, leaving);
    if (arriving) this.add(to!, arriving);
  }

  updateNode(after: Node): void {
    const node = this.numbers.get(after.metadata.name)!;
    const before = this.nodes[node]!;
    this.nodes[node] = after;
    this.touch(node);
    if (
      before.status.allocatable !== after.status.allocatable ||
      before.status.capacity !== after.status.capacity
    ) {
      if (this.sharesAllocatable) this.ownAllocatable();
      for (const [resource, column] of this.allocatableColumns) column[node] = allocatableOn(after, resource);
    }
    if (before.status.images !== after.status.images) this.images.refresh(node, before);
    const hadSoftTaints = this.softTaintedCount > 0;
    this.softTaintedCount += Number(isSoftTainted(after)) - Number(isSoftTainted(before));
    if (!hadSoftTaints && this.softTaintedCount > 0) this.facts.epoch++;
    if (!sameJson(before.metadata.labels, after.metadata.labels)) {
      this.topologies = new Map();
      this.facts.refresh(node);
      this.facts.clear();
    } else if (before.spec !== after.spec) {
      this.facts.refresh(node);
    }
  }

  private ownAllocatable(): void {
    this.allocatableColumns = copyOf(this.allocatableColumns);
    this.sharesAllocatable = false;
    // Plans hold the old columns.
    this.facts.epoch++;
  }

  private column(columns: Columns, name: string): Float64Array {
    return columns.get(name) ?? columns.set(name, new Float64Array(this.size)).get(name)!;
  }

  private find(node: number, pod: Pod): Resident | undefined {
    const key = keyOf(pod);
    const digest = digestOfName(pod);
    return this.residents[node]!.find((each) => each.digest === digest && each.key === key);
  }

  /** A pod that begins to stop takes the same room as before. */
  private regroup(node: number, before: Resident, after: Resident): void {
    const residents = this.residents[node]!;
    this.residents[node] = residents.toSpliced(residents.indexOf(before), 1).concat(after);
    this.census.count(before.group, node, -1, 'real');
    this.census.count(after.group, node, 1, 'real');
    this.touch(node);
  }

  private account(node: number, { pod, demand, group }: Resident, sign: 1 | -1, move: Move): void {
    this.podCounts[node]! += sign;
    for (const { port } of demand.hostPorts) this.portUses(port)[node]! += sign;
    for (const volume of pod.spec.volumes ?? []) if (mayBeDisk(volume)) this.diskUses[node]! += sign;
    for (const { resource, amount, scoredAmount } of demand.shares) {
      if (amount !== 0) this.requested(resource)[node]! += sign * amount;
      if (scoredAmount !== 0) this.scored(resource)[node]! += sign * scoredAmount;
    }
    if (move === 'trial' && demand.hostPorts.length > 0) {
      const others = this.vacatedPorts.filter((port) => !demand.hostPorts.some((own) => sameJson(own, port)));
      this.vacatedPorts = sign === 1 ? others : [...others, ...demand.hostPorts];
    }
    this.census.count(group, node, sign, move);
    this.lowestPriority = Math.min(this.lowestPriority, priorityOf(pod));
    if (move === 'real') this.touch(node);
  }

  private touch(node: number): void {
    this.versions[node]!++;
    this.version++;
  }
}

function allocatableOn({ status }: Node, resource: string): number {
  const amount: unknown = (status.allocatable ?? status.capacity)?.[resource];
  return typeof amount === 'string' ? parseAmount(resource, amount) : 0;
}
