import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { builtFile } from '../testing/built.js';
import { pod } from '../testing/objects.js';
import { bytesOf } from './bytes.js';
import * as fromSources from './formats/long-list/batches.js';
import { MIB } from './limits.js';

it('finds the same items on a second thread as on this one', async () => {
  const url = pathToFileURL(builtFile('sources/formats/long-list/batches.js')).href;
  const built = (await import(url)) as typeof fromSources;
  const containers = [{ name: 'app', args: ['é'.repeat(20_000)] }];
  const items = Array.from({ length: 1000 }, (_, index) => pod(`web-${index}`, { spec: { containers } }));
  const bytes = bytesOf(JSON.stringify(items, null, 1).slice(1));
  expect(bytes.size).toBeGreaterThan(fromSources.THREADED_BYTES);
  expect(builtFile('sources/formats/long-list/worker.js')).toBeDefined();
  const batches = [...built.batchesOf(bytes, MIB)];
  expect(batches.flatMap(({ text }) => JSON.parse(text) as unknown[])).toHaveLength(items.length);
  expect(batches).toEqual([...fromSources.batchesOf(bytes, MIB)]);
});
