import { flag, int32, list, quantity, record, required, section, text, type Infer } from '../shape.js';
import { labelSelector, objectFields, resourceList, texts } from './meta.js';
import { nodeSelector, resources } from './pod-spec.js';

export const persistentVolume = record({
  ...objectFields,
  spec: section({
    capacity: resourceList,
    accessModes: texts,
    storageClassName: text,
    volumeMode: text,
    claimRef: record({ namespace: text, name: text, uid: text }),
    nodeAffinity: record({ required: nodeSelector }),
    csi: record({ driver: text, volumeHandle: text }),
    awsElasticBlockStore: record({ volumeID: text }),
    gcePersistentDisk: record({ pdName: text }),
    azureDisk: record({ diskName: text }),
  }),
  status: section({ phase: text }),
});

export const claimSpec = section({
  accessModes: texts,
  resources,
  selector: labelSelector,
  storageClassName: text,
  volumeMode: text,
  volumeName: text,
});

export const persistentVolumeClaim = record({
  ...objectFields,
  spec: claimSpec,
  status: section({ phase: text }),
});

export const storageClass = record({
  ...objectFields,
  provisioner: text,
  volumeBindingMode: text,
  allowedTopologies: list(
    record({ matchLabelExpressions: list(record({ key: required(text), values: texts })) }),
  ),
});

export const csiNode = record({
  ...objectFields,
  spec: section({ drivers: list(record({ name: required(text), allocatable: record({ count: int32 }) })) }),
});

export const csiDriver = record({ ...objectFields, spec: section({ storageCapacity: flag }) });

export const csiStorageCapacity = record({
  ...objectFields,
  storageClassName: text,
  nodeTopology: labelSelector,
  capacity: quantity,
  maximumVolumeSize: quantity,
});

export const volumeAttachment = record({
  ...objectFields,
  spec: section({ attacher: text, nodeName: text, source: record({ persistentVolumeName: text }) }),
});

export interface PersistentVolume extends Infer<typeof persistentVolume> {}
export interface PersistentVolumeClaim extends Infer<typeof persistentVolumeClaim> {}
export interface StorageClass extends Infer<typeof storageClass> {}
export interface CSINode extends Infer<typeof csiNode> {}
export interface CSIDriver extends Infer<typeof csiDriver> {}
export interface CSIStorageCapacity extends Infer<typeof csiStorageCapacity> {}
export interface VolumeAttachment extends Infer<typeof volumeAttachment> {}
