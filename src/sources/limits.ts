import { InputError } from '../kube/errors.js';
import { MAX_NESTING } from '../kube/limits.js';

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** Each is far above any real capture. docs/limits.md lists them. */
export const LIMITS = {
  objectBytes: 64 * MIB,
  nesting: MAX_NESTING,
  /** Values for each character of a YAML document, once its aliases are written out. */
  aliasExpansion: 20,
  textBytes: 256 * MIB,
  /** Text that is read as a paste. This holds a table of 100,000 pods. */
  pasteCharacters: 32 * MIB,
  /** One line of a paste, unless it is an object in JSON. */
  pasteLineCharacters: MIB,
  /** What is read of one line of a log. A line of YAML or JSON may be of any length. */
  logLineCharacters: 32_768,
  scenarioBytes: 4 * MIB,
  files: 500_000,
  archiveNesting: 4,
  /** What archives and standard input take in memory, together, before the rest is spooled. */
  unspooledBytes: 32 * MIB,
  /** What they may take in memory where nothing can be spooled. */
  heldBytes: 4 * GIB,
  spooledBytes: 64 * GIB,
  expandedBytes: 64 * GIB,
  expansionRatio: 500,
  /** Below this, any ratio is harmless. */
  expansionFreeBytes: 512 * MIB,
  /** The end of a container log that is kept from an archive, or read from a disk. */
  logTailBytes: MIB,
};

/** Ends the whole load. Any other InputError costs one file at most. */
export class RefusedError extends InputError {}

export function formatSize(sizeBytes: number): string {
  return sizeBytes >= GIB ? `${+(sizeBytes / GIB).toFixed(1)} GiB` : `${+(sizeBytes / MIB).toFixed(1)} MiB`;
}
