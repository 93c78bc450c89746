import { expect, it } from 'vitest';
import { strategicMerge } from '../../kube/patch.js';
import { refTo } from '../../kube/reference.js';
import { withPatchesJoined } from './joined-patches.js';

const patching = (spec, kind = 'Deployment', name = 'web') =>
  ({ type: 'patch', target: refTo(kind, name, 'default'), patch: { spec } }) as const;
const joining = (...actions) => withPatchesJoined({ name: 'fix', title: 'Fix', actions });
const app = (fields) => ({ containers: [{ name: 'app', ...fields }] });
const object = {
  spec: { nodeSelector: { pool: 'a', os: 'b' }, tolerations: [{ key: 'a' }], ...app({ image: 'app:1' }) },
};

it.each([
  [{ nodeSelector: { pool: null } }, { nodeSelector: { zone: 'c' }, replicas: 2 }],
  [{ tolerations: [{ key: 'b' }] }, { tolerations: [{ key: 'c' }] }],
  [app({ env: [{ name: 'A', value: '1' }] }), app({ image: 'app:2', env: [{ name: 'A', value: '2' }] })],
  [{ nodeSelector: { zone: 'c' } }, { nodeSelector: null }],
])('makes one patch that does what %j and then %j do', (first, second) => {
  const { actions, doubt } = joining(patching(first), patching(second)) as any;
  expect([actions.length, doubt]).toEqual([1, undefined]);
  expect(strategicMerge(object, actions[0].patch)).toEqual(
    strategicMerge(strategicMerge(object, { spec: first }), { spec: second }),
  );
});

it('clears the way first, and leaves other objects apart', () => {
  const [quota, other] = [
    patching({ hard: {} }, 'ResourceQuota'),
    patching({ paused: false }, 'Deployment', 'api'),
  ];
  expect(joining(patching({ replicas: 2 }), quota, other, patching({ paused: false })).actions).toEqual([
    quota,
    other,
    patching({ replicas: 2, paused: false }),
  ]);
});

it.each([
  [{ nodeSelector: null }, { nodeSelector: { zone: 'c' } }],
  [app({ $patch: 'delete' }), app({ image: 'app:2' })],
])('doubts %j and then %j, which no one patch says', (first, second) => {
  expect(joining(patching(first), patching(second))).toMatchObject({
    actions: [patching(first), patching(second)],
    doubt: expect.stringContaining('twice'),
  });
});
