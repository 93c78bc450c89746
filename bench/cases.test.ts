import { expect, test } from 'vitest';
import { benchNodes, CASES } from './cases.js';
import { timeDouble } from './double.js';

const SIZE = { nodes: 60, replicas: 100, workloads: 10 };

test.each([
  ['replicas', 100],
  ['mix', 100],
  ['spread', 100],
  ['host-spread', 100],
  ['anti-affinity', 50],
])('the double places every pod of the %s case', (name, pods) => {
  expect(timeDouble('1.34.3', benchNodes(SIZE.nodes), CASES[name]!.workloads(SIZE)).median.placed).toBe(pods);
});

test('a run that leaves pods pending gives no timing', () => {
  const workloads = CASES['replicas']!.workloads({ ...SIZE, replicas: 111 });
  expect(() => timeDouble('1.34.3', benchNodes(1), workloads)).toThrow('do not all fit');
});
