import { expect, it } from 'vitest';
import { refTo } from '../../../kube/reference.js';
import { clusterOf, CREATED_AT, nodes, pod, workload } from '../../../testing/objects.js';
import { running } from '../../../testing/running.js';
import { runActions } from '../../actions.js';

const gapsOf = ({ needs }) =>
  [...needs.unmodelled].flatMap(([field, users]) => [...users].map((user) => `${field}: ${user}`));
const gated = (conditionType) => ({ spec: { readinessGates: [{ conditionType }] } });
const BALANCER_GATE = 'target-health.elbv2.k8s.aws/web';

it('takes the gate that a captured pod has just begun to wait for as a gap, once its workload loses a pod', () => {
  const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: CREATED_AT }];
  const containerStatuses = [{ name: 'app', ready: true, state: { running: { startedAt: CREATED_AT } } }];
  const waiting = pod('web', {
    on: 'node-1',
    ...gated('example.com/warm'),
    status: { conditions, containerStatuses },
  });
  const cluster = running([...nodes(1), waiting, pod('api', { on: 'node-1' })]);
  const afterDeleting = (name) => {
    runActions(cluster, [{ type: 'delete', target: refTo('Pod', name, 'default') }]);
    return gapsOf(cluster);
  };
  expect(afterDeleting('api')).toEqual([]);
  expect(afterDeleting('web')).toEqual(['spec.readinessGates: Pod default/web (example.com/warm)']);
});

it('takes a readiness gate for a gap unless something in sight opens it', () => {
  const roll = (gate, captured = []) =>
    gapsOf(running([...nodes(1), ...captured], [workload('Deployment', 'web', {}, gated(gate))]));
  expect(roll('example.com/warm')).toEqual([
    'spec.readinessGates: Deployment default/web (example.com/warm)',
  ]);
  const status = { conditions: ['Ready', 'example.com/warm'].map((type) => ({ type, status: 'True' })) };
  expect(
    roll('example.com/warm', [pod('old', { on: 'node-1', ...gated('example.com/warm'), status })]),
  ).toEqual([]);
  expect(roll(BALANCER_GATE)).toHaveLength(1);
  expect(roll(BALANCER_GATE, [pod('aws-load-balancer-controller-a', { on: 'node-1' })])).toEqual([]);
});

it('takes a finalizer for a gap only where the run deletes its object', () => {
  const held = (name, finalizer) => pod(name, { on: 'node-1', metadata: { finalizers: [finalizer] } });
  const cluster = clusterOf([
    ...nodes(1),
    held('a', 'example.com/hold'),
    held('b', 'example.com/hold'),
    held('c', 'foregroundDeletion'),
  ]);
  runActions(
    cluster,
    ['a', 'c'].map((name) => ({ type: 'delete', target: refTo('Pod', name, 'default') })),
  );
  expect(gapsOf(cluster)).toEqual(['metadata.finalizers: Pod default/a (example.com/hold)']);
});

it('takes a scheduling gate on a new pod for a gap', () => {
  const spec = { schedulingGates: [{ name: 'example.com/queue' }] };
  expect(gapsOf(running([...nodes(1), pod('waiting', { spec })]))).toEqual([]);
  expect(gapsOf(running(nodes(1), [workload('Deployment', 'web', {}, { spec })]))).toEqual([
    'spec.schedulingGates: Deployment default/web (example.com/queue)',
  ]);
});

it('takes a change of a custom resource for a gap only if it stands for pods', () => {
  const custom = (kind, spec) => ({
    apiVersion: 'example.com/v1',
    kind,
    metadata: { name: 'x', namespace: 'default' },
    spec,
  });
  expect(
    gapsOf(running(nodes(1), [custom('Monitor', { interval: '1m' }), custom('Database', { instances: 3 })])),
  ).toEqual(['spec: Database.example.com default/x']);
});
