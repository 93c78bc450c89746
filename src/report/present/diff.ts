import type { UndoVerdict } from '../../diagnosis/diff/blame.js';
import type { Diff, NewFinding } from '../../diagnosis/diff/diff.js';
import type { Finding } from '../../diagnosis/finding.js';
import { groupBy } from '../../kube/collections.js';
import { describeFieldChange, type FieldChange } from '../../kube/field-changes.js';
import { describeRef } from '../../kube/reference.js';
import { countOf, listOf } from '../../kube/wording.js';
import type { Change } from '../../scenarios/diff/change.js';
import type { Envelope } from '../../scenarios/envelope.js';
import { listSection, nameOf, type Block, type Card, type Document, type Note } from '../document.js';
import { presentDiagnosis } from './diagnosis.js';

const FIELDS_TOLD = 3;
const GROUPS_SHOWN = 40;

const UNEXPLAINED: Record<Exclude<UndoVerdict, 'any' | 'all'>, string> = {
  none: 'No change that the sources show explains it.',
  'by-itself': 'On the double it passes by itself, so no change is blamed.',
  'not-run': 'The double could not try every change that might explain it.',
};

/** The part that every template has says nothing. */
function describeField(change: FieldChange): string {
  const { field, new: next } = change;
  if (field === 'spec.unschedulable') return next ? 'cordoned' : 'uncordoned';
  if (field === 'metadata.deletionTimestamp' && next) return 'being deleted';
  if (field.endsWith('[kubectl.kubernetes.io/restartedAt]') && next) return `restarted at ${String(next)}`;
  const short = field.replace(
    /^spec\.(?:(?:jobTemplate\.spec\.)?template\.spec\.)?|^metadata\.|^status\.nodeInfo\./,
    '',
  );
  return describeFieldChange({ ...change, field: short });
}

function describeSubject({ subject, inferred }: Pick<Change, 'subject' | 'inferred'>): string {
  return describeRef(subject) + (inferred ? ' (by its pods)' : '');
}

function describeChange(change: Change): string {
  return change.change === 'modified'
    ? `${describeSubject(change)}: ${listOf(change.fields.map(describeField), FIELDS_TOLD)}`
    : `${describeSubject(change)} was ${change.change}`;
}

function describeBlame({ undo, explainedBy, rootCause }: NewFinding, changes: readonly Change[]): string {
  const root = undo === 'none' && rootCause.subject && describeRef(rootCause.subject);
  // What the cluster recorded may outlast an undo, so a change to the very cause is still worth naming.
  const suspect = root && changes.find(({ subject }) => describeRef(subject) === root);
  if (suspect)
    return `${describeChange(suspect)}, but undoing that on the double does not remove the finding.`;
  if (undo !== 'any' && undo !== 'all') return UNEXPLAINED[undo];
  const which = explainedBy.length === 1 ? 'it' : undo === 'any' ? 'any one of them' : 'them together';
  return `${explainedBy.map(describeChange).join('; ')}. Undoing ${which} on the double removes the finding.`;
}

function withBlame(card: Card, finding: NewFinding, changes: readonly Change[]): Card {
  const { explainedBy, undo } = finding;
  const isExplained = explainedBy.length > 0;
  const change = isExplained
    ? `Change: ${explainedBy.map(describeChange).join(undo === 'any' ? '; or ' : '; and ')}`
    : describeBlame(finding, changes);
  return {
    ...card,
    brief: card.brief && { ...card.brief, why: `${card.brief.why.replace(/\.?$/, '.')} ${change}` },
    blocks: [
      { type: 'paragraph', text: (isExplained ? 'Change: ' : '') + describeBlame(finding, changes) },
      ...card.blocks,
    ],
  };
}

/** Nodes that changed alike, as in an upgrade, are told once. */
function groupsOf(changes: readonly Change[]): Change[][] {
  const keyOf = ({ subject, workload, fields }: Change): string =>
    subject.kind === 'Node' ? JSON.stringify(fields) : describeRef(workload ?? subject);
  return [...groupBy(changes, keyOf).values()];
}

