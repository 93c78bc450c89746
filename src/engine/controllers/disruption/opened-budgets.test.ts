import { describe, expect, it } from 'vitest';
import { trackedFork } from '../../../scenarios/availability/tracker.js';
import { simulateShrink } from '../../../scenarios/capacity/shrink.js';
import { simulateDrain } from '../../../scenarios/drain/drain.js';
import { domainNamed } from '../../../scenarios/outage/domains.js';
import { simulateOutages, startOf } from '../../../scenarios/outage/outage.js';
import { simulateUpgrade } from '../../../scenarios/upgrade/upgrade.js';
import { findingsOf } from '../../../testing/diagnosis.js';
import { clusterOf, merged, node, nodes, pod, workload } from '../../../testing/objects.js';
import { budget, recaptured, running } from '../../../testing/running.js';
import { wholeOf } from '../../../kube/view.js';

const pdb = (name, matchLabels, spec) => budget(name, '', { ...spec, selector: { matchLabels } });
const unready = { conditions: [{ type: 'Ready', status: 'False' }] };
const drain = (objects, name = 'node-1') => simulateDrain(clusterOf(objects), { nodes: [name] });
const blocked = (objects) => findingsOf(objects, { rules: ['drain-blocked'] }).length > 0;
const judged = (objects) => [drain(objects).outcome, blocked(objects)];
const OPENS = ['completed', false];
const BLOCKS = ['stalled', true];

describe('CloudNativePG', () => {
  const labels = (role) => ({ 'cnpg.io/cluster': 'pg', 'cnpg.io/instanceRole': role });
  const instance = (index, on, status?) =>
    pod(`pg-${index}`, {
      on,
      owner: 'Cluster/pg',
      labels: labels(index === 1 ? 'primary' : 'replica'),
      status,
    });
  const primary = [pdb('pg-primary', labels('primary'), { minAvailable: 1 }), instance(1, 'node-1')];
  const operator = pod('cnpg-controller-manager-1', {
    on: 'node-2',
    owner: 'Deployment/cnpg',
    status: unready,
  });

  it.each([
    ['a standby elsewhere', [instance(2, 'node-2')], OPENS],
    ['a standby on the same node', [instance(2, 'node-1')], OPENS],
    ['no standby', [], BLOCKS],
  ])('with %s', (_, others, expected) => {
    expect(judged([...nodes(2), ...primary, ...others])).toEqual(expected);
  });

  it('says why it leaves the budget closed', () => {
    expect(drain([...nodes(2), ...primary]).summary).toContain('Here there is no standby');
  });

  it('is not counted on where it is down, or has left the primary on a cordoned node', () => {
    const pair = [...primary, instance(2, 'node-2')];
    expect(judged([...nodes(2), ...pair, operator])).toEqual(BLOCKS);
    expect(judged([node('node-1', { spec: { unschedulable: true } }), node('node-2'), ...pair])).toEqual(
      BLOCKS,
    );
  });

  it('switches over as often as an upgrade needs, and says that it is assumed', () => {
    const result = simulateUpgrade(clusterOf([...nodes(2), ...primary, instance(2, 'node-2')]), { surge: 1 });
    expect(result).toMatchObject({ outcome: 'completed', availability: [{ lowest: 1, after: 2 }] });
    expect(result.assumptions.join()).toContain('CloudNativePG switches a primary over');
  });
});

it.each([
  [
    {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'Exists' }] }],
        },
      },
    },
    'completed',
  ],
  [undefined, 'inconclusive'],
])("counts on Zalando's operator as far as its pods show a readiness label: %#", (affinity, outcome) => {
  const labels = { application: 'spilo' };
  const { store } = recaptured(
    running(nodes(2), [workload('StatefulSet', 'pg', { replicas: 2 }, { labels, spec: { affinity } })]),
  );
  const objects = store
    .kinds()
    .flatMap((kind) => store.list(kind))
    .map((each) => {
      const role = { 'pg-0': 'master', 'pg-1': 'replica' }[each.metadata.name];
      return role ? merged(wholeOf(each), { metadata: { labels: { 'spilo-role': role } } }) : wholeOf(each);
    });
  const standbys = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'pg-repl' },
    spec: { selector: { 'spilo-role': 'replica' }, ports: [{ port: 5432 }] },
  };
  const all = [...objects, standbys, pdb('pg', { ...labels, 'spilo-role': 'master' }, { minAvailable: 1 })];
  expect([simulateUpgrade(clusterOf(all)).outcome, blocked(all)]).toEqual([outcome, false]);
});

