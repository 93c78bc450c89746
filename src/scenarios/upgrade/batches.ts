import type { Cluster } from '../../engine/cluster.js';
import { cancelDrain, FORCED_DRAIN, setCordon, startDrain } from '../../engine/controllers/drain/drain.js';
import { isNodeDown, rebootNode } from '../../engine/kubelet/operations.js';
import { settleTimed } from '../../engine/settle.js';
import { keyOf, refTo } from '../../kube/reference.js';
import { MINUTE_MS } from '../../kube/time.js';
import type { Batch } from './batch-plan.js';
import { downNodeHold, drainHolds, type UpgradeHold } from './holds.js';
import { bringSuccessors, deleteNode, machineOf, type Machine } from './replacements.js';

/** Enough for waiting pods to sit out their back-off, be placed and start. */
const PAUSE_MS = MINUTE_MS;

/** A way to take a cluster through an upgrade. After a stall, `run` can be called again. */
export interface UpgradeDriver {
  /** Goes as far as it can. `atMs` is when it finished, or last got anywhere. */
  run(): { readonly finished: boolean; readonly atMs: number };
  holds(): UpgradeHold[];
}

/** Drains nodes in batches, and restarts them as an installer does, or replaces them as a managed service does. */
export class BatchUpgrade implements UpgradeDriver {
  /** How many batches have begun. */
  waves = 0;
  /** The batch's nodes that have not begun, because they are down. */
  private readonly waiting = new Set<string>();
  private readonly draining = new Set<string>();
  /** With the time when each is back. */
  private readonly restarting = new Map<string, number>();
  /** Cordoned by someone else, and left so. */
  private readonly cordoned: ReadonlySet<string>;
  private readonly drained: string[] = [];
  /** Deleted before they had a successor. */
  private readonly owed: Machine[] = [];
  /** Some installers take a while before an uncordon and after it, which decides who gets the room on that node. */
  private readonly pauses: boolean;
  private traceRead = 0;

  constructor(
    private readonly fork: Cluster,
    private readonly batches: readonly Batch[],
  ) {
    this.pauses = fork.takesChances && fork.random.below(2) === 0;
    this.cordoned = new Set(
      fork.store
        .list('Node')
        .filter(({ spec }) => spec.unschedulable)
        .map(keyOf),
    );
  }

  run(): { finished: boolean; atMs: number } {
    const { fork } = this;
    while (this.advance()) {
      const settled = settleTimed(fork, { until: () => this.canAdvance() });
      if (settled.end !== 'reached') return { finished: false, atMs: settled.lastProgressMs };
    }
    return { finished: true, atMs: fork.nowMs };
  }

  holds(): UpgradeHold[] {
    return [
      ...[...this.waiting].map((node) => downNodeHold(this.fork, [], node)),
      ...[...this.draining].flatMap((node) => drainHolds(this.fork, [], node)),
    ];
  }

  private canAdvance(): boolean {
    const { trace, nowMs } = this.fork;
    for (; this.traceRead < trace.length; this.traceRead++) {
      const { reason, node = '' } = trace[this.traceRead]!;
      if (reason === 'Drained' && this.draining.has(node)) this.drained.push(node);
    }
    const [firstBackMs = Infinity] = this.restarting.values();
    return this.drained.length > 0 || firstBackMs <= nowMs;
  }

  /** Takes every node a step further where it can. False once there is nothing left. */
  private advance(): boolean {
    const { fork } = this;
    const [firstBackMs = Infinity] = this.restarting.values();
    if (this.pauses && firstBackMs <= fork.nowMs) fork.run({ forMs: PAUSE_MS });
    for (const [node, backMs] of this.restarting) if (backMs <= fork.nowMs) this.finish(node);
    const batch = this.batches[this.waves - 1];
    if (batch?.spares !== undefined) for (const node of this.drained.splice(0)) this.retire(node, batch);
    if (this.drained.length > 0) this.restart(this.drained.splice(0));
    if (this.waiting.size + this.draining.size + this.restarting.size === 0) {
      const { nodes = [], spares = 0 } = this.batches[this.waves] ?? {};
      const early = nodes.slice(0, spares).map((node) => machineOf(fork, node));
      bringSuccessors(fork, [...this.owed.splice(0), ...early]);
      if (this.waves === this.batches.length) return false;
      if (this.pauses && this.waves + spares > 0) fork.run({ forMs: PAUSE_MS });
      this.waves++;
      for (const node of nodes) this.waiting.add(node);
    }
    for (const node of this.waiting) {
      if (isNodeDown(fork.store.get('Node', node))) continue;
      this.waiting.delete(node);
      this.draining.add(node);
      startDrain(fork, node, { ...FORCED_DRAIN, retriesErrors: true });
    }
    return true;
  }

  /** Keeps `restarting` in the order that the nodes come back. */
  private restart(nodes: readonly string[]): void {
    const entries = [...this.restarting];
    for (const node of nodes) {
      this.draining.delete(node);
      cancelDrain(this.fork, node);
      entries.push([node, rebootNode(this.fork, node)]);
    }
    this.restarting.clear();
    for (const [node, backMs] of entries.sort((left, right) => left[1] - right[1]))
      this.restarting.set(node, backMs);
  }

  private retire(node: string, { nodes, spares }: Batch): void {
    const machine = machineOf(this.fork, node);
    if (nodes.indexOf(node) >= spares!) this.owed.push(machine);
    this.draining.delete(node);
    cancelDrain(this.fork, node);
    deleteNode(this.fork, machine.node);
    this.announce(node, 'deleted');
  }

  private finish(node: string): void {
    const { fork } = this;
    this.restarting.delete(node);
    if (!this.cordoned.has(node)) setCordon(fork, node, false);
    this.announce(node, 'upgraded');
  }

  private announce(node: string, fate: string): void {
    this.fork.record({
      type: 'Normal',
      reason: 'NodeDone',
      subject: refTo('Node', node),
      node,
      message: `node/${node} ${fate}`,
    });
  }
}
