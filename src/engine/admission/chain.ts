import type { Pod } from '../../kube/kinds/pod.js';
import type { Cluster } from '../core/cluster.js';
import { COSTS } from '../core/work.js';
import { defaultStorageClass } from './default-storage-class.js';
import { defaultTolerationSeconds } from './default-toleration-seconds.js';
import { limitRanger } from './limit-ranger.js';
import { namespaceLifecycle } from './namespace-lifecycle.js';
import type { AdmissionPlugin, AdmissionRequest } from './plugin.js';
import { podNodeEnvironment } from './pod-node-environment.js';
import { mutatingPolicies } from './policies/mutating-policies.js';
import { validatingPolicies } from './policies/policies.js';
import { podSecurity } from './pod-security/pod-security.js';
import { priority } from './priority.js';
import { resourceQuota } from './quota/resource-quota.js';
import type { Refusal } from './refusal.js';
import { runtimeClass } from './runtime-class.js';
import { mutatingWebhooks, validatingWebhooks } from './webhooks/webhooks.js';
import { securityContextConstraint } from './security-context-constraints/security-context-constraint.js';
import { serviceAccount } from './service-account.js';

/** In upstream's order, which decides whose refusal is heard. */
const PLUGINS: readonly AdmissionPlugin[] = [
  namespaceLifecycle,
  limitRanger,
  serviceAccount,
  podSecurity,
  priority,
  defaultTolerationSeconds,
  defaultStorageClass,
  runtimeClass,
  podNodeEnvironment,
  securityContextConstraint,
  mutatingPolicies,
  mutatingWebhooks,
  validatingPolicies,
  validatingWebhooks,
  resourceQuota,
];

/** The kinds whose changes can change what admission answers. */
export const ADMISSION_KINDS = [...new Set(PLUGINS.flatMap(({ reads }) => reads))];

/** The first phase, after defaults and before the object is validated. It changes `request.object`. */
export function mutate(cluster: Cluster, request: AdmissionRequest): void {
  cluster.work.add(COSTS.admission);
  for (const plugin of PLUGINS) plugin.mutate?.(cluster, request);
}

/** The second phase, after the object has its name and has been validated. */
export function validate(cluster: Cluster, request: AdmissionRequest): void {
  for (const plugin of PLUGINS) plugin.validate?.(cluster, request);
}

/** For one more copy of a pod that has passed both phases. */
export function recheck(cluster: Cluster, pod: Pod): void {
  for (const plugin of PLUGINS) plugin.recheck?.(cluster, pod);
}

/** Whether a refusal that the real cluster recorded need no longer be believed. */
export function isSuperseded(cluster: Cluster, recorded: Refusal, namespace: string | undefined): boolean {
  return (
    PLUGINS.find(({ name }) => name === recorded.plugin)?.supersedes?.(cluster, recorded, namespace) ?? false
  );
}
