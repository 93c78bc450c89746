import type fc from 'fast-check';
import { InputError } from '../src/kube/errors.js';

/** A kind of input, and what must hold for every one of it. `check` throws if that does not. */
export interface Target<T = unknown> {
  readonly arbitrary: fc.Arbitrary<T>;
  check(input: T): void | Promise<void>;
  /** The input for people to read, where its JSON would say little. */
  describe?(input: T): string;
}

/** Gives undefined if the input is refused in the proper way. Any other error is a bug, and goes on up. */
export async function unlessRefused<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

const LEAKED_VALUE = /\bNaN|\bundefined\b|Infinity|∞|Invalid Date|\[object \w+\]|\[native code\]/;

/** What JavaScript prints for a value that nobody meant to print. */
export function checkReadable(report: string): void {
  const leak = LEAKED_VALUE.exec(report);
  if (leak)
    throw new Error(
      `a report shows ${leak[0]}: ${JSON.stringify(report.slice(Math.max(0, leak.index - 100), leak.index + 40))}`,
    );
}

export function checkPrototypes(): void {
  for (const { prototype } of [Object, Array, Function]) {
    const [key] = Object.keys(prototype as object);
    if (key !== undefined) throw new Error(`every object has gained the key ${key}`);
  }
}
