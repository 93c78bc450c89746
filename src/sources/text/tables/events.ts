import { parseImageGcMessage } from '../../../kube/image-gc-message.js';
import type { Json } from '../../../kube/json.js';
import { kindInfo, kindNamed } from '../../../kube/kinds.js';
import { parseFailedScheduling } from '../../../kube/scheduler-message.js';
import { FIRST_AGE_ANNOTATION } from '../../../snapshot/partial.js';
import { isBoundary } from '../boundaries.js';
import { podNamed } from '../logs/record.js';
import type { Paste, Subject } from '../paste.js';
import { kindsOf, nameIn } from '../session.js';
import { integerOf } from '../values.js';
import {
  AGE,
  AGE_SOURCE,
  cell,
  COMMON_COLUMNS,
  COUNT,
  DNS_NAME,
  FREE_TEXT,
  optional,
  scopesOf,
  type Row,
  type Rows,
  type TableFormat,
} from './table.js';

const SEEN = cell(`${AGE_SOURCE}(?: \\(x\\d{1,9} over ${AGE_SOURCE}\\))?`, 4);
const TYPE = cell('Normal|Warning');
const REASON = cell('[A-Za-z][\\w.-]{1,127}');
const SOURCE = optional(cell('[a-z][\\w./-]*(?:, [\\w.-]+)?|\\{[\\w./-]+(?: [\\w.-]*)?\\}', 2));
const SUBOBJECT = optional(cell('spec\\.\\S+'));

/** No terminal or mail program breaks a line that is shorter. */
const NARROWEST_WRAP = 60;

/** FNV-1a. Text does not show an event's name, and the same event must get the same one in any table. */
function digestOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/** Every version titles these columns its own way. */
function columnsOf({ cells }: Row): Record<string, string | undefined> {
  return Object.fromEntries(
    Object.entries(cells).map(([title, text]) => [title.toLowerCase().replace(' ', ''), text]),
  );
}

function eventOf(paste: Paste, row: Row, { kind, name, scope }: Subject): () => Json {
  const {
    age,
    lastseen = age ?? '',
    firstseen,
    count,
    type,
    reason,
    message,
    from,
    source = from,
    subobject,
    subobjectpath,
  } = columnsOf(row);
  const [, last, repeats, over] = /^(\S+)(?: \(x(\d+) over (\S+)\))?/.exec(lastseen) ?? [];
  const first = over ?? firstseen;
  const [component, host] = source?.match(/[\w./-]+/g) ?? [];
  const { annotations } = paste.aged(last, { [FIRST_AGE_ANNOTATION]: first });
  const times = { lastTimestamp: paste.timestampOf(last), firstTimestamp: paste.timestampOf(first) };
  const info = kindInfo(kind);
  return () => ({
    metadata: { annotations },
    involvedObject: {
      apiVersion: info?.apiVersion,
      kind,
      name,
      namespace: info?.namespaced === false ? undefined : (scope.namespace ?? 'default'),
      fieldPath: subobject ?? subobjectpath,
    },
    type,
    reason,
    message,
    // `describe` prints a count only for a repeated event. `get events` prints none unless it is wide.
    count: integerOf(count ?? repeats) ?? (age === undefined ? undefined : 1),
    source: component ? { component, host } : undefined,
    ...times,
  });
}

/** Why a message seems not to end as its component wrote it, if it does not. */
function signOfDamage({ words }: Paste, row: Row, isLast: boolean): string | undefined {
  const { message = '' } = columnsOf(row);
  if (/(?:\.\.\.|…)$/.test(message)) return 'it ends in an ellipsis';
  if (message.split('"').length % 2 === 0) return 'a quotation in it is not closed';
  // For an unbound claim, 1.34 adds a plugin's "not found" after the full stop.
  if (/^0\/\d+ nodes are available/.test(message) && !/\.(?: not found)?$/.test(message))
    return "the scheduler's message ends in a full stop, and this does not";
  const [last, next] = [words.word(row.to - 1), words.word(row.to)];
  const runsOn = isLast && last && next?.line.number === last.line.number + 1 && !isBoundary(words, row.to);
  const isWrapped = runsOn && last.line.text.length >= NARROWEST_WRAP && /^[a-z\d]/.test(words.at(row.to));
  return isWrapped && !message.endsWith('.') ? 'the next line looks like the rest of it' : undefined;
}

function warnOfDamage(paste: Paste, rows: readonly Row[]): void {
  for (const row of rows) {
    const sign = signOfDamage(paste, row, row === rows.at(-1));
    if (sign) paste.warn(row.from, `this event was read, but its message may be cut or altered: ${sign}`);
  }
}

