import type { Cluster } from '../../engine/cluster.js';
import { isOwnerless } from '../../engine/controllers/drain/drain-plan.js';
import { isReadyEndpoint, servicesOf } from '../../engine/controllers/endpoints/endpoints.js';
import { podsOfWorkload } from '../../engine/controllers/rollout-status.js';
import { isOperatorsOwnPod } from '../../engine/openshift/platform-pods.js';
import { perState } from '../../engine/per-state.js';
import { ensure, sumOf } from '../../kube/collections.js';
import { isConditionTrue } from '../../kube/conditions.js';
import { sameJson } from '../../kube/json.js';
import { isKind, isKindWith } from '../../kube/kinds.js';
import { isActive, isReady, isStaticPod } from '../../kube/pods.js';
import { addressOf, controllerOf, describeRef, refOf, type ObjectRef } from '../../kube/reference.js';
import type { KubeObject, Pod, Service } from '../../kube/types.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { areSiblings, topOwnerOf, type NamedOwner } from '../../snapshot/workloads.js';

/* Ready pods are counted by unit: a top-most controller, a Job, or a pod that stands alone. */

export function isServing(pod: Pod): boolean {
  return isReady(pod) && isActive(pod);
}

export function asUnit(object: KubeObject): NamedOwner {
  const ref = refOf(object);
  return { ref, id: describeRef(ref) };
}

export function haveSameSpec(left: KubeObject | undefined, right: KubeObject | undefined): boolean {
  const [one, other] = [left, right] as ({ readonly spec?: unknown } | undefined)[];
  return one?.spec === other?.spec || sameJson(one?.spec, other?.spec);
}

/** Undefined for a pod that OpenShift's operators make and remove as they see fit, or whose owner is not shown. */
export function unitOf(objects: ObjectSet, pod: Pod): NamedOwner | undefined {
  const owner = controllerOf(pod);
  if (isStaticPod(pod)) return asUnit(pod);
  if (!owner) return isOwnerless(pod) && !isOperatorsOwnPod(pod) ? asUnit(pod) : undefined;
  // Longhorn runs one for each node, which serves only that node.
  if (owner.kind === 'InstanceManager') return undefined;
  return owner.kind === 'Job' ? addressOf(pod, owner) : topOwnerOf(objects, pod);
}

/** How many pods its object asks for. Undefined where the source lacks the object, or the double cannot read it. */
export function desiredBy(objects: ObjectSet, ref: ObjectRef): number | undefined {
  const object = objects.find(ref);
  if (object && isKind(object, 'DaemonSet')) return object.status.desiredNumberScheduled ?? 0;
  if (object && isKindWith(object, 'scales')) return object.spec.replicas ?? 1;
  if (object && isKind(object, 'Job')) {
    const { parallelism = 1, completions } = object.spec;
    const { succeeded = 0 } = object.status;
    if (['Complete', 'SuccessCriteriaMet', 'Suspended'].some((type) => isConditionTrue(object, type)))
      return 0;
    if (completions === undefined) return succeeded > 0 ? 0 : parallelism;
    return Math.max(0, Math.min(parallelism, completions - succeeded));
  }
  const sets = objects.controlledBy('ReplicaSet', ref);
  return sets.length > 0 ? sumOf(sets, ({ spec }) => spec.replicas ?? 1) : undefined;
}

/** The pods that a unit or a Service has at one moment. */
export interface Count {
  readonly ref: ObjectRef;
  ready: number;
  /** Of a unit: those that are neither finished nor being deleted. */
  readonly pods: Pod[];
  /** Of a Service: the units that its ready endpoints belong to. */
  readonly backends: Set<string>;
}

/** By the id of a unit or a Service. */
export type Census = Pick<ReadonlyMap<string, Readonly<Count>>, 'get'>;

function takeCensus(cluster: Cluster, namespace: string | undefined): Census {
  const counts = new Map<string, Count>();
  const countOf = ({ id, ref }: NamedOwner): Count =>
    counts.get(id) ?? ensure(counts, id, () => ({ ref, ready: 0, pods: [], backends: new Set() }));
  let last: { pod: Pod; unit: NamedOwner | undefined; services: Service[] } | undefined;
  const byService = new Map<Service, Count>();
  for (const pod of namespace ? cluster.store.listIn('Pod', namespace) : cluster.store.list('Pod')) {
    // Replicas are listed together.
    if (!last || !areSiblings(last.pod, pod) || !controllerOf(pod) || isStaticPod(pod))
      last = { pod, unit: unitOf(cluster.store, pod), services: servicesOf(cluster, pod) };
    const { unit, services } = last;
    if (unit && isActive(pod)) {
      const count = countOf(unit);
      count.pods.push(pod);
      count.ready += Number(isReady(pod));
    }
    for (const service of services) {
      if (!isReadyEndpoint(service, pod)) continue;
      const count = byService.get(service) ?? ensure(byService, service, () => countOf(asUnit(service)));
      count.ready++;
      if (unit) count.backends.add(unit.id);
    }
  }
  return counts;
}

/** One pass over the pods of each namespace that is asked about, which all runs from the same state share. */
export const censusOf = perState((cluster): Census => {
  const parts = new Map<string | undefined, Census>();
  return {
    get(id) {
      const namespace = /^\S+ ([^/]+)\//.exec(id)?.[1];
      return ensure(parts, namespace, () => takeCensus(cluster, namespace)).get(id);
    },
  };
});

/** Those that are neither finished nor being deleted. A workload's are found without a census. */
export function podsOfUnit(cluster: Cluster, ref: ObjectRef): Pod[] {
  const object = cluster.store.find(ref);
  const own = object && isKindWith(object, 'rollsOut') ? podsOfWorkload(cluster, object) : undefined;
  return own?.filter(isActive) ?? censusOf(cluster).get(describeRef(ref))?.pods ?? [];
}
