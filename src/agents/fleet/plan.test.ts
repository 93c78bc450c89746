import { expect, it } from 'vitest';
import { makePlan, type Facts } from './plan.js';
import { statusOf } from './status.js';
import { gitOpsClusterView } from './views.js';

function owner(name: string, spec: object = {}, metadata: object = {}) {
  const placementRef = {
    apiVersion: 'cluster.open-cluster-management.io/v1beta1',
    kind: 'Placement',
    name: 'p',
  };
  return gitOpsClusterView({
    metadata: { namespace: 'ns', name, creationTimestamp: '2024-01-02T00:00:00Z', ...metadata },
    spec: { argoServer: { argoNamespace: 'argo' }, placementRef, ...spec },
  });
}

function decision(name: string, clusters?: string[]) {
  return { namespace: 'ns', name, placement: 'p', clusters };
}

function plan(facts: Partial<Facts> = {}) {
  return makePlan({
    gitOpsClusters: [owner('g')],
    placements: new Map([['ns/p', { selectedCount: undefined }]]),
    decisions: [decision('p-2', ['a', 'unknown']), decision('p-1', ['b', 'a'])],
    argoNamespaces: new Set(['argo']),
    clusterExists: (name) => name !== 'unknown',
    ...facts,
  });
}

it('lists known clusters once, in the order of their decisions', () => {
  const { clusters, doubt } = plan().registrations.get('ns/g')!;
  expect([clusters, doubt]).toEqual([['b', 'a'], undefined]);
});

it('takes a reference that gives only a name to mean a Placement', () => {
  expect(plan({ gitOpsClusters: [owner('g', { placementRef: { name: 'p' } })] }).targets.size).toBe(2);
});

it.each<[Partial<Facts>, string]>([
  [{ argoNamespaces: new Set() }, 'argo server pod was not found'],
  [{ placements: new Map() }, '"p" not found'],
  [{ decisions: [] }, 'no placement decision found for placement: p'],
  [{ decisions: [decision('p-1')] }, 'p-1 has no status yet'],
  [{ placements: new Map([['ns/p', { selectedCount: 4 }]]) }, 'selects 4 clusters, but its decisions list 3'],
  [
    { gitOpsClusters: [owner('g', { placementRef: { kind: 'PlacementRule', name: 'p' } })] },
    'invalid placement',
  ],
  [{ gitOpsClusters: [owner('g', { managedServiceAccountRef: 'Not A Name' })] }, 'invalid managed service'],
])('is in doubt: %#', (facts, doubt) => {
  expect(plan(facts).registrations.get('ns/g')!.doubt).toContain(doubt);
});

it('skips the check of the Argo namespace when told to, but not for a name that none can have', () => {
  const skip = { annotations: { skipArgoNamespaceVerify: 'true' } };
  const gitOpsClusters = [owner('g', {}, skip), owner('h', { argoServer: { argoNamespace: '' } }, skip)];
  const { registrations } = plan({ gitOpsClusters, argoNamespaces: new Set() });
  expect([...registrations.values()].map((each) => each.passedArgoCheck)).toEqual([true, false]);
});

it('gives a contested Secret to the oldest, and tells the other', () => {
  const blank = { createBlankClusterSecrets: true, managedServiceAccountRef: 'ignored' };
  const made = plan({
    gitOpsClusters: [owner('g'), owner('old', blank, { creationTimestamp: '2023-01-01T00:00:00Z' })],
  });
  expect([...made.targets.values()].map((each) => each.owner.mode)).toEqual(['blank', 'blank']);
  expect(statusOf(made.registrations.get('ns/g')!, made, new Map(), null)?.message).toContain(
    'GitOpsCluster ns/old already keeps secret argo/b-cluster-secret',
  );
});

it('has no status until every cluster was tried, and cuts a long list of names', () => {
  const names = Array.from({ length: 1000 }, (_, index) => `cluster-${index}`);
  const made = plan({ decisions: [decision('p-1', names)] });
  const outcomes = new Map([...made.targets.keys()].map((key) => [key, null]));
  const status = () => statusOf(made.registrations.get('ns/g')!, made, outcomes, null);
  expect(status()?.message).toBe(
    `Added managed clusters [${names.join(' ').slice(0, 4096)}...] to gitops namespace argo`,
  );
  outcomes.delete('argo/cluster-999-cluster-secret');
  expect(status()).toBeUndefined();
});
