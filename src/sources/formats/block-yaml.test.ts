import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, it } from 'vitest';
import { parseBlockYaml } from './block-yaml.js';
import { parseAnyYaml } from './yaml.js';

const RUNS = Number(process.env.KUBEDOUBLE_FUZZ_RUNS ?? 5000);

/** Shared by all texts, so that a block is met again in other surroundings. `env` is a key that uses it. */
const seen = new Map<string, unknown>();

/** Whether the fast path took the text. If it did, the full parser must accept it too, and agree. */
function agrees(text: string): boolean {
  const fast = parseBlockYaml(text, parseAnyYaml, seen);
  if (fast !== undefined) expect(fast).toStrictEqual(parseAnyYaml(text));
  return fast !== undefined;
}

const WORDS = [
  ...[
    'a',
    'b c',
    'true',
    'Null',
    '0',
    '012',
    '0x1f',
    '1e3',
    '0b1',
    '1e',
    '<',
    '=',
    '$',
    '\\',
    '1.5',
    '1.2.3',
    '100Mi',
    '-1',
    '--v=2',
    '-a',
    '.inf',
    '~',
  ],
  ...[
    '/x',
    '{}',
    '[]',
    '[a]',
    "'",
    "''",
    "'q'",
    '"',
    '"q"',
    '"\\n"',
    '#',
    ' #',
    ':',
    ': ',
    '-',
    '- ',
    '? ',
    '|',
    '|-',
  ],
  ...[
    '|+',
    '>',
    '&x ',
    '*x',
    '!!str ',
    '---',
    '<<',
    '__proto__',
    'f:x',
    '.',
    'é',
    '\u00a0',
    ' ',
    '  ',
    '\t',
    '\n',
    ',',
  ],
];
const phrase = fc.array(fc.constantFrom(...WORDS), { maxLength: 3 }).map((words) => words.join(''));

it("takes kubectl's style", () => {
  const text = `- metadata:
    annotations:
      a.io/b: |-
        [{
          "x": 1
        }]
    managedFields:
    - fieldsV1:
        f:spec:
          .: {}
          k:{"name":"app"}: {}
    uid: 0f6b1f1e-1111-2222-3333-444455556666
  args:
  - --port=80
  - 'it''s: folded
    here'
  - plain and
    folded
  - "tab\\t"
  count: 3
  empty:
  nested:
  - - 1.5
  ready: false
  time: "2025-03-01T00:00:00Z"
`;
  expect(agrees(text)).toBe(true);
});

it('agrees with the full parser on what a library writes', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.array(phrase).map((parts) => parts.join(' ')),
      phrase,
      fc.integer(),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'b.c/d', 'env'), tie('value')),
    ),
  }));
  let taken = 0;
  const check = (a: unknown, noArrayIndent: boolean, lineWidth: number): void => {
    if (agrees(dump({ a }, { noArrayIndent, lineWidth }))) taken++;
  };
  fc.assert(fc.property(value, fc.boolean(), fc.constantFrom(-1, 40), check), { seed: 1, numRuns: RUNS });
  expect(taken).toBeGreaterThan(RUNS / 2);
});

it('agrees with the full parser on lines put together at random', () => {
  const lead = fc.oneof(
    fc.constantFrom('a: ', 'b: ', 'env:', 'args:', '- ', '- e: ', '- env:', 'g: |-', 'i: |', "h: 'x", ''),
    phrase,
  );
  const line = fc.tuple(
    fc.constantFrom('', '', ' ', '  ', '  ', '    '),
    lead,
    fc.oneof(phrase, fc.constantFrom('', 'a', "x'")),
  );
  let taken = 0;
  const check = (lines: string[][]): void => {
    if (agrees(lines.map((parts) => `${parts.join('')}\n`).join(''))) taken++;
  };
  fc.assert(fc.property(fc.array(line, { minLength: 1, maxLength: 4 }), check), {
    seed: 1,
    numRuns: 4 * RUNS,
  });
  expect(taken).toBeGreaterThan(RUNS / 10);
});

it('agrees with the full parser on double-quoted text of several lines', () => {
  const part = fc.constantFrom(
    'a',
    ' ',
    '\\',
    '\\\\',
    '\\ ',
    '\\n',
    '\\"',
    '"',
    '\\x41',
    '\n  ',
    '\\\n  ',
    '\n\n  ',
    '#',
  );
  let taken = 0;
  const check = (parts: string[]): void => {
    const text = `a: "${parts.join('')}"\nb: 1\n`;
    agrees(text);
    if (parts.join('').includes('\n') && parseBlockYaml(text, () => ({ k: 0 }))?.a) taken++;
  };
  fc.assert(fc.property(fc.array(part, { maxLength: 7 }), check), { seed: 1, numRuns: RUNS });
  expect(taken).toBeGreaterThan(RUNS / 50);
});
