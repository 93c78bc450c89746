import { InputError } from './errors.js';

export interface KubeVersion {
  readonly minor: number;
  /** Null where only the minor is known; the newest patch is then assumed. */
  readonly patch: number | null;
}

export const OLDEST_MINOR = 20;
export const NEWEST_MINOR = 36;
/** Assumed where the source does not say: the newest that was compared with real binaries. */
export const DEFAULT_VERSION: KubeVersion = { minor: 34, patch: 3 };
/** The minors whose real scheduler the lab compares with. */
export const VERIFIED_MINORS: ReadonlySet<number> = new Set([20, 21, 22, 23, 24, 25, 29, 30, 31, 32, 33, 34]);

/** OpenShift 4.y carries Kubernetes 1.(y+13). */
const OPENSHIFT_MINOR_OFFSET = 13;
const OPENSHIFT_5_FIRST_MINOR = 36;

/** Reads `1.29`, `v1.21.1+051ac4f` or an OpenShift version such as `4.14.1`. */
export function tryParseVersion(text: string | null | undefined): KubeVersion | undefined {
  const [, major, minor, patch] = /^v?([1345])\.(\d{1,4})(?:\.(\d{1,6}))?(?:$|[-+])/.exec(text ?? '') ?? [];
  if (major === undefined) return undefined;
  if (major === '1') return { minor: Number(minor), patch: patch === undefined ? null : Number(patch) };
  const offset = { '3': 0, '4': OPENSHIFT_MINOR_OFFSET, '5': OPENSHIFT_5_FIRST_MINOR }[major]!;
  return { minor: Number(minor) + offset, patch: null };
}

export function parseVersion(text: string): KubeVersion {
  const version = tryParseVersion(text);
  if (version) return version;
  throw new InputError(`${JSON.stringify(text)} is not a Kubernetes version such as 1.29 or 1.34.3`);
}

export function formatVersion({ minor, patch }: KubeVersion): string {
  return patch === null ? `1.${minor}` : `1.${minor}.${patch}`;
}

export function isAtLeast(version: KubeVersion, first: string): boolean {
  const { minor, patch } = parseVersion(first);
  return version.minor > minor || (version.minor === minor && (version.patch ?? Infinity) >= (patch ?? 0));
}

type Row<T> = (version: KubeVersion) => T;

/** A value, then each version that changed it, oldest first. */
function history<T>(oldest: T, changes: Record<string, NoInfer<T>>): Row<T> {
  return (version) => Object.entries(changes).findLast(([first]) => isAtLeast(version, first))?.[1] ?? oldest;
}

/** True from `first` on, and in each older minor from the patch that the change was backported to. */
function from(first: string, ...backports: string[]): Row<boolean> {
  return (version) =>
    isAtLeast(version, first) ||
    backports.some((patch) => parseVersion(patch).minor === version.minor && isAtLeast(version, patch));
}

function before(first: string, ...backports: string[]): Row<boolean> {
  return (version) => !from(first, ...backports)(version);
}

function both(left: Row<boolean>, right: Row<boolean>): Row<boolean> {
  return (version) => left(version) && right(version);
}

export type SchedulerConfigVersion = 'v1beta1' | 'v1beta2' | 'v1beta3' | 'v1';

const RETENTION = 'persistentVolumeClaimRetentionPolicy';
const FILTERED_OUT = 'node is filtered out by the prefilter result';

