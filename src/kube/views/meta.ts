import {
  flag,
  identifier,
  integer,
  interned,
  list,
  map,
  quantity,
  record,
  required,
  seconds,
  text,
  typeName,
  usually,
  type Infer,
} from '../shape.js';

/** A fix sets it only so that a controller looks at the object again. */
export const RETRY_ANNOTATION = 'kubedouble.io/retry';
export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';
/** What a capture has in its place: the names of the fields, without their values. */
export const APPLIED_FIELDS_ANNOTATION = 'kubedouble.io/applied-fields';
/** And who used which API version, where a later release removes that. */
export const API_CLIENTS_ANNOTATION = 'kubedouble.io/api-clients';

export function recordsApply(annotation: string): boolean {
  return (
    annotation === LAST_APPLIED_ANNOTATION ||
    annotation === APPLIED_FIELDS_ANNOTATION ||
    annotation === API_CLIENTS_ANNOTATION
  );
}

export const labels = interned(map(text));
export const texts = list(text);
export const resourceList = map(quantity);

const ownerReference = record({
  apiVersion: text,
  kind: required(text),
  name: required(text),
  uid: text,
  controller: flag,
});

export const metadataFields = {
  name: required(identifier),
  namespace: text,
  generateName: text,
  uid: text,
  resourceVersion: text,
  generation: integer,
  creationTimestamp: text,
  deletionTimestamp: text,
  deletionGracePeriodSeconds: seconds,
  labels,
  annotations: map(text, (key) => !recordsApply(key)),
  ownerReferences: interned(list(ownerReference)),
  finalizers: texts,
};

const metadata = record(metadataFields);

export const objectFields = {
  apiVersion: required(typeName),
  kind: required(typeName),
  metadata: required(metadata),
};

export const anyObject = record(objectFields);

export const requirement = record({ key: required(text), operator: required(text), values: texts });
export const labelSelector = interned(
  record({ matchLabels: map(text), matchExpressions: list(requirement) }),
);

const conditionType = usually(
  ...['Ready', 'Initialized', 'ContainersReady', 'PodScheduled', 'PodReadyToStartContainers'],
  ...['MemoryPressure', 'DiskPressure', 'PIDPressure', 'NetworkUnavailable'],
);

export const conditionFields = {
  type: required(conditionType),
  status: text,
  reason: text,
  message: text,
  lastTransitionTime: text,
};
const condition = record({ ...conditionFields, lastUpdateTime: text, lastHeartbeatTime: text });
export const conditions = list(condition);

export type Labels = Infer<typeof labels>;
export type ResourceList = Infer<typeof resourceList>;
export interface OwnerReference extends Infer<typeof ownerReference> {}
export interface Metadata extends Infer<typeof metadata> {}
export interface KubeObject extends Infer<typeof anyObject> {}
export interface Requirement extends Infer<typeof requirement> {}
export interface LabelSelector extends Infer<typeof labelSelector> {}
export interface Condition extends Infer<typeof condition> {}
