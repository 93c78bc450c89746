import type { Cluster } from '../../engine/cluster.js';
import { addOnlySureNodes, closeZone } from '../../engine/controllers/node-autoscaler/node-autoscaler.js';
import { settle, settleTimed } from '../../engine/settle.js';
import { ensure } from '../../kube/collections.js';
import { isFinished } from '../../kube/pods.js';
import { SECOND_MS } from '../../kube/time.js';
import type { Gap } from '../../snapshot/coverage.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { assess, type Assessment, type Availability } from '../availability/availability.js';
import { AvailabilityTracker, trackedFork } from '../availability/tracker.js';
import { unshownField } from '../evident-gaps.js';
import type { Ending } from '../grade.js';
import { quotaRaceGaps } from '../quota-races.js';
import { controlPlaneFate, type ControlPlaneFate } from './control-plane.js';
import { hostDataGaps } from './host-data.js';
import { loseNodes } from './lose-nodes.js';
import { amendNodeBound } from './node-bound.js';

export interface OutageRun {
  /** Where it ends. */
  readonly fork: Cluster;
  readonly controlPlane: ControlPlaneFate;
  /** For `grade` or `conclude`. */
  readonly ending: Ending & { readonly assessment: Assessment };
  /** Until the last thing that happens. */
  readonly seconds: number;
}

const settledOrigins = new WeakMap<Cluster, Cluster>();
const ownerGaps = new WeakMap<ObjectSet, Gap[]>();

/** One for all the outages of a cluster. */
function leftAlone(origin: Cluster): Cluster {
  return ensure(settledOrigins, origin, () => {
    const alone = trackedFork(origin);
    settle(alone);
    return alone;
  });
}

/** What the loss of the nodes has done to workloads, on a fork of `cluster` that has settled. */
export function assessLoss(cluster: Cluster, fork: Cluster, nodes: readonly string[]): Assessment {
  return assess(fork, {
    hasSettled: true,
    amend: amendNodeBound(cluster, fork, nodes),
    leftAlone: () => leftAlone(fork.observer(AvailabilityTracker).origin),
  });
}

/** Without a control plane no clock runs, and it does not matter whether there would have been room. */
function withoutControlPlane({ availability }: Assessment): Assessment {
  const reason = 'Nothing replaces its pods while the control plane is down.';
  const stopped = (entry: Availability): Availability => ({
    ...entry,
    secondsDown: null,
    reason: entry.harm && reason,
  });
  return { availability: availability.map(stopped) };
}

/** A StatefulSet does not replace a pod that is still on a lost node, however much room there is. */
function isHeld(fork: Cluster, nodes: readonly string[], { workload, harm }: Availability): boolean {
  if (harm === null || workload.kind !== 'StatefulSet') return false;
  const pods = fork.store.controlledBy('Pod', workload);
  return pods.some((pod) => !isFinished(pod) && nodes.includes(pod.spec.nodeName!));
}

/** Loses the nodes on a fork, and runs it until all is back that ever will be. In lost `zones` no new node starts. */
export function runOutage(
  cluster: Cluster,
  nodes: readonly string[],
  zones: readonly string[] = [],
): OutageRun {
  const fork = trackedFork(cluster);
  const controlPlane = controlPlaneFate(cluster, fork, nodes);
  const failed = controlPlane.stops !== null;
  for (const zone of zones) closeZone(fork, zone);
  // What survives must not rest on a node that may never come. The want of one is then a gap.
  addOnlySureNodes(fork);
  loseNodes(fork, nodes);
  const endMs = failed ? fork.nowMs : settleTimed(fork).lastProgressMs;
  const assessment = assessLoss(cluster, fork, nodes);
  const { objects } = cluster.snapshot;
  const unowned = ensure(ownerGaps, objects, () => unshownField(objects, 'Pod', 'metadata.ownerReferences'));
  return {
    fork,
    controlPlane,
    ending: {
      assessment: failed ? withoutControlPlane(assessment) : assessment,
      failed,
      hasSureHarm: assessment.availability.some((entry) => isHeld(fork, nodes, entry)),
      gaps: [
        ...controlPlane.gaps,
        ...unowned,
        ...quotaRaceGaps(cluster, nodes),
        ...hostDataGaps(cluster, nodes),
      ],
    },
    seconds: (endMs - cluster.nowMs) / SECOND_MS,
  };
}
