import { expect, it } from 'vitest';
import { parseDuration } from '../../../kube/time.js';
import { humanDuration, selectorAt } from '../../../kube/kinds/columns.js';
import { clusterOf, CREATED_AT, pod } from '../../../testing/objects.js';
import { resourcesOf } from '../resources.js';
import { toTable } from './index.js';
import { firstAt } from './printer-columns.js';

const NOW_MS = Date.parse(CREATED_AT) + parseDuration('3h5m');
const RESOURCES = resourcesOf(
  clusterOf([{ apiVersion: 'config.openshift.io/v1', kind: 'ClusterVersion', metadata: { name: 'version' } }])
    .store,
);

function cellsOf(kind: string, object: any): unknown[] {
  return (
    toTable(
      RESOURCES.find((each) => each.kind === kind)!,
      [object],
      NOW_MS,
    ) as any
  ).rows[0].cells;
}

it.each([
  ['119s', '119s'],
  ['2m', '2m'],
  ['9m59s', '9m59s'],
  ['179m30s', '179m'],
  ['7h59m', '7h59m'],
  ['47h30m', '47h'],
  ['7d23h', '7d23h'],
  ['729d', '729d'],
  ['731d', '2y1d'],
])('prints an age of %s as %s', (age, printed) => {
  expect(humanDuration(parseDuration(age))).toBe(printed);
});

it('has a cell for every column of an object with nothing but a name', () => {
  for (const { kind } of RESOURCES) {
    expect(cellsOf(kind, { metadata: { name: 'a' } }), kind).not.toContain(undefined);
  }
});

it('counts a sidecar, and shows a pod that is being deleted', () => {
  const running = { ready: true, started: true, restartCount: 1, state: { running: {} } };
  const object = pod('web', {
    on: 'a',
    metadata: { deletionTimestamp: CREATED_AT },
    spec: { initContainers: [{ name: 'proxy', restartPolicy: 'Always' }] },
    status: {
      initContainerStatuses: [{ name: 'proxy', ...running }],
      containerStatuses: [{ name: 'app', ...running }],
    },
  });
  expect(cellsOf('Pod', object).slice(0, 5)).toEqual(['web', '2/2', 'Terminating', '2', '3h5m']);
});

it("shows OpenShift's version, and an operator's worst news", () => {
  const conditions = [
    ['Available', 'True'],
    ['Progressing', 'True'],
    ['Degraded', 'True'],
  ].map(([type, status]) => ({ type, status, message: `is ${type}`, lastTransitionTime: CREATED_AT }));
  const history = [
    { state: 'Partial', version: '4.15.3' },
    { state: 'Completed', version: '4.14.9' },
  ];
  const object = {
    metadata: { name: 'a' },
    status: { conditions, history, versions: [{ name: 'operator', version: '4.14.9' }] },
  };
  expect(cellsOf('ClusterVersion', object)).toEqual([
    'a',
    '4.14.9',
    'True',
    'True',
    '3h5m',
    'is Progressing',
  ]);
  expect(cellsOf('ClusterOperator', object)).toEqual([
    'a',
    '4.14.9',
    'True',
    'True',
    'True',
    '3h5m',
    'is Degraded',
  ]);
});

it.each([
  ['.labels.a\\.b/c', 'dotted'],
  [".labels['a.b/c']", 'dotted'],
  ['.items[-1].value', 2],
  ['.items[*].value', 1],
  ['.items[?(@.type=="B")].value', 2],
  [".items[?(@.type != 'A')].value", 2],
  ['.items[?(@.value>1)].value', undefined],
  ['.constructor', undefined],
])('reads the printer column %s', (path, value) => {
  const object = {
    labels: { 'a.b/c': 'dotted' },
    items: [
      { type: 'A', value: 1 },
      { type: 'B', value: 2 },
    ],
  };
  expect(firstAt(object, path)).toBe(value);
});

it('shows a selector whose other half is null', () => {
  const selector = { matchLabels: null, matchExpressions: [{ key: 'app', operator: 'Exists' }] };
  expect(selectorAt({ selector }, 'selector')).toBe('app');
  expect(selectorAt({ selector: { matchLabels: { a: 'b' }, matchExpressions: null } }, 'selector')).toBe(
    'a=b',
  );
});

it('leaves the parts of a reference empty that an autoscaler lacks', () => {
  expect(cellsOf('HorizontalPodAutoscaler', { metadata: { name: 'web' }, spec: {} })[1]).toBe('/');
});
