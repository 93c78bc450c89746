import { ensure } from '../../kube/collections.js';

/* What the block parser keeps from one object to the next: keys, and the blocks that replicas repeat. */

const NEWLINE = 0x0a;
const SPACE = 0x20;
const COLON = 0x3a;

export const MAX_SEEN_BLOCKS = 20_000;
export const REPEATED_KEYS: ReadonlySet<string> = new Set(
  `affinity args command env fieldsV1 involvedObject labels lifecycle livenessProbe ownerReferences ports projected readinessProbe
  resources securityContext startupProbe template tolerations topologySpreadConstraints`.split(/\s+/),
);

const blockEnds = new Map<number, RegExp>();

/** Where the first line starts that does not belong under a key at this column. */
export function blockEnd(text: string, from: number, keyColumn: number): number {
  const pattern = ensure(blockEnds, keyColumn, () => new RegExp(`\\n(?! {${keyColumn}}(?: |- )| *\\n)`, 'g'));
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : text.length;
}

const IS_KEY_CHARACTER = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w./-]/.test(String.fromCharCode(code))),
);
/** A word that YAML reads as text. */
const WORD_KEY = /^(?!(?:true|false|null)$)[a-z_]/i;
const KEY_SLOTS = 4096;
const knownKeys = new Array<string>(KEY_SLOTS).fill('');

/** A plain word and its colon. A key that was met before comes as the same string, which V8 then need not look up. */
export function wordKeyAt(text: string, start: number): string | undefined {
  let [end, hash] = [start, 0];
  for (let code = text.charCodeAt(end); code < 128 && IS_KEY_CHARACTER[code]; code = text.charCodeAt(++end))
    hash = (Math.imul(hash, 31) + code) | 0;
  if (end === start || text.charCodeAt(end) !== COLON) return undefined;
  const after = text.charCodeAt(end + 1);
  if (after !== SPACE && after !== NEWLINE) return undefined;
  const slot = hash & (KEY_SLOTS - 1);
  const known = knownKeys[slot]!;
  let same = known.length === end - start;
  for (let at = 0; same && at < known.length; at++)
    same = known.charCodeAt(at) === text.charCodeAt(start + at);
  if (same) return known;
  const key = text.slice(start, end);
  // As a property's name it is a string of its own, and no longer holds on to the text.
  return WORD_KEY.test(key) ? (knownKeys[slot] = Object.keys({ [key]: 0 })[0]!) : undefined;
}
