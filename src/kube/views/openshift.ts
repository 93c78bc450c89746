import {
  anyMap,
  count,
  flag,
  integer,
  intOrPercent,
  list,
  record,
  section,
  text,
  type Infer,
} from '../shape.js';
import { conditions, labelSelector, objectFields } from './meta.js';

const release = record({ version: text, image: text, force: flag });

export const clusterVersion = record({
  ...objectFields,
  spec: section({
    clusterID: text,
    channel: text,
    desiredUpdate: release,
    overrides: list(record({ kind: text, group: text, namespace: text, name: text, unmanaged: flag })),
  }),
  status: section({
    desired: release,
    history: list(
      record({ state: text, version: text, image: text, startedTime: text, completionTime: text }),
    ),
    availableUpdates: list(release),
    conditions,
  }),
});

export const clusterOperator = record({
  ...objectFields,
  status: section({
    conditions,
    versions: list(record({ name: text, version: text })),
    relatedObjects: list(record({ group: text, resource: text, namespace: text, name: text })),
  }),
});

export const machineConfigPool = record({
  ...objectFields,
  spec: section({
    paused: flag,
    maxUnavailable: intOrPercent,
    nodeSelector: labelSelector,
    configuration: record({ name: text }),
  }),
  status: section({
    observedGeneration: integer,
    configuration: record({ name: text }),
    machineCount: count,
    updatedMachineCount: count,
    readyMachineCount: count,
    unavailableMachineCount: count,
    degradedMachineCount: count,
    conditions,
  }),
});

export const kubeletConfig = record({
  ...objectFields,
  spec: section({ machineConfigPoolSelector: labelSelector, kubeletConfig: anyMap }),
  status: section({ conditions }),
});

export const scheduler = record({
  ...objectFields,
  spec: section({
    profile: text,
    policy: record({ name: text }),
    defaultNodeSelector: text,
    mastersSchedulable: flag,
  }),
});

export const infrastructure = record({
  ...objectFields,
  status: section({ infrastructureName: text, apiServerURL: text, controlPlaneTopology: text }),
});

export interface ClusterVersion extends Infer<typeof clusterVersion> {}
export interface ClusterOperator extends Infer<typeof clusterOperator> {}
export interface MachineConfigPool extends Infer<typeof machineConfigPool> {}
export interface KubeletConfig extends Infer<typeof kubeletConfig> {}
export interface Scheduler extends Infer<typeof scheduler> {}
export interface Infrastructure extends Infer<typeof infrastructure> {}
