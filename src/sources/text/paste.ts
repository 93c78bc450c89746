import { ensure } from '../../kube/collections.js';
import { jsonAt, textAt, type Json } from '../../kube/json.js';
import { checkMemory } from '../../kube/limits.js';
import { couldBeNow, DAY_MS, formatDuration, formatTimestamp, tryParseDuration } from '../../kube/time.js';
import type { KubeObject } from '../../kube/types.js';
import type { Form, Origin } from '../../kube/view.js';
import { countOf } from '../../kube/wording.js';
import type { SnapshotBuilder } from '../../snapshot/builder.js';
import { logKey, type ContainerLog } from '../../snapshot/logs.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import type { Fact, Observation } from '../../snapshot/observations.js';
import { AGE_ANNOTATION, lacksNamespace } from '../../snapshot/partial.js';
import type { Skipped } from '../../snapshot/snapshot.js';
import { standInName } from '../../snapshot/stand-ins.js';
import { Joins, messagesShownIn, openingOf, podOf, type Clue } from './joins.js';
import { textKind } from './kinds.js';
import { recordListings, type Listing } from './coverage.js';
import { excerpt, RecentObservations } from './logs/recent.js';
import { settleNamespaces, type Scope, type Subject } from './namespaces.js';
import { Session, type Command } from './session.js';
import { FENCE, type Line } from './tokeniser/lines.js';
import type { Words } from './tokeniser/words.js';

export type { Scope, Subject };

const MAX_NOTES = 50;

interface JoinOptions {
  /** Leaves the fragment out if no object in the paste fits it. */
  readonly onlyIfShown?: boolean;
  /** Leaves it out if an event or a status has this message already. */
  readonly unlessShown?: string;
}

/** Part of an object, in the API's shape. See `isKnown` for what null and absence mean. */
export interface Part {
  readonly metadata?: Json;
  readonly assumed?: readonly string[];
  readonly [field: string]: unknown;
}

/** A reader takes the text at a word. It gives the first word that it left, or undefined if the text is not its own. */
export type Reader = (paste: Paste, at: number) => number | undefined;

/** kubectl's ages, which count years too. Null for `<unknown>` and `<invalid>`. */
export function ageMsOf(age: string | undefined): number | null {
  const [whole, years = 0, rest] = /^(?:(\d{1,3})y)?((?:\d{1,6}[dhms]){1,3})?$/.exec(age ?? '') ?? [];
  const restMs = tryParseDuration(rest ?? '0');
  return whole && restMs !== undefined ? Number(years) * 365 * DAY_MS + restMs : null;
}

/** One text being read: its words, the shell session so far, and what the readers have found. */
export class Paste {
  readonly session = new Session();
  /** The object whose `Events:` heading ends before this word. */
  described: { readonly eventsAt: number; withSubject(use: (subject: Subject) => void): void } | undefined;
  /** Rises with each cell and log field that is understood, to choose among ways of unwrapping the text. */
  merit = 0;

  /** How many facts and events log entries have given so far. */
  factsLogged = 0;
  /** Up to this word, lines were already found to be no program's log. */
  notALogBefore = 0;
  /** Likewise for an object's status. */
  notAStatusBefore = 0;
  /** Whether kubectl says somewhere that it found nothing. */
  showsNothing = false;
  /** The pods whose rows count a restart. */
  readonly restarted = new Set<string>();

  private readonly fragments: (JoinOptions & { clue: Clue; at: number; use(subject: Subject): void })[] = [];
  private readonly scopes = new Map<Command, Scope>();
  private readonly last: (() => void)[] = [];
  private readonly listings: Listing[] = [];
  private readonly found: (() => void)[] = [];
  private readonly mentions: Subject[] = [];
  private readonly logged = new RecentObservations();
  private readonly notes: Skipped[] = [];
  private hasLogged = false;
  private emitted = 0;

  constructor(
    readonly words: Words,
    /** Before wrapping was undone. */
    private readonly lines: readonly Line[],
    readonly source: string,
    private readonly builder: SnapshotBuilder,
  ) {}

  originAt(at: number): Origin {
    checkMemory();
    return { source: this.source, line: this.words.word(at)?.line.number ?? null };
  }

  /** The scope of output for this kind: the namespace that the command named, if it is that command's output. */
  scopeFor(kind: string): Scope {
    const command = this.session.commandFor(kind);
    if (!command) return { namespace: null };
    return ensure(this.scopes, command, () => ({
      namespace: command.namespace ?? null,
      isContext: !command.allNamespaces,
    }));
  }

