import { ensure, identityOf } from '../../kube/collections.js';
import { isTerminating } from '../../kube/pods.js';
import type { Pod } from '../../kube/types.js';
import type { Behaviour } from '../../kube/versions.js';
import { ForkableMap } from '../../snapshot/forkable-map.js';
import { LabelIndex, SelectorIndex } from '../reach.js';
import {
  allTermsOf,
  reachOfTerm,
  termsOf,
  type Labelled,
  type PodGroup,
  type Stance,
} from './affinity-terms.js';
import { textOf } from './part-text.js';
import { Tally, type Move, type TallySpec } from './tally.js';

/** How many tallies that no plan reads go on counting, in case one does again. */
const MAX_IDLE_TALLIES = 128;

/** A line of forks adds an index with each, until they are made one. */
const MAX_SHARED_INDEXES = 4;

const NO_LABELS = {};

interface Link {
  readonly tally: Tally;
  /** A tally that does not count the group has no weight for that move. */
  readonly real: number | undefined;
  readonly trial: number | undefined;
}

interface Entry {
  readonly group: PodGroup;
  podsByNode: ForkableMap<number, number>;
  /** Otherwise a fork reads `podsByNode` too. */
  isOwn: boolean;
  readonly links: Link[];
}

/** The groups of the last pod that had some very labels object. It spares building a long key for each replica. */
interface RecentGroups {
  readonly namespace: string | undefined;
  readonly affinity: Pod['spec']['affinity'];
  active: PodGroup | undefined;
  terminating: PodGroup | undefined;
}

interface Subscription {
  readonly key: string;
  readonly tally: Tally;
  readonly entries: Entry[];
  readers: number;
}

/** Where each group of pods runs. Spread and affinity read it through tallies, so no cycle scans the pods. */
export class Census {
  /** By group number. A fork makes its entry of a group when it first needs it. */
  private readonly entries: (Entry | undefined)[];
  private readonly podsByGroup: ForkableMap<number, number>[];
  /** The entries whose `isOwn` is set. */
  private owned: Entry[] = [];
  private readonly groups: ForkableMap<PodGroup>;
  private readonly recent = new WeakMap<object, RecentGroups>();
  /** Of the groups that were there at the last fork. */
  private sharedIndexes: readonly LabelIndex<PodGroup>[] = [];
  private ownIndex: LabelIndex<PodGroup> | undefined;
  /** Those with terms, by the text of the terms. */
  private stances: Map<string, Stance>;
  private stanceIndex: SelectorIndex<Stance>;
  private sharesStances = false;
  private readonly subscriptions = new Map<string, Subscription>();
  private readonly subscriptionOf = new Map<Tally, Subscription>();
  private readonly subscriptionIndex = new SelectorIndex<Subscription>();
  /** Least recently read first. */
  private readonly idle = new Set<Subscription>();
  /** The counts of ended tallies, by length, shared with forks. One with a domain per node is dear to allocate. */
  private readonly spareCounts: Map<number, Int32Array[]>;

  constructor(
    private readonly behaviour: Behaviour,
    parent?: Census,
  ) {
    this.spareCounts = parent?.spareCounts ?? new Map();
    this.stances = parent?.stances ?? new Map();
    this.stanceIndex = parent?.stanceIndex ?? new SelectorIndex();
    this.groups = parent?.groups.fork() ?? new ForkableMap();
    this.podsByGroup = parent?.podsByGroup.slice() ?? [];
    this.entries = new Array<Entry | undefined>(this.podsByGroup.length);
    if (!parent) return;
    parent.share();
    this.sharedIndexes = parent.sharedIndexes;
    this.sharesStances = true;
  }

  /** How many different sets of affinity terms are known. */
  get stanceCount(): number {
    return this.stances.size;
  }

  /** The known stances with a term that may match the pod. */
  stancesOn(pod: Labelled): Stance[] {
    return this.stanceIndex.near(pod);
  }

  groupOf(pod: Pod): PodGroup {
    const { namespace, labels = NO_LABELS } = pod.metadata;
    const { affinity } = pod.spec;
    let known = this.recent.get(labels);
    if (!known || known.namespace !== namespace || known.affinity !== affinity)
      this.recent.set(labels, (known = { namespace, affinity, active: undefined, terminating: undefined }));
    return isTerminating(pod)
      ? (known.terminating ??= this.findGroup(pod))
      : (known.active ??= this.findGroup(pod));
  }

  private findGroup(pod: Pod): PodGroup {
    const { namespace = '', labels } = pod.metadata;
    const { podAffinity, podAntiAffinity } = pod.spec.affinity ?? {};
    const terminating = isTerminating(pod);
    const key = `${namespace} ${terminating} ${textOf(labels)} ${textOf(podAffinity)} ${textOf(podAntiAffinity)}`;
    const known = this.groups.get(key);
    if (known) return known;
    const { tag, affinity, antiAffinity } = this.stanceOf(pod);
    const number = this.entries.length;
    const group = { key, number, namespace, labels, terminating, tag, affinity, antiAffinity };
    this.enter(group);
    return group;
  }

