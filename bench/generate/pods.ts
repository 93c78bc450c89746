import type { Json } from '../../src/kube/json.js';
import { Dice } from './dice.js';
import { HOUR_MS, NOW_MS, nodeAddress, nodeName, timestamp, type Fault, type Workload } from './plan.js';
import type { Container, Template } from './template.js';

const DEFAULT_TOLERATIONS = ['not-ready', 'unreachable'].map((state) => ({
  effect: 'NoExecute',
  key: `node.kubernetes.io/${state}`,
  operator: 'Exists',
  tolerationSeconds: 300,
}));

const NAMESPACE_FILE = { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' }, path: 'namespace' };
const TOKEN_SOURCES = [
  { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
  { configMap: { items: [{ key: 'ca.crt', path: 'ca.crt' }], name: 'kube-root-ca.crt' } },
  { downwardAPI: { items: [NAMESPACE_FILE] } },
];

export function ownedBy(kind: string, name: string, uid: string): Json[] {
  return [{ apiVersion: 'apps/v1', blockOwnerDeletion: true, controller: true, kind, name, uid }];
}

export function revisionOf({ id, name, hash }: Workload): { name: string; uid: string } {
  return { name: `${name}-${hash}`, uid: new Dice(`revision ${id}`).uid() };
}

function identityOf(workload: Workload, index: number, dice: Dice): Json & { labels: Json } {
  const { kind, name, uid, hash } = workload;
  const revision = revisionOf(workload);
  const owner = kind === 'Deployment' ? { kind: 'ReplicaSet', ...revision } : { kind, name, uid };
  // The index keeps the names of a large workload's pods apart.
  const suffix =
    kind === 'StatefulSet' ? index : `${dice.nameSuffix(2)}${index.toString(36).padStart(3, '0')}`;
  const labels = {
    Deployment: { 'pod-template-hash': hash },
    DaemonSet: { 'controller-revision-hash': hash, 'pod-template-generation': '1' },
    StatefulSet: {
      'apps.kubernetes.io/pod-index': `${index}`,
      'controller-revision-hash': revision.name,
      'statefulset.kubernetes.io/pod-name': `${name}-${index}`,
    },
  }[kind];
  const ownerReferences = ownedBy(owner.kind, owner.name, owner.uid);
  return { generateName: `${owner.name}-`, labels, name: `${owner.name}-${suffix}`, ownerReferences };
}

function specOf({ kind, name, nodes, fault }: Workload, { spec }: Template, index: number, dice: Dice): Json {
  const token = `kube-api-access-${dice.nameSuffix(5)}`;
  const mount = { mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', name: token, readOnly: true };
  const withToken = (each: Container): Container => ({
    ...each,
    volumeMounts: [...each.volumeMounts, mount],
  });
  const claim = { name: 'data', persistentVolumeClaim: { claimName: `data-${name}-${index}` } };
  const node = nodeName(nodes[index]!);
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [node] }];
  const pinned = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] } };
  return {
    ...(kind === 'DaemonSet' && { affinity: { nodeAffinity: pinned } }),
    ...spec,
    containers: spec.containers.map(withToken),
    ...(spec.initContainers && { initContainers: spec.initContainers.map(withToken) }),
    enableServiceLinks: true,
    ...(fault !== 'pending' && { nodeName: node }),
    preemptionPolicy: 'PreemptLowerPriority',
    priority: kind === 'DaemonSet' ? 2_000_001_000 : 0,
    tolerations: spec.tolerations ?? DEFAULT_TOLERATIONS,
    volumes: [
      ...(kind === 'StatefulSet' ? [claim] : []),
      ...spec.volumes,
      { name: token, projected: { defaultMode: 420, sources: TOKEN_SOURCES } },
    ],
  };
}

