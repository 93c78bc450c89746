import type { Json } from '../../src/kube/json.js';
import { Dice } from './dice.js';
import {
  HOSTNAME,
  HOUR_MS,
  NOW_MS,
  ZONE,
  nodeAddress,
  nodeName,
  planWorkloads,
  timestamp,
  zoneOf,
  type ClusterSize,
  type Workload,
} from './plan.js';
import { podOf } from './pods.js';
import { templateOf } from './template.js';
import { objectOf, objectsOf } from './workloads.js';

const FOUNDED_MS = NOW_MS - 2400 * HOUR_MS;
const LISTED_IMAGES = 50;
const NODE_CONDITIONS = [
  ['MemoryPressure', 'False', 'KubeletHasSufficientMemory'],
  ['DiskPressure', 'False', 'KubeletHasNoDiskPressure'],
  ['PIDPressure', 'False', 'KubeletHasSufficientPID'],
  ['Ready', 'True', 'KubeletReady'],
];

interface Image {
  readonly names: string[];
  readonly sizeBytes: number;
}

function imagesByNode(workloads: readonly Workload[], nodeCount: number): Map<string, Image>[] {
  const held = Array.from({ length: nodeCount }, () => new Map<string, Image>());
  for (const workload of workloads.filter(({ fault }) => fault !== 'bad-image' && fault !== 'pending')) {
    const { containers, initContainers = [] } = templateOf(workload).spec;
    for (const { image: name } of [...containers, ...initContainers]) {
      const names = [name, name.replace(/@.*/, ':stable')];
      const image = { names, sizeBytes: new Dice(name).between(2e7, 6e8) };
      for (const node of workload.nodes) held[node]!.set(name, image);
    }
  }
  return held;
}

function nodeOf(index: number, images: Iterable<Image>): Json {
  const name = nodeName(index);
  const dice = new Dice(name);
  const cores = dice.pick([16, 32, 32, 48]);
  const capacity = { cpu: `${cores}`, 'ephemeral-storage': '300Gi', memory: `${4 * cores}Gi`, pods: '110' };
  const labels = {
    'kubernetes.io/arch': 'amd64',
    [HOSTNAME]: name,
    'kubernetes.io/os': 'linux',
    'node-role.kubernetes.io/worker': '',
    'node.kubernetes.io/instance-type': `general-${cores}`,
    'topology.kubernetes.io/region': 'east-1',
    [ZONE]: zoneOf(index),
  };
  const times = { lastHeartbeatTime: timestamp(NOW_MS), lastTransitionTime: timestamp(FOUNDED_MS) };
  return objectOf('v1', 'Node', { labels, name }, FOUNDED_MS, {
    spec: { providerID: `example:///${zoneOf(index)}/i-${dice.hex(17)}` },
    status: {
      addresses: [{ address: nodeAddress(index), type: 'InternalIP' }],
      allocatable: { ...capacity, cpu: `${1000 * cores - 500}m`, memory: `${4 * cores - 2}Gi` },
      capacity,
      conditions: NODE_CONDITIONS.map(([type, status, reason]) => ({ ...times, reason, status, type })),
      images: [...images].sort((left, right) => right.sizeBytes - left.sizeBytes).slice(0, LISTED_IMAGES),
      nodeInfo: {
        architecture: 'amd64',
        bootID: dice.uid(),
        containerRuntimeVersion: 'containerd://2.0.5',
        kubeletVersion: 'v1.33.4',
        machineID: dice.hex(32),
        operatingSystem: 'linux',
        osImage: 'Example Linux 9',
      },
    },
  });
}

/** Every object of a made-up cluster, pods last. One size and seed always give the same objects. */
export function* clusterObjects(size: ClusterSize): Iterable<Json> {
  const workloads = planWorkloads(size);
  for (const [index, images] of imagesByNode(workloads, size.nodes).entries())
    yield nodeOf(index, images.values());
  for (const name of new Set(workloads.map(({ namespace }) => namespace))) {
    const labels = { 'kubernetes.io/metadata.name': name };
    yield objectOf('v1', 'Namespace', { labels, name }, FOUNDED_MS, { status: { phase: 'Active' } });
  }
  yield objectOf('storage.k8s.io/v1', 'StorageClass', { name: 'zonal' }, FOUNDED_MS, {
    provisioner: 'disk.csi.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  yield objectOf('scheduling.k8s.io/v1', 'PriorityClass', { name: 'system-node-critical' }, FOUNDED_MS, {
    value: 2_000_001_000,
  });
  for (const workload of workloads) yield* objectsOf(workload, templateOf(workload));
  for (const workload of workloads) {
    const template = templateOf(workload);
    for (const index of workload.nodes.keys()) yield podOf(workload, template, index, size.nodes);
  }
}