  /** The lines that hold these words, one for each line of the source. */
  linesOf(from: number, to: number): string[] {
    const [first, last] = [from, to - 1].map((at) => this.words.word(at)!.line.number) as [number, number];
    // A fence gets a line of its own under the same number, so the line is at this index or later.
    let [index, high] = [first - 1, this.lines.length];
    while (index < high) {
      const middle = (index + high) >> 1;
      if (this.lines[middle]!.number < first) index = middle + 1;
      else high = middle;
    }
    const texts = Array<string>(last - first + 1).fill('');
    for (let line; (line = this.lines[index++]) && line.number <= last;)
      if (line.text !== FENCE) texts[line.number - first] += line.text;
    return texts;
  }

  /** What has reached the builder. For use in `join` and `atLast`. */
  get known(): ObjectSet {
    return this.builder.known;
  }

  /** An age as a time, which takes a `date` earlier in the paste. */
  timestampOf(age: string | undefined): string | undefined {
    const [ageMs, { nowMs }] = [ageMsOf(age), this.session];
    return ageMs === null || nowMs === undefined ? undefined : formatTimestamp(nowMs - ageMs);
  }

  /** The metadata that an AGE column gives. */
  aged(age: string | undefined, annotations: Json = {}): Json {
    const ageMs = ageMsOf(age);
    const printed = ageMs === null ? undefined : age!.includes('y') ? formatDuration(ageMs) : age;
    return {
      creationTimestamp: this.timestampOf(age),
      annotations: { ...annotations, [AGE_ANNOTATION]: printed },
    };
  }

  /** `part` may be a function, for an object that holds the namespace, which is settled only at the end. */
  add(subject: Subject, at: number, form: Form, part: Part | (() => Part)): void {
    this.mention(subject);
    this.found.push(() => {
      const { kind, name, scope } = subject;
      const { metadata, assumed: fields = [], ...rest } = typeof part === 'function' ? part() : part;
      const namespaced = textKind(kind)?.namespaced ?? !scope.isFinal;
      const assumed =
        namespaced && (scope.namespace === null || scope.isAssumed)
          ? [...fields, 'metadata.namespace']
          : fields;
      const namespace = namespaced ? (scope.namespace ?? 'default') : undefined;
      const object = {
        apiVersion: subject.apiVersion ?? textKind(kind)?.apiVersion,
        kind,
        metadata: { name, namespace, ...metadata },
        ...rest,
      };
      const origin = { ...this.originAt(at), form, ...(assumed.length > 0 ? { assumed } : {}) };
      // The round trip drops the fields that are undefined.
      this.builder.add(JSON.parse(JSON.stringify(object)) as Json, origin);
    });
  }

  /** The objects that `read` adds are all the rows of one table, unless its command had a filter that is not shown. */
  addList(isUnfiltered: boolean, read: () => void): void {
    const start = this.found.length;
    read();
    if (this.found.length === start) return;
    this.found.splice(start, 0, () => this.builder.gathering?.takeAdded());
    this.found.push(() => this.builder.gathering?.endList(isUnfiltered));
  }

  list(listing: Listing): void {
    this.listings.push(listing);
    if (listing.scope) this.mention({ kind: 'List', name: listing.kind, scope: listing.scope });
  }

  /** For a fragment that does not name its object. Once all else is read, it gets the one that fits, or a stand-in. */
  join(clue: Clue, at: number, use: (subject: Subject) => void, options: JoinOptions = {}): void {
    this.fragments.push({ clue, at, use, ...options });
  }

  /** For what depends on all the objects of the paste. */
  atLast(use: () => void): void {
    this.last.push(use);
  }

  addLog(
    pod: Subject,
    log: Pick<ContainerLog, 'container' | 'previous' | 'firstLine'> & { lines: readonly string[] },
  ): void {
    const { lines, ...rest } = log;
    this.mention(pod);
    this.found.push(() => {
      const ref = { ...rest, namespace: pod.scope.namespace ?? 'default', pod: pod.name };
      this.builder.logs.set(logKey(ref), { ...ref, source: this.source, read: () => lines.join('\n') });
    });
  }

  /** Notes that an object exists, which may settle the namespace of other output that names it. */
  mention(subject: Subject): void {
    this.mentions.push(subject);
  }

  /** A manifest often leaves its namespace to the command that applies it. */
  addWhole(object: Json, origin: Origin): void {
    const [kind, name] = [textAt(object, 'kind')!, textAt(object, 'metadata', 'name')!];
    const scope: Scope = { namespace: textAt(object, 'metadata', 'namespace') || null };
    const isOpen = scope.namespace === null && textKind(kind)?.namespaced;
    this.mention({ kind, name, scope });
    this.found.push(() => {
      const metadata = { ...jsonAt(object, 'metadata'), namespace: scope.namespace };
      this.builder.add(isOpen && scope.namespace ? { ...object, metadata } : object, origin);
    });
  }

