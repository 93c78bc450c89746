import { describe, expect, it } from 'vitest';
import { factsOf, PASTES, snapshotOfText } from '../../testing/pastes.js';
import { DAMAGES } from '../../testing/text-damage.js';

describe.each([...PASTES])('%s', (_name, text) => {
  const clean = snapshotOfText(text);

  it('is read in full', () => {
    expect(clean.skipped).toEqual([]);
    expect(clean.objects.kinds().length + clean.observations.length).toBeGreaterThan(0);
  });

  it.each(Object.entries(DAMAGES))('gives the same facts %s', (_damage, damage) => {
    expect(factsOf(snapshotOfText(damage(text)))).toEqual(factsOf(clean));
  });
});

it.each([
  ['0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had', 'ends in a full stop'],
  ['0/3 nodes are available: 3 Insufficient cpu. Any idea', 'ends in a full stop'],
  ['Failed to pull image "registry.example/ap', 'is not closed'],
  ['Failed to pull image: rpc error: code = Unk...', 'ellipsis'],
  ['Failed to pull image: rpc error: code = Unknown desc = manifest\nunknown', 'the next line'],
])('warns of the event message %j', (message, sign) => {
  const { objects, skipped } = snapshotOfText(
    `LAST SEEN   TYPE      REASON   OBJECT    MESSAGE\n5m          Warning   Failed   pod/web   ${message}\n`,
  );
  expect(objects.count('Event')).toBe(1);
  expect(skipped).toEqual([{ source: 'paste:2', reason: expect.stringContaining(sign) }]);
});

it('reads every format when all are in one ticket', () => {
  const texts = [...PASTES.values()];
  const together = snapshotOfText(
    texts.join('\nThat did not help, so next we looked at the following instead.\n\n$ clear\n'),
  );
  const apart = snapshotOfText(...texts);
  const namesIn = ({ objects }: typeof apart) =>
    objects
      .kinds()
      .flatMap((kind) =>
        objects.list(kind).map(({ metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`),
      );
  expect(namesIn(together)).toEqual(namesIn(apart));
  expect(together.observations.map(({ type }) => type).sort()).toEqual(
    apart.observations.map(({ type }) => type).sort(),
  );
  expect(together.skipped).toEqual([]);
});
