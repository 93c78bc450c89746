import type { Action } from '../../engine/actions.js';
import { isJson, ownValue, type Json } from '../../kube/json.js';
import { hasTrait } from '../../kube/kinds.js';
import { mergeKeyOf } from '../../kube/patch.js';
import { describeRef } from '../../kube/reference.js';
import type { Remedy } from '../rule.js';

/*
 * A real controller acts on the first of two patches before the second arrives. The pods of that halfway template
 * can then stand in the way, so a fix edits each workload once.
 */

type Patch = Extract<Action, { type: 'patch' }>;

const CLASH = Symbol('clash');

function hasDirective(value: Json): boolean {
  return Object.keys(value).some((key) => key.startsWith('$'));
}

function joinedItems(key: string, first: readonly Json[], second: readonly Json[]): unknown {
  const isPaired = (item: Json): boolean => first.some((each) => each[key] === item[key]);
  if ([...first, ...second].some((item) => item[key] === undefined)) return CLASH;
  const items = first.map((item) =>
    joined(
      key,
      item,
      second.find((each) => each[key] === item[key]),
    ),
  );
  return items.includes(CLASH) ? CLASH : [...items, ...second.filter((item) => !isPaired(item))];
}

/** One value of a strategic patch that does what the two do in turn. */
function joined(field: string, first: unknown, second: unknown): unknown {
  if (first === undefined || second === undefined) return first === undefined ? second : first;
  if (Array.isArray(second)) {
    const key = mergeKeyOf(field, second);
    if (key === undefined) return second;
    return Array.isArray(first) ? joinedItems(key, first as Json[], second as Json[]) : CLASH;
  }
  if (!isJson(second)) return second;
  if (!isJson(first) || hasDirective(first) || hasDirective(second)) return CLASH;
  const entries = Object.keys({ ...first, ...second }).map(
    (key) => [key, joined(key, ownValue(first, key), ownValue(second, key))] as const,
  );
  return entries.some(([, value]) => value === CLASH) ? CLASH : Object.fromEntries(entries);
}

function editsWorkload(action: Action): action is Patch {
  return action.type === 'patch' && hasTrait(action.target.kind, 'podTemplate');
}

/** The patches of each workload become one, where the last of them stood. */
export function withPatchesJoined(remedy: Remedy): Remedy {
  const actions: Action[] = [];
  const lastOf = new Map<string, Patch>();
  let { doubt } = remedy;
  for (let action of remedy.actions) {
    if (editsWorkload(action)) {
      const id = describeRef(action.target);
      const earlier = lastOf.get(id);
      const isStrategic = [earlier, action].every((each) => (each?.patchType ?? 'strategic') === 'strategic');
      const patch = earlier && (isStrategic ? joined('', earlier.patch, action.patch) : CLASH);
      if (patch === CLASH)
        doubt ??= `It edits ${id} twice, and the pods of the first edit may stand in the way.`;
      else if (earlier) {
        actions.splice(actions.indexOf(earlier), 1);
        action = { ...action, patch: patch as Json };
      }
      lastOf.set(id, action);
    }
    actions.push(action);
  }
  return { ...remedy, actions, doubt };
}