  observe(fact: Fact | (() => Fact), from: number, to: number, text = this.words.text(from, to)): void {
    const seen = { origin: this.originAt(from), text: excerpt(text), timeMs: this.session.nowMs ?? null };
    this.found.push(() => this.builder.observe({ ...(typeof fact === 'function' ? fact() : fact), ...seen }));
  }

  /** For what a log or a drain says over and over. */
  log(fact: Fact, at: number, text: string, timeMs: number | null = null): void {
    this.hasLogged = true;
    this.logged.add({ ...fact, origin: this.originAt(at), text: excerpt(text), timeMs });
  }

  /** Says what could not be read, and why. */
  skip(at: number, reason: string): void {
    this.merit--;
    this.warn(at, reason);
  }

  /** For what was read, but may not be as the cluster wrote it. */
  warn(at: number, reason: string): void {
    this.notes.push({ source: `${this.source}:${this.originAt(at).line}`, reason });
  }

  get recognised(): boolean {
    return (
      this.found.length + this.last.length > 0 ||
      this.fragments.some(({ onlyIfShown }) => !onlyIfShown) ||
      this.hasLogged ||
      this.showsNothing
    );
  }

  /** Nothing reaches the builder before this. */
  finish(): void {
    const { builder, source, notes } = this;
    const { observations, skipped } = this.logged.take(source);
    for (const each of observations) {
      if ('pod' in each && each.pod)
        this.mention({ kind: 'Pod', name: each.pod.name, scope: { namespace: each.pod.namespace } });
    }
    const namespace = settleNamespaces(this.mentions, this.session.namespaces);
    this.emit();
    this.joinFragments(namespace);
    for (const use of this.last) use();
    this.emit();
    recordListings(builder, this.listings);
    for (const observation of observations) builder.observe(this.withNode(observation));
    builder.skipped.push(...skipped, ...notes.slice(0, MAX_NOTES));
    if (notes.length > MAX_NOTES) {
      builder.skipped.push({
        source,
        reason: `${countOf(notes.length - MAX_NOTES, 'more part')} could not be read`,
      });
    }
    builder.serverVersion ??= this.session.serverVersion;
    const { nowMs } = this.session;
    if (nowMs === undefined || !couldBeNow(nowMs)) return;
    builder.capturedAtMs = Math.max(builder.capturedAtMs ?? 0, nowMs);
    builder.gathering?.noteTime(nowMs);
  }

  private emit(): void {
    while (this.emitted < this.found.length) {
      checkMemory();
      this.found[this.emitted++]!();
    }
  }

  /** A daemon's log is about the node that its pod is on. */
  private withNode(observation: Observation): Observation {
    if (observation.type !== 'node-problem' || observation.problem !== 'machine-config-degraded')
      return observation;
    const { node, pod } = observation;
    const daemon = pod && this.known.get('Pod', pod.name, pod.namespace ?? 'default');
    return { ...observation, node: node ?? daemon?.spec.nodeName ?? null };
  }

  private joinFragments(likelyNamespace: string | undefined): void {
    if (this.fragments.length === 0) return;
    const joins = new Joins(this.known, this.restarted);
    const shown = messagesShownIn(this.known);
    const soleWorkload = joins.soleWorkload();
    const subjectOf = (object: KubeObject): Subject => ({
      kind: object.kind,
      name: object.metadata.name,
      scope: { namespace: object.metadata.namespace ?? null, isAssumed: lacksNamespace(object) },
    });
    // A quotation comes last, since it may be of an event that another fragment has.
    const isQuote = ({ unlessShown }: JoinOptions): number => Number(unlessShown !== undefined);
    for (const { clue, at, use, onlyIfShown, unlessShown } of this.fragments.toSorted(
      (one, other) => isQuote(one) - isQuote(other),
    )) {
      const object = joins.objectFor(clue);
      if ((onlyIfShown && !object) || (unlessShown && shown().has(openingOf(unlessShown)))) continue;
      const sole = object || clue.kind !== 'Pod' ? undefined : soleWorkload;
      const namespace = clue.namespace ?? sole?.workload.metadata.namespace ?? likelyNamespace ?? null;
      const standIn = {
        kind: clue.kind,
        name: standInName(clue.kind),
        scope: { namespace, isAssumed: !clue.namespace },
      };
      if (sole) this.add(standIn, at, 'table', podOf(sole, clue));
      use(object ? subjectOf(object) : standIn);
      this.emit();
    }
  }
}
