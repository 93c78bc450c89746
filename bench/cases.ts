import type { Json, Manifest } from '../lab/api-client.js';

const ZONE = 'topology.kubernetes.io/zone';
const HOSTNAME = 'kubernetes.io/hostname';
const ZONE_COUNT = 3;

export interface Size {
  nodes: number;
  replicas: number;
  /** How many workloads share the replicas in the mix. */
  workloads: number;
}

export interface BenchCase {
  /** How many times as fast as the real scheduler the double must be at full size. */
  requiredRatio?: number;
  workloads(size: Size): Manifest[];
}

export const FULL_SIZE: Size = { nodes: 5000, replicas: 10_000, workloads: 200 };

export function benchNodes(count: number): Manifest[] {
  const allocatable = { cpu: '16', memory: '64Gi', pods: '110' };
  return Array.from({ length: count }, (_, index) => {
    const name = `node-${index}`;
    const labels = {
      [HOSTNAME]: name,
      [ZONE]: `zone-${index % ZONE_COUNT}`,
      disk: index % 2 ? 'ssd' : 'hdd',
    };
    const status = { capacity: allocatable, allocatable, conditions: [{ type: 'Ready', status: 'True' }] };
    return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, status };
  });
}

function replicaSet(name: string, replicas: number, podSpec: Json = {}, requests?: Json): Manifest {
  const resources = { requests: requests ?? { cpu: '100m', memory: '128Mi' } };
  const containers = [{ name: 'main', image: `example.com/${name}:1`, resources }];
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...podSpec } };
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: { name, namespace: 'default' },
    spec: { replicas, selector: { matchLabels: { app: name } }, template },
  };
}

function ownPods(app: string, topologyKey: string): Json {
  return { topologyKey, labelSelector: { matchLabels: { app } } };
}

function requiredSpread(app: string, topologyKey = ZONE): Json {
  const constraint = { ...ownPods(app, topologyKey), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
  return { topologySpreadConstraints: [constraint] };
}

function requiredAntiAffinity(app: string): Json {
  const podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution: [ownPods(app, HOSTNAME)] };
  return { affinity: { podAntiAffinity } };
}

function preferredAntiAffinity(app: string): Json {
  const terms = [{ weight: 100, podAffinityTerm: ownPods(app, HOSTNAME) }];
  return { affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms } } };
}

const MIXED_CONSTRAINTS: ((app: string) => Json)[] = [
  () => ({}),
  () => ({ nodeSelector: { disk: 'ssd' } }),
  requiredSpread,
  requiredAntiAffinity,
  preferredAntiAffinity,
];

/** No two workloads ask for the same, and four in five are constrained. */
function mix({ replicas, workloads }: Size): Manifest[] {
  return Array.from({ length: workloads }, (_, index) => {
    const name = `app-${index}`;
    const requests = { cpu: `${50 + 3 * index}m`, memory: `${128 + 64 * (index % 23)}Mi` };
    const constraints = MIXED_CONSTRAINTS[index % MIXED_CONSTRAINTS.length]!(name);
    return replicaSet(name, Math.ceil(replicas / workloads), constraints, requests);
  });
}

const REQUIRED_RATIO = 100;

function spreadOver(topologyKey: string): BenchCase {
  return {
    requiredRatio: REQUIRED_RATIO,
    workloads: ({ replicas }) => [replicaSet('web', replicas, requiredSpread('web', topologyKey))],
  };
}

export const CASES: Record<string, BenchCase> = {
  replicas: { requiredRatio: REQUIRED_RATIO, workloads: ({ replicas }) => [replicaSet('web', replicas)] },
  mix: { workloads: mix },
  spread: spreadOver(ZONE),
  'host-spread': spreadOver(HOSTNAME),
  'anti-affinity': {
    requiredRatio: REQUIRED_RATIO,
    // Half the replicas, and never more than there is room for.
    workloads: ({ nodes, replicas }) => [
      replicaSet('web', Math.min(nodes, Math.ceil(replicas / 2)), requiredAntiAffinity('web')),
    ],
  },
};
