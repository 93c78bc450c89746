import { holdsHidden } from '../hidden.js';
import { isJson, textAt, type Json } from '../json.js';
import { canonicalQuantity } from '../quantity.js';
import { fieldOfType, fieldsOfType, typeOfKind } from './wire-types.js';

const QUANTITY_RULE =
  "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
const isNumber = (value: unknown): boolean => typeof value === 'number';
const isText = (value: unknown): boolean => typeof value === 'string';
/** For each scalar, what fits it and Go's name for it. */
const SCALARS = new Map<string, readonly [(value: unknown) => boolean, string]>([
  ['string', [isText, 'string']],
  ['byte', [isText, '[]uint8']],
  ['boolean', [(value) => typeof value === 'boolean', 'bool']],
  ['int32', [(value) => isNumber(value) && ((value as number) | 0) === value, 'int32']],
  ['int64', [Number.isInteger, 'int64']],
  ['IntOrString', [(value) => isText(value) || Number.isInteger(value), 'int32']],
]);

export interface Decoded {
  /** Without nulls, empty values and mistyped ones, and with quantities in their shortest form. */
  readonly object: Json;
  /** The paths of fields that the kind does not have. They stay in the object. */
  readonly unknown: string[];
  readonly mistyped: { readonly field: string; readonly message: string }[];
}

/** Where a value is. Its text is made only for a fault. */
interface Place {
  readonly within: Place | undefined;
  /** A field's name, or an index or key. */
  readonly step: string | number;
  /** The type of the struct that has this field. Undefined for an index or key. */
  readonly struct: string | undefined;
}

function stepsTo(place: Place | undefined): Place[] {
  return place ? [...stepsTo(place.within), place] : [];
}

/** `spec.containers[0].name`. */
function pathOf(place: Place): string {
  return stepsTo(place)
    .map(({ step, struct }, index) => (struct ? `${index > 0 ? '.' : ''}${step}` : `[${step}]`))
    .join('');
}

/** As Go's decoder says it: the innermost struct, then the fields without indexes or keys. */
function goFieldOf(place: Place): string {
  const fields = stepsTo(place).filter(({ struct }) => struct);
  return [fields.at(-1)!.struct!.split('.').at(-1), ...fields.map(({ step }) => step)].join('.');
}

function goTypeOf(type: string): string {
  if (type.startsWith('[]')) return `[]${goTypeOf(type.slice(2))}`;
  if (type.startsWith('{}'))
    return type === '{}Quantity' ? 'v1.ResourceList' : `map[string]${goTypeOf(type.slice(2))}`;
  return SCALARS.get(type)?.[1] ?? type.split('.').slice(-2).join('.');
}

function jsonTypeOf(value: unknown, type: string): string {
  if (typeof value === 'number') return /^int|^Int/.test(type) ? `number ${value}` : 'number';
  return Array.isArray(value) ? 'array' : typeof value === 'boolean' ? 'bool' : typeof value;
}

/** Where the text stops being base64, or -1. */
function strayByteIn(text: string): number {
  if (holdsHidden(text)) return -1;
  const [stray, rest] = [text.search(/[^A-Za-z\d+/=\r\n]/), text.replace(/[\r\n]/g, '').length % 4];
  return stray < 0 && rest > 0 ? text.length - rest : stray;
}

function isEmpty(value: unknown, type: string): boolean {
  return type.startsWith('[]') || type.startsWith('{}') ? Object.keys(value as object).length === 0 : !value;
}

/** An object of a built-in kind as the API server reads it. Any other is left as it is. */
export function decode(sent: Json): Decoded {
  const { unknown, mistyped }: Omit<Decoded, 'object'> = { unknown: [], mistyped: [] };

  function refuse(value: unknown, type: string, place: Place): undefined {
    if (typeof value === 'string' && holdsHidden(value)) return;
    const message =
      type === 'Quantity'
        ? QUANTITY_RULE
        : `json: cannot unmarshal ${jsonTypeOf(value, type)} into Go struct field ${goFieldOf(place)} of type ${goTypeOf(type)}`;
    mistyped.push({ field: pathOf(place), message });
  }

  function readStruct(value: Json, struct: string, within?: Place): Json {
    return mapped(value, (child, step) => {
      const place = { within, step, struct };
      const field = fieldOfType(struct, step);
      if (!field) return (unknown.push(pathOf(place)), child);
      const decoded = read(child, field.type, place);
      // The double tells a count of 0 in a status from one that it was not shown.
      if (!within && step === 'status') return child;
      const isKept = decoded === undefined || field.flags.has('pointer') || field.flags.has('required');
      return isKept || !isEmpty(decoded, field.type) ? decoded : undefined;
    });
  }

  function read(value: unknown, type: string, place: Place): unknown {
    if (value === null || value === undefined) return undefined;
    if (type === 'string' && typeof value === 'string') return value;
    const inner = (step: string | number): Place => ({ within: place, step, struct: undefined });
    if (type.startsWith('[]')) {
      if (!Array.isArray(value)) return refuse(value, type, place);
      return value.map(
        (item, index) => read(item, type.slice(2), inner(index)) ?? (type === '[]string' ? '' : {}),
      );
    }
    if (type.startsWith('{}'))
      return isJson(value)
        ? mapped(value, (child, key) => read(child, type.slice(2), inner(key)))
        : refuse(value, type, place);
    if (type === 'Quantity')
      return (
        (typeof value === 'object' ? undefined : canonicalQuantity(String(value))) ??
        refuse(value, type, place)
      );
    const stray = type === 'byte' && isText(value) ? strayByteIn(String(value)) : -1;
    if (stray >= 0)
      mistyped.push({ field: pathOf(place), message: `illegal base64 data at input byte ${stray}` });
    if (fieldsOfType(type))
      return isJson(value) ? readStruct(value, type, place) : refuse(value, type, place);
    return SCALARS.get(type)?.[0](value) === false ? refuse(value, type, place) : value;
  }

  const type = typeOfObject(sent);
  return {
    object: type ? readStruct(sent, type) : sent,
    unknown,
    mistyped,
  };
}

/** The beta versions of a kind that do not differ from the current one in ways that matter here. */
const ALIKE = new Map([
  ['policy/v1beta1', 'policy/v1'],
  ['batch/v1beta1', 'batch/v1'],
  ['autoscaling/v2beta2', 'autoscaling/v2'],
]);

export function typeOfObject(object: Json): string | undefined {
  const apiVersion = textAt(object, 'apiVersion') ?? '';
  return typeOfKind(ALIKE.get(apiVersion) ?? apiVersion, textAt(object, 'kind') ?? '');
}

function mapped(object: Json, change: (value: unknown, key: string) => unknown): Json {
  const entries: [string, unknown][] = [];
  for (const key in object) {
    const value = object[key] === undefined ? undefined : change(object[key], key);
    if (value !== undefined && value !== null) entries.push([key, value]);
  }
  return Object.fromEntries(entries);
}
