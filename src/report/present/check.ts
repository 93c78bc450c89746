import type { Check } from '../../diagnosis/check/result.js';
import { groupBy } from '../../kube/collections.js';
import { describeRef } from '../../kube/reference.js';
import { DAY_MS, formatDuration, HOUR_MS, SECOND_MS } from '../../kube/time.js';
import { capitalised, countOf } from '../../kube/wording.js';
import { isService } from '../../scenarios/availability/standing.js';
import { goesDown, losesPods } from '../../scenarios/availability/wording.js';
import type { Problem } from '../../scenarios/check/problem.js';
import type { Envelope } from '../../scenarios/envelope.js';
import { describeOrigin } from '../../sources/documents.js';
import { listSection, type Block, type Document, type Note, type Section } from '../document.js';
import { autoscalingSections } from './autoscaling.js';
import { availabilitySection } from './availability.js';
import { assumptionsSection } from './envelope.js';
import { presentSimulation } from './simulation.js';

const ROWS_SHOWN = 15;
const CHANGE_WORDS = { unknown: 'Applied, with the old state not in the source' } as Record<string, string>;

function placeOf({ location }: Problem, line = location.line): string {
  const template = location.chartFile ?? location.template;
  return describeOrigin({ ...location, line }) + (template ? ` (${template})` : '');
}

function sentenceOf({ message }: Problem): string {
  return message.replace(/(?<![.!?])$/, '.');
}

function noteOf(problem: Problem): Note {
  const name = describeRef(problem.subject);
  const about = problem.message.includes(name) ? '' : `${name}: `;
  return { text: `${placeOf(problem)}: ${about}${sentenceOf(problem)} ${problem.suggestion}` };
}

function detailsOf({ message, suggestion, location, finding: id }: Problem, { findings }: Check): string[] {
  const finding = findings.find((each) => each.id === id);
  return [
    ...(location.field && !message.includes(location.field) ? [`Field: ${location.field}`] : []),
    `Instead: ${suggestion}`,
    ...(finding ? [`Rule: ${finding.rule}`] : []),
  ];
}

function bullets(lines: readonly string[]): Block {
  return { type: 'list', notes: lines.map((text) => ({ text })), limit: Infinity };
}

/** An object is named once, however many problems it has. */
function problemSections(problems: readonly Problem[], check: Check): Section[] {
  const titleOf = (problem: Problem, line: number | null): string =>
    `${placeOf(problem, line)}: ${describeRef(problem.subject)}`;
  return [...groupBy(problems, (problem) => titleOf(problem, null))].map(([title, group]): Section => {
    const first = group[0]!;
    if (group.length === 1) {
      const blocks = [bullets([sentenceOf(first), ...detailsOf(first, check)])];
      return { type: 'section', title: titleOf(first, first.location.line), importance: 'main', blocks };
    }
    const blocks = group
      .toSorted((left, right) => (left.location.line ?? 0) - (right.location.line ?? 0))
      .flatMap((problem): Block[] => {
        const { line } = problem.location;
        const text = `${line === null ? '' : `Line ${line}: `}${sentenceOf(problem)}`;
        return [{ type: 'paragraph', text }, bullets(detailsOf(problem, check))];
      });
    return { type: 'section', title, importance: 'main', blocks };
  });
}

function rolloutSection({ rollouts, availability }: Check): Section[] {
  const lowest = new Map(availability.map((entry) => [describeRef(entry.workload), entry.lowest]));
  const rows = rollouts
    .toSorted((left, right) => Number(left.outcome === 'completed') - Number(right.outcome === 'completed'))
    .map(({ workload, outcome, desired, updated, available, seconds }) => [
      describeRef(workload),
      outcome === 'completed' ? formatDuration(seconds * SECOND_MS) : outcome.replace('-', ' '),
      `${updated}/${desired}`,
      `${lowest.get(describeRef(workload)) ?? available}`,
      `${available}`,
    ]);
  const header = ['Workload', 'Time', 'Updated', 'Fewest ready', 'Ready after'];
  const blocks: Block[] = [{ type: 'table', rows: [header, ...rows], limit: ROWS_SHOWN }];
  return rows.length > 0 ? [{ type: 'section', title: 'Rollouts', importance: 'main', blocks }] : [];
}

function objectNotes({ objects }: Check): Note[] {
  const groups = groupBy(objects, ({ change, isHook }) =>
    isHook && change !== 'refused' ? 'hooks' : change,
  );
  return [...groups].map(([change, alike]) => ({
    text:
      change === 'unchanged'
        ? `Unchanged: ${countOf(alike.length, 'object')}`
        : {
            before: `${CHANGE_WORDS[change] ?? capitalised(change)}: `,
            names: alike.map(({ subject }) => describeRef(subject)),
          },
  }));
}

export function presentCheck(result: Envelope & Check): Document {
  const { outcome, problems, mended, gather, captureAgeSeconds } = result;
  const { blocks = [], ...frame } = presentSimulation({
    ...result,
    outcome: outcome === 'refused' ? 'stalled' : outcome,
  });
  const rolled = new Set(result.rollouts.map(({ workload }) => describeRef(workload)));
  const others = result.availability.filter(
    (entry) =>
      goesDown(entry) ||
      (losesPods(entry) && !isService(entry.workload) && !rolled.has(describeRef(entry.workload))),
  );
  const ageMs = (captureAgeSeconds ?? 0) * SECOND_MS;
  const age = formatDuration(ageMs);
  const stale = `The capture is ${age} old. What has changed in the cluster since is not in this answer.`;
  return {
    ...frame,
    opening: frame.opening.map(([label, value]) => [
      label,
      label === 'Captured' && ageMs >= HOUR_MS ? `${value}, ${age} ago` : value,
    ]),
    status: { word: outcome, tone: frame.status!.tone },
    blocks: [
      ...(ageMs >= DAY_MS ? [{ type: 'paragraph', text: stale } as const] : []),
      // How to settle a doubt is the simulation's only plain list.
      ...blocks.filter(({ type }) => type === 'list' && gather),
      ...problemSections(
        problems.filter(({ severity }) => severity !== 'info'),
        result,
      ),
      ...listSection(
        'Also worth knowing',
        problems.filter(({ severity }) => severity === 'info').map(noteOf),
      ),
      ...listSection(
        'Mended',
        mended.map(({ rule, summary }) => ({ text: `${rule}: ${summary}` })),
      ),
      ...rolloutSection(result),
      ...autoscalingSections(result.autoscaling),
      ...availabilitySection(others.map((entry) => ({ ...entry, reason: null }))),
      ...listSection('Objects', objectNotes(result), { importance: 'supporting' }),
      ...blocks.filter(({ type }) => type === 'illustration'),
      ...assumptionsSection(result.assumed),
    ],
  };
}
