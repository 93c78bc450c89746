import { listOf } from '../kube/wording.js';
import type { Skipped, Snapshot } from './snapshot.js';

/** The reason for skipping an object begins with its kind and name. These take room, give it, or hold an eviction back. */
const WEIGHTY_OBJECT =
  /^(Pod|Node|PodDisruptionBudget|Deployment|Replica\w+|StatefulSet|DaemonSet|PersistentVolume\w*|LimitRange|PriorityClass)[ :]/;
/** Text that did not parse may have held anything. */
const UNPARSED = /^(invalid (YAML|JSON)|it is (cut off|larger than|nested deeper)|its YAML aliases)/;

/** Why a run that went through proves little, if an object that could have stopped it was skipped. No full stop. */
export function lostObjectsDoubt({ skipped }: Snapshot): string | undefined {
  const lost = skipped.filter(({ reason }) => WEIGHTY_OBJECT.test(reason) || UNPARSED.test(reason));
  if (lost.length === 0) return undefined;
  return `Part of the source could not be read: ${listOf(
    lost.map(({ source }) => source),
    2,
  )}`;
}

/** The record of an object that is in the source, but was skipped. */
export function skipOf({ skipped }: Snapshot, kind: string, name: string): Skipped | undefined {
  return skipped.find(({ reason }) => reason.startsWith(`${kind} ${name}: `));
}