it("restarts Strimzi's brokers one by one, only with the Drain Cleaner", () => {
  const labels = { 'strimzi.io/name': 'bus-kafka' };
  const brokers = [1, 1, 2].map((on, index) =>
    pod(`bus-${index}`, { on: `node-${on}`, owner: 'StrimziPodSet/bus', labels }),
  );
  const kafka = [...nodes(2), ...brokers, pdb('bus-kafka', labels, { minAvailable: 3 })];
  const cleaned = [...kafka, pod('strimzi-drain-cleaner-1', { on: 'node-2', owner: 'Cleaner/c' })];
  expect([judged(kafka), judged(cleaned)]).toEqual([BLOCKS, OPENS]);
  expect(drain(cleaned).availability).toMatchObject([{ lowest: 2, after: 3 }]);
});

it("does not wait for Longhorn's instance manager, unless a volume has a single replica", () => {
  const labels = { 'longhorn.io/component': 'instance-manager' };
  const manager = pod('instance-manager-a', { on: 'node-1', owner: 'InstanceManager/a', labels });
  const withVolume = (numberOfReplicas) => [
    ...nodes(2),
    manager,
    pdb('instance-manager-a', labels, { minAvailable: 1 }),
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: 'v' },
      spec: {
        csi: { driver: 'driver.longhorn.io', volumeHandle: 'v', volumeAttributes: { numberOfReplicas } },
      },
    },
  ];
  expect([judged(withVolume('3')), drain(withVolume('1')).outcome]).toEqual([OPENS, 'inconclusive']);

  const cluster = () => clusterOf(withVolume('3'));
  expect(simulateUpgrade(cluster()).availability).toEqual([]);
  const lost = domainNamed(cluster().store, 'node', ['node-1']);
  expect(simulateOutages(startOf(cluster()), [lost]).result.outcome).toBe('completed');
  const { kept } = simulateShrink(trackedFork(cluster()));
  expect(kept[0].keptBy[0].reason).toContain('in a drain by hand Longhorn may open it');
});

it("lets all of one host's OSDs go, and none of a second host's", () => {
  const osd = (index, host) =>
    workload(
      'Deployment',
      `osd-${index}`,
      { selector: { matchLabels: { osd: `${index}` } } },
      {
        labels: { app: 'rook-ceph-osd', osd: `${index}`, 'topology-location-host': host },
        spec: { nodeSelector: { 'kubernetes.io/hostname': host } },
      },
    );
  const cluster = running(nodes(2), [
    ...[1, 1, 2, 2].map((host, index) => osd(index, `node-${host}`)),
    budget('rook-ceph-osd', 'rook-ceph-osd', { maxUnavailable: 1 }),
  ]);
  expect(simulateUpgrade(cluster).outcome).toBe('completed');
  expect(simulateDrain(cluster, { nodes: ['node-1', 'node-2'] }).summary).toContain(
    'The drain of node-2 stalls',
  );
});

it("reopens ECK's budget once a pod is back, but not where Elasticsearch is yellow with all its pods", () => {
  const member = (index, on?) => pod(`es-${index}`, { on, owner: 'Set/es', labels: { app: 'es' } });
  const base = [
    ...nodes(3),
    budget('logs-es-default', 'es', { minAvailable: 3 }),
    member(1, 'node-1'),
    member(2, 'node-2'),
  ];
  expect([judged([...base, member(3)]), judged([...base, member(3, 'node-3')])]).toEqual([OPENS, BLOCKS]);
});
