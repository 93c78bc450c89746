import { afterEach, expect, it, vi } from 'vitest';
import { createObject, deleteObject, deletePod, patchObject } from '../engine/api.js';
import type { Cluster } from '../engine/cluster.js';
import { DeploymentController } from '../engine/controllers/deployment/deployment.js';
import { budgetsOver } from '../engine/controllers/disruption/disruption.js';
import { ImagePlaces } from '../engine/kubelet/image-places.js';
import { findImage } from '../engine/kubelet/image-store.js';
import { Progress } from '../engine/progress.js';
import { LabelIndex, SelectorIndex } from '../engine/reach.js';
import { DeadEnd } from '../engine/scheduler/dead-end.js';
import { Lookups } from '../engine/scheduler/lookups.js';
import { NodeTable } from '../engine/scheduler/node-table.js';
import { Scheduler } from '../engine/scheduler/scheduler.js';
import type { Failure } from '../engine/scheduler/evaluation.js';
import { settle } from '../engine/settle.js';
import { refOf } from '../kube/reference.js';
import { wholeOf } from '../kube/view.js';
import { boundPolicy, service, webhookConfiguration } from '../testing/admission-objects.js';
import { limitRange, quota } from '../testing/limits.js';
import { nodes, workload } from '../testing/objects.js';
import { randomCluster } from '../testing/random-clusters.js';
import { budget, patchSpec, recaptured, running } from '../testing/running.js';
import { startOf } from './outage/outage.js';
import { runOutage } from './outage/run-outage.js';
import { simulateUpgrade } from './upgrade/upgrade.js';

const VERSIONS = ['1.21.2', '1.29.4', '1.34.3'];
const seeds = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

afterEach(() => {
  vi.restoreAllMocks();
});

function upgraded(seed: number, nodeCount: number, mostReplicas: number): unknown {
  const { captured, manifests } = randomCluster(seed, nodeCount, mostReplicas);
  const options = { seed, kubernetesVersion: VERSIONS[seed % VERSIONS.length], durations: {} };
  const cluster = recaptured(running(captured, manifests, options));
  return simulateUpgrade(cluster, { maxUnavailable: nodeCount > 100 ? '25%' : 1 + (seed % 3) });
}

function outline(choice: string | Failure): unknown {
  return typeof choice === 'string' ? choice : [choice.message, choice.plugins, choice.candidates.length > 0];
}

/** Has each decision made again by a new scheduler, which has cached nothing. */
function secondGuess(): { decisions: number; deadEnds: () => number } {
  const { choose } = Scheduler.prototype;
  const confirm = vi.spyOn(DeadEnd.prototype, 'confirm');
  const seen = { decisions: 0, deadEnds: () => confirm.mock.results.filter(({ value }) => value).length };
  vi.spyOn(Scheduler.prototype, 'choose').mockImplementation(function (this: Scheduler, pod) {
    const { cluster, search } = this as unknown as { cluster: Cluster; search: { fork(): unknown } };
    const twin = Object.create(cluster, { random: { value: cluster.random.fork() } }) as Cluster;
    const fresh = Object.assign(new Scheduler(twin), { search: search.fork() });
    const plain = choose.call(fresh, pod);
    const choice = choose.call(this, pod);
    expect(outline(choice)).toEqual(outline(plain));
    expect([cluster.random, this['search']['nextStart']]).toEqual([
      twin.random,
      fresh['search']['nextStart'],
    ]);
    // Up to 100 nodes the sample is all of them, so the filters and scores that explain a pod must agree too.
    if (typeof choice === 'string' && fresh.table.size <= 100)
      expect(fresh.judge(pod).best).toContain(choice);
    seen.decisions++;
    return choice;
  });
  return seen;
}

it('makes every decision of an upgrade as a scheduler without caches does', () => {
  const seen = secondGuess();
  for (const seed of seeds(12)) upgraded(seed, 7, 9);
  expect(seen.decisions).toBeGreaterThan(1000);
  expect(seen.deadEnds()).toBeGreaterThan(100);
}, 60_000);

it('does so too where it samples the nodes, and caches for each', () => {
  const seen = secondGuess();
  upgraded(4, 110, 80);
  expect(seen.decisions).toBeGreaterThan(300);
}, 60_000);

function turnOffShortcuts(): void {
  vi.spyOn(ImagePlaces.prototype, 'find').mockImplementation(function (this: ImagePlaces, name) {
    return findImage(this.images, name);
  });
  vi.spyOn(DeploymentController.prototype, 'postponingStatus').mockImplementation((_, work) => work());
  const { observe } = Progress.prototype;
  vi.spyOn(Progress.prototype, 'observe').mockImplementation(function (this: Progress, change) {
    observe.call(this, change);
    this['read']();
  });
  vi.spyOn(SelectorIndex.prototype, 'near').mockImplementation(function (this: SelectorIndex<unknown>) {
    return [...this['filed'].keys()];
  });
  vi.spyOn(LabelIndex.prototype, 'within').mockImplementation(function (this: LabelIndex<unknown>) {
    return this['subjects'].keys();
  });
  vi.spyOn(Scheduler.prototype, 'hasRoomForAll').mockReturnValue(false);
  vi.spyOn(Scheduler.prototype, 'podCountOn').mockReturnValue(undefined);
  vi.spyOn(DeadEnd.prototype, 'confirm').mockReturnValue(undefined);
  vi.spyOn(Lookups.prototype, 'sureSlots').mockImplementation(({ size }) => new Float64Array(size));
  vi.spyOn(NodeTable.prototype, 'portUses').mockImplementation(function (this: NodeTable) {
    return new Float64Array(this.size).fill(1);
  });
}

