import { checkMemory } from '../../kube/limits.js';
import type { SnapshotBuilder } from '../../snapshot/builder.js';
import { formatSize, LIMITS } from '../limits.js';
import { joinUnboundClaims } from './claim-users.js';
import { readCommandError, readOtherError } from './command-errors.js';
import { noteCommand, readPrompt } from './commands.js';
import { readDescription } from './describe/read-description.js';
import { readJson, readYaml } from './documents/read-document.js';
import { readStatusStanza } from './documents/status-stanza.js';
import { readNothingFound } from './empty-lists.js';
import { readAskedLog, readLooseLog } from './logs/container-log.js';
import { readLogEntry } from './logs/log-entry.js';
import { RECORD_START } from './logs/record.js';
import { readUnitStatus } from './logs/unit-status.js';
import {
  readDrainOutput,
  readImageGcMessage,
  readNodeTally,
  readRepositoryTally,
  readServerVersion,
} from './loose-lines.js';
import { readQuotedMessage } from './messages.js';
import { Paste, type Reader } from './paste.js';
import { readLog } from './read-log.js';
import { readLooseEvents } from './tables/events.js';
import { readHeaderlessRows, readTable } from './tables/read-table.js';
import { cleanLines } from './tokeniser/lines.js';
import { unwrappings } from './tokeniser/unwrap.js';
import { occurrences, Words } from './tokeniser/words.js';

export { readLog, type LogOwner } from './read-log.js';

/** Beyond this, a log is read line by line as its component wrote it: nobody pasted that much. */
const MAX_PASTED_LOG_LENGTH = 2 ** 21;

/** A text is parted into lines in a few large steps, during which memory cannot be checked. */
const BYTES_PER_LINE = 160;

/** The first to take a word wins. Rows without a header have the least to show for themselves. */
const READERS: readonly Reader[] = [
  readAskedLog,
  readLooseLog,
  readLogEntry,
  readDescription,
  readTable,
  readYaml,
  readJson,
  readStatusStanza,
  readUnitStatus,
  readCommandError,
  readNothingFound,
  readQuotedMessage,
  readImageGcMessage,
  readServerVersion,
  readNodeTally,
  readRepositoryTally,
  readHeaderlessRows,
  readLooseEvents,
  readOtherError,
];

function readOutput(paste: Paste, at: number): number | undefined {
  for (const reader of READERS) {
    const next = reader(paste, at);
    if (next !== undefined) return next;
  }
  return undefined;
}

function scan(paste: Paste): Paste {
  const { words, session } = paste;
  let unreadFrom = 0;
  for (let at = 0; at < words.length;) {
    const afterPrompt = readPrompt(paste, at);
    const next = afterPrompt ?? readOutput(paste, at);
    if (next === undefined) {
      session.sawProse();
      noteCommand(paste, at++);
      continue;
    }
    readDrainOutput(paste, unreadFrom, at);
    if (afterPrompt === undefined) session.sawOutput();
    unreadFrom = at = next;
  }
  readDrainOutput(paste, unreadFrom, words.length);
  return paste;
}

function isMostlyLog(text: string): boolean {
  const entry = new RegExp(RECORD_START);
  const middle = text.length >> 1;
  const sample = text.slice(middle, middle + 2 ** 17).split('\n');
  return (
    sample.length > 2 && sample.filter((line) => entry.test(line.slice(0, 700))).length > sample.length / 2
  );
}

const OBJECT_LINE = /^\s*\{.{0,200}"(?:kind|apiVersion)"/;

function withinLimits(text: string, source: string, { skipped }: SnapshotBuilder): string {
  const skip = (what: string, limit: number, where = source): void => {
    const reason = `it passes the limit of ${formatSize(limit)} for ${what}, and the rest was not read: split it, or use -o json`;
    skipped.push({ source: where, reason });
  };
  const short = text.replace(/[^\r\n]+/g, (line, at: number) => {
    if (line.length <= LIMITS.pasteLineCharacters || OBJECT_LINE.test(line.slice(0, 500))) return line;
    skip('one pasted line', LIMITS.pasteLineCharacters, `${source}:${text.slice(0, at).split('\n').length}`);
    return line.slice(0, LIMITS.pasteLineCharacters);
  });
  if (short.length > LIMITS.pasteCharacters) skip('pasted text', LIMITS.pasteCharacters);
  return short.slice(0, LIMITS.pasteCharacters);
}

/** Reads pasted text into `builder`, and says whether anything in it was recognised. */
export function readText(text: string, source: string, builder: SnapshotBuilder): boolean {
  const longLog = text.length > MAX_PASTED_LOG_LENGTH && isMostlyLog(text);
  const logged = longLog && readLog(text, source, builder);
  // What a long log has around it is still read, with its entries blanked so that line numbers hold.
  const rest = longLog ? text.replace(new RegExp(`^${RECORD_START}.*`, 'gm'), '') : text;
  checkMemory(BYTES_PER_LINE * Math.max(occurrences('\n', rest), occurrences('\r', rest)) + 2 * rest.length);
  const lines = cleanLines(withinLimits(rest, source, builder));
  const paste = unwrappings(lines)
    .map((unwrapped) => scan(new Paste(new Words(unwrapped), lines, source, builder)))
    .reduce((best, each) => (each.merit > best.merit ? each : best));
  const { recognised } = paste;
  paste.atLast(() => joinUnboundClaims(paste));
  paste.finish();
  return logged || recognised;
}
