/** A field is unread where it is `true`, and has unread fields within it otherwise. A list stands for its items. */
export interface FieldTree {
  readonly [key: string]: FieldTree | true;
}

function unread(names: string): FieldTree {
  return Object.fromEntries(names.split(' ').map((name) => [name, true]));
}

const container = unread(
  'args command env envFrom securityContext terminationMessagePath terminationMessagePolicy volumeMounts',
);
const containerStatus = unread('containerID user volumeMounts');
const podSpec: FieldTree = {
  ...unread(
    'dnsPolicy enableServiceLinks imagePullSecrets securityContext serviceAccount serviceAccountName',
  ),
  containers: container,
  initContainers: container,
  volumes: unread('configMap downwardAPI hostPath projected secret'),
};

/** The bulk of pods and workloads, which no view holds. A field that is added to a view must leave this list. */
export const UNREAD_FIELDS: FieldTree = {
  metadata: unread('managedFields'),
  spec: { ...podSpec, template: { spec: podSpec } },
  status: {
    ...unread('hostIP hostIPs podIP podIPs'),
    conditions: unread('lastProbeTime'),
    containerStatuses: containerStatus,
    initContainerStatuses: containerStatus,
  },
};

/** The kinds whose views are the same without those fields. */
export const THINNED_KINDS: ReadonlySet<unknown> = new Set([
  'Pod',
  'Node',
  'Deployment',
  'ReplicaSet',
  'StatefulSet',
  'DaemonSet',
  'Job',
]);
