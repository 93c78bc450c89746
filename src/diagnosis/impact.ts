import type { Cluster } from '../engine/cluster.js';
import { readyEndpoints, servicesOf } from '../engine/controllers/endpoints/endpoints.js';
import { compareText, sumOf } from '../kube/collections.js';
import { failureOf } from '../kube/jobs.js';
import { isKind, isKindWith } from '../kube/kinds.js';
import { isActive } from '../kube/pods.js';
import { controllerOf, describeRef, distinctRefs, ownerRefOf, type ObjectRef } from '../kube/reference.js';
import type { Service } from '../kube/types.js';
import { hasStalled } from '../scenarios/availability/stalls.js';
import { isService, unseenReady } from '../scenarios/availability/standing.js';
import {
  asUnit,
  censusOf,
  desiredBy,
  isServing,
  podsOfUnit,
  unitOf,
} from '../scenarios/availability/units.js';
import { isListed } from '../snapshot/coverage.js';
import { isKnown, isPartial } from '../snapshot/partial.js';
import { IMPACT_LEVELS, SEVERITIES, type Affected, type Impact, type ImpactLevel } from './finding.js';
import { symptomsOf, type RuleDraft } from './rule.js';
import { subjectsOf, type State } from './symptom.js';

/* What a finding takes down is read from its symptoms and from the cluster, so that no rule has to say it. */

/** The least that each state amounts to. Counts of Ready pods can make it worse. */
const LEVELS: Partial<Record<State, ImpactLevel>> = {
  unscheduled: 'stuck',
  failing: 'stuck',
  short: 'stuck',
  refused: 'stuck',
  'rollout-stuck': 'stuck',
  'blocks-drain': 'stuck',
  'blocks-upgrade': 'stuck',
  undeleted: 'stuck',
  drifted: 'stuck',
  unrouted: 'degraded',
  halted: 'degraded',
  'cut-off': 'degraded',
  unserved: 'down',
  down: 'degraded',
  'under-pressure': 'degraded',
};
/** In these, the subject lacks no pod of its own. */
const BYSTANDING: readonly State[] = ['blocks-drain', 'blocks-upgrade', 'undeleted'];

function worstOf(levels: readonly ImpactLevel[]): ImpactLevel {
  return IMPACT_LEVELS.find((level) => levels.includes(level)) ?? 'will-bite';
}

/** The workload or Service that an object stands for. */
export function unitFor({ store }: Cluster, ref: ObjectRef): ObjectRef | undefined {
  const object = store.find(ref);
  if (object && isKind(object, 'Pod')) return unitOf(store, object)?.ref ?? asUnit(object).ref;
  const parent = object && ref.kind === 'ReplicaSet' && controllerOf(object);
  if (parent) return ownerRefOf(object, parent);
  const { container: _, ...whole } = ref;
  return ref.namespace === null ? undefined : whole;
}

function countsOfService(cluster: Cluster, service: Service): Pick<Affected, 'ready' | 'desired'> {
  const isShown = isListed(cluster.snapshot.coverage, 'Pod', service.metadata.namespace);
  return { ready: isShown ? (readyEndpoints(cluster, service)?.length ?? null) : null, desired: null };
}

/** Null where the source shows only some of its pods, and no status that counts them. */
function countsOf(cluster: Cluster, ref: ObjectRef): Pick<Affected, 'ready' | 'desired'> {
  const { store, snapshot } = cluster;
  const object = store.find(ref);
  const unknown = { ready: null, desired: null };
  if (object && isKind(object, 'Service')) return countsOfService(cluster, object);
  if (object && isKind(object, 'Pod'))
    return isActive(object) && isKnown(object, 'metadata', 'ownerReferences')
      ? { ready: Number(isServing(object)), desired: 1 }
      : unknown;
  const { ready = 0, pods = [] } = censusOf(cluster).get(describeRef(ref)) ?? {};
  if (object && isKindWith(object, 'longRunning'))
    return { ready: ready + unseenReady(object, pods.length, ready), desired: desiredBy(store, ref)! };
  if (
    ref.kind === 'Job' ||
    pods.length === 0 ||
    !isListed(snapshot.coverage, 'Pod', ref.namespace ?? undefined)
  )
    return unknown;
  return { ready, desired: desiredBy(store, ref) ?? pods.length };
}

function levelOf({ ready, desired }: Affected): ImpactLevel {
  if (ready === null) return 'degraded';
  if (ready === 0 && desired !== 0) return 'down';
  return ready < (desired ?? 0) ? 'degraded' : 'stuck';
}

/** The Services that a workload with no Ready pod leaves with no endpoint. */
function servicesDownWith(cluster: Cluster, { workload, ready }: Affected): Affected[] {
  const object = cluster.store.find(workload);
  const template = object && isKindWith(object, 'longRunning') && object.spec.template;
  const pod = censusOf(cluster).get(describeRef(workload))?.pods[0];
  const labels = pod?.metadata.labels ?? (template ? template.metadata.labels : undefined);
  if (ready !== 0 || !labels) return [];
  const like =
    pod ?? ({ metadata: { namespace: workload.namespace, labels } } as Parameters<typeof servicesOf>[1]);
  return servicesOf(cluster, like)
    .map((service) => ({ workload: asUnit(service).ref, ...countsOfService(cluster, service) }))
    .filter((each) => each.ready === 0);
}

