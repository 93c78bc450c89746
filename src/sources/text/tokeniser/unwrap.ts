import { checkMemory } from '../../../kube/limits.js';
import { RECORD_START } from '../logs/record.js';
import { FENCE, type Line } from './lines.js';

const MIN_WIDTH = 40;
const MAX_WIDTH = 300;
/** At these widths, one cut line is evidence enough. */
const USUAL_WIDTHS = new Set([72, 80, 100, 120, 132]);

const LOG_ENTRY = new RegExp(`^${RECORD_START}`);
const SURE_START = new RegExp(
  [
    String.raw`^ *(?:${FENCE}|[$#] |\[?[\w.-]+@[\w.-]+[ :]\S* ?[$#%] |sh-\d\.\d[$#] |(?:kubectl|oc|sudo|crictl) )`,
    String.raw`^(?:NAME|NAMESPACE|LAST SEEN|IMAGE|REPOSITORY) +(?!ID)[A-Z]`,
    String.raw`^ *[A-Z][A-Za-z-]{1,30}(?: [A-Za-z-]{1,20}){0,6}:(?: |$)`,
    String.raw`^ {2,}(?:- |[\w./-]+:(?: |$)|"[\w./-]+": |[\]}],?$)`,
    String.raw`^(?:- |---$|(?:apiVersion|kind|metadata|spec|status|items):(?: |$))`,
    String.raw`^(?:evicting pod |error when |error: unable |cannot delete |(?:pod|node)/\S+ (?:evicted|drained))`,
  ].join('|'),
);
const LIKELY_START = /^ *(?:[\w./-]+:(?: +\S+){0,3} *$|[\w./-]+=[\w.-]*$|[-\]}] |(?:Normal|Warning) )/;
const PADDED = /[^\s.] {2,}\S/;
const HEADING = /^[A-Z][a-z]+:$/;
const TITLES = /^[A-Z][A-Z() %-]+$/;

function columnsOf(text: string): number[] {
  return [...text.matchAll(/(?<= {2})\S/g)].map(({ index }) => index).filter((at) => text.search(/\S/) < at);
}

function shapeOf(text: string): string {
  const words = text.trim().split(/ +/, 5).slice(1);
  return words.length < 3
    ? ''
    : words.map((word) => word.replace(/[A-Za-z]+/g, 'a').replace(/\d+/g, '0')).join(' ');
}

/** Rows of one table line up or, if their padding was lost, have cells of the same shapes. */
function areSiblings(upper: string, lower: string): boolean {
  if (TITLES.test(upper) && /^[a-z]/.test(lower)) return true;
  const [above, below] = [columnsOf(upper), columnsOf(lower)];
  if (above.length > 0 && above[0] === below[0]) {
    return below.filter((column) => above.includes(column)).length >= Math.min(2, above.length, below.length);
  }
  return upper.length < MAX_WIDTH / 2 && shapeOf(upper).includes('0') && shapeOf(upper) === shapeOf(lower);
}

function surelyStarts(next: Line, row: string): boolean {
  const head = next.text.slice(0, MAX_WIDTH);
  return (
    head.trim() === '' ||
    SURE_START.test(head) ||
    LOG_ENTRY.test(head) ||
    (row.endsWith('wc -l') && /^ *\d+$/.test(head)) ||
    areSiblings(row.slice(0, MAX_WIDTH), head)
  );
}

/** Whether the next line's first word had no room on this one. */
function overflows(line: Line, next: Line, width: number): boolean {
  const word = /\S+/.exec(next.text)?.[0];
  if (word === undefined || line.text.trim() === '') return false;
  return line.width + 1 + word.length > width;
}

