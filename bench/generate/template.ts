import type { Json } from '../../src/kube/json.js';
import { Dice } from './dice.js';
import { HOSTNAME, ZONE, type Workload } from './plan.js';

const WORDS = ['queue', 'retry', 'cache', 'upstream', 'shard', 'trace', 'batch', 'session', 'index', 'lease'];
const SETTINGS = ['timeout', 'size', 'endpoint', 'mode', 'limit', 'interval', 'path', 'level'];
const SIDECARS = ['auth-proxy', 'config-reloader', 'metrics-relay', 'mesh-proxy', 'log-tailer', 'cert-sync'];
/** Containers in a pod, about as often as in an OpenShift cluster. */
const CONTAINER_COUNTS = [...Array<number>(26).fill(1), 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 5, 7];

export interface Container extends Json {
  name: string;
  image: string;
  volumeMounts: Json[];
}

export interface Template {
  readonly metadata: { labels: Record<string, string>; annotations: Record<string, string> };
  readonly spec: Json & {
    containers: Container[];
    initContainers?: Container[];
    tolerations?: Json[];
    volumes: Json[];
  };
}

function imageOf(name: string): string {
  return `registry.example.com/platform/releases/${name}@sha256:${new Dice(name).hex(64)}`;
}

function settingValue(dice: Dice): string {
  const word = dice.pick(WORDS);
  return dice.pick([`${dice.between(1, 900)}s`, 'true', `https://${word}.svc.cluster.local:8443/v1`, word]);
}

function variable(dice: Dice, index: number): Json {
  const name = `${dice.pick(WORDS)}_${dice.pick(SETTINGS)}_${index}`.toUpperCase();
  if (dice.chance(0.75)) return { name, value: settingValue(dice) };
  const fieldRef = { apiVersion: 'v1', fieldPath: dice.pick(['metadata.name', 'spec.nodeName']) };
  const secretKeyRef = { key: dice.pick(SETTINGS), name: `${dice.pick(WORDS)}-credentials` };
  return { name, valueFrom: dice.chance(0.5) ? { fieldRef } : { secretKeyRef } };
}

function script(dice: Dice): string {
  const steps = dice.some(2, dice.chance(0.3) ? 80 : 12, () => {
    const word = dice.pick(WORDS);
    return `if [ -f "/etc/${word}/ready" ]; then\n  echo "$(date -u) ${word}: ${settingValue(dice)}" >&2\nfi\n`;
  });
  return `#!/bin/sh\nset -eu\n\n${steps.join('')}exec /usr/bin/serve "$@"\n`;
}

function probe(dice: Dice, path: string, port: number): Json {
  return {
    failureThreshold: 3,
    httpGet: { path, port, scheme: 'HTTP' },
    initialDelaySeconds: dice.pick([5, 10, 15]),
    periodSeconds: 10,
    successThreshold: 1,
    timeoutSeconds: dice.pick([1, 3, 5]),
  };
}

function container(dice: Dice, name: string, image: string, volumes: Json[], serves = true): Container {
  const port = dice.between(8000, 9900);
  const memoryMi = 32 * dice.between(1, 24);
  const requests = { cpu: `${10 * dice.between(1, 30)}m`, memory: `${memoryMi}Mi` };
  return {
    args: dice.some(1, 7, () => `--${dice.pick(WORDS)}-${dice.pick(SETTINGS)}=${settingValue(dice)}`),
    command: dice.chance(0.25) ? ['/bin/sh', '-c', script(dice)] : [`/usr/bin/${name}`],
    env: dice.some(1, dice.chance(0.08) ? 50 : 5, (index) => variable(dice, index)),
    image,
    imagePullPolicy: 'IfNotPresent',
    ...(serves && dice.chance(0.25) && { livenessProbe: probe(dice, '/healthz', port) }),
    name,
    ...(serves && dice.chance(0.6) && { ports: [{ containerPort: port, protocol: 'TCP' }] }),
    ...(serves && dice.chance(0.35) && { readinessProbe: probe(dice, '/readyz', port) }),
    resources: dice.chance(0.4) ? { limits: { memory: `${2 * memoryMi}Mi` }, requests } : { requests },
    ...(dice.chance(0.5) && { securityContext: { capabilities: { drop: ['ALL'] }, runAsNonRoot: true } }),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    volumeMounts: volumes
      .filter(() => dice.chance(0.7))
      .map((volume) => ({ mountPath: `/etc/${volume.name as string}`, name: volume.name })),
  };
}

function volume(dice: Dice, index: number): Json {
  const name = `${dice.pick(WORDS)}-${index}`;
  return dice.chance(0.5)
    ? { configMap: { defaultMode: 420, name: `${name}-settings` }, name }
    : { name, secret: { defaultMode: 420, secretName: `${name}-tls` } };
}

function placement(dice: Dice, app: string): Json {
  const labelSelector = { matchLabels: { app } };
  const apart = { labelSelector, topologyKey: HOSTNAME };
  const spread = (whenUnsatisfiable: string): Json => ({
    topologySpreadConstraints: [{ labelSelector, maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable }],
  });
  const matchExpressions = [{ key: 'kubernetes.io/arch', operator: 'In', values: ['amd64', 'arm64'] }];
  const onArch = {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
  };
  const preferred = [{ podAffinityTerm: apart, weight: 100 }];
  return dice.pick([
    {},
    {},
    {},
    { nodeSelector: { 'kubernetes.io/os': 'linux' } },
    { affinity: { nodeAffinity: onArch } },
    spread('DoNotSchedule'),
    spread('ScheduleAnyway'),
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } },
    { affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } } },
  ]);
}

const DAEMON_PLACEMENT = {
  priorityClassName: 'system-node-critical',
  tolerations: [{ operator: 'Exists' }],
};

export function templateOf({ id, kind, name, namespace, fault }: Workload): Template {
  const dice = new Dice(`template ${id}`);
  const volumes = dice.some(1, dice.chance(0.15) ? 9 : 3, (index) => volume(dice, index));
  const main = container(dice, 'main', imageOf(`${namespace}/${name}`), volumes);
  const sidecars = SIDECARS.slice(0, dice.pick(CONTAINER_COUNTS) - 1);
  if (fault === 'out-of-memory')
    main.resources = { limits: { memory: '64Mi' }, requests: { memory: '64Mi' } };
  const misplaced = { nodeSelector: { 'kubernetes.io/os': 'linx' } };
  return {
    metadata: {
      annotations: { 'example.com/config-checksum': dice.hex(40) },
      labels: { app: name, 'app.kubernetes.io/part-of': namespace },
    },
    spec: {
      containers: [main, ...sidecars.map((each) => container(dice, each, imageOf(each), volumes))],
      dnsPolicy: 'ClusterFirst',
      ...(dice.chance(0.18) && {
        initContainers: [container(dice, 'setup', imageOf('setup'), volumes, false)],
      }),
      ...(kind === 'DaemonSet' ? DAEMON_PLACEMENT : fault === 'pending' ? misplaced : placement(dice, name)),
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      securityContext: { fsGroup: dice.between(1000, 60_000) },
      serviceAccount: name,
      serviceAccountName: name,
      terminationGracePeriodSeconds: dice.pick([10, 30, 30, 60]),
      volumes,
    },
  };
}
