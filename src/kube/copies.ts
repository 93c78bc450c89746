import type { Metadata, Pod, PodSpec } from './types.js';

/**
 * Copies of the parts that each write to a pod replaces. Change one only before it is stored. A field that it
 * lacks is there as undefined, so spreading one over defaults would clear them.
 *
 * Every field is set, so that all copies of a part share a hidden class. They are classes because V8 would see that
 * what a literal makes during loading lives long, and from then on put each passing copy straight into the old space.
 */

type EveryField<T> = Record<keyof T, unknown>;
type PodStatus = Pod['status'];

/** `namespace/name`, or the bare name of a cluster-wide object. */
export function joinedKey(name: string, namespace: string | undefined): string {
  return namespace ? `${namespace}/${name}` : name;
}

export class MetadataCopy implements EveryField<Metadata> {
  declare readonly name: Metadata['name'];
  declare readonly namespace: Metadata['namespace'];
  declare generateName: Metadata['generateName'];
  declare uid: Metadata['uid'];
  declare resourceVersion: Metadata['resourceVersion'];
  declare generation: Metadata['generation'];
  declare creationTimestamp: Metadata['creationTimestamp'];
  declare deletionTimestamp: Metadata['deletionTimestamp'];
  declare deletionGracePeriodSeconds: Metadata['deletionGracePeriodSeconds'];
  declare labels: Metadata['labels'];
  declare annotations: Metadata['annotations'];
  declare ownerReferences: Metadata['ownerReferences'];
  declare finalizers: Metadata['finalizers'];
  #key: string | undefined;

  constructor(from: Metadata) {
    this.name = from.name;
    this.namespace = from.namespace;
    this.generateName = from.generateName;
    this.uid = from.uid;
    this.resourceVersion = from.resourceVersion;
    this.generation = from.generation;
    this.creationTimestamp = from.creationTimestamp;
    this.deletionTimestamp = from.deletionTimestamp;
    this.deletionGracePeriodSeconds = from.deletionGracePeriodSeconds;
    this.labels = from.labels;
    this.annotations = from.annotations;
    this.ownerReferences = from.ownerReferences;
    this.finalizers = from.finalizers;
    this.#key = #key in from ? from.#key : undefined;
  }

  /** Every version of an object gives the very same string, which a map finds without hashing or comparing it. */
  static keyOf(metadata: Metadata): string {
    if (#key in metadata) return (metadata.#key ??= joinedKey(metadata.name, metadata.namespace));
    return joinedKey(metadata.name, metadata.namespace);
  }
}

export class PodSpecCopy implements EveryField<PodSpec> {
  declare nodeName: PodSpec['nodeName'];
  declare containers: PodSpec['containers'];
  declare initContainers: PodSpec['initContainers'];
  declare overhead: PodSpec['overhead'];
  declare resources: PodSpec['resources'];
  declare nodeSelector: PodSpec['nodeSelector'];
  declare affinity: PodSpec['affinity'];
  declare tolerations: PodSpec['tolerations'];
  declare topologySpreadConstraints: PodSpec['topologySpreadConstraints'];
  declare volumes: PodSpec['volumes'];
  declare schedulingGates: PodSpec['schedulingGates'];
  declare resourceClaims: PodSpec['resourceClaims'];
  declare schedulerName: PodSpec['schedulerName'];
  declare activeDeadlineSeconds: PodSpec['activeDeadlineSeconds'];
  declare securityContext: PodSpec['securityContext'];
  declare serviceAccountName: PodSpec['serviceAccountName'];
  declare runtimeClassName: PodSpec['runtimeClassName'];
  declare priorityClassName: PodSpec['priorityClassName'];
  declare priority: PodSpec['priority'];
  declare preemptionPolicy: PodSpec['preemptionPolicy'];
  declare hostNetwork: PodSpec['hostNetwork'];
  declare setHostnameAsFQDN: PodSpec['setHostnameAsFQDN'];
  declare os: PodSpec['os'];
  declare restartPolicy: PodSpec['restartPolicy'];
  declare terminationGracePeriodSeconds: PodSpec['terminationGracePeriodSeconds'];
  declare readinessGates: PodSpec['readinessGates'];

  constructor(from: PodSpec) {
    this.nodeName = from.nodeName;
    this.containers = from.containers;
    this.initContainers = from.initContainers;
    this.overhead = from.overhead;
    this.resources = from.resources;
    this.nodeSelector = from.nodeSelector;
    this.affinity = from.affinity;
    this.tolerations = from.tolerations;
    this.topologySpreadConstraints = from.topologySpreadConstraints;
    this.volumes = from.volumes;
    this.schedulingGates = from.schedulingGates;
    this.resourceClaims = from.resourceClaims;
    this.schedulerName = from.schedulerName;
    this.activeDeadlineSeconds = from.activeDeadlineSeconds;
    this.securityContext = from.securityContext;
    this.serviceAccountName = from.serviceAccountName;
    this.runtimeClassName = from.runtimeClassName;
    this.priorityClassName = from.priorityClassName;
    this.priority = from.priority;
    this.preemptionPolicy = from.preemptionPolicy;
    this.hostNetwork = from.hostNetwork;
    this.setHostnameAsFQDN = from.setHostnameAsFQDN;
    this.os = from.os;
    this.restartPolicy = from.restartPolicy;
    this.terminationGracePeriodSeconds = from.terminationGracePeriodSeconds;
    this.readinessGates = from.readinessGates;
  }
}

export class PodStatusCopy implements EveryField<PodStatus> {
  declare phase: PodStatus['phase'];
  declare reason: PodStatus['reason'];
  declare message: PodStatus['message'];
  declare nominatedNodeName: PodStatus['nominatedNodeName'];
  declare conditions: PodStatus['conditions'];
  declare startTime: PodStatus['startTime'];
  declare qosClass: PodStatus['qosClass'];
  declare initContainerStatuses: PodStatus['initContainerStatuses'];
  declare containerStatuses: PodStatus['containerStatuses'];
  declare resources: PodStatus['resources'];
  declare allocatedResources: PodStatus['allocatedResources'];
  declare extendedResourceClaimStatus: PodStatus['extendedResourceClaimStatus'];

  constructor(from: PodStatus) {
    this.phase = from.phase;
    this.reason = from.reason;
    this.message = from.message;
    this.nominatedNodeName = from.nominatedNodeName;
    this.conditions = from.conditions;
    this.startTime = from.startTime;
    this.qosClass = from.qosClass;
    this.initContainerStatuses = from.initContainerStatuses;
    this.containerStatuses = from.containerStatuses;
    this.resources = from.resources;
    this.allocatedResources = from.allocatedResources;
    this.extendedResourceClaimStatus = from.extendedResourceClaimStatus;
  }
}
