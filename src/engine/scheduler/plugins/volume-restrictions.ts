import { sumOf, unique } from '../../../kube/collections.js';
import { claimNames, isFinished } from '../../../kube/pods.js';
import type { Pod, Volume } from '../../../kube/types.js';
import { resolvable, type FilterPlugin, type PodContext } from '../framework.js';
import type { Resident } from '../node-table.js';
import { isExclusive, mountedClaims } from './claims.js';

const NAME = 'VolumeRestrictions';
const DISK_IN_USE = resolvable(NAME, 'node(s) had no available disk');

/** Whether two inline volumes are the same disk, mounted in a way that cannot be shared. */
function disksClash(left: Volume, right: Volume): boolean {
  const { gcePersistentDisk: gce, awsElasticBlockStore: ebs, iscsi, rbd } = left;
  if (ebs) return ebs.volumeID === right.awsElasticBlockStore?.volumeID;
  if (gce && right.gcePersistentDisk) {
    return (
      gce.pdName === right.gcePersistentDisk.pdName && !(gce.readOnly && right.gcePersistentDisk.readOnly)
    );
  }
  if (iscsi && right.iscsi) return iscsi.iqn === right.iscsi.iqn && !(iscsi.readOnly && right.iscsi.readOnly);
  if (!rbd || !right.rbd) return false;
  const sameImage = rbd.pool === right.rbd.pool && rbd.image === right.rbd.image;
  const sameCluster = !!rbd.monitors?.some((monitor) => right.rbd?.monitors?.includes(monitor));
  return sameImage && sameCluster && !(rbd.readOnly && right.rbd.readOnly);
}

/** A test of whether another pod holds one of this pod's ReadWriteOncePod claims, as the given node now stands. */
function exclusiveClaimHeld(context: PodContext, hasDisks: boolean): ((node: number) => boolean) | undefined {
  const { pod, cluster, table, behaviour } = context;
  if (!behaviour.readWriteOncePod) return undefined;
  const exclusive = mountedClaims(cluster, pod)
    .filter(isExclusive)
    .map(({ name }) => name);
  if (exclusive.length === 0) return undefined;
  const usesOf = (other: Pod): string[] => claimNames(other).filter((name) => exclusive.includes(name));
  const placed = cluster.store
    .listIn('Pod', pod.metadata.namespace)
    .filter((other) => !isFinished(other) && table.numberOf(other.spec.nodeName) !== undefined);
  const heldCount = unique(placed.flatMap(usesOf)).length;
  if (heldCount === 0 && !hasDisks && behaviour.exclusiveClaimSkipsWhenFree) return undefined;
  // Preemption and nominations move pods in the table only. Each such move shifts the count by that pod's uses.
  const before = [...table.residents];
  const usesIn = (residents: readonly Resident[]): number =>
    sumOf(residents, (other) => usesOf(other.pod).length);
  return (node) => heldCount + usesIn(table.residents[node]!) - usesIn(before[node]!) > 0;
}

export const volumeRestrictions: FilterPlugin = {
  name: NAME,
  acrossNodes: true,
  rejectEarly({ pod, cluster, behaviour }) {
    if (!behaviour.missingClaimRejectedEarly) return undefined;
    const missing = mountedClaims(cluster, pod).find(({ claim, ephemeral }) => !claim && !ephemeral);
    return missing && `persistentvolumeclaim "${missing.name}" not found`;
  },
  prepare(context) {
    const { pod, table, behaviour } = context;
    const disks = (pod.spec.volumes ?? []).filter(
      (volume) => volume.gcePersistentDisk ?? volume.awsElasticBlockStore ?? volume.iscsi ?? volume.rbd,
    );
    const isHeld = exclusiveClaimHeld(context, disks.length > 0);
    if (disks.length === 0 && !isHeld) return undefined;
    const claimInUse = resolvable(NAME, behaviour.exclusiveClaimReason);
    const clashes = (used: Volume): boolean => disks.some((disk) => disksClash(disk, used));
    return (node) => {
      if (table.residents[node]!.some((other) => other.pod.spec.volumes?.some(clashes))) return DISK_IN_USE;
      return isHeld?.(node) ? claimInUse : undefined;
    };
  },
};