function worstFirst(left: Affected, right: Affected): number {
  return (
    IMPACT_LEVELS.indexOf(levelOf(left)) - IMPACT_LEVELS.indexOf(levelOf(right)) ||
    Number(isService(left.workload)) - Number(isService(right.workload)) ||
    (left.ready ?? 0) / (left.desired || 1) - (right.ready ?? 0) / (right.desired || 1) ||
    compareText(describeRef(left.workload), describeRef(right.workload))
  );
}

export function impactOf(cluster: Cluster, draft: RuleDraft): Impact {
  const { store } = cluster;
  // As a warning, it would block only the next upgrade.
  const shown = symptomsOf(draft).filter(
    ({ state }) => state in LEVELS && (state !== 'blocks-upgrade' || draft.severity === 'critical'),
  );
  const levels = shown.map(({ state }) => LEVELS[state]!);
  const isUnwell = (ref: ObjectRef): boolean => {
    const pod = ref.kind === 'Pod' && store.get('Pod', ref.name, ref.namespace);
    return !!pod && isActive(pod) && !isServing(pod);
  };
  const suffering = [
    ...shown.flatMap(({ state, subject }) => (subject && !BYSTANDING.includes(state) ? [subject] : [])),
    ...(draft.severity === 'info' ? [] : draft.subjects.filter(isUnwell)),
  ];
  const units = new Map(
    suffering.flatMap((ref) => unitFor(cluster, ref) ?? []).map((ref) => [describeRef(ref), ref]),
  );
  const unserved = new Set(
    shown.flatMap(({ state, subject }) => (state === 'unserved' && subject ? describeRef(subject) : [])),
  );
  const own = Array.from(units, ([id, workload]): Affected => {
    const counts = countsOf(cluster, workload);
    // Its endpoints may be there, and lead nowhere.
    return { workload, ...counts, ...(unserved.has(id) && counts.ready !== 0 && { ready: null }) };
  });
  const services = own.flatMap((each) => servicesDownWith(cluster, each));
  const affected = [
    ...new Map([...services, ...own].map((each) => [describeRef(each.workload), each])).values(),
  ];
  // Pods that keep failing are Ready now and then.
  const falters = shown.some(({ state, subject }) => {
    const pod =
      state === 'failing' && subject?.kind === 'Pod' && store.get('Pod', subject.name, subject.namespace);
    return !!pod && isServing(pod);
  });
  const floor: ImpactLevel = falters ? 'degraded' : draft.severity === 'critical' ? 'stuck' : 'will-bite';
  return {
    level: worstOf([floor, draft.harm ?? floor, ...levels, ...affected.map(levelOf)]),
    affected: affected.sort(worstFirst),
  };
}

/** In these, a fix is meant to bring pods up. */
const LACKING: readonly State[] = ['unscheduled', 'refused', 'failing', 'short'];

/** How it falls short of being up, as a predicate. */
function shortfallOf(end: Cluster, unit: ObjectRef): string | undefined {
  const object = end.store.find(unit);
  if (!object) return undefined;
  if (isKind(object, 'Service'))
    return countsOfService(end, object).ready === 0 ? 'still has no ready endpoint' : undefined;
  if (isKind(object, 'Pod'))
    return countsOf(end, unit).ready === 0 && !isPartial(object) ? 'is still not ready' : undefined;
  if (!isKindWith(object, 'longRunning') && !(isKind(object, 'Job') && !failureOf(object))) return undefined;
  const pods = podsOfUnit(end, unit);
  const seen = pods.filter(isServing).length;
  const [ready, desired] = [seen + unseenReady(object, pods.length, seen), desiredBy(end.store, unit)!];
  if (ready < desired) return `still has ${ready} of ${desired} pods ready`;
  return isKindWith(object, 'rollsOut') && hasStalled(end, object)
    ? 'still cannot finish its rollout'
    : undefined;
}

/** The first of the draft's workloads and Services that is not up in `end`, as a clause. */
export function stillDownIn(end: Cluster, cluster: Cluster, draft: RuleDraft): string | undefined {
  const symptoms = symptomsOf(draft);
  // There the fix is to let an upgrade or a drain go on, whatever becomes of the pod that held it.
  if (draft.sequel || symptoms.some(({ state }) => state === 'blocks-upgrade')) return undefined;
  const lacking = subjectsOf(symptoms.filter(({ state }) => LACKING.includes(state)));
  for (const unit of distinctRefs(
    [...lacking, ...draft.subjects].flatMap((ref) => unitFor(cluster, ref) ?? []),
  )) {
    const shortfall = shortfallOf(end, unit);
    if (shortfall) return `${describeRef(unit)} ${shortfall}`;
  }
  return undefined;
}

/** The worst level first. Within one, what takes more down (a pod on its own counts half), and then the more severe. */
export function byImpact(
  left: { readonly draft: RuleDraft; readonly impact: Impact },
  right: { readonly draft: RuleDraft; readonly impact: Impact },
): number {
  const reach = ({ level, affected }: Impact): number =>
    level === 'down' || level === 'degraded'
      ? sumOf(affected, (each) => (levelOf(each) === 'stuck' ? 0 : each.workload.kind === 'Pod' ? 0.5 : 1))
      : 0;
  return (
    IMPACT_LEVELS.indexOf(left.impact.level) - IMPACT_LEVELS.indexOf(right.impact.level) ||
    reach(right.impact) - reach(left.impact) ||
    SEVERITIES.indexOf(left.draft.severity) - SEVERITIES.indexOf(right.draft.severity)
  );
}
