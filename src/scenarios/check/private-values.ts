import { ensure } from '../../kube/collections.js';
import { leavesOf, valueAtSteps, type Leaf } from '../../kube/field-paths.js';
import { hidePlainly, REDACTED } from '../../kube/hidden.js';
import { isJson, type Json } from '../../kube/json.js';
import { memoized } from '../../kube/memo.js';
import { isSensitive } from '../../kube/redaction/sensitive-names.js';
import { keepArguments, keepValue } from '../../kube/redaction/values.js';

const FREE_FORM =
  /^(?:data|stringData|binaryData)\b|(?:env|httpHeaders)\[\d+\]\.value$|\.(?:args|command)(?:\[\d+\])?$|(?:^|\.)annotations\b/;
const HOOK_ANNOTATION = /^(?:helm\.sh|argocd\.argoproj\.io)\/hook(?:-delete-policy)?$/;
/** A shorter one would be found in every other word. */
const SHORTEST_PRIVATE = 4;
const START_LENGTH = 24;
/** The product's own words, which a value may merely equal. */
const FIXED_FIELDS = new Set(
  'outcome scenario operation type severity code rule verdict basis harm change kind apiGroup source template impact'.split(
    ' ',
  ),
);

/** Whether users write anything they like there, credentials too. */
export const isFreeForm = memoized((path: string): boolean => FREE_FORM.test(path));

function decoded(text: string): string[] {
  try {
    return [atob(text).trim()];
  } catch {
    return [];
  }
}

const keptLists = new WeakMap<unknown[], readonly string[]>();

function privateIn(object: Json, { path, steps, value }: Leaf): string[] {
  const text = String(value);
  if (object.kind === 'Secret' && /^(?:data|stringData)\b/.test(path)) return [text, ...decoded(text)];
  const last = steps.at(-1)!;
  if (HOOK_ANNOTATION.test(last)) return [];
  if (!isFreeForm(path)) return isSensitive(last) && !/name$|key$/i.test(last) ? [text] : [];
  const parent = valueAtSteps(object, steps.slice(0, -1));
  const kept = Array.isArray(parent)
    ? ensure(keptLists, parent, () =>
        keepArguments(parent.map(String), hidePlainly, steps.at(-2) === 'command'),
      )[Number(last)]
    : keepValue(text, last === 'value' ? String((parent as Json).name) : last, hidePlainly);
  return kept === text ? [] : [text];
}

/** The answer without any value of the manifests that may be a credential. One that is also a name there is none. */
export function withoutPrivateValues<T>(answer: T, manifests: readonly Json[]): T {
  const [hidden, names] = [new Set<string>(), new Set<unknown>()];
  for (const object of manifests) {
    for (const leaf of leavesOf(object.kind === 'CustomResourceDefinition' ? object.metadata : object)) {
      const found = typeof leaf.value === 'boolean' ? [] : privateIn(object, leaf);
      for (const text of found) hidden.add(text).add(JSON.stringify(text).slice(1, -1));
      if (found.length === 0 && !isFreeForm(leaf.path)) names.add(leaf.value);
    }
  }
  const values = [...hidden]
    .filter((text) => text.length >= SHORTEST_PRIVATE && !names.has(text))
    .sort((left, right) => right.length - left.length);
  // Nearly no text has even the start of one. A whole value may be too long for a pattern.
  const starts = new RegExp(
    values.map((text) => text.slice(0, START_LENGTH).replace(/\W/g, '\\$&')).join('|'),
  );
  const isWordy = (character = ''): boolean => /[\w-]/.test(character);
  const scrub = memoized((text: string) =>
    values.reduce(
      (rest, value) =>
        value.length > rest.length
          ? rest
          : rest.replaceAll(value, (_, at: number) =>
              isWordy(rest[at - 1]) || isWordy(rest[at + value.length]) ? value : REDACTED,
            ),
      text,
    ),
  );
  const visit = (value: unknown): unknown => {
    if (typeof value === 'string') return starts.test(value) ? scrub(value) : value;
    if (Array.isArray(value)) return value.map(visit);
    if (!isJson(value)) return value;
    const copy = { ...value };
    for (const key in copy)
      if (!FIXED_FIELDS.has(key) || typeof copy[key] !== 'string') copy[key] = visit(copy[key]);
    return copy;
  };
  return values.length > 0 ? (visit(answer) as T) : answer;
}
