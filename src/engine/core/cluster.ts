import { ensure } from '../../kube/collections.js';
import { checkMemory, checkRunSize } from '../../kube/limits.js';
import type { ObjectRef } from '../../kube/reference.js';
import { checkClock, formatTimestamp, SECOND_MS } from '../../kube/time.js';
import type { Behaviour } from '../../kube/versions.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { Agenda } from './agenda.js';
import type { Component, Observer } from './component.js';
import { Needs } from './needs.js';
import { Random } from './random.js';
import type { Settings } from './settings.js';
import { Store } from './store.js';
import { COSTS, type Work } from './work.js';

/** Where the clock starts when the source holds no time at all. */
const UNDATED_START_MS = Date.UTC(2025, 0, 1);
const STEPS_BETWEEN_CHECKS = 4096;

/** Something that happened, as a real cluster would put it in an Event. */
export interface TraceEvent {
  readonly atMs: number;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly subject: ObjectRef;
  readonly node?: string;
  readonly message: string;
}

/** Something that a run took for granted, and the command that would check it. */
export interface Assumption {
  readonly text: string;
  readonly check?: string;
}

/** What a piece of work looked up and took for granted. */
export class Reliance {
  readonly needs: Needs;
  readonly assumed: Map<string, Assumption>;

  constructor(parent?: Reliance) {
    this.needs = parent?.needs.fork() ?? new Needs();
    this.assumed = new Map(parent?.assumed);
  }
}

interface RunLimits {
  /** Virtual time to run for. The clock ends there even if everything came to rest earlier. */
  readonly forMs?: number;
  /** Asked each time that all dirty keys are done, before the clock moves on. */
  readonly until?: () => boolean;
  readonly maxSteps?: number;
}

/** Why a run ended: `until` held, nothing was left to do, the time was up, or the steps ran out. */
type RunEnd = 'reached' | 'idle' | 'elapsed' | 'step-limit';

/** With `parent`, it copies its state, so that neither later changes the other. */
type Forkable<T> = new (cluster: Cluster, parent?: T) => T;

/** A class of component, as dirty keys and timers name it. */
export interface Identified {
  readonly id: string;
}

/* eslint-disable-next-line @typescript-eslint/no-explicit-any -- each type's parent is its own instance */
export type ComponentType<T extends Component = any> = Identified & Forkable<T>;

/** Objects, a virtual clock and whichever components are given to act on them. `../cluster.ts` gives the real ones. */
export class Cluster {
  readonly store: Store;
  readonly random: Random;
  /** Whether what a real cluster leaves to chance is drawn at random, such as the order of pods that come together. Forks inherit it. */
  takesChances: boolean;
  /** What happened since this cluster was made or forked. */
  readonly trace: TraceEvent[] = [];
  /** A long run can take note of each event as it comes, and keep in the trace only those that it returns true for. */
  traceFilter: ((event: TraceEvent) => boolean) | undefined;
  private reliance: Reliance;
  private readonly agenda: Agenda;
  private readonly components = new Map<string, Component>();
  private readonly watchers = new Map<string, Component[]>();
  private readonly observers: Observer[] = [];
  private started: boolean;
  private clockMs: number;
  /** Since the last run that was given its own `maxSteps`: whoever runs in slices may go on for ever. */
  private stepsTaken = 0;

  constructor(
    /** The state as captured. It does not follow the run. */
    readonly snapshot: Snapshot,
    readonly settings: Settings,
    private readonly componentTypes: readonly ComponentType[],
    parent?: Cluster,
  ) {
    this.store = new Store(parent?.store ?? snapshot.objects);
    this.random = parent?.random.fork() ?? new Random(settings.options.seed ?? 1);
    this.takesChances = parent?.takesChances ?? false;
    this.reliance = new Reliance(parent?.reliance);
    this.agenda = parent?.agenda.fork() ?? new Agenda();
    this.clockMs = parent?.clockMs ?? snapshot.capturedAtMs ?? UNDATED_START_MS;
    for (const each of parent?.observers ?? [])
      this.observers.push(new (each.constructor as Forkable<Observer>)(this, each));
    this.started = parent?.started ?? false;
    if (parent?.started) this.install(parent);
    this.store.subscribe((change) => {
      for (const observer of this.observers) observer.observe(change);
      for (const component of this.watchers.get(change.kind) ?? []) component.observe(change);
    });
  }

  /** An independent copy that shares every object. Nothing done to one changes the other. It may run fewer components. */
  fork(componentTypes = this.componentTypes): this {
    const { work, store } = this;
    work.check();
    work.add(COSTS.fork + COSTS.forked * (store.count('Pod') + store.count('Node')));
    const type = this.constructor as typeof Cluster;
    return new type(this.snapshot, this.settings, componentTypes, this) as this;
  }

