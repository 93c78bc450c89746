import { expect, it } from 'vitest';
import { Random } from '../engine/core/random.js';
import { ForkableMap } from './forkable-map.js';

it('behaves as copies of a Map do, in their order too', () => {
  const random = new Random(1);
  const pairs = [{ ours: new ForkableMap<number>(), plain: new Map<string, number>() }];
  for (let step = 0; step < 20_000; step++) {
    const { ours, plain } = pairs[random.below(pairs.length)]!;
    const isFilling = step < 1000;
    const key = String(isFilling ? step : random.below(20));
    const dice = isFilling ? 99 : random.below(100);
    if (dice < 3)
      pairs[random.below(Math.min(pairs.length + 1, 5))] = { ours: ours.fork(), plain: new Map(plain) };
    else if (dice < 4) expect([...ours.all.values()].join()).toBe([...plain.values()].join());
    else for (const map of [ours, plain]) void (dice < 50 ? map.delete(key) : map.set(key, step));
    expect([ours.size, ours.get(key)].join()).toBe([plain.size, plain.get(key)].join());
  }
});
