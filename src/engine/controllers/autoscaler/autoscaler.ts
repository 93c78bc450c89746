import { isConditionTrue } from '../../../kube/conditions.js';
import { groupOf, isKindWith, kindsWith, type KindWith, type ViewOf } from '../../../kube/kinds.js';
import { controllerOf, describeRef, keyOf, refOf, refTo, type ObjectRef } from '../../../kube/reference.js';
import { SECOND_MS } from '../../../kube/time.js';
import type { HorizontalPodAutoscaler } from '../../../kube/types.js';
import { countOf } from '../../../kube/wording.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import type { Action } from '../../core/action.js';
import type { Cluster } from '../../core/cluster.js';
import type { Component } from '../../core/component.js';
import type { Change } from '../../core/store.js';
import { asCaptured } from '../workload.js';
import { demandOn } from './demand.js';

type Scalable = ViewOf<KindWith<'scales'>>;

const KIND = 'HorizontalPodAutoscaler';
const SYNC_MS = 15 * SECOND_MS;
const DEFAULT_STABILIZATION_SECONDS = 300;

export function scaleTargetOf({ metadata, spec }: HorizontalPodAutoscaler): ObjectRef {
  const { apiVersion, kind = '', name = '' } = spec.scaleTargetRef;
  const ref = refTo(kind, name, metadata.namespace);
  return apiVersion ? { ...ref, apiGroup: groupOf(apiVersion) } : ref;
}

export function autoscalersOf(objects: ObjectSet, workload: ObjectRef): HorizontalPodAutoscaler[] {
  return objects
    .listIn(KIND, workload.namespace)
    .filter(
      (each) =>
        each.spec.scaleTargetRef.name === workload.name &&
        describeRef(scaleTargetOf(each)) === describeRef(workload),
    );
}

/** What makes a workload keep at least so many replicas. An autoscaler would undo a change of the count itself. */
export function scaleActions({ store }: Cluster, workload: ObjectRef, replicas: number): Action[] {
  const [autoscaler] = autoscalersOf(store, workload);
  const direct: Action = { type: 'patch', target: workload, patch: { spec: { replicas } } };
  if (!autoscaler || replicas === 0) return [direct];
  const { minReplicas = 1, maxReplicas = replicas } = autoscaler.spec;
  const spec = { minReplicas: replicas, ...(maxReplicas < replicas && { maxReplicas: replicas }) };
  const raise: Action[] =
    minReplicas < replicas ? [{ type: 'patch', target: refOf(autoscaler), patch: { spec } }] : [];
  // It leaves a workload at zero alone, so that one must be woken as well.
  const isAsleep = (store.find(workload) as Partial<Scalable> | undefined)?.spec?.replicas === 0;
  return isAsleep || raise.length === 0 ? [...raise, direct] : raise;
}

function withinBounds(
  { spec: { minReplicas = 1, maxReplicas = Infinity } }: HorizontalPodAutoscaler,
  count: number,
): number {
  return Math.min(Math.max(count, minReplicas), maxReplicas);
}

/** Keeps each autoscaled workload within its bounds. Load is not modelled: it stays as it was when captured. */
export class Autoscaler implements Component {
  static readonly id = 'horizontalpodautoscaler';
  readonly watches = [KIND, ...kindsWith('scales')];
  /** By autoscaler key: since when its workload has had more replicas than the load calls for. */
  private readonly surplusSinceMs: Map<string, number>;
  /** By autoscaler key: until when its first look was put off. */
  private readonly delayed: Map<string, number>;

  constructor(
    private readonly cluster: Cluster,
    parent?: Autoscaler,
  ) {
    this.surplusSinceMs = new Map(parent?.surplusSinceMs);
    this.delayed = new Map(parent?.delayed);
  }

  /** Whether one has yet to notice a change. */
  get isBehind(): boolean {
    return [...this.delayed.values()].some((atMs) => atMs > this.cluster.nowMs);
  }

  start(): void {}

  observe({ kind, key, before, after }: Change): void {
    const { cluster } = this;
    const [old, next] = [before, after] as (Scalable | undefined)[];
    if (!next || old?.spec === next.spec) return;
    if (kind === KIND) return cluster.markDirty(Autoscaler, key);
    if ((old && old.spec.replicas === next.spec.replicas) || controllerOf(next)?.kind === 'Deployment')
      return;
    if (old) cluster.needs.list(KIND, next.metadata.namespace);
    for (const autoscaler of autoscalersOf(cluster.store, refOf(next)))
      cluster.markDirty(Autoscaler, keyOf(autoscaler));
  }