function groupSection(group: readonly Change[]): Block[] {
  const { subject, workload, fields } = group[0]!;
  if (subject.kind === 'Node') {
    const names = listOf(group.map((each) => each.subject.name));
    const notes = fields.map((field) => ({ text: describeField(field) }));
    return listSection(
      group.length > 1 ? `${countOf(group.length, 'node')}: ${names}` : `Node ${names}`,
      notes,
    );
  }
  const head = workload ?? subject;
  const notes = group.flatMap((each): Note[] => {
    const whose =
      describeRef(each.subject) === describeRef(head) ? '' : `${each.subject.kind} ${each.subject.name}: `;
    return each.change === 'modified'
      ? each.fields.map((field) => ({ text: whose + describeField(field) }))
      : [{ text: whose + each.change }];
  });
  return listSection(
    describeSubject({ subject: head, inferred: group.some((each) => each.inferred) }),
    notes,
  );
}

function comingsAndGoings(changes: readonly Change[], change: Change['change'], title: string): Block[] {
  const alike = groupBy(
    changes.filter((each) => each.change === change),
    ({ subject, inferred }) => subject.kind + (inferred ? ' (by its pods)' : ''),
  );
  const notes = [...alike].map(([kind, all]) => ({
    text: { before: `${kind}: `, names: all.map(({ subject }) => nameOf(subject)) },
  }));
  return listSection(title, notes, { limit: GROUPS_SHOWN });
}

function changeBlocks(changes: readonly Change[]): Block[] {
  const isModified = ({ change }: Change): boolean => change === 'modified';
  const groups = groupsOf(changes).filter((group) => group.some(isModified));
  const told = new Set(groups.flat());
  const others = changes.filter((change) => !told.has(change));
  return [
    ...groups.flatMap(groupSection),
    ...comingsAndGoings(others, 'added', 'Added'),
    ...comingsAndGoings(others, 'removed', 'Removed'),
  ];
}

function findingNotes(findings: readonly Finding[]): Note[] {
  return findings.map(({ summary, rule }) => ({ text: `${summary} [${rule}]` }));
}

function headlineOf({
  old,
  changes,
  newFindings,
  goneFindings,
  remainingFindings,
  notChecked,
}: Diff): string {
  const count = (items: readonly unknown[], noun: string): string =>
    items.length > 0 ? countOf(items.length, noun) : `no ${noun}s`;
  const parts = [
    count(changes, 'change'),
    count(newFindings, 'new finding'),
    ...(goneFindings.length > 0 ? [`${countOf(goneFindings.length, 'finding')} gone`] : []),
    ...(remainingFindings.length > 0 ? [`${countOf(remainingFindings.length, 'finding')} as before`] : []),
  ];
  const isQuiet = changes.length + newFindings.length === 0 && notChecked.some(({ isRoutine }) => !isRoutine);
  const order = old.isNewer
    ? ' The old source was taken after the new one, so this reads backwards in time.'
    : '';
  return `${listOf(parts).replace(/^no/, 'No')}${isQuiet ? ', in what could be compared' : ''}.${order}`;
}

export function presentDiff(result: Envelope & Diff): Document {
  const { old, sources, cluster, changes, autoscaled, newFindings, goneFindings, remainingFindings } = result;
  const notChecked = result.notChecked.filter(({ isRoutine }) => !isRoutine || newFindings.length > 0);
  const diagnosis = presentDiagnosis({ ...result, notChecked, findings: newFindings });
  const dated = (names: readonly string[], time: string | null): string =>
    `${names.join(', ')}, captured ${time ?? 'at an unknown time'}`;
  const scaled = autoscaled.map((each) => ({
    text: `${describeRef(each.subject)}: ${each.old} to ${each.new} replicas`,
  }));
  const heading: Block[] =
    newFindings.length > 0
      ? [{ type: 'section', title: 'New findings', importance: 'main', blocks: [] }]
      : [];
  return {
    ...diagnosis,
    opening: [
      ['Old', dated(old.sources, old.capturedAt)],
      ['New', dated(sources, cluster.capturedAt)],
      ['Cluster', diagnosis.title],
    ],
    headline: headlineOf(result),
    blocks: [
      ...changeBlocks(changes),
      ...listSection('Moved by an autoscaler', scaled, { importance: 'supporting', count: scaled.length }),
      ...listSection('Findings that are gone', findingNotes(goneFindings)),
      ...listSection('Findings that were there before', findingNotes(remainingFindings), {
        importance: 'aside',
        count: remainingFindings.length,
      }),
      ...heading,
    ],
    cards: {
      noun: 'new finding',
      items: diagnosis.cards!.items.map((card, index) =>
        withBlame(card, newFindings[index]!, result.changes),
      ),
    },
  };
}
