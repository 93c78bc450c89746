import { textAt, valueAt, type Json } from '../../../kube/json.js';
import type { Origin } from '../../../kube/view.js';
import { listOf } from '../../../kube/wording.js';
import { parseDocuments, type Manifest } from '../../documents.js';
import { isBoundary, isElision, startsOutput, startsYaml } from '../boundaries.js';
import type { Paste, Reader } from '../paste.js';
import { FENCE } from '../tokeniser/lines.js';
import type { Words } from '../tokeniser/words.js';
import { entriesFrom } from './entries.js';
import { reindent, type Doubt } from './reindent.js';
import { layoutOf } from './schema.js';

const JSON_OBJECT =
  /\{ ?"(?:apiVersion|kind)" ?: ?"[^"]{1,100}", ?"(?:apiVersion|kind|items|data|metadata)"/y;
const API_VERSION = /apiVersion: (?:[\w.-]{1,100}\/)?v\d\w{0,10} [a-z]\w{1,40}:/y;
const NESTED_KEY = /(?:- )?[a-z][\w./-]{0,316}:(?: |$)/y;
const TOP_LEVEL = /^(?:[a-z]\w*:|-|#.*)$/;

/** What people paste in a ticket may be a proposal, or stop short. `cut` says that it is known to have gaps. */
function add(paste: Paste, object: Json, origin: Origin, cut: boolean): void {
  const served = ['uid', 'resourceVersion', 'creationTimestamp'].some((key) =>
    valueAt(object, 'metadata', key),
  );
  const lacksStatus = !object.status && layoutOf(String(object.kind)) !== undefined;
  const form = cut || (served && lacksStatus) ? 'yaml' : served || object.status ? undefined : 'manifest';
  paste.merit++;
  paste.addWhole(object, form ? { ...origin, form } : origin);
}

function addAll(paste: Paste, manifests: readonly Manifest[], cut: boolean): void {
  for (const { object, origin } of manifests) {
    if (textAt(object, 'kind') && textAt(object, 'metadata', 'name')) add(paste, object, origin, cut);
  }
}

/** The first word after the brace that closes the one at `start`, and how much of the last word follows that brace. */
function endOfJson(words: Words, start: number): [end: number, excess: number] {
  let [depth, quoted, end] = [0, false, start];
  do {
    const word = words.at(end++);
    for (let index = 0; index < word.length; index++) {
      const char = word[index];
      if (char === '\\') index++;
      else if (char === '"') quoted = !quoted;
      else if (!quoted && char === '{') depth++;
      else if (!quoted && char === '}' && --depth === 0) return [end, word.length - index - 1];
    }
  } while (end < words.length && (quoted || !startsOutput(words, end)));
  return [end, 0];
}

export const readJson: Reader = (paste, at) => {
  const { words } = paste;
  if (!words.match(at, JSON_OBJECT)) return undefined;
  const [end, excess] = endOfJson(words, at);
  // Only a break before a key or a brace is surely outside a string.
  const pieces = words
    .list(at, end)
    .map(
      (word, index) =>
        `${index > 0 && words.startsLine(at + index) && /^(?:"[^"]*":|[{}\]],?)$/.test(word) ? '\n' : ' '}${word}`,
    );
  const { objects, problems } = parseDocuments(
    pieces.join('').slice(0, -excess || undefined),
    paste.source,
    paste.originAt(at).line!,
  );
  addAll(paste, objects, false);
  if (problems[0]) paste.skip(at, `this JSON cannot be read: ${problems[0].reason}`);
  return end;
};

/** The lines of a document whose indentation is intact, and the first word after them. */
function indentedFrom(
  words: Words,
  start: number,
): { text: string; next: number; nested: boolean; cut: boolean } {
  const nextLine = (at: number): number => words.until(at, (next) => words.startsLine(next));
  const first = words.word(start)!;
  // The first line of a paste often has another margin than the rest.
  const margin = words.word(start + 2)!.column;
  const found = {
    text: first.line.text.slice(first.column),
    next: nextLine(start),
    nested: false,
    cut: false,
  };
  let previous = first.line;
  let hasVersion = first.text === 'apiVersion:';
  for (; found.next < words.length; found.next = nextLine(found.next)) {
    const at = found.next;
    const { line, column, text: word } = words.word(at)!;
    if (word === FENCE) break;
    if (isElision(word) && words.startsLine(at + 1)) {
      found.cut = true;
      continue;
    }
    const isTop = column === margin && TOP_LEVEL.test(word);
    const isStray = !isTop && column <= margin;
    if (isTop && (startsOutput(words, at) || (word === 'apiVersion:' && hasVersion))) break;
    // The rest of a wrapped line is at the margin, and more of the document follows it.
    const goesOn =
      line.soft ||
      (found.nested && words.match(nextLine(at), NESTED_KEY) && words.word(nextLine(at))!.column > margin);
    if (isStray && (!goesOn || word === '---' || isBoundary(words, at))) break;
    hasVersion ||= isTop && word === 'apiVersion:';
    found.nested ||= column > margin;
    found.text += isStray
      ? ` ${line.text}`
      : '\n'.repeat(line.number - previous.number) + line.text.slice(margin);
    previous = line;
  }
  return found;
}

function reportDoubts(paste: Paste, what: string, doubts: readonly Doubt[]): void {
  const lost = doubts.filter(({ chosen }) => chosen === undefined).map(({ entry }) => entry);
  if (lost.length > 0) {
    paste.skip(
      lost[0]!.at,
      `${what}, and there is no telling where these belong: ${listOf(lost.map(({ key }) => key))}`,
    );
  }
  for (const { entry, chosen, other } of doubts) {
    if (chosen) paste.skip(entry.at, `${what}: "${entry.key}" was read as ${chosen}, but may be ${other}`);
  }
}

/** `trouble` says why the YAML could not be parsed as it is. */
function readUnindented(paste: Paste, at: number, trouble: string): number {
  const { words } = paste;
  // The items of a list are read one by one, each from its own `apiVersion`.
  if (words.at(at + 2) === 'items:' || /^kind: \w*List /.test(words.text(at, at + 3))) return at + 3;
  const { entries, next, cut } = entriesFrom(words, at);
  const kind = String(entries.find(({ key }) => key === 'kind')?.value ?? 'object');
  const layout = layoutOf(kind);
  const sorted = entries.some(({ key }) => key === 'resourceVersion' || key === 'uid');
  const { object, doubts = [] } = layout ? reindent(entries, layout, sorted) : {};
  const name = textAt(object, 'metadata', 'name');
  // A component's configuration file has a kind too, but is no object.
  if (!entries.some(({ key }) => key === 'metadata')) return Math.max(next, at + 1);
  if (!object || !name) {
    const why = layout ? 'shows no name' : `${trouble}, and cannot be repaired for this kind`;
    paste.skip(at, `the YAML of this ${kind.slice(0, 60)} ${why}`);
  } else {
    reportDoubts(paste, `the YAML of ${kind} ${name} ${trouble}`, doubts);
    add(paste, object, paste.originAt(at), cut || doubts.some(({ chosen }) => chosen === undefined));
  }
  return Math.max(next, at + 1);
}

export const readYaml: Reader = (paste, at) => {
  const { words } = paste;
  const usual = startsYaml(words, at);
  if (!usual && !(words.match(at, API_VERSION) && words.startsLine(at))) return undefined;
  const indented = words.startsLine(at + 2) && at + 2 < words.length ? indentedFrom(words, at) : undefined;
  if (!indented?.nested) return usual ? readUnindented(paste, at, 'has lost its indentation') : undefined;
  const { objects, problems } = parseDocuments(indented.text, paste.source, paste.originAt(at).line!);
  if (problems[0]) return readUnindented(paste, at, `does not parse (${problems[0].reason})`);
  addAll(paste, objects, indented.cut);
  return indented.next;
};
