import { expect, it } from 'vitest';
import { PlanCache } from './plan-cache.js';

/** How many plans these requests make, and how many are open afterwards. */
function requesting(keys, reusable = true, hasReplicas = false) {
  const cache = new PlanCache();
  const plans = [];
  const make = () =>
    plans[
      plans.push({
        reusable,
        open: true,
        estimatedBytes: 2 ** 20,
        close() {
          this.open = false;
        },
      }) - 1
    ];
  for (const key of keys) expect(cache.get(key, hasReplicas, make).open).toBe(true);
  return { made: plans.length, open: plans.filter(({ open }) => open).length };
}

it.each([
  ['replicas in a row', 'aaaa', { made: 1, open: 1 }],
  ['replicas of two workloads in turn', 'abababab', { made: 4, open: 2 }],
  ['pods that are all different', 'abcdef', { made: 6, open: 1 }],
])('serves %s', (_, keys, expected) => {
  expect(requesting(keys)).toEqual(expected);
});

it('keeps the first plan of a pod that has replicas', () => {
  expect(requesting('abababab', true, true)).toEqual({ made: 2, open: 2 });
});

it('closes the stalest plans once it is full, and keeps one that is in use', () => {
  const keys = Array.from({ length: 1000 }, (_, index) => [String(index), 'busy']).flat();
  const { made, open } = requesting(keys, true, true);
  expect(made).toBe(1001);
  expect(open).toBeLessThanOrEqual(385);
});

it('never hands out twice a plan that serves once', () => {
  expect(requesting('aaa', false)).toEqual({ made: 3, open: 1 });
});
