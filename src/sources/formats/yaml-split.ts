import { CHUNK_BYTES, NEWLINE, bytesOf, textOf, type Bytes } from '../bytes.js';
import { isPromptLine } from '../prompts.js';
import { NOT_A_DOCUMENT, type DocumentSpan } from './format.js';

const SPACE = 0x20;
const HASH = 0x23;
const PERCENT = 0x25;
const DASH = 0x2d;
const LONGEST_KEY_BYTES = 80;
const LONGEST_PROMPT_BYTES = 600;

interface OpenSpan {
  start: number;
  end: number;
  line: number;
}

interface OpenList {
  start: number;
  end: number;
  items: OpenSpan[];
}

/** Finds documents and the items of block lists by indentation alone. */
class YamlSplitter {
  readonly documents: DocumentSpan[] = [];
  private document: (OpenSpan & { list?: OpenList; fault?: string }) | undefined;
  private firstKey: string | undefined;
  private hasKind = false;
  private list: OpenList | undefined;
  private expectsItems = false;
  /** A line indented further than this belongs to what is open, and needs no look. */
  private watchedIndent = Infinity;

  constructor(private line: number) {}

  scan(chunk: Uint8Array, offset: number): void {
    for (let start = 0; start < chunk.length; this.line++) {
      let at = start;
      while (chunk[at] === SPACE) at++;
      const newline = chunk.indexOf(NEWLINE, at);
      const end = newline < 0 ? chunk.length : newline;
      const first = chunk[at] ?? 0;
      if (at - start <= this.watchedIndent && first > SPACE && first !== HASH) {
        const isItem = first === DASH && (chunk[at + 1] ?? 0) <= SPACE;
        if (isItem && (this.list || this.expectsItems || !this.document))
          this.item(offset + start, at - start);
        else if (at > start) this.indented(offset + start);
        else if (first !== PERCENT) this.topLevel(chunk.subarray(at, end), offset + start);
      }
      start = end + 1;
    }
  }

  closeDocument(end: number): void {
    this.closeList(end);
    if (this.document) this.documents.push({ ...this.document, end });
    this.document = this.firstKey = undefined;
    this.hasKind = false;
    this.watchedIndent = Infinity;
  }

  private item(start: number, indent: number): void {
    this.document ??= { start, end: start, line: this.line };
    if (!this.list) this.list = this.document.list = { start, end: start, items: [] };
    this.closeItem(start);
    this.list.items.push({ start, end: start, line: this.line });
    this.watchedIndent = indent;
    this.expectsItems = false;
  }

  private indented(start: number): void {
    this.document ??= { start, end: start, line: this.line };
    this.expectsItems = false;
    if (!this.list) this.watchedIndent = 0;
  }

  private topLevel(content: Uint8Array, start: number): void {
    const text = textOf(bytesOf(content), 0, LONGEST_KEY_BYTES);
    const marker = /^(?:---|\.\.\.)(?:\s*(?:#.*)?\s*$|(\s))/.exec(text);
    const key = /^(\w+):(?:\s|$)/.exec(text)?.[1];
    if (this.document?.fault) {
      if (!marker && key !== 'apiVersion' && key !== 'kind') return;
      this.closeDocument(start);
    }
    // A prompt after a whole list ends it. What follows is text, up to the next document.
    // kubectl writes the kind after the items. A list that names it first, or has only items, may end with them.
    const hasWholeList = this.document?.list && (!this.list || this.hasKind || !this.firstKey);
    if (hasWholeList && !key && isPromptLine(textOf(bytesOf(content), 0, LONGEST_PROMPT_BYTES))) {
      this.closeDocument(start);
      this.document = { start, end: start, line: this.line, fault: NOT_A_DOCUMENT };
      return;
    }
    // Output appended with `>>` has no separator: the next document shows by repeating the first key.
    if (marker || (key === this.firstKey && (key === 'apiVersion' || key === 'kind')))
      this.closeDocument(start);
    if (marker && !marker[1]) return;
    // A stray line, such as a warning on standard error, spoils the item that it landed in and no more.
    if (this.list && !key) return;
    this.closeList(start);
    this.document ??= { start, end: start, line: this.line };
    this.firstKey ??= key;
    this.hasKind ||= key === 'kind';
    this.expectsItems = !this.document.list && /^items:\s*(#.*)?\s*$/.test(text);
    this.watchedIndent = this.expectsItems ? Infinity : 0;
  }

  private closeItem(end: number): void {
    const last = this.list?.items.at(-1);
    if (last) last.end = end;
  }

  private closeList(end: number): void {
    this.closeItem(end);
    if (this.list) this.list.end = end;
    this.list = undefined;
    this.expectsItems = false;
  }
}

export function* splitYaml(bytes: Bytes, firstLine: number): Iterable<DocumentSpan> {
  const splitter = new YamlSplitter(firstLine);
  for (let offset = 0, length = CHUNK_BYTES; offset < bytes.size;) {
    const chunk = bytes.read(offset, offset + length);
    const wholeLines = offset + length >= bytes.size ? chunk.length : chunk.lastIndexOf(NEWLINE) + 1;
    if (wholeLines === 0) length *= 2;
    splitter.scan(chunk.subarray(0, wholeLines), offset);
    offset += wholeLines;
    yield* splitter.documents.splice(0);
  }
  splitter.closeDocument(bytes.size);
  yield* splitter.documents;
}
