import {
  anyMap,
  count,
  flag,
  int32,
  integer,
  interned,
  intOrText,
  list,
  orElse,
  record,
  required,
  seconds,
  text,
  type Infer,
} from '../shape.js';
import { labels, labelSelector, requirement, resourceList, texts } from './meta.js';

export const TOKEN_VOLUME_PREFIX = 'kube-api-access-';

export const resources = record({ requests: resourceList, limits: resourceList });

const probe = record({
  exec: record({ command: texts }),
  httpGet: record({ path: text, port: intOrText, scheme: text }),
  tcpSocket: record({ port: intOrText }),
  grpc: record({ port: int32 }),
  initialDelaySeconds: count,
  periodSeconds: count,
  timeoutSeconds: count,
  successThreshold: count,
  failureThreshold: count,
  terminationGracePeriodSeconds: seconds,
});

const configSource = record({ name: text, optional: flag });
const configKey = record({ name: text, key: text, optional: flag });
const configItems = list(record({ key: text }));
const configProjection = record({ name: text, items: configItems, optional: flag });

/** Only those that come from a ConfigMap or Secret. A plain value may be a credential. */
const referringVariables = list(
  record({ name: text, valueFrom: record({ configMapKeyRef: configKey, secretKeyRef: configKey }) }),
  ({ valueFrom }) => !!(valueFrom?.configMapKeyRef ?? valueFrom?.secretKeyRef),
);

const securityContext = interned(
  record({ runAsUser: integer, runAsNonRoot: flag, sysctls: list(record({ name: text })) }),
);

const container = record({
  name: required(text),
  image: text,
  imagePullPolicy: text,
  restartPolicy: text,
  restartPolicyRules: list(record({ action: text })),
  resources,
  ports: list(record({ name: text, containerPort: int32, hostPort: int32, hostIP: text, protocol: text })),
  env: referringVariables,
  envFrom: list(record({ configMapRef: configSource, secretRef: configSource })),
  securityContext,
  startupProbe: probe,
  livenessProbe: probe,
  readinessProbe: probe,
  lifecycle: record({
    preStop: record({ exec: record({ command: texts }), sleep: record({ seconds }) }),
  }),
});

const nodeSelectorTerm = record({ matchExpressions: list(requirement), matchFields: list(requirement) });
export const nodeSelector = record({ nodeSelectorTerms: orElse(list(nodeSelectorTerm), []) });

export const nodeAffinity = record({
  requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
  preferredDuringSchedulingIgnoredDuringExecution: list(
    record({ weight: required(count), preference: orElse(nodeSelectorTerm, {}) }),
  ),
});

const podAffinityTerm = record({
  labelSelector,
  topologyKey: required(text),
  namespaces: texts,
  namespaceSelector: labelSelector,
  matchLabelKeys: texts,
  mismatchLabelKeys: texts,
});

const podAffinity = interned(
  record({
    requiredDuringSchedulingIgnoredDuringExecution: list(podAffinityTerm),
    preferredDuringSchedulingIgnoredDuringExecution: list(
      record({ weight: required(count), podAffinityTerm: required(podAffinityTerm) }),
    ),
  }),
);

export const toleration = record({
  key: text,
  operator: text,
  value: text,
  effect: text,
  tolerationSeconds: seconds,
});

export const spreadConstraint = record({
  maxSkew: required(count),
  topologyKey: required(text),
  whenUnsatisfiable: required(text),
  labelSelector,
  minDomains: count,
  nodeAffinityPolicy: text,
  nodeTaintsPolicy: text,
  matchLabelKeys: texts,
});

const volume = record({
  name: required(text),
  persistentVolumeClaim: record({ claimName: required(text), readOnly: flag }),
  ephemeral: anyMap,
  csi: record({ driver: text }),
  emptyDir: anyMap,
  hostPath: record({ path: text, type: text }),
  image: record({ reference: text }),
  configMap: configProjection,
  secret: record({ secretName: text, items: configItems, optional: flag }),
  projected: interned(
    record({ sources: list(record({ configMap: configProjection, secret: configProjection })) }),
  ),
  gcePersistentDisk: record({ pdName: text, readOnly: flag }),
  awsElasticBlockStore: record({ volumeID: text, readOnly: flag }),
  iscsi: record({ iqn: text, readOnly: flag }),
  rbd: record({ monitors: texts, pool: text, image: text, readOnly: flag }),
});

/** The token's volume always mounts, and its generated name would defeat interning. */
function playsPart(each: Volume): boolean {
  if (!each.projected) return Object.keys(each).length > 1;
  const hasConfig = !!each.projected.sources?.some(({ configMap, secret }) => configMap ?? secret);
  return hasConfig && !each.name.startsWith(TOKEN_VOLUME_PREFIX);
}

export const podSpec = record({
  nodeName: text,
  containers: orElse(interned(list(container)), []),
  initContainers: interned(list(container)),
  overhead: interned(resourceList),
  resources: interned(resources),
  nodeSelector: labels,
  affinity: interned(record({ nodeAffinity, podAffinity, podAntiAffinity: podAffinity })),
  tolerations: interned(list(toleration)),
  topologySpreadConstraints: interned(list(spreadConstraint)),
  volumes: interned(list(volume, playsPart)),
  schedulingGates: list(record({ name: required(text) })),
  resourceClaims: list(anyMap),
  schedulerName: text,
  activeDeadlineSeconds: seconds,
  securityContext,
  serviceAccountName: text,
  runtimeClassName: text,
  priorityClassName: text,
  priority: int32,
  preemptionPolicy: text,
  hostNetwork: flag,
  setHostnameAsFQDN: flag,
  os: interned(record({ name: text })),
  restartPolicy: text,
  terminationGracePeriodSeconds: seconds,
  readinessGates: list(record({ conditionType: text })),
});

export interface Resources extends Infer<typeof resources> {}
export interface Probe extends Infer<typeof probe> {}
export interface Container extends Infer<typeof container> {}
export interface NodeSelectorTerm extends Infer<typeof nodeSelectorTerm> {}
export interface NodeSelector extends Infer<typeof nodeSelector> {}
export interface NodeAffinity extends Infer<typeof nodeAffinity> {}
export interface PodAffinityTerm extends Infer<typeof podAffinityTerm> {}
export interface PodAffinity extends Infer<typeof podAffinity> {}
export interface Toleration extends Infer<typeof toleration> {}
export interface SpreadConstraint extends Infer<typeof spreadConstraint> {}
export interface Volume extends Infer<typeof volume> {}
export interface PodSpec extends Infer<typeof podSpec> {}
