import { isAtLeast, type KubeVersion } from './versions.js';

/** One version of a built-in kind's API, and the releases that serve it by default. */
export interface ServedApi {
  readonly apiVersion: string;
  readonly kind: string;
  /** Absent if it is older than any release that the double plays. */
  readonly since?: string;
  /** The first release without it. */
  readonly removedIn?: string;
  /** The API version to use in its place, if there is one. */
  readonly replacement?: string;
}

type Row = readonly [apiVersion: string, kinds: string, release: string, replacement?: string];

const WORKLOADS = 'Deployment DaemonSet ReplicaSet';
const WEBHOOKS = 'MutatingWebhookConfiguration ValidatingWebhookConfiguration';
const FLOWS = 'FlowSchema PriorityLevelConfiguration';
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io';
const REVIEWS = 'LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview';

/** A beta version whose successor is `v1` of the same group. */
function graduated(group: string, kinds: string, release: string): Row {
  return [`${group}/v1beta1`, kinds, release, `${group}/v1`];
}

const REMOVED: readonly Row[] = [
  ['extensions/v1beta1', WORKLOADS, '1.16', 'apps/v1'],
  ['extensions/v1beta1', 'NetworkPolicy', '1.16', 'networking.k8s.io/v1'],
  ['extensions/v1beta1', 'PodSecurityPolicy', '1.16'],
  graduated('apps', 'Deployment StatefulSet', '1.16'),
  ['apps/v1beta2', `${WORKLOADS} StatefulSet`, '1.16', 'apps/v1'],
  ['extensions/v1beta1', 'Ingress', '1.22', 'networking.k8s.io/v1'],
  graduated('networking.k8s.io', 'Ingress IngressClass', '1.22'),
  graduated('admissionregistration.k8s.io', WEBHOOKS, '1.22'),
  graduated('apiextensions.k8s.io', 'CustomResourceDefinition', '1.22'),
  graduated('apiregistration.k8s.io', 'APIService', '1.22'),
  graduated('authentication.k8s.io', 'TokenReview', '1.22'),
  graduated('authorization.k8s.io', REVIEWS, '1.22'),
  graduated('certificates.k8s.io', 'CertificateSigningRequest', '1.22'),
  graduated('coordination.k8s.io', 'Lease', '1.22'),
  graduated('rbac.authorization.k8s.io', 'ClusterRole ClusterRoleBinding Role RoleBinding', '1.22'),
  graduated('scheduling.k8s.io', 'PriorityClass', '1.22'),
  graduated('storage.k8s.io', 'CSIDriver CSINode StorageClass VolumeAttachment', '1.22'),
  graduated('batch', 'CronJob', '1.25'),
  graduated('discovery.k8s.io', 'EndpointSlice', '1.25'),
  graduated('events.k8s.io', 'Event', '1.25'),
  graduated('node.k8s.io', 'RuntimeClass', '1.25'),
  graduated('policy', 'PodDisruptionBudget', '1.25'),
  ['policy/v1beta1', 'PodSecurityPolicy', '1.25'],
  ['autoscaling/v2beta1', 'HorizontalPodAutoscaler', '1.25', 'autoscaling/v2'],
  ['autoscaling/v2beta2', 'HorizontalPodAutoscaler', '1.26', 'autoscaling/v2'],
  graduated(FLOW_CONTROL, FLOWS, '1.26'),
  graduated('storage.k8s.io', 'CSIStorageCapacity', '1.27'),
  [`${FLOW_CONTROL}/v1beta2`, FLOWS, '1.29', `${FLOW_CONTROL}/v1`],
  [`${FLOW_CONTROL}/v1beta3`, FLOWS, '1.32', `${FLOW_CONTROL}/v1`],
];

/** Here the replacement is what older releases serve. */
const ADDED: readonly Row[] = [
  ['batch/v1', 'CronJob', '1.21', 'batch/v1beta1'],
  ['policy/v1', 'PodDisruptionBudget', '1.21', 'policy/v1beta1'],
  ['discovery.k8s.io/v1', 'EndpointSlice', '1.21', 'discovery.k8s.io/v1beta1'],
  ['autoscaling/v2', 'HorizontalPodAutoscaler', '1.23', 'autoscaling/v2beta2'],
  ['storage.k8s.io/v1', 'CSIStorageCapacity', '1.24', 'storage.k8s.io/v1beta1'],
  [`${FLOW_CONTROL}/v1`, FLOWS, '1.29'],
  ['admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding', '1.30'],
  ['networking.k8s.io/v1', 'IPAddress ServiceCIDR', '1.33'],
  ['resource.k8s.io/v1', 'DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice', '1.34'],
  ['storage.k8s.io/v1', 'VolumeAttributesClass', '1.34'],
];

function apisIn(rows: readonly Row[], field: 'since' | 'removedIn'): ServedApi[] {
  return rows.flatMap(([apiVersion, kinds, release, replacement]) =>
    kinds.split(' ').map((kind) => ({ apiVersion, kind, [field]: release, replacement })),
  );
}

const APIS = [...apisIn(REMOVED, 'removedIn'), ...apisIn(ADDED, 'since')];

/** The APIs that a release no longer serves, or does not yet. */
export function unservedApis(version: KubeVersion, onlyKind?: string): ServedApi[] {
  return APIS.filter(
    ({ kind, since, removedIn }) =>
      kind === (onlyKind ?? kind) &&
      (removedIn ? isAtLeast(version, removedIn) : !isAtLeast(version, since!)),
  );
}

/** The APIs that go after one release, up to and with another. */
export function removedApis(from?: KubeVersion, to?: KubeVersion): ServedApi[] {
  return APIS.filter(
    ({ removedIn }) =>
      removedIn && !(from && isAtLeast(from, removedIn)) && (!to || isAtLeast(to, removedIn)),
  );
}
