import { describeRefusal, refusalIn } from '../../engine/admission/refusal.js';
import { bareMessageOf, type InputError } from '../../kube/errors.js';
import { stepsOf, valueAtSteps } from '../../kube/field-paths.js';
import type { Json } from '../../kube/json.js';
import { nearNames } from '../../kube/near-names.js';
import type { StatusCause } from '../../kube/validation/causes.js';
import { invalidObjectIn } from '../../kube/validation/refusal.js';
import { capitalised } from '../../kube/wording.js';
import { adviceFor, fieldBehind } from './advice.js';
import { changedLeaves } from './changed-fields.js';
import { isFreeForm } from './private-values.js';
import type { Complaint } from './problem.js';

const UNCHANGEABLE =
  /immutable|may not change|updates to \w+ spec|can(?:not| not) (?:change|be less than)|may not be (?:changed|updated)/;
const CHANGEABLE_IN_STATEFUL_SET =
  /^spec\.(?:replicas|ordinals|template|updateStrategy|revisionHistoryLimit|persistentVolumeClaimRetentionPolicy|minReadySeconds)/;
const LONGEST_VALUE = 120;

/** The server quotes the value that it refuses, which may be a whole pod template. */
function withoutValue({ field = '', message }: StatusCause): string {
  const quoted =
    /^((?:Invalid|Unsupported|Duplicate) value): (?:"(?:[^"\\]|\\.)*"|[[{].*[\]}](?=: |$))/s.exec(message);
  const isShown =
    !quoted || (quoted[0].length <= LONGEST_VALUE && !isFreeForm(field) && !field.endsWith('template'));
  return isShown ? message : quoted[1] + message.slice(quoted[0].length);
}

function suggestionFor({ reason, field = '', message }: StatusCause, object: Json): string {
  const steps = stepsOf(field);
  const name = steps.findLast((step) => !/^\d+$/.test(step)) ?? 'it';
  const type = /of type (\S+?):?(?: |$)/.exec(message)?.[1];
  if (type === 'string') return 'Put the value in quotes.';
  if (type?.startsWith('int')) return `Write ${name} as a whole number, without quotes.`;
  if (type?.startsWith('bool')) return `Write ${name} as true or false, without quotes.`;
  if (type)
    return `Write ${name} as ${/^(?:\[\]|array)/.test(type) ? 'a list' : type === 'number' ? 'a number' : 'a map'}.`;
  if (message.includes('base64')) return 'Encode the value as base64, or put it under stringData.';
  if (message.startsWith('quantities')) return `Write ${name} as a quantity, such as 500m or 512Mi.`;
  if (reason === 'FieldValueRequired') return `Add ${name}.`;
  if (reason === 'FieldValueDuplicate') return 'Give each its own, or remove one.';
  if (reason === 'FieldValueNotFound') return 'Name one that the manifest has, or add it.';
  if (reason === 'FieldValueForbidden') return `Remove ${name}, or what rules it out.`;
  const [, choices] = message.split('supported values: ');
  if (choices) {
    const [near] = nearNames(String(valueAtSteps(object, steps)), choices.replaceAll('"', '').split(', '));
    return near ? `Write ${near}.` : `Write one of ${choices}.`;
  }
  if (message.includes('does not match template')) return 'Give the template every label of the selector.';
  if (/less than or equal to \S+ limit/.test(message)) return 'Lower the request, or raise the limit.';
  if (message.includes('only allowed for updateStrategy'))
    return `Write ${name}: null, to remove what the server set.`;
  const rule = /(?:must|should) (?!not )(.*?)(?: \(e\.g\.|, regex|$)/s.exec(message)?.[1];
  return rule ? `Make ${name} ${rule.replaceAll(' and must ', ' and ')}.` : `Change ${name}.`;
}

export function complainOfCause(cause: StatusCause, object: Json, current?: Json): Complaint {
  const { field = '' } = cause;
  const message = [field, withoutValue(cause)].filter(Boolean).join(': ');
  if (!UNCHANGEABLE.test(cause.message))
    return { type: 'invalid', field, message, suggestion: suggestionFor(cause, object) };
  const changed = changedLeaves(object, current).find(
    ({ path }) =>
      path.startsWith(field) && !(object.kind === 'StatefulSet' && CHANGEABLE_IN_STATEFUL_SET.test(path)),
  );
  const was = changed && !isFreeForm(changed.path) ? valueAtSteps(current, changed.steps) : undefined;
  const isShown = typeof was !== 'object' && was !== undefined;
  const restore = isShown
    ? `Keep ${changed!.path} at ${JSON.stringify(was)}`
    : `Keep ${field} as it is in the cluster`;
  const other = object.kind === 'Job' ? 'make the Job a hook' : `give the ${object.kind} a new name`;
  return { type: 'invalid', field: changed?.path ?? field, message, suggestion: `${restore}, or ${other}.` };
}

/** One complaint for each thing that the API server would refuse. */
export function complainOfError(error: InputError, object: Json, current: Json | undefined): Complaint[] {
  const [invalid, refusal] = [invalidObjectIn(error), refusalIn(error)];
  if (invalid?.why === 'unserved')
    return [
      {
        type: 'api-not-served',
        field: 'apiVersion',
        message: invalid.message,
        suggestion: invalid.hint ?? '',
      },
    ];
  if (invalid) return invalid.causes.map((cause) => complainOfCause(cause, object, current));
  if (!refusal)
    return [
      {
        type: 'invalid',
        message: capitalised(bareMessageOf(error)),
        suggestion: error.hint ?? 'Change the manifest.',
      },
    ];
  const suggestion = adviceFor(refusal.code) ?? 'Write what the message asks for.';
  return [
    {
      type: 'denied',
      field: fieldBehind(object, current, refusal),
      message: describeRefusal(refusal),
      suggestion,
    },
  ];
}
