import { isJson, ownValue, sameJson } from './json.js';

/** Stands for a value that was left out. */
export const REDACTED = 'REDACTED';

/**
 * Where the double compares values, a capture writes `REDACTED-SALT-DIGEST`, and numbers the values that share a digest.
 * The salt is in the placeholder, so it stays comparable when its capture is merged or captured again.
 */
const DIGESTED = /REDACTED-([\da-f]{8})-([\da-f]{2,3})(?:-\d+)?$/;
const EVERY_DIGEST = /(?<=REDACTED)-[\da-f]{8}-[\da-f]{2,3}(?:-\d+)?\b/g;

/** Whether the text holds a placeholder, from a capture of any version. Such text must never reach a cluster. */
export function holdsHidden(text: string): boolean {
  return text.includes(REDACTED);
}

export function withoutDigests(text: string): string {
  return holdsHidden(text) ? text.replace(EVERY_DIGEST, '') : text;
}

/** It need only mix well. What keeps a value safe is that no more than 12 bits of this are written. */
function digestOf(salt: string, value: string): string {
  let hash = Number.parseInt(salt, 16);
  for (let index = 0; index < value.length + 2; index++) {
    hash = Math.imul(hash ^ (value.charCodeAt(index) || 0), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/** Gives the placeholder for a value. `sensitive` says that its name marks it as a credential. */
export type Hide = (value: string, sensitive: boolean) => string;

export const hidePlainly: Hide = () => REDACTED;

/** Equal values get one placeholder, and different values never do. `salt` is eight hexadecimal digits. */
export function digestingWith(salt: string): Hide {
  const known = [new Map<string, string>(), new Map<string, string>()] as const;
  const uses = new Map<string, number>();
  return (value, sensitive) => {
    const placeholders = known[sensitive ? 1 : 0];
    let placeholder = placeholders.get(value);
    if (placeholder !== undefined) return placeholder;
    // A password is the likeliest to be guessed, so the most guesses must fit its digest.
    const digest = digestOf(salt, value).slice(0, sensitive ? 2 : 3);
    const use = (uses.get(digest) ?? 0) + 1;
    uses.set(digest, use);
    placeholder = `${REDACTED}-${salt}-${digest}${use > 1 ? `-${use}` : ''}`;
    placeholders.set(value, placeholder);
    return placeholder;
  };
}

/** Tells which capture the placeholders in a text are from. */
export function saltIn(text: string): string | undefined {
  return /REDACTED-([\da-f]{8})-/.exec(text)?.[1];
}

export function isDigested(text: string): boolean {
  return holdsHidden(text) && DIGESTED.test(text);
}

/** Placeholders of two captures cannot be told apart, so they count as equal. */
function standsFor(hidden: string, value: string): boolean {
  const [, salt, digest = ''] = DIGESTED.exec(hidden) ?? [];
  if (salt === undefined) return false;
  const otherSalt = DIGESTED.exec(value)?.[1];
  if (otherSalt !== undefined) return otherSalt !== salt;
  return !holdsHidden(value) && digestOf(salt, value).startsWith(digest);
}

/** Whether text with a bare placeholder, which nothing can be compared with, could have been this value. */
export function mayStandFor(hidden: string, value: string): boolean {
  if (!holdsHidden(hidden) || saltIn(hidden)) return false;
  const parts = hidden.split(REDACTED);
  return (
    value.startsWith(parts[0]!) &&
    value.endsWith(parts.at(-1)!) &&
    parts.every((part) => value.includes(part))
  );
}

function hasPlaceholder(value: unknown): boolean {
  if (typeof value === 'string') return holdsHidden(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(hasPlaceholder);
}

/** `next`, with the placeholders of `stored` in place of the values that they stand for. */
export function withPlaceholdersOf<T>(stored: unknown, next: T, matches = standsFor): T {
  return stored !== next && hasPlaceholder(stored) ? aligned(stored, next, matches) : next;
}

function aligned<T>(stored: unknown, next: T, matches: typeof standsFor): T {
  if (stored === next) return next;
  if (typeof stored === 'string' && typeof next === 'string')
    return matches(stored, next) ? (stored as T) : next;
  if (Array.isArray(stored) && Array.isArray(next)) {
    const twinOf = (item: unknown, index: number): unknown =>
      !isJson(item) || (isJson(stored[index]) && sameOrHidden(stored[index].name, item.name))
        ? stored[index]
        : stored.find((each) => isJson(each) && each.name === item.name);
    return next.map((item: unknown, index) => aligned(twinOf(item, index), item, matches)) as T;
  }
  if (!isJson(stored) || !isJson(next)) return next;
  return Object.fromEntries(
    Object.entries(next).map(([key, value]) => [key, aligned(ownValue(stored, key), value, matches)]),
  ) as T;
}

/** Equality in which a placeholder equals the value that it stands for. */
export function sameOrHidden(left: unknown, right: unknown): boolean {
  if (sameJson(left, right)) return true;
  const other = withPlaceholdersOf(left, right);
  return sameJson(withPlaceholdersOf(other, left), other);
}