  reconcile(key: string): void {
    const { cluster } = this;
    // How far a rollout gets before its autoscaler next looks is left to chance.
    if (cluster.takesChances && !this.delayed.has(key)) {
      const atMs = cluster.nowMs + cluster.jitterMs(SYNC_MS);
      this.delayed.set(key, atMs);
      return cluster.wakeAt(Autoscaler, key, atMs);
    }
    const sinceMs = this.surplusSinceMs.get(key) ?? cluster.nowMs;
    this.surplusSinceMs.delete(key);
    cluster.cancelWake(Autoscaler, key);
    const autoscaler = cluster.store.at(KIND, key);
    const target = autoscaler && this.targetOf(autoscaler);
    if (!autoscaler || !target) return;
    const { replicas = 1 } = target.spec;
    if (replicas === 0) return;
    const bounded = withinBounds(autoscaler, replicas);
    if (bounded !== replicas) {
      const side = bounded > replicas ? 'below Spec.MinReplicas' : 'above Spec.MaxReplicas';
      return this.rescale(autoscaler, target, bounded, `Current number of replicas ${side}`);
    }
    const wanted = withinBounds(autoscaler, this.replicasForLoad(autoscaler, target) ?? replicas);
    if (wanted > replicas) return this.rescale(autoscaler, target, wanted, 'metric above target');
    const { stabilizationWindowSeconds = DEFAULT_STABILIZATION_SECONDS, selectPolicy } =
      autoscaler.spec.behavior?.scaleDown ?? {};
    if (wanted === replicas || selectPolicy === 'Disabled') return;
    const dueMs = sinceMs + stabilizationWindowSeconds * SECOND_MS;
    if (dueMs <= cluster.nowMs) return this.rescale(autoscaler, target, wanted, 'All metrics below target');
    this.surplusSinceMs.set(key, sinceMs);
    cluster.wakeAt(Autoscaler, key, dueMs);
  }

  /** The workload, if the double can tell what scaling it does. */
  private targetOf(autoscaler: HorizontalPodAutoscaler): Scalable | undefined {
    const { store, needs } = this.cluster;
    const ref = scaleTargetOf(autoscaler);
    const target = store.find(ref);
    const isContested =
      autoscalersOf(store, ref).length > 1 || (target && controllerOf(target)?.kind === 'Deployment');
    if (target && isKindWith(target, 'scales') && !isContested) return target;
    const { currentReplicas } = autoscaler.status;
    if (!target && kindsWith('scales').some((kind) => kind === ref.kind))
      needs.miss({ kind: ref.kind, namespace: autoscaler.metadata.namespace, name: ref.name });
    else if (
      isContested ||
      currentReplicas === undefined ||
      withinBounds(autoscaler, currentReplicas) !== currentReplicas
    )
      needs.meetUnmodelled('spec.scaleTargetRef', describeRef(ref));
    return undefined;
  }

  /** An autoscaler that could read its metrics had chosen the captured count, unless its maximum held it back. */
  private replicasForLoad(autoscaler: HorizontalPodAutoscaler, target: Scalable): number | undefined {
    const { cluster } = this;
    const captured = asCaptured(cluster, autoscaler);
    const isActive = captured && isConditionTrue(captured, 'ScalingActive');
    const held = isActive ? asCaptured(cluster, target)?.spec.replicas || undefined : undefined;
    const isCapped = held !== undefined && held >= (captured!.spec.maxReplicas ?? Infinity);
    const count = isCapped ? Math.max(held, demandOn(captured!, held)?.replicas ?? 0) : held;
    const [name, workload] = [describeRef(refOf(autoscaler)), describeRef(refOf(target))];
    cluster.assume(
      count === undefined
        ? `No load makes ${name} scale ${workload} within its bounds.`
        : `The load on ${workload} stays as captured, when ${name} wanted ${countOf(count, 'replica')}.`,
    );
    return count;
  }

  private rescale(
    autoscaler: HorizontalPodAutoscaler,
    target: Scalable,
    replicas: number,
    why: string,
  ): void {
    const { cluster } = this;
    const { store, now } = cluster;
    const { generation } = target.metadata;
    const metadata = {
      ...target.metadata,
      generation: generation === undefined ? undefined : generation + 1,
    };
    store.put({ ...target, metadata, spec: { ...target.spec, replicas } });
    const counts = { currentReplicas: replicas, desiredReplicas: replicas, lastScaleTime: now };
    store.put({ ...autoscaler, status: { ...autoscaler.status, ...counts } });
    const message = `New size: ${replicas}; reason: ${why}`;
    cluster.record({ type: 'Normal', reason: 'SuccessfulRescale', subject: refOf(autoscaler), message });
  }
}