  count(group: PodGroup, node: number, pods: 1 | -1, move: Move): void {
    const entry = this.entryOf(group);
    if (!entry.isOwn) {
      this.podsByGroup[group.number] = entry.podsByNode = entry.podsByNode.fork();
      entry.isOwn = true;
      this.owned.push(entry);
    }
    const { podsByNode, links } = entry;
    const total = (podsByNode.get(node) ?? 0) + pods;
    if (total === 0) podsByNode.delete(node);
    else podsByNode.set(node, total);
    for (const { tally, real, trial } of links) {
      const weight = move === 'real' ? real : trial;
      if (weight !== undefined) tally.add(node, pods, weight, move);
    }
  }

  /** Counts now, and goes on counting until the tally is closed. */
  open(spec: TallySpec): Tally {
    const key = `${identityOf(spec.topology)} ${identityOf(spec.eligible)} ${spec.key}`;
    const subscription = this.subscriptions.get(key) ?? this.subscribe(key, spec);
    if (subscription.readers++ === 0) this.idle.delete(subscription);
    return subscription.tally;
  }

  close(tally: Tally): void {
    const subscription = this.subscriptionOf.get(tally)!;
    if (--subscription.readers > 0) return;
    this.idle.add(subscription);
    if (this.idle.size <= MAX_IDLE_TALLIES) return;
    // Half at a time: finding the first of a set that is emptied from the front is slow.
    for (const oldest of this.idle) if (this.idle.size > MAX_IDLE_TALLIES / 2) this.end(oldest);
  }

  /** Ends the closed tallies, for when their keys may no longer mean the same. */
  forgetClosed(): void {
    for (const subscription of this.idle) this.end(subscription);
  }

  private subscribe(key: string, spec: TallySpec): Subscription {
    const { domainCount } = spec.topology;
    const counts = this.spareCounts.get(domainCount)?.pop()?.fill(0) ?? new Int32Array(domainCount);
    const subscription = { key, tally: new Tally(spec, counts), entries: [], readers: 0 };
    this.subscriptions.set(key, subscription);
    this.subscriptionOf.set(subscription.tally, subscription);
    this.subscriptionIndex.add(subscription, spec.reaches);
    for (const index of this.sharedIndexes.concat(this.ownIndex ?? []))
      for (const reach of spec.reaches)
        for (const group of index.within(reach)) link(subscription, this.entryOf(group));
    return subscription;
  }

  private end(subscription: Subscription): void {
    const { key, tally, entries } = subscription;
    for (const { links } of entries) {
      links[links.findIndex((each) => each.tally === tally)] = links.at(-1)!;
      links.pop();
    }
    this.idle.delete(subscription);
    this.subscriptions.delete(key);
    this.subscriptionOf.delete(tally);
    this.subscriptionIndex.delete(subscription);
    ensure(this.spareCounts, tally.byDomain.length, () => []).push(tally.byDomain);
  }

  private stanceOf(pod: Pod): Stance {
    const affinity = termsOf(pod, pod.spec.affinity?.podAffinity, this.behaviour);
    const antiAffinity = termsOf(pod, pod.spec.affinity?.podAntiAffinity, this.behaviour);
    const terms = { affinity, antiAffinity };
    if (allTermsOf(terms).length === 0) return terms;
    const text = JSON.stringify(terms);
    if (this.sharesStances && !this.stances.has(text)) {
      this.stances = new Map(this.stances);
      this.stanceIndex = new SelectorIndex();
      for (const stance of this.stances.values()) this.index(stance);
      this.sharesStances = false;
    }
    return ensure(this.stances, text, () =>
      this.index({ tag: String(this.stances.size), affinity, antiAffinity }),
    );
  }

  private index(stance: Stance): Stance {
    this.stanceIndex.add(stance, allTermsOf(stance).map(reachOfTerm));
    return stance;
  }

  private enter(group: PodGroup): void {
    this.podsByGroup.push(new ForkableMap());
    this.groups.set(group.key, group);
    (this.ownIndex ??= new LabelIndex()).add(group, group);
    const entry = this.entryOf(group);
    for (const subscription of this.subscriptionIndex.near(group)) link(subscription, entry);
  }

  private entryOf(group: PodGroup): Entry {
    const { number } = group;
    return (this.entries[number] ??= {
      group,
      podsByNode: this.podsByGroup[number]!,
      isOwn: false,
      links: [],
    });
  }

  /** From now on it copies what it has before changing that, since a fork reads it. */
  private share(): void {
    for (const entry of this.owned) entry.isOwn = false;
    this.owned = [];
    this.sharesStances = true;
    if (this.ownIndex && this.sharedIndexes.length >= MAX_SHARED_INDEXES) {
      this.ownIndex = new LabelIndex();
      for (const group of this.groups.all.values()) this.ownIndex.add(group, group);
      this.sharedIndexes = [];
    }
    this.sharedIndexes = this.sharedIndexes.concat(this.ownIndex ?? []);
    this.ownIndex = undefined;
  }
}

function link({ tally, entries }: Subscription, entry: Entry): void {
  const { weightOf, trialWeightOf, countsAnyway } = tally.spec;
  const { group, links, podsByNode } = entry;
  // Two reaches of one tally may both hold the group.
  if (links.at(-1)?.tally === tally) return;
  const real = weightOf(group) || (countsAnyway?.(group) ? 0 : undefined);
  const trial = trialWeightOf ? trialWeightOf(group) || undefined : real;
  if (real === undefined && trial === undefined) return;
  links.push({ tally, real, trial });
  entries.push(entry);
  if (real !== undefined) podsByNode.all.forEach((pods, node) => tally.add(node, pods, real, 'real'));
}
