import { containersIn, withDefaults } from '../kube/defaults.js';
import { jsonAt, listAt, type Json } from '../kube/json.js';
import type { Pod } from '../kube/types.js';
import type { ObjectSet } from './object-set.js';

/* What an API server or kubelet would have filled in, for objects in a source that never passed through one. */

export const DEFAULT_MAX_PODS = 110;

/** A kubelet always reports a pod limit. A node written by hand without one would otherwise take no pod at all. */
export function withPodLimit(object: Json): Json {
  if (object.kind !== 'Node') return object;
  const field = jsonAt(object, 'status', 'allocatable') ? 'allocatable' : 'capacity';
  const room = jsonAt(object, 'status', field);
  if (!room || room.pods !== undefined || (room.cpu ?? room.memory) === undefined) return object;
  const pods = jsonAt(object, 'status', 'capacity')?.pods ?? String(DEFAULT_MAX_PODS);
  return { ...object, status: { ...jsonAt(object, 'status'), [field]: { ...room, pods } } };
}

/** A limit stands for a missing request, and a port on the host's network for a host port. */
export function withPodDefaults(object: Json): Json {
  if (object.kind !== 'Pod') return object;
  const spec = jsonAt(object, 'spec');
  const lacksDefault = (container: Json): boolean => {
    const requests = jsonAt(container, 'resources', 'requests') ?? {};
    return (
      Object.keys(jsonAt(container, 'resources', 'limits') ?? {}).some((name) => !(name in requests)) ||
      (spec?.hostNetwork === true && listAt(container, 'ports').some(({ hostPort }) => !hostPort))
    );
  };
  return containersIn(spec).some(lacksDefault) ? withDefaults(object) : object;
}

/** The pod with its class's priority. Undefined if it has a priority already, or the class is not known. */
export function withClassPriority(objects: ObjectSet, pod: Pod): Pod | undefined {
  const { priority, priorityClassName } = pod.spec;
  const named =
    priority === undefined && priorityClassName && objects.get('PriorityClass', priorityClassName);
  if (!named) return undefined;
  const spec = { ...pod.spec };
  if (named.value !== undefined) spec.priority = named.value;
  if (named.preemptionPolicy !== undefined) spec.preemptionPolicy ??= named.preemptionPolicy;
  return { ...pod, spec };
}