/** Everything that differs by version. No other code compares version numbers. */
const BEHAVIOUR = {
  // Scheduler: configuration. Default plugins and weights follow this API version, or that of a config file.
  schedulerConfigVersion: history<SchedulerConfigVersion>('v1beta1', {
    '1.22': 'v1beta2',
    '1.23': 'v1beta3',
    '1.25': 'v1',
  }),
  highUtilizationDropsBalanced: from('1.21'),
  schedulingGates: from('1.27'),

  // What a pod asks for.
  sidecars: from('1.29'),
  runningSidecarsScored: from('1.32'),
  overheadCpuScoredInCores: before('1.27'),
  fitScoreIgnoresOverhead: both(from('1.22'), before('1.24')),
  fitScoreIgnoresPodLevel: from('1.34'),
  zeroInitRequestDropped: before('1.22'),
  sidecarHostPorts: from('1.34'),
  statusResourcesCount: from('1.33'),
  podLevelResources: from('1.34'),
  podLevelStatusResourcesCount: from('1.36'),
  affinityNamespaceSelector: from('1.22'),
  affinityMatchLabelKeys: from('1.31'),
  spreadInclusionPolicies: from('1.26'),
  spreadMinDomains: from('1.27'),
  spreadMatchLabelKeys: from('1.27'),
  readWriteOncePod: from('1.27'),

  // Filters.
  nominatedNodeFirst: from('1.22'),
  everyFilterGivesReasons: both(from('1.24'), before('1.26.1', '1.24.10', '1.25.6')),
  nodeNamesNarrowSearch: from('1.24'),
  oneContradictoryTermRejects: before('1.27'),
  localVolumesNarrowSearch: both(from('1.27'), before('1.31.3', '1.29.11', '1.30.7')),
  narrowingNeedsEveryNode: both(from('1.24'), before('1.29.5', '1.27.14', '1.28.10')),
  spreadFilterCountsWholeDomains: before('1.24'),
  podAffinityFilterSkips: from('1.27'),
  namespaceSelectorAlsoTriedOnNoLabels: both(from('1.34'), before('1.37')),
  lostClaimRejectedEarly: from('1.23'),
  zeroExtendedRequestIgnored: from('1.26'),
  zeroCoreRequestIgnored: from('1.28'),
  oversizedRequestUnresolvable: from('1.34'),
  volumeAttachmentsCount: from('1.32'),
  missingClaimRejectedEarly: from('1.27'),
  missingVolumeRejectedEarly: from('1.27'),
  volumeZoneReadsSuccessorLabels: from('1.29'),
  emptySpreadSelectorCountsNothing: from('1.27'),
  firstFeasibleWithoutScoring: from('1.30'),
  exclusiveClaimSkipsWhenFree: from('1.28'),
  deviceClassesServeResources: from('1.36'),
  nodeDeclaredFeatures: from('1.36'),

  // Preemption.
  victimsSortedByImportance: from('1.31.3'),
  waitsOnlyForPreemptedPods: from('1.27'),
  emptyNarrowingTriesPreemption: before('1.30'),
  earlyRejectionTriesPreemption: both(from('1.26'), before('1.28.2', '1.26.9', '1.27.6')),

  // Scores.
  zeroAllocatableSkipped: from('1.22'),
  balancedFormula: history<'difference' | 'deviation' | 'improvement'>('difference', {
    '1.22': 'deviation',
    '1.36': 'improvement',
  }),
  overcommitClamped: from('1.21.3', '1.20.9'),
  ratioUtilizationRoundsUp: before('1.22'),
  balancedSkipsBestEffort: from('1.33'),
  imageLocalityInitContainers: from('1.30'),
  imageLocalityVolumes: history<'ignored' | 'summed' | 'counted'>('ignored', {
    '1.36': 'summed',
    '1.37': 'counted',
  }),
  podAffinityRangeFromZero: before('1.21'),
  defaultSpreadNeedsAllKeys: before('1.22.5', '1.20.14', '1.21.8'),
  defaultSpreadFollowsOwner: from('1.22'),
  spreadScoreRounded: from('1.24'),
  nodeAffinityScoreSkips: from('1.30'),
  volumeBindingScoreSkips: from('1.30'),
  storageCapacityScored: from('1.37'),
  irrelevantScoresSkip: from('1.28'),

  // What the API server takes. The API versions that it serves are in `served-apis.ts`.
  /** The wire schema has every field of these releases. */
  everyFieldKnown: both(from('1.25'), before('1.35')),
  anyVariableName: from('1.32'),
  tolerationsMayCompare: from('1.35'),
  zoneInScheduleRefused: from('1.29'),
  claimsRecoverFromExpansion: from('1.32'),
  /** A waiting pod is tried again only on the events that its plugins ask for. */
  queueingHints: from('1.32'),
  statefulSetServiceChecked: from('1.33'),
  statefulSetPodsChecked: from('1.34'),
  statefulSetMutableFields: history(['replicas', 'template', 'updateStrategy'], {
    '1.22': ['replicas', 'template', 'updateStrategy', 'minReadySeconds'],
    '1.23': ['replicas', 'template', 'updateStrategy', RETENTION, 'minReadySeconds'],
    '1.26': ['replicas', 'ordinals', 'template', 'updateStrategy', RETENTION, 'minReadySeconds'],
    '1.31': [
      'replicas',
      'ordinals',
      'template',
      'updateStrategy',
      'revisionHistoryLimit',
      RETENTION,
      'minReadySeconds',
    ],
  }),

  // Controllers.
  daemonSetSurge: from('1.22'),
  daemonSetOldPodsUseBudget: history(true, {
    '1.21': false,
    '1.28.15': true,
    '1.29': false,
    '1.29.10': true,
    '1.30': false,
    '1.30.6': true,
  }),
  scaleDownByCostAndLogAge: from('1.22'),
  scalingMessage: history('to TO', { '1.25': 'to TO from FROM', '1.32': 'from FROM to TO' }),
  firstScalingMessage: history('to TO', { '1.32': 'from FROM to TO' }),
  statefulSetCountsAvailable: from('1.22'),
  statefulSetMinReady: from('1.23'),
  podIndexLabel: from('1.28'),
  budgetsIgnoreOwnerlessPods: from('1.22'),
  unhealthyPodEvictionPolicy: from('1.27'),
  disruptionTargetCondition: from('1.26'),
  nodeMonitorGraceSeconds: history(40, { '1.32': 50 }),

  // Jobs. An API server drops the fields that it does not know, and the controller then never sees them.
  jobsIndexedAndSuspended: from('1.22'),
  jobCountsReady: from('1.24'),
  jobTrackingFinalizer: from('1.25'),
  jobPodFailurePolicy: from('1.26'),
  jobLabelsPrefixed: from('1.27'),
  jobMaxBackOffSeconds: history(360, { '1.28': 600 }),
  jobReplacementPolicy: from('1.29'),
  jobLimitPerIndex: from('1.29'),
  jobSuccessPolicy: from('1.31'),
  jobEndsAfterItsPods: from('1.31'),
  cronJobTimeZone: from('1.25'),
  cronJobStampsSchedule: from('1.28'),

  // FailedScheduling text.
  selectorReason: history("node(s) didn't match Pod's node affinity", {
    '1.21': "node(s) didn't match Pod's node affinity/selector",
  }),
  taintReason: history("node(s) had taint {KEY: VALUE}, that the pod didn't tolerate", {
    '1.24': 'node(s) had untolerated taint {KEY: VALUE}',
    '1.34.2': 'node(s) had untolerated taint(s)',
  }),
  nodeNameReason: history("node(s) didn't match the requested hostname", {
    '1.21': "node(s) didn't match the requested node name",
  }),
  podAffinityUmbrellaReason: history("node(s) didn't match pod affinity/anti-affinity", {
    '1.21': "node(s) didn't match pod affinity/anti-affinity rules",
    '1.22': '',
  }),
  volumeAffinityReason: history('node(s) had volume node affinity conflict', {
    '1.33': "node(s) didn't match PersistentVolume's node affinity",
  }),
  missingVolumeReason: history('pvc(s) bound to non-existent pv(s)', {
    '1.23': 'node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)',
  }),
  exclusiveClaimReason: history(
    'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode',
    {
      '1.34':
        'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
    },
  ),
  narrowedOutReason: history('', {
    '1.27.14': FILTERED_OUT,
    '1.27.15': '',
    '1.28.10': FILTERED_OUT,
    '1.28.11': '',
    '1.29.5': FILTERED_OUT,
    '1.29.6': '',
    '1.30': FILTERED_OUT,
    '1.30.2': '',
    '1.32': "node(s) didn't satisfy plugin(s) [NodeAffinity]",
  }),
  earlyRejectionUncounted: from('1.26'),
  preemptionInMessage: from('1.24'),
  preemptionMessageEnd: history('', { '1.26': '.', '1.29': '' }),
  /** In place of the preemption part, DynamicResources reports that it never saw the pod. */
  earlyRejectionSuffix: history('', { '1.34': 'not found' }),
  preemptionMessagePrefix: history('', { '1.34': 'no new claims to deallocate, ', '1.37': '' }),

  // Admission: webhooks and policies.
  webhookCallFailure: history('', { '1.23': 'failed to call webhook: ' }),
  admissionPolicies: from('1.30'),

  // kubectl.
  sysadminDebugProfile: from('1.30'),

  // Kubelet: images.
  pinnedImages: from('1.23'),
  sandboxImageProtected: before('1.29'),
  startupImagesWaitMinAge: from('1.29'),
  imageMaximumAge: from('1.30'),
  maximumAgeKeepsGcOn: from('1.36'),
  imageVolumesInUse: from('1.35'),
  freeDiskSpaceFailedMessage: history(
    'failed to garbage collect required amount of images. Wanted to free WANTED bytes, but freed FREED bytes',
    {
      '1.26':
        'Failed to garbage collect required amount of images. Attempted to free WANTED bytes, but only found FREED bytes eligible to free.',
      '1.35':
        "Insufficient free disk space on the node's image filesystem (USAGE% of CAPACITY used). Failed to free sufficient space by deleting unused images (freed FREED bytes). Investigate disk usage, as it could be used by active images, logs, volumes, or other data.",
    },
  ),

  // Admission.
  podSecurityAdmission: from('1.23'),
  quotaNamesContainers: from('1.24'),
  podLimitRangeSumsWhatIsStated: from('1.27'),
  restrictedV2Constraint: from('4.11'),

  // Kubelet: pods.
  backOffNamesContainer: from('1.26'),
  admissionChecksTaints: from('1.25'),
  admissionGivesCause: from('1.32'),
  evictionGivesFigures: from('1.27'),
  rejectionPrefix: history('Pod ', { '1.26': 'Pod was rejected: ' }),

  // Volumes.
  outOfServiceTaint: from('1.26'),
  defaultClassIsRetroactive: from('1.26'),

  // OpenShift. These follow the release that its operators run, which in an update is ahead of the nodes.
  waitingNodesTainted: from('4.10'),
  overridesStopPatchUpdates: before('4.22'),
  updatesToOpenShift5: from('4.22'),
  arbiterTakesTurns: from('4.23'),
};

export type Behaviour = { readonly [K in keyof typeof BEHAVIOUR]: ReturnType<(typeof BEHAVIOUR)[K]> };

const resolved = new Map<string, Behaviour>();

/** The same version always gives the same object, so caches can be keyed by it. */
export function behaviourOf(version: KubeVersion): Behaviour {
  const key = formatVersion(version);
  if (!resolved.has(key)) {
    const rows = Object.entries(BEHAVIOUR).map(([name, row]) => [name, row(version)]);
    resolved.set(key, Object.fromEntries(rows) as Behaviour);
  }
  return resolved.get(key)!;
}