  get work(): Work {
    return this.store.work;
  }

  get behaviour(): Behaviour {
    return this.settings.behaviour;
  }

  get nowMs(): number {
    return this.clockMs;
  }

  /** The time as objects record it. */
  get now(): string {
    return formatTimestamp(this.clockMs);
  }

  /** What this cluster and those that it was forked from looked up. A verdict holds only if the source lists it. */
  get needs(): Needs {
    return this.reliance.needs;
  }

  get assumptions(): Assumption[] {
    return [...this.reliance.assumed.values()];
  }

  /** When something next happens by itself, if it ever does. */
  get nextTimerMs(): number | undefined {
    return this.agenda.nextTimerMs();
  }

  /** Lets the components take stock of the objects. Call it before the first write that they should react to. */
  start(): void {
    if (this.started) return;
    this.started = true;
    this.install();
    for (const component of this.components.values()) component.start();
  }

  componentIfAny<T extends Component>(type: ComponentType<T>): T | undefined {
    this.start();
    return this.components.get(type.id) as T | undefined;
  }

  component<T extends Component>(type: ComponentType<T>): T {
    const component = this.componentIfAny(type);
    if (!component) throw new Error(`this cluster runs no ${type.id}`);
    return component;
  }

  /** Built on first use, and kept in step with the store from then on. It does not start the components. */
  observer<T extends Observer>(type: Forkable<T>): T {
    for (const observer of this.observers) if (observer instanceof type) return observer;
    const built = new type(this);
    this.observers.push(built);
    return built;
  }

  /** A wait that is left to chance, in whole seconds up to `mostMs`. None unless the run `takesChances`. */
  jitterMs(mostMs: number): number {
    return this.takesChances ? SECOND_MS * this.random.below(mostMs / SECOND_MS + 1) : 0;
  }

  markDirty(type: Identified, key: string): void {
    this.agenda.markDirty(type.id, key);
  }

  /** Marks the key dirty at a time. A key has one timer, and the last call wins. */
  wakeAt(type: Identified, key: string, atMs: number): void {
    this.agenda.setTimer(type.id, key, Math.max(atMs, this.clockMs));
  }

  cancelWake(type: Identified, key: string): void {
    this.agenda.cancelTimer(type.id, key);
  }

  record({ type, reason, subject, node, message }: Omit<TraceEvent, 'atMs'>): void {
    checkMemory();
    const event = { atMs: this.clockMs, type, reason, subject, node, message };
    if (this.traceFilter?.(event) ?? true) this.trace.push(event);
  }

  assume(text: string, check?: string): void {
    const { assumed } = this.reliance;
    const known = assumed.get(text);
    if (!known || known.check !== check) assumed.set(text, check === undefined ? { text } : { text, check });
  }

  /** What `work` looks up and assumes goes into `reliance` alone. Whoever uses its result must `relyOn` that. */
  notingIn<T>(reliance: Reliance, work: () => T): T {
    const outer = this.reliance;
    this.reliance = reliance;
    try {
      return work();
    } finally {
      this.reliance = outer;
    }
  }

  relyOn({ needs, assumed }: Reliance): void {
    this.needs.add(needs);
    for (const [text, assumption] of assumed) this.reliance.assumed.set(text, assumption);
  }

  run({ forMs = Infinity, until, maxSteps = Infinity }: RunLimits = {}): RunEnd {
    this.start();
    if (maxSteps !== Infinity) this.stepsTaken = 0;
    const { work } = this;
    const endMs = this.clockMs + forMs;
    for (let steps = 0; steps < maxSteps; steps++) {
      if (++this.stepsTaken % STEPS_BETWEEN_CHECKS === 0) this.checkLimits();
      work.add(COSTS.step);
      work.check();
      const task = this.agenda.takeDirty();
      if (task) {
        this.components.get(task.component)?.reconcile(task.key);
        continue;
      }
      const nextMs = this.agenda.nextTimerMs();
      if (nextMs !== this.clockMs && until?.()) return 'reached';
      if (nextMs === undefined || nextMs > endMs) {
        if (Number.isFinite(endMs)) this.clockMs = endMs;
        return nextMs === undefined ? 'idle' : 'elapsed';
      }
      checkClock(nextMs);
      this.clockMs = nextMs;
      this.agenda.fireTimers(nextMs);
    }
    return 'step-limit';
  }

  private checkLimits(): void {
    checkRunSize(this.store.count('Pod') + this.store.count('Node'), this.trace.length, this.stepsTaken);
  }

  private install(parent?: Cluster): void {
    for (const type of this.componentTypes) {
      const component: Component = new type(this, parent?.components.get(type.id));
      this.components.set(type.id, component);
      for (const kind of component.watches) ensure(this.watchers, kind, () => []).push(component);
    }
  }
}