it('gives the same upgrade with no index and no shortcut', () => {
  const fast = seeds(16).map((seed) => upgraded(seed, 7, 12));
  turnOffShortcuts();
  expect(seeds(16).map((seed) => upgraded(seed, 7, 12))).toEqual(fast);
  expect(new Set(fast.map(({ outcome }) => outcome))).toEqual(new Set(['completed', 'degraded', 'stalled']));
}, 60_000);

function afterLosing(start: Cluster, node: string): unknown {
  const { fork, ending } = runOutage(start, [node]);
  const objects = fork.store.kinds().flatMap((kind) => fork.store.list(kind).map(wholeOf));
  const needs = [...fork.needs.all, ...fork.needs.gaps].map((each) => JSON.stringify(each)).sort();
  const assumed = fork.assumptions.map(({ text }) => text).sort();
  return JSON.stringify({ ending, objects, trace: fork.trace, needs, assumed }, null, 1);
}

function expectSameAlone(settled: Cluster): void {
  const shared = startOf(recaptured(settled));
  for (const { metadata } of shared.store.list('Node'))
    expect(afterLosing(shared, metadata.name)).toEqual(
      afterLosing(startOf(recaptured(settled)), metadata.name),
    );
}

it.each(seeds(4))('gives the same outage after other outages as alone (seed %i)', (seed) => {
  const { captured, manifests } = randomCluster(seed, 6, 9);
  expectSameAlone(running(captured, manifests, { seed }));
});

it('does so too where a webhook goes down with one node, and a quota is full', () => {
  const guard = workload('Deployment', 'guard', { replicas: 1 });
  const web = workload('Deployment', 'web', { replicas: 6 });
  const cluster = running(nodes(3), [
    guard,
    web,
    service('guard'),
    budget('web', 'web', { minAvailable: 3 }),
  ]);
  createObject(
    cluster,
    webhookConfiguration({ clientConfig: { service: { namespace: 'default', name: 'guard' } } }),
  );
  expectSameAlone(cluster);
  createObject(cluster, quota({ pods: '7' }));
  settle(cluster);
  expectSameAlone(cluster);
});

it('admits a pod afresh in a fork whose admission has changed, and in that fork only', () => {
  const start = running(nodes(2), [workload('Deployment', 'web', { replicas: 1 })]);
  const limitOfNewPod = (...objects: object[]) => {
    const fork = start.fork();
    for (const object of objects) createObject(fork, object);
    patchSpec(fork, 'Deployment', 'web', { replicas: 2 });
    settle(fork);
    return fork.store.list('Pod')[1].spec.containers[0].resources?.limits?.memory;
  };
  const limits = limitRange({ type: 'Container', default: { memory: '1Gi' } });
  expect([limitOfNewPod(), limitOfNewPod(limits), limitOfNewPod()]).toEqual([undefined, '1Gi', undefined]);
});

it("follows a policy's parameter of a custom kind, whatever another fork has admitted", () => {
  const paramKind = { apiVersion: 'x.example/v1', kind: 'Gate' };
  const policy = boundPolicy(
    { paramKind, validations: [{ expression: 'params.spec.open' }] },
    { paramRef: { name: 'gate', parameterNotFoundAction: 'Deny' } },
  );
  const gate = { ...paramKind, metadata: { name: 'gate' }, spec: { open: true } };
  const start = running([...nodes(2), gate, ...policy], [workload('Deployment', 'web', { replicas: 2 })]);
  const fork = start.fork();
  const podsIf = (open: boolean) => {
    patchObject(fork, refOf(gate), { spec: { open } });
    settle(fork);
    return fork.store.count('Pod');
  };
  podsIf(false);
  deletePod(fork, fork.store.list('Pod')[0]);
  expect([podsIf(false), podsIf(true)]).toEqual([1, 2]);
});

it('keeps the last budget of a cluster when a fork deletes it', () => {
  const start = recaptured(
    running(nodes(2), [workload('Deployment', 'web'), budget('web', 'web', { minAvailable: 1 })]),
  );
  start.start();
  const fork = start.fork();
  const [pod] = start.store.list('Pod');
  deleteObject(fork, refOf(start.store.list('PodDisruptionBudget')[0]));
  expect([budgetsOver(fork, pod).length, budgetsOver(start, pod).length]).toEqual([0, 1]);
});