function addEvents(paste: Paste, rows: readonly Row[], subjectOf: (row: Row) => Subject | undefined): void {
  warnOfDamage(paste, rows);
  const namesSeen = new Map<string, number>();
  const unnamed = rows.filter((row) => {
    const subject = subjectOf(row);
    if (!subject) return true;
    const { reason, message } = columnsOf(row);
    const name = `${subject.name}.${digestOf(`${subject.kind} ${reason} ${message}`)}`;
    const key = `${subject.scope.namespace} ${name}`;
    const twins = namesSeen.get(key) ?? 0;
    namesSeen.set(key, twins + 1);
    const scope = kindInfo(subject.kind)?.namespaced === false ? { namespace: 'default' } : subject.scope;
    paste.mention(subject);
    paste.add(
      { kind: 'Event', name: twins ? `${name}-${twins}` : name, scope },
      row.from,
      'table',
      eventOf(paste, row, subject),
    );
    return false;
  });
  if (unnamed.length === 0) return;
  for (const row of unnamed) observeUnnamed(paste, row);
  paste.skip(
    unnamed[0]!.from,
    'these events do not say which object they are about: include the "Name:" line or the command',
  );
}

/** Some messages are worth having even if their object is unknown. */
function observeUnnamed(paste: Paste, row: Row): void {
  const { message = '' } = columnsOf(row);
  const outcome = parseImageGcMessage(message);
  if (outcome) paste.observe({ type: 'image-gc-failure', node: null, ...outcome }, row.from, row.to);
  else if (parseFailedScheduling(message))
    paste.observe({ type: 'scheduling-failure', pod: null, message }, row.from, row.to);
}

/** The object that the events' own words name, for a table that was pasted without its description. */
function subjectInMessages(paste: Paste, rows: readonly Row[]): Subject | undefined {
  for (const row of rows) {
    const { message = '', from = '' } = columnsOf(row);
    const pod = podNamed(/(?:^Successfully assigned|failed container \S+ in pod) (\S+)/.exec(message)?.[1]);
    if (pod)
      return {
        kind: 'Pod',
        name: pod.name,
        scope: { namespace: pod.namespace ?? paste.scopeFor('Pod').namespace },
      };
    const node =
      /^Node (\S+) status is now/.exec(message)?.[1] ??
      (parseImageGcMessage(message) && /, (\S+)/.exec(from)?.[1]);
    if (node) return { kind: 'Node', name: node, scope: { namespace: null } };
  }
  return undefined;
}

/** The object that the last `describe` command named. */
export function describedByCommand({ session: { command } }: Paste): Subject | undefined {
  if (command?.verb !== 'describe') return undefined;
  const [[kind], name] = [kindsOf(command), nameIn(command)];
  return kind && name ? { kind, name, scope: { namespace: command.namespace ?? null } } : undefined;
}

function subjectOfTable(paste: Paste, { rows, headerAt }: Rows): Subject | undefined {
  const { described } = paste;
  const follows = described && (headerAt ?? rows[0]!.from) - described.eventsAt <= 1;
  return follows ? described.subject : (subjectInMessages(paste, rows) ?? describedByCommand(paste));
}

const DESCRIBED_EVENTS: TableFormat = {
  kind: 'event',
  columns: {
    Type: TYPE,
    Reason: REASON,
    Age: SEEN,
    From: SOURCE,
    Message: FREE_TEXT,
    FirstSeen: AGE,
    LastSeen: AGE,
    Count: COUNT,
    SubObjectPath: SUBOBJECT,
    SubobjectPath: SUBOBJECT,
  },
  signatures: ['Type,Reason,Age,From,Message', 'FirstSeen,LastSeen,Reason,Message'],
  layouts: ['Type,Reason,Age,From,Message'],
  read(paste, table) {
    const subject = subjectOfTable(paste, table);
    addEvents(paste, table.rows, () => subject);
  },
};

const LISTED_EVENTS: TableFormat = {
  kind: 'Event',
  columns: {
    ...COMMON_COLUMNS,
    'LAST SEEN': SEEN,
    LASTSEEN: AGE,
    'FIRST SEEN': AGE,
    FIRSTSEEN: AGE,
    COUNT,
    NAME: cell('[a-z0-9][\\w.:-]*'),
    KIND: cell('[A-Z]\\w+'),
    TYPE,
    REASON,
    OBJECT: cell(`[A-Za-z][\\w.]*/(?:${DNS_NAME}|[\\w.:-]+)`),
    SUBOBJECT,
    SOURCE,
    MESSAGE: FREE_TEXT,
  },
  signatures: ['TYPE,REASON,OBJECT,MESSAGE', 'NAME,KIND,REASON,MESSAGE'],
  layouts: ['LAST SEEN,TYPE,REASON,OBJECT,MESSAGE'],
  read(paste, { rows }) {
    const scopeOf = scopesOf(paste, 'Event');
    addEvents(paste, rows, (row) => {
      const { OBJECT, KIND = '', NAME = '' } = row.cells;
      const [kind = '', name = ''] = OBJECT?.split('/') ?? [KIND, NAME.replace(/\.[0-9a-f]{16}$/, '')];
      return { kind: kindNamed(kind) ?? kind, name, scope: scopeOf(row) };
    });
  },
};

export const EVENT_TABLES: readonly TableFormat[] = [DESCRIBED_EVENTS, LISTED_EVENTS];
