import { groupBy, unique } from '../../kube/collections.js';
import { describeRef, type ObjectRef } from '../../kube/reference.js';
import { countOf, listOf } from '../../kube/wording.js';
import type { Simulation, TimelineEntry } from '../../scenarios/simulation.js';
import { showSeconds, timeAxis } from './axis.js';
import type { Bar, BarsFigure, Lane, Series } from './figure.js';

/** After one of these, nothing more is under way on the node until its next event. */
const CLOSING_REASONS = new Set(['NodeDone', 'Started', 'Ready', 'Drained']);
/** What has no end is shown for this share of the run beyond it. */
const ENDLESS_SHARE = 0.3;
const MIN_ENDLESS_SECONDS = 20;
/** Spells nearer than this share of the run are drawn as one. */
const LEAST_GAP_SHARE = 0.005;
/** Beyond these, nodes share a lane, so that every lane keeps its label. */
const MOVING_LANES = 24;
const STALLED_LANES = 12;

const UNDER_WAY: Series = { label: 'Under way', fill: 'blue' };
const STALLED: Series = { label: 'Stalled, with no end', fill: 'red' };

type Spell = [from: number, to: number];

function spellsOf(events: readonly TimelineEntry[], endSeconds: number): Spell[] {
  const spells: Spell[] = [];
  let open = false;
  for (const { seconds, reason } of events) {
    const at = Math.min(seconds, endSeconds);
    if (open) spells.at(-1)![1] = at;
    else spells.push([at, at]);
    open = !CLOSING_REASONS.has(reason);
  }
  return spells;
}

function barsOf(spells: readonly Spell[], endSeconds: number): Bar[] {
  const joined: Spell[] = [];
  for (const [from, to] of spells.toSorted((left, right) => left[0] - right[0])) {
    const last = joined.at(-1);
    if (last && from - last[1] <= endSeconds * LEAST_GAP_SHARE) last[1] = Math.max(last[1], to);
    else joined.push([from, to]);
  }
  return joined.map(([from, to]) => ({
    from,
    to,
    series: UNDER_WAY,
    tip: `${showSeconds(from)} to ${showSeconds(to)}`,
  }));
}

function shares(names: readonly string[], lanes: number): string[][] {
  const size = Math.ceil(names.length / lanes);
  return [...groupBy(names.entries(), ([index]) => Math.floor(index / size)).values()].map((share) =>
    share.map(([, name]) => name),
  );
}

function laneNameOf(ref: ObjectRef): string {
  return ref.kind === 'Node' ? ref.name : describeRef(ref);
}

/** Where an axis ends that has to show something that never does. */
export function beyond(seconds: number): number {
  return seconds + Math.max(MIN_ENDLESS_SECONDS, seconds * ENDLESS_SHARE);
}

export function timelineFigure(title: string, simulation: Simulation): BarsFigure[] {
  const { timeline, seconds, podsPerNode, stalledOn = [] } = simulation;
  if (seconds === null) return [];
  const stalled = new Set(stalledOn.map(laneNameOf));
  const byNode = groupBy(
    timeline,
    ({ node, subject }) => node ?? (subject.kind === 'Node' ? subject.name : ''),
  );
  byNode.delete('');
  // With no time gone by, other nodes have nothing to show.
  const moving = seconds > 0 ? [...byNode.keys()].filter((node) => !stalled.has(node)) : [];
  if (moving.length + stalled.size === 0) return [];

  const end = stalled.size > 0 ? beyond(seconds) : seconds;
  const laneOf = (names: readonly string[]): Lane => ({
    label: names.length > 1 ? `${names[0]} and ${names.length - 1} more` : names[0]!,
    bars: barsOf(
      names.flatMap((name) => spellsOf(byNode.get(name) ?? [], seconds)),
      end,
    ),
  });
  const stalledLanes = shares([...stalled], STALLED_LANES).map((names): Lane => {
    const { label, bars } = laneOf(names);
    const from = bars.at(-1)?.to ?? seconds;
    const stall = { from, to: end, series: STALLED, tip: `From ${showSeconds(from)}` };
    return {
      label,
      status: { word: 'stalled', tone: 'bad' },
      bars: [...bars.filter(({ to }) => to > 0), stall],
    };
  });
  // Nodes that the run deleted are only in its events.
  const all = unique([...Object.keys(podsPerNode), ...byNode.keys()]);
  const reached = all.filter((node) => byNode.has(node) || stalled.has(node));
  const caption = [
    seconds > 0
      ? `It touches ${reached.length} of ${countOf(all.length, 'node')} in ${showSeconds(seconds)}.`
      : 'Nothing moves.',
    stalled.size > 0 && `It stalls on ${listOf([...stalled], 4)}.`,
  ];
  return [
    {
      type: 'bars',
      title,
      caption: caption.filter(Boolean).join(' '),
      lanes: [...shares(moving, MOVING_LANES).map(laneOf), ...stalledLanes],
      axis: timeAxis('Time since the start', end),
    },
  ];
}
