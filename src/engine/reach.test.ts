import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesSelector } from '../kube/selectors.js';
import { LabelIndex, reachOf, SelectorIndex } from './reach.js';

const word = fc.constantFrom('a', 'b', 'c');
const labels = fc.dictionary(word, word);
const subjects = fc.array(fc.record({ namespace: fc.constantFrom('a', 'b'), labels }), {
  maxLength: 120,
  size: 'max',
});
const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
const matchExpressions = fc.array(fc.record({ key: word, operator, values: fc.array(word) }), {
  maxLength: 2,
});
const selectors = fc.array(
  fc.record({
    namespaces: fc.oneof(fc.constant('all' as const), fc.array(word, { maxLength: 3 })),
    selector: fc.option(fc.record({ matchLabels: labels, matchExpressions }, { requiredKeys: [] }), {
      nil: undefined,
    }),
  }),
);

function selects({ namespaces, selector }, { namespace, labels }): boolean {
  return (namespaces === 'all' || namespaces.includes(namespace)) && matchesSelector(selector, labels);
}

it('finds every selector that matches, once and in order, and none that was deleted', () => {
  const property = fc.property(selectors, subjects, (all, pods) => {
    const index = new SelectorIndex();
    for (const each of all) index.add(each, [reachOf(each.namespaces, each.selector)]);
    for (const each of all.slice(0, 2)) index.delete(each);
    for (const pod of pods.slice(0, 10)) {
      const matching = (each): boolean => selects(each, pod);
      expect(index.near(pod).filter(matching)).toEqual(all.slice(2).filter(matching));
    }
  });
  fc.assert(property, { seed: 1 });
});

it('finds every subject that is selected, once, whenever it was added', () => {
  const property = fc.property(selectors, subjects, subjects, (all, first, second) => {
    const index = new LabelIndex<number>();
    const added = [];
    for (const pods of [first, second]) {
      for (const pod of pods) index.add(added.push(pod) - 1, pod);
      for (const each of all) {
        const matching = (at: number): boolean => selects(each, added[at]);
        const found = [...index.within(reachOf(each.namespaces, each.selector))].filter(matching);
        expect(found.sort((left, right) => left - right)).toEqual([...added.keys()].filter(matching));
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

it('passes over what another label rules out', () => {
  const index = new SelectorIndex<string>();
  for (const app of ['web', 'db', 'cache']) index.add(app, [reachOf(['shop'], { matchLabels: { app } })]);
  expect(index.near({ namespace: 'shop', labels: { app: 'db' } })).toEqual(['db']);
});