/** How often a line at this width, or just short of it, is followed by what looks like its rest. */
function evidenceAt(lines: readonly Line[], width: number): { cut: number; broken: number } {
  const evidence = { cut: 0, broken: 0 };
  lines.forEach((line, index) => {
    const next = lines[index + 1];
    if (!next || line.width > width || !overflows(line, next, width)) return;
    if (line.width === width && line.text.endsWith(' ')) evidence.cut++;
    else if (surelyStarts(next, line.text)) return;
    else if (line.width === width) evidence.cut++;
    // Any line before a long word seems to have been broken for it.
    else if (/^\S{1,24}(?: |$)/.test(next.text) && !LIKELY_START.test(next.text)) evidence.broken++;
  });
  return evidence;
}

/** A word that is wider than the page is not broken, and prose around a paste is often not wrapped with it. */
function candidateWidths(lines: readonly Line[]): number[] {
  const widest = (some: readonly Line[]): number =>
    some.reduce((most, { width }) => Math.max(most, width), 0);
  const breakable = lines.filter(({ text }) => /\S +\S/.test(text));
  const output = lines.filter(({ text }) => PADDED.test(text) || LOG_ENTRY.test(text));
  const widths = new Set([widest(lines), widest(breakable), widest(output)]);
  return [...widths].filter((width) => width >= MIN_WIDTH && width <= MAX_WIDTH);
}

/** A terminal cuts at its edge, also inside a word. */
function joinedAt(lines: readonly Line[], width: number): Line[] {
  const joined: Line[] = [];
  // The two ends of the last row. To look into the row itself would copy it for each line that it gains.
  let ends = '';
  lines.forEach((line, index) => {
    checkMemory();
    const [previous, row] = [lines[index - 1], joined.at(-1)];
    const rows = joined.length;
    if (!previous || !row) joined.push(line);
    else if (
      previous.width === width &&
      line.text !== '' &&
      (line.text.trim() === '' || !surelyStarts(line, ends))
    ) {
      joined[joined.length - 1] = { ...row, text: row.text + line.text };
    } else {
      // A copy from a terminal loses the space at the cut.
      const nearEdge = previous.width === width - 1 || previous.width === width;
      joined.push({ ...line, soft: nearEdge && line.text.trim() !== '' });
    }
    ends = joined.length > rows ? line.text : ends + line.text;
    if (ends.length > 2 * MAX_WIDTH) ends = ends.slice(0, MAX_WIDTH) + ends.slice(-MAX_WIDTH);
  });
  return joined;
}

/** Mail and editors break between words. Those lines are only marked, and each reader decides what continues. */
function markedAt(lines: readonly Line[], width: number): Line[] {
  return lines.map((line, index) => {
    checkMemory();
    const previous = lines[index - 1];
    if (!previous) return line;
    // The padding that came before the word is lost, so a row of a table may have been broken anywhere.
    const inTable = PADDED.test(previous.text) && /^\S/.test(line.text) && !HEADING.test(line.text);
    return { ...line, soft: inTable || overflows(previous, line, width) };
  });
}

/** The ways in which wrapping may be undone, the likeliest first. For most text there is one: to leave it. */
export function unwrappings(lines: readonly Line[]): (readonly Line[])[] {
  const ways = [{ weight: 0.5, undo: (): readonly Line[] => lines }];
  for (const width of candidateWidths(lines)) {
    const { cut, broken } = evidenceAt(lines, width);
    if (cut + broken === 0) continue;
    const isCut = cut > broken && (cut > 1 || USUAL_WIDTHS.has(width));
    const isBroken = cut + broken > 1 || (broken > 0 && width <= 132);
    if (cut > 0) ways.push({ weight: isCut ? cut + broken + 1 : 0, undo: () => joinedAt(lines, width) });
    ways.push({ weight: isBroken ? cut + broken : 0, undo: () => markedAt(lines, width) });
  }
  const isSure = ways.some(({ weight }) => weight > 2);
  return ways
    .slice(isSure ? 1 : 0)
    .sort((left, right) => right.weight - left.weight)
    .map(({ undo }) => undo());
}
