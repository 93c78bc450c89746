import type { Json } from '../../kube/json.js';
import { LIMITS } from '../limits.js';
import { MAX_SEEN_BLOCKS, REPEATED_KEYS, blockEnd, wordKeyAt } from './block-repeats.js';
import { SyntaxFault, type SeenBlocks } from './format.js';

/*
 * A fast path for the block YAML that kubectl and oc write, which is nearly all of a must-gather. It knows that
 * one style. Any other text, and so every error, is left to the full parser, whose results it must equal.
 */

const NEWLINE = 0x0a;
const SPACE = 0x20;
const DOUBLE_QUOTE = 0x22;
const SINGLE_QUOTE = 0x27;
const DASH = 0x2d;
const BAR = 0x7c;

/** Anything but line feeds and ordinary printable characters. */
const UNUSUAL_CHARACTER = /[^\n -~\u00a0-\u2027\u202a-\ud7ff]/;
/** Plain keys that are not words: `.` and `k:{"name":"a"}` among managed fields. */
const ODD_KEY = /(\.|[A-Za-z]:[^\s#]*[^\s#:]):(?=[ \n])/y;
const NOT_TEXT = /^(?:true|True|TRUE|false|False|FALSE|null|Null|NULL)$/;
const WHOLE_NUMBER = /^(?:0|[1-9]\d{0,14})$/;
/** Starts like a number and is none: a UID, a hash, an address, `100Mi`, `10%`. */
const NOT_A_NUMBER = /^\d[\da-f]{7}-[\da-f]{4}-|^\d+\.\d+\.|^\d+[KMGT%]|^(?!0[box])\d+(?:e\d*)?[a-df-z]/;
/** Quoted text whose escapes mean what they do in JSON. */
const AS_IN_JSON = /^"[^"\\]*(?:\\["\\nrt][^"\\]*){1,2000}"$/;
const BREAK_OR_ESCAPE = /\\?\n +|\\./g;
const BREAKS_PLAIN_TEXT = /:[ \n]| #|[: ]$/;

/** Made once: it is control flow, and a stack trace would only cost time. */
const UNFAMILIAR = new Error('not block YAML as kubectl writes it');

function oddKeyAt(text: string, at: number): string {
  ODD_KEY.lastIndex = at;
  if (!ODD_KEY.test(text)) throw UNFAMILIAR;
  return text.slice(at, ODD_KEY.lastIndex - 1);
}

class BlockParser {
  /** Where the current line's content starts, and its column, which is -1 at the end. */
  private at = 0;
  private column = 0;

  constructor(
    private readonly text: string,
    private readonly parseFully: (text: string) => unknown,
    private readonly seen: SeenBlocks | undefined,
  ) {}

  document(): unknown {
    this.moveTo(0);
    const value = this.block(0);
    if (this.column >= 0) throw UNFAMILIAR;
    return value;
  }

  private moveTo(lineStart: number): void {
    const { text } = this;
    let at = lineStart;
    for (let code = text.charCodeAt(at); code === SPACE || code === NEWLINE; code = text.charCodeAt(at)) {
      at++;
      if (code === NEWLINE) lineStart = at;
    }
    this.at = at;
    this.column = at < text.length ? at - lineStart : -1;
  }

  private atItem(): boolean {
    return this.text.charCodeAt(this.at) === DASH && this.text.charCodeAt(this.at + 1) === SPACE;
  }

  private block(depth: number): unknown {
    if (depth > LIMITS.nesting / 4) throw UNFAMILIAR;
    return this.atItem() ? this.sequence(depth) : this.mapping(depth);
  }

  private sequence(depth: number): unknown[] {
    const { column } = this;
    const items: unknown[] = [];
    while (this.column === column && this.atItem()) {
      this.at += 2;
      this.column += 2;
      items.push(
        wordKeyAt(this.text, this.at) !== undefined || this.atItem()
          ? this.block(depth + 1)
          : this.scalar(column, '- '),
      );
    }
    return items;
  }

  private key(): string {
    const { text, at } = this;
    const key = wordKeyAt(text, at) ?? oddKeyAt(text, at);
    this.at += key.length + 1;
    return key;
  }

  private mapping(depth: number): Json {
    const { column } = this;
    const map: Json = {};
    while (this.column === column) {
      const key = this.key();
      // A repeated key, or one such as `__proto__` that every object seems to have.
      if (map[key] !== undefined) throw UNFAMILIAR;
      if (this.text.charCodeAt(this.at++) === SPACE) {
        map[key] = this.scalar(column, 'k: ');
        continue;
      }
      this.moveTo(this.at);
      const isNested = this.column > column || (this.column === column && this.atItem());
      map[key] = !isNested
        ? null
        : this.seen && REPEATED_KEYS.has(key)
          ? this.repeatedBlock(this.seen, column, depth + 1)
          : this.block(depth + 1);
    }
    if (this.column > column) throw UNFAMILIAR;
    return map;
  }

  /** The same lines mean the same, so replicas share what the first of them parsed. */
  private repeatedBlock(seen: SeenBlocks, ownerColumn: number, depth: number): unknown {
    const start = this.at - this.column;
    const end = blockEnd(this.text, this.at, ownerColumn);
    const lines = this.text.slice(start, end);
    const known = seen.get(lines);
    if (known !== undefined) {
      this.moveTo(end);
      return known;
    }
    const value = this.block(depth);
    const tookThemAll = (this.column < 0 ? this.text.length : this.at - this.column) === end;
    if (seen.size >= MAX_SEEN_BLOCKS) seen.clear();
    if (tookThemAll) seen.set(lines, value);
    return value;
  }

  /** A scalar runs on for as long as lines are indented further than its owner. */
  private scalar(ownerColumn: number, lead: '- ' | 'k: '): unknown {
    const { text, at: start } = this;
    const firstEnd = text.indexOf('\n', start);
    let end = firstEnd;
    for (this.moveTo(end + 1); this.column > ownerColumn; this.moveTo(end + 1))
      end = text.indexOf('\n', this.at);
    const raw = text.slice(start, end);
    const following = this.column < 0 ? text.length : this.at - this.column;
    // Blank lines after a literal block may be part of it.
    const endsCleanly = following === end + 1;
    const value =
      end === firstEnd ? oneLine(raw) : endsCleanly ? severalLines(raw, firstEnd - start) : undefined;
    if (value !== undefined) return value;
    // Anchors, tags and comments reach beyond one scalar.
    if (!/^(?:["'|>\w.+~$(/<=\\^-]|:\S)/.test(raw) || raw.startsWith('- ')) throw UNFAMILIAR;
    return (this.parseFully(`${' '.repeat(ownerColumn)}${lead}${text.slice(start, following)}`) as Json)[
      lead === '- ' ? 0 : 'k'
    ];
  }
}

function startsPlainText(raw: string): boolean {
  const first = raw.charCodeAt(0);
  const isLetter = (first | 0x20) >= 0x61 && (first | 0x20) <= 0x7a;
  return isLetter || first === 0x2f || NOT_A_NUMBER.test(raw) || /^--?[a-z]/i.test(raw);
}

function singleQuoted(raw: string): string | undefined {
  const inner = raw.slice(1, -1);
  if (raw.length < 2 || !raw.endsWith("'") || inner.replaceAll("''", '').includes("'")) return undefined;
  return inner.replaceAll("''", "'");
}

function oneLine(raw: string): unknown {
  const first = raw.charCodeAt(0);
  if (first === DOUBLE_QUOTE) {
    if (!raw.includes('\\')) return raw.indexOf('"', 1) === raw.length - 1 ? raw.slice(1, -1) : undefined;
    return AS_IN_JSON.test(raw) ? (JSON.parse(raw) as string) : undefined;
  }
  if (first === SINGLE_QUOTE) return singleQuoted(raw);
  if (raw.length <= 5) {
    if (raw === '{}') return {};
    if (raw === '[]') return [];
    if (raw === 'true' || raw === 'false') return raw === 'true';
    if (raw === 'null') return null;
    if (NOT_TEXT.test(raw)) return /^n/i.test(raw) ? null : /^t/i.test(raw);
  }
  if (startsPlainText(raw)) return BREAKS_PLAIN_TEXT.test(raw) ? undefined : raw;
  return WHOLE_NUMBER.test(raw) ? Number(raw) : undefined;
}

/** A literal block whose first line sets its margin. */
function literalBlock(raw: string, firstLength: number): string | undefined {
  const header = raw.slice(0, firstLength);
  const [margin] = /\n */.exec(raw)!;
  if ((header !== '|-' && header !== '|') || raw.charCodeAt(firstLength + margin.length) === NEWLINE)
    return undefined;
  const lines = raw.slice(firstLength + margin.length).split(margin);
  // What is left of a line break can only be empty lines.
  if (lines.some((line) => /\n[^\n]/.test(line))) return undefined;
  return lines.join('\n') + (header === '|' ? '\n' : '');
}

/** Between double quotes a line break is a space, unless it is escaped. Go escapes a space that starts a line. */
function unfolded(match: string): string {
  if (match[0] === '\n' || match === '\\ ') return ' ';
  return match[1] === '\n' ? '' : match;
}

/** Literal blocks, and text folded at spaces that has no empty line and no space at a line's end. */
function severalLines(raw: string, firstLength: number): string | undefined {
  const first = raw.charCodeAt(0);
  if (first === BAR) return literalBlock(raw, firstLength);
  if (/[ \n]\n/.test(raw)) return undefined;
  if (first === DOUBLE_QUOTE) return oneLine(raw.replace(BREAK_OR_ESCAPE, unfolded)) as string | undefined;
  const folded = raw.replace(/\n +/g, ' ');
  if (first === SINGLE_QUOTE) return singleQuoted(folded);
  return startsPlainText(raw) && !BREAKS_PLAIN_TEXT.test(folded) ? folded : undefined;
}

/** Undefined for text in any other style. `parseFully` gets the few scalars that need a full parser. */
export function parseBlockYaml(
  text: string,
  parseFully: (text: string) => unknown,
  seen?: SeenBlocks,
): unknown {
  if (!text.endsWith('\n') || text.trim() === '' || UNUSUAL_CHARACTER.test(text)) return undefined;
  try {
    return new BlockParser(text, parseFully, seen).document();
  } catch (error) {
    if (error === UNFAMILIAR || error instanceof SyntaxFault) return undefined;
    throw error;
  }
}
