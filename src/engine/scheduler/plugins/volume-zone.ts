import {
  BETA_REGION_LABEL,
  BETA_ZONE_LABEL,
  labelValue,
  REGION_LABEL,
  ZONE_LABEL,
} from '../../../kube/selectors.js';
import type { Labels } from '../../../kube/types.js';
import type { Behaviour } from '../../../kube/versions.js';
import { unresolvable, type FilterPlugin } from '../framework.js';
import { mountedClaims, type MountedClaim } from './claims.js';

const NAME = 'VolumeZone';
const WRONG_ZONE = unresolvable(NAME, 'node(s) had no available volume zone');
const ZONE_KEYS = [BETA_ZONE_LABEL, BETA_REGION_LABEL, ZONE_LABEL, REGION_LABEL];
const SUCCESSOR_KEYS = new Map([
  [BETA_ZONE_LABEL, ZONE_LABEL],
  [BETA_REGION_LABEL, REGION_LABEL],
]);
/** A regional disk lists its zones in one label value. */
const ZONE_SEPARATOR = '__';

function whyDangling({ claim, volume }: MountedClaim): string | undefined {
  return claim?.spec.volumeName && !volume
    ? `persistentvolume "${claim.spec.volumeName}" not found`
    : undefined;
}

function isInZone(
  volumeLabels: Labels | undefined,
  nodeLabels: Labels | undefined,
  behaviour: Behaviour,
): boolean {
  return ZONE_KEYS.every((key) => {
    const zones = labelValue(volumeLabels, key)?.split(ZONE_SEPARATOR);
    const fallbackKey = (behaviour.volumeZoneReadsSuccessorLabels && SUCCESSOR_KEYS.get(key)) || key;
    return !zones || zones.includes(labelValue(nodeLabels, key) ?? labelValue(nodeLabels, fallbackKey) ?? '');
  });
}

export const volumeZone: FilterPlugin = {
  name: NAME,
  factKey: ({ pod, cluster }) =>
    JSON.stringify(
      mountedClaims(cluster, pod).map(
        (claim) =>
          !!whyDangling(claim) || ZONE_KEYS.map((key) => labelValue(claim.volume?.metadata.labels, key)),
      ),
    ),
  rejectEarly({ pod, cluster, behaviour }) {
    return behaviour.missingVolumeRejectedEarly
      ? mountedClaims(cluster, pod).map(whyDangling).find(Boolean)
      : undefined;
  },
  prepare({ pod, cluster, table, behaviour }) {
    const claims = mountedClaims(cluster, pod);
    if (claims.length === 0) return undefined;
    return (node) => {
      const { labels } = table.nodes[node]!.metadata;
      if (ZONE_KEYS.every((key) => labelValue(labels, key) === undefined)) return undefined;
      for (const claim of claims) {
        const dangling = whyDangling(claim);
        if (dangling) return unresolvable(NAME, dangling);
        if (!isInZone(claim.volume?.metadata.labels, labels, behaviour)) return WRONG_ZONE;
      }
      return undefined;
    };
  },
};
