import { InputError } from '../../kube/errors.js';
import type { Bytes, Span } from '../bytes.js';

export interface Piece extends Span {
  /** What the splitter already knows to be wrong with it. */
  readonly fault?: string;
}

/** Where one document lies. Finding that needs no parser, so a list can be parsed an item at a time. */
export interface DocumentSpan extends Piece {
  /** The content of its top-level `items`, or of the document itself if that is a sequence. */
  readonly list?: { readonly start: number; readonly end: number; readonly items: readonly Piece[] };
}

/** What blocks of YAML parsed to, by their text. Objects that are parsed with one share parts, so must not be changed. */
export type SeenBlocks = Map<string, unknown>;

export interface Format {
  split(bytes: Bytes, firstLine: number): Iterable<DocumentSpan>;
  /** Throws a SyntaxFault. */
  parse(text: string, seen?: SeenBlocks): unknown;
  parseItem(text: string, seen?: SeenBlocks): unknown;
}

export const CUT_OFF = 'it is cut off before its end';
export const NOT_A_DOCUMENT = 'this text is not YAML or JSON';

export class SyntaxFault extends InputError {
  constructor(
    message: string,
    /** Lines between the start of the parsed text and the fault. */
    readonly linesIn = 0,
  ) {
    super(message);
  }
}
