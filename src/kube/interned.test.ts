import { expect, it } from 'vitest';
import { interned, map, text, type InternPool } from './shape.js';

it('gives one object for each text of a value, whether or not that was seen recently', () => {
  const [labels, pool] = [interned(map(text)), new Map() as InternPool];
  const values = [
    { a: '1', b: '2' },
    { b: '2', a: '1' },
    { a: '1' },
    {},
    ...[...'uvwxyz'].map((a) => ({ a })),
  ];
  const first = values.map((value) => labels.read(value, pool));
  expect(JSON.stringify(first)).toBe(JSON.stringify(values));
  for (const index of [...values.keys(), ...[...values.keys()].reverse()])
    expect(labels.read({ ...values[index] }, pool)).toBe(first[index]);
});
