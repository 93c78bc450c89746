import { InputError } from './errors.js';
import { isJson, isWrittenAlike, type Json } from './json.js';
import { parseQuantity, resolveIntOrPercent } from './quantity.js';

/** Equal parts of many objects, each kept once. */
export type InternPool = Map<string | Shape<unknown>, unknown>;

/** Checks a parsed value, keeps only the fields that it names, and interns what repeats, in one pass. */
export interface Shape<T> {
  read(value: unknown, pool: InternPool): T;
}

/** A field that a view always has. */
export interface Present<T> extends Shape<T> {
  whenAbsent(pool: InternPool): T;
}

export type Infer<S> = S extends Shape<infer T> ? T : never;

type Fields = Record<string, Shape<unknown>>;
type Flatten<T> = { [K in keyof T]: T[K] } & {};
type RecordOf<F extends Fields> = Flatten<
  { readonly [K in keyof F as F[K] extends Present<unknown> ? K : never]: Infer<F[K]> } & {
    readonly [K in keyof F as F[K] extends Present<unknown> ? never : K]?: Infer<F[K]>;
  }
>;

export class ShapeError extends InputError {
  private path = '';

  constructor(private readonly problem: string) {
    super(problem);
  }

  /** The path is built on the way out, so that reading a valid object never pays for it. */
  static within(step: string, error: unknown): unknown {
    if (!(error instanceof InputError)) return error;
    const located = error instanceof ShapeError ? error : new ShapeError(error.message);
    located.path = step + located.path;
    located.message = `${located.path.replace(/^\./, '')}: ${located.problem}`;
    return located;
  }
}

function mismatch(expected: string, value: unknown): never {
  const found = Array.isArray(value) ? 'a list' : isJson(value) ? 'a map' : JSON.stringify(value);
  throw new ShapeError(`expected ${expected}, found ${found?.slice(0, 40)}`);
}

export const text: Shape<string> = {
  read(value) {
    if (typeof value === 'string') return value;
    // Unquoted YAML such as `version: 2` or `enabled: true`.
    return typeof value === 'number' || typeof value === 'boolean' ? String(value) : mismatch('text', value);
  },
};

export const integer: Shape<number> = {
  read: (value) => (Number.isInteger(value) ? (value as number) : mismatch('a whole number', value)),
};

export const flag: Shape<boolean> = {
  read: (value) => (typeof value === 'boolean' ? value : mismatch('true or false', value)),
};

export const intOrText: Shape<number | string> = {
  read: (value, pool) => (typeof value === 'string' ? value : integer.read(value, pool)),
};

export const intOrPercent: Shape<number | string> = {
  read(value, pool) {
    const read = intOrText.read(value, pool);
    resolveIntOrPercent(read, 1, 'up');
    return read;
  },
};

export const quantity: Shape<string> = {
  read(value, pool) {
    const read = text.read(value, pool);
    parseQuantity(read);
    return read;
  },
};

/** Any map, kept as it is. */
export const anyMap: Shape<Readonly<Json>> = {
  read: (value) => (isJson(value) ? value : mismatch('a map', value)),
};

/** `keep` drops the items that nothing reads. */
export function list<T>(item: Shape<T>, keep?: (item: T) => boolean): Shape<readonly T[]> {
  return {
    read(value, pool) {
      if (!Array.isArray(value)) mismatch('a list', value);
      let index = 0;
      try {
        const items = value.map((entry: unknown, at) => item.read(((index = at), entry), pool));
        return keep ? items.filter(keep) : items;
      } catch (error) {
        throw ShapeError.within(`[${index}]`, error);
      }
    },
  };
}

export function map<T>(
  entry: Shape<T>,
  keep?: (key: string, value: T) => boolean,
): Shape<Readonly<Record<string, T>>> {
  return {
    read(value, pool) {
      if (!isJson(value)) mismatch('a map', value);
      const entries: Record<string, T> = {};
      let key = '';
      try {
        for (key in value) {
          if (value[key] === null || value[key] === undefined || key === '__proto__') continue;
          const read = entry.read(value[key], pool);
          if (!keep || keep(key, read)) entries[key] = read;
        }
      } catch (error) {
        throw ShapeError.within(`.${key}`, error);
      }
      return entries;
    },
  };
}

/** Null counts as absent, as it does for the API server. */
export function record<F extends Fields>(fields: F): Shape<RecordOf<F>> {
  const names = Object.keys(fields);
  const shapes = Object.values(fields) as (Shape<unknown> & Partial<Present<unknown>>)[];
  return {
    read(value, pool) {
      if (!isJson(value)) mismatch('a map', value);
      const view: Json = {};
      let index = 0;
      try {
        for (; index < names.length; index++) {
          const name = names[index]!;
          const shape = shapes[index]!;
          const field = value[name];
          if (field !== undefined && field !== null) view[name] = shape.read(field, pool);
          else if (shape.whenAbsent) view[name] = shape.whenAbsent(pool);
        }
      } catch (error) {
        throw ShapeError.within(`.${names[index]}`, error);
      }
      return view as RecordOf<F>;
    },
  };
}

export function required<T>(shape: Shape<T>): Present<T> {
  return {
    read: shape.read,
    whenAbsent() {
      throw new ShapeError('is missing');
    },
  };
}

/** An absent field reads as if it held `empty`. */
export function orElse<T>(shape: Shape<T>, empty: unknown): Present<T> {
  return { read: shape.read, whenAbsent: (pool) => shape.read(empty, pool) };
}

/** A record that is always there, such as `spec` or `status`. */
export function section<F extends Fields>(fields: F): Present<RecordOf<F>> {
  return orElse(record(fields), {});
}

/** Enough for the containers of one pod. */
const RECENT_VALUES = 6;

/** Equal values become one object, which saves memory and lets caches compare by identity. */
export function interned<T>(shape: Shape<T>): Shape<T> {
  return {
    read(value, pool) {
      const view = shape.read(value, pool);
      // Replicas are listed together, and comparing with the last few values is cheaper than making a key.
      let recent = pool.get(shape) as T[] | undefined;
      if (!recent) pool.set(shape, (recent = []));
      for (const each of recent) if (isWrittenAlike(each, view)) return each;
      const key = JSON.stringify(view);
      let known = pool.get(key) as T | undefined;
      if (known === undefined) pool.set(key, (known = view));
      if (recent.unshift(known) > RECENT_VALUES) recent.pop();
      return known;
    },
  };
}
