/** Enough for what a run has in hand at one time, and few enough to stay in the processor's cache. */
const MAX_REMEMBERED = 8192;

/** A pure function that remembers its recent results. */
export function memoized<K, V>(compute: (key: K) => V): (key: K) => V {
  const results = new Map<K, V>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    if (results.size >= MAX_REMEMBERED) results.clear();
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}

/**
 * Joins two parts into a key, and gives the very same string for the same parts. A string that has just been made
 * must be copied and hashed before a map can look it up, which costs several times the look-up.
 */
export function joiner(separator: string): (left: string, right: string) => string {
  const byLeft = new Map<string, Map<string, string>>();
  let count = 0;
  const find = (left: string, right: string): string => {
    let byRight = byLeft.get(left);
    const known = byRight?.get(right);
    if (known !== undefined) return known;
    if (++count > MAX_REMEMBERED) {
      byLeft.clear();
      byRight = undefined;
      count = 0;
    }
    if (!byRight) byLeft.set(left, (byRight = new Map<string, string>()));
    const joined = left + separator + right;
    byRight.set(right, joined);
    return joined;
  };
  // Work on one object asks for its key and its owner's, many times over.
  let last = { left: '', right: '', joined: separator };
  let previous = { ...last };
  return (left, right) => {
    if (right === last.right && left === last.left) return last.joined;
    const entry = previous;
    previous = last;
    last = entry;
    if (right !== entry.right || left !== entry.left) {
      entry.joined = find(left, right);
      entry.left = left;
      entry.right = right;
    }
    return entry.joined;
  };
}

/** `left right`. */
export const spaced = joiner(' ');