function faultyState(fault: Fault, image: string): Json {
  const down = { ready: false, started: false };
  if (fault === 'bad-image') {
    const message = `Back-off pulling image "${image}": ErrImagePull: manifest unknown`;
    return { ...down, imageID: '', state: { waiting: { message, reason: 'ImagePullBackOff' } } };
  }
  const end =
    fault === 'crash-loop' ? { exitCode: 1, reason: 'Error' } : { exitCode: 137, reason: 'OOMKilled' };
  const times = { finishedAt: timestamp(NOW_MS - 60_000), startedAt: timestamp(NOW_MS - 80_000) };
  const waiting = { message: 'back-off 5m0s restarting failed container=main', reason: 'CrashLoopBackOff' };
  return { ...down, lastState: { terminated: { ...end, ...times } }, restartCount: 41, state: { waiting } };
}

function condition(type: string, isTrue: boolean, timeMs: number): Json {
  const status = isTrue ? 'True' : 'False';
  return { lastProbeTime: null, lastTransitionTime: timestamp(timeMs), status, type };
}

function pendingStatus(nodeCount: number, createdMs: number): Json {
  const none = `0/${nodeCount} nodes are available: ${nodeCount}`;
  const message = `${none} node(s) didn't match Pod's node affinity/selector. preemption: ${none} Preemption is not helpful for scheduling.`;
  const conditions = [{ ...condition('PodScheduled', false, createdMs), message, reason: 'Unschedulable' }];
  return { conditions, phase: 'Pending', qosClass: 'Burstable' };
}

function runningStatus({ fault }: Workload, { spec }: Template, createdMs: number, dice: Dice): Json {
  const startedMs = createdMs + 1000 * dice.between(2, 20);
  const startedAt = timestamp(startedMs);
  const statusOf = ({ name, image }: Container, state: Json): Json => ({
    containerID: `containerd://${dice.hex(64)}`,
    image,
    imageID: image,
    lastState: {},
    name,
    ready: true,
    restartCount: 0,
    started: 'running' in state,
    state,
    ...(fault && name === 'main' && faultyState(fault, image)),
  });
  const terminated = { exitCode: 0, finishedAt: startedAt, reason: 'Completed', startedAt };
  return {
    conditions: [
      condition('PodReadyToStartContainers', true, startedMs),
      condition('Initialized', true, startedMs),
      condition('Ready', !fault, startedMs + 15_000),
      condition('ContainersReady', !fault, startedMs + 15_000),
      condition('PodScheduled', true, createdMs),
    ],
    containerStatuses: spec.containers.map((each) => statusOf(each, { running: { startedAt } })),
    ...(spec.initContainers && {
      initContainerStatuses: spec.initContainers.map((each) => statusOf(each, { terminated })),
    }),
    phase: fault === 'bad-image' ? 'Pending' : 'Running',
    qosClass: 'Burstable',
    startTime: timestamp(createdMs),
  };
}

export function podOf(workload: Workload, template: Template, index: number, nodeCount: number): Json {
  const dice = new Dice(`pod ${workload.id} ${index}`);
  const createdMs = workload.createdMs + dice.between(0, 24 * HOUR_MS);
  const identity = identityOf(workload, index, dice);
  const hostIP = nodeAddress(workload.nodes[index]!);
  const podIP = `10.${dice.between(128, 250)}.${dice.between(0, 255)}.${dice.between(2, 250)}`;
  const network = [{ name: 'overlay', interface: 'eth0', ips: [podIP], mac: dice.hex(12), default: true }];
  const networkStatus = { 'k8s.v1.cni.cncf.io/network-status': JSON.stringify(network, null, 4) };
  const isPending = workload.fault === 'pending';
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      annotations: {
        ...template.metadata.annotations,
        ...(!isPending && { 'example.com/pod-address': `${podIP}/32`, ...networkStatus }),
      },
      creationTimestamp: timestamp(createdMs),
      ...identity,
      labels: { ...template.metadata.labels, ...identity.labels },
      namespace: workload.namespace,
      resourceVersion: `${dice.between(1e6, 9e7)}`,
      uid: dice.uid(),
    },
    spec: specOf(workload, template, index, dice),
    status: isPending
      ? pendingStatus(nodeCount, createdMs)
      : { ...runningStatus(workload, template, createdMs, dice), hostIP, podIP, podIPs: [{ ip: podIP }] },
  };
}
