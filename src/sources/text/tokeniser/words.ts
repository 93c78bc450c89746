import { checkMemory } from '../../../kube/limits.js';
import { RECORD_START } from '../logs/record.js';
import type { Line } from './lines.js';

/** Readers ask for the same few words many times over. A power of two. */
const RECENT_WORDS = 256;
const WORDS_PER_CHECK = 16;

export interface Word {
  readonly text: string;
  readonly line: Line;
  readonly column: number;
  readonly startsLine: boolean;
  /** Where it is in `Words.flat`. */
  readonly offset: number;
}

export function occurrences(character: string, text: string): number {
  let count = 0;
  for (let at = -1; (at = text.indexOf(character, at + 1)) >= 0;) count++;
  return count;
}

/**
 * A paste as a stream of words. Readers go by the words, which survive any damage, and take lines and columns
 * only as hints. A place in the text is the index of a word.
 */
export class Words {
  readonly length: number;
  /** All words with one space between them. */
  readonly flat: string;
  /** By word. An object for each would take ten times the memory. `offsets` has one more, past the end. */
  private readonly offsets: Uint32Array;
  private readonly columns: Uint32Array;
  private readonly lineIndexes: Uint32Array;
  private readonly recentPlaces = new Int32Array(RECENT_WORDS).fill(-1);
  private readonly recentTexts = new Array<string>(RECENT_WORDS).fill('');
  private readonly logEntries = new Set<number>();

  constructor(private readonly lines: readonly Line[]) {
    const texts = lines.map(({ text }) => {
      checkMemory(text.length);
      return text.trim().replace(/\s{2,}|[^\S ]/g, ' ');
    });
    this.flat = texts.filter(Boolean).join(' ');
    this.length = this.flat === '' ? 0 : 1 + occurrences(' ', this.flat);
    checkMemory(3 * Uint32Array.BYTES_PER_ELEMENT * this.length);
    this.offsets = new Uint32Array(this.length + 1);
    this.columns = new Uint32Array(this.length);
    this.lineIndexes = new Uint32Array(this.length);
    const word = /\S+/g;
    let at = 0;
    lines.forEach(({ text }, lineIndex) => {
      for (let match; (match = word.exec(text)); at++) {
        this.offsets[at + 1] = this.offsets[at]! + match[0].length + 1;
        this.columns[at] = match.index;
        this.lineIndexes[at] = lineIndex;
      }
    });
    for (const { index } of this.flat.matchAll(new RegExp(RECORD_START, 'g')))
      this.logEntries.add(this.indexAt(index));
  }

  word(at: number): Word | undefined {
    const line = this.lineOf(at);
    if (!line) return undefined;
    const [column, offset] = [this.columns[at]!, this.offsets[at]!];
    return { text: this.at(at), line, column, startsLine: this.startsLine(at), offset };
  }

  /** Empty outside the text. */
  at(at: number): string {
    if (!this.has(at)) return '';
    const slot = at & (RECENT_WORDS - 1);
    if (this.recentPlaces[slot] !== at) {
      // What the readers find grows as they go through the words.
      if (at % WORDS_PER_CHECK === 0) checkMemory();
      this.recentPlaces[slot] = at;
      this.recentTexts[slot] = this.text(at, at + 1);
    }
    return this.recentTexts[slot]!;
  }

  offsetOf(at: number): number {
    return this.has(at) ? this.offsets[at]! : this.flat.length + 1;
  }

  text(from: number, to: number): string {
    return to > from ? this.flat.slice(this.offsetOf(from), this.offsetOf(to) - 1) : '';
  }

  list(from: number, to: number): string[] {
    const text = this.text(from, to);
    return text === '' ? [] : text.split(' ');
  }

  /** The word that holds this offset of `flat`. */
  indexAt(offset: number): number {
    let [low, high] = [0, this.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.offsets[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Matches a sticky pattern against the text from this word on. */
  match(at: number, pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offsetOf(at);
    return pattern.exec(this.flat);
  }

  /** The first word after a match. */
  after(match: RegExpExecArray): number {
    return this.indexAt(match.index + match[0].length - 1) + 1;
  }

  startsLine(at: number): boolean {
    return !this.has(at) || this.lineIndexes[at] !== this.lineIndexes[at - 1];
  }

  /** Whether a line break that wrapping does not explain comes before this word. */
  breaksBefore(at: number): boolean {
    return this.startsLine(at) && !this.lineOf(at)?.soft;
  }

  startsLogEntry(at: number): boolean {
    return this.logEntries.has(at);
  }

  /** The first word after `at` that passes the test, or `limit`. */
  until(at: number, stop: (at: number) => boolean, limit = this.length): number {
    let end = at + 1;
    while (end < Math.min(limit, this.length) && !stop(end)) end++;
    return end;
  }

  private has(at: number): boolean {
    return at >= 0 && at < this.length;
  }

  private lineOf(at: number): Line | undefined {
    return this.has(at) ? this.lines[this.lineIndexes[at]!] : undefined;
  }
}
