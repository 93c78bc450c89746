import { ensure, sumOf } from '../../../kube/collections.js';
import { conditionOf } from '../../../kube/conditions.js';
import type { Deployment } from '../../../kube/kinds/deployment.js';
import type { Pod } from '../../../kube/kinds/pod.js';
import type { ReplicaSet } from '../../../kube/kinds/replica-set.js';
import { isActive, isFinished, isReady } from '../../../kube/pods.js';
import { describeRef, keyOf, refOf } from '../../../kube/reference.js';
import { hasLabels } from '../../../kube/selectors.js';
import type { KubeObject, Labels } from '../../../kube/views/meta.js';
import { charge } from '../../admission/quota/resource-quota.js';
import type { Cluster } from '../../core/cluster.js';
import type { Component } from '../../core/component.js';
import type { Change } from '../../core/store.js';
import { templateOf } from '../../pod-factory.js';
import { PodControl } from '../pod-control.js';
import { ReplicaSetController } from '../replica-set/replica-set.js';
import {
  asCaptured,
  controllerKey,
  historyLimitOf,
  isFrozen,
  isManaged,
  isObserved,
  markAtStart,
  wakeOrRest,
  writeStatus,
} from '../workload.js';
import { inferReplicaSets, replicasWithoutSet, strayPodsOf } from './deployment-inference.js';
import { isAtRest, onlyCountsDiffer } from './deployment-rest.js';
import {
  isRecreate,
  newSetSize,
  oldSetSizes,
  scaledSizes,
  sizeAnnotations,
  sizeOf,
  wasScaled,
  type Sizes,
} from './deployment-scaling.js';
import {
  deploymentKeyByName,
  newSetOf,
  replicaSetFor,
  replicaSetsOf,
  REVISION_ANNOTATION,
  revisionNumberOf,
  unusedHashFor,
} from './deployment-sets.js';
import { deploymentStatus, isComplete, progressDeadlineMs, withNewSetNoted } from './deployment-status.js';

const CREATE_ERROR = 'ReplicaSetCreateError';
/** Upstream drops a Deployment from its queue after 15 tries, whose waits double from 5 ms. */
const RETRYING_MS = 80_000;

function annotated<T extends KubeObject>(object: T, annotations: Labels): T {
  return {
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
  };
}

function respecified(set: ReplicaSet, spec: ReplicaSet['spec']): ReplicaSet {
  const generation = (set.metadata.generation ?? 0) + 1;
  return { ...set, metadata: { ...set.metadata, generation }, spec: { ...set.spec, ...spec } };
}

/** Rolls a Deployment by scaling its ReplicaSets, one step for each turn. */
export class DeploymentController implements Component {
  static readonly id = 'deployment';
  readonly watches = ['Deployment', 'ReplicaSet', 'Pod'];
  /** Deployments whose ReplicaSets the source lacks. Those are stored only once there is something to do. */
  private readonly lackingSets: Set<string>;
  /** When each Deployment that is refused its ReplicaSet is tried for the last time. */
  private readonly lastTriesMs: Map<string, number>;
  /** While `postponingStatus` runs: whose status nothing reads. */
  private isUnread: ((deployment: Deployment) => boolean) | undefined;
  /** Those of them that have nothing to do but copy counts, and whether they are behind with that. */
  private readonly resting = new Map<string, boolean>();

  constructor(
    private readonly cluster: Cluster,
    parent?: DeploymentController,
  ) {
    this.lackingSets = new Set(parent?.lackingSets);
    this.lastTriesMs = new Map(parent?.lastTriesMs);
  }

  start(): void {
    const { cluster } = this;
    const awake = cluster.store.list('Deployment').filter((deployment) => {
      const captured = asCaptured(cluster, deployment);
      if (!captured) return true;
      const strays = strayPodsOf(cluster, captured).filter(isActive).length;
      const withoutSet = replicasWithoutSet(cluster, captured);
      if (strays + withoutSet > 0) this.lackingSets.add(keyOf(captured));
      if (captured !== deployment) return true;
      if (conditionOf(captured, 'Progressing')?.reason === CREATE_ERROR)
        this.lastTriesMs.set(keyOf(captured), -Infinity);
      // What its unseen pods do next is unknown, so it stays as recorded until something touches it.
      const sets = replicaSetsOf(cluster.store, captured);
      if (withoutSet > strays || sets.some((set) => this.replicaSets.unseenOf(set).replicas > 0))
        return false;
      const steady = isObserved(captured) && isComplete(captured, captured.status) && sets.length === 0;
      return !steady;
    });
    markAtStart(cluster, DeploymentController, awake.map(keyOf));
  }

  observe({ kind, key, before, after }: Change): void {
    if (kind === 'Pod') return this.observePod(before as Pod | undefined, after as Pod | undefined);
    if (kind === 'ReplicaSet')
      return this.observeSet(before as ReplicaSet | undefined, after as ReplicaSet | undefined);
    if (!after) this.lackingSets.delete(key);
    if (before?.metadata.annotations !== after?.metadata.annotations) this.lastTriesMs.delete(key);
    if ((before as Deployment | undefined)?.spec !== (after as Deployment | undefined)?.spec) this.mark(key);
  }

  reconcile(key: string): void {
    const { cluster } = this;
    const deployment = cluster.store.at('Deployment', key);
    if (!deployment || !isManaged(deployment) || isFrozen(cluster, deployment))
      return cluster.cancelWake(DeploymentController, key);
    if (this.lackingSets.delete(key) && this.restoreSets(deployment)) return;
    const sets = replicaSetsOf(cluster.store, deployment);
    const fresh = newSetOf(cluster, deployment, sets);
    // Every write to a set brings another turn, after that set has acted on it.
    if (fresh && this.promote(deployment, fresh, sets)) return;
    const scaling = deployment.spec.paused || wasScaled(deployment, sets);
    const hasActed = scaling
      ? this.resize(deployment, scaledSizes(deployment, fresh, sets))
      : this.roll(deployment, fresh, sets);
    if (hasActed) return;

    const status = deploymentStatus(cluster, deployment, fresh, sets);
    const written = writeStatus(cluster, deployment, status);
    // Unseen pods that are not available may well become so, and then no deadline would pass.
    const unknown = sets
      .map((set) => this.replicaSets.unseenOf(set))
      .some((unseen) => unseen.available < unseen.replicas);
    wakeOrRest(
      cluster,
      DeploymentController,
      key,
      unknown ? Infinity : progressDeadlineMs(deployment, status),
    );
    if (written !== deployment && isComplete(deployment, status)) this.pruneHistory(deployment, fresh, sets);
    if (this.isUnread?.(deployment) && fresh && isAtRest(written, fresh, sets)) this.resting.set(key, false);
  }

  /**
   * Runs `work`, in which a Deployment that `isUnread` and has no rollout under way does not follow each pod that
   * moves. It catches up at the end, so only the times of its conditions differ.
   */
  postponingStatus<T>(isUnread: (deployment: Deployment) => boolean, work: () => T): T {
    this.isUnread = isUnread;
    try {
      return work();
    } finally {
      this.isUnread = undefined;
      for (const [key, isBehind] of this.resting) if (isBehind) this.reconcile(key);
      this.resting.clear();
    }
  }

  private get replicaSets(): ReplicaSetController {
    return this.cluster.component(ReplicaSetController);
  }

  private mark(key: string | undefined): void {
    if (key === undefined) return;
    this.resting.delete(key);
    this.lastTriesMs.delete(key);
    this.cluster.markDirty(DeploymentController, key);
  }

  private observeSet(before: ReplicaSet | undefined, after: ReplicaSet | undefined): void {
    const key = controllerKey(after ?? before, 'Deployment');
    if (key !== undefined && this.resting.has(key) && onlyCountsDiffer(before, after))
      this.resting.set(key, true);
    else this.mark(key);
  }

  private observePod(before: Pod | undefined, after: Pod | undefined): void {
    if (after && !isFinished(after) && this.lackingSets.size === 0) return;
    const setKey = controllerKey(before, 'ReplicaSet');
    if (!before || setKey === undefined) return;
    const set = this.cluster.store.at('ReplicaSet', setKey);
    if (set) {
      // Recreate waits for old pods to stop, which no ReplicaSet's status shows.
      if (sizeOf(set) === 0 && (!after || isFinished(after)))
        this.observeStop(controllerKey(set, 'Deployment'));
    } else if (!after || isActive(before) !== isActive(after) || isReady(before) !== isReady(after)) {
      const key = deploymentKeyByName(before);
      if (key !== undefined && this.lackingSets.has(key)) this.mark(key);
    }
  }

  /** Upstream hears of it only once the Deployment has no pod at all. Otherwise its deadline brings the next turn. */
  private observeStop(key: string | undefined): void {
    const { store } = this.cluster;
    const deployment = store.at('Deployment', key ?? '');
    const hasOthers =
      !!deployment &&
      isRecreate(deployment) &&
      replicaSetsOf(store, deployment).some(({ status }) => status.replicas);
    if (!hasOthers) this.mark(key);
  }

  private restoreSets(deployment: Deployment): boolean {
    const captured = asCaptured(this.cluster, deployment);
    const sets = captured ? inferReplicaSets(this.cluster, captured) : [];
    for (const set of sets) this.replicaSets.inherit(this.cluster.store.put(set));
    return sets.length > 0;
  }

  /** Gives the set that has the present template the highest revision, as after a rollback. */
  private promote(deployment: Deployment, fresh: ReplicaSet, sets: readonly ReplicaSet[]): boolean {
    const { store } = this.cluster;
    const highest = Math.max(0, ...sets.filter((set) => set !== fresh).map(revisionNumberOf));
    const { minReadySeconds = 0 } = deployment.spec;
    if (revisionNumberOf(fresh) < highest) {
      const revision = { [REVISION_ANNOTATION]: String(highest + 1) };
      store.put(annotated(fresh, revision));
      store.put(annotated(withNewSetNoted(this.cluster, deployment, fresh, false), revision));
      return true;
    }
    if ((fresh.spec.minReadySeconds ?? 0) === minReadySeconds) return false;
    store.put(respecified(fresh, { minReadySeconds }));
    return true;
  }

  private roll(deployment: Deployment, fresh: ReplicaSet | undefined, sets: readonly ReplicaSet[]): boolean {
    const old = sets.filter((set) => set !== fresh);
    if (isRecreate(deployment)) {
      const running = old.filter((set) => sizeOf(set) > 0);
      if (this.resize(deployment, new Map(running.map((set) => [set, 0])))) return true;
      if (old.some((set) => this.replicaSets.hasLivePods(set))) return false;
    }
    const size = newSetSize(deployment, fresh ? sizeOf(fresh) : 0, sumOf(sets, sizeOf));
    if (!fresh) return this.createSet(deployment, size, sets);
    if (size !== sizeOf(fresh)) return this.resize(deployment, new Map([[fresh, size]]));
    if (old.every((set) => sizeOf(set) === 0)) return false;
    return this.resize(deployment, oldSetSizes(deployment, fresh, old));
  }

  private createSet(deployment: Deployment, replicas: number, sets: readonly ReplicaSet[]): boolean {
    const { cluster } = this;
    const revision = { [REVISION_ANNOTATION]: String(Math.max(0, ...sets.map(revisionNumberOf)) + 1) };
    const set = replicaSetFor(cluster, deployment, {
      hash: unusedHashFor(cluster, deployment),
      template: templateOf(deployment),
      replicas,
      annotations: { ...revision, ...sizeAnnotations(deployment) },
    });
    const key = keyOf(deployment);
    const retry = { component: DeploymentController.id, key };
    const complaint = {
      reason: CREATE_ERROR,
      preamble: `Failed to create new replica set "${set.metadata.name}"`,
    };
    const create = (): boolean => (charge(cluster, set), true);
    if (!cluster.component(PodControl).attempt(deployment, retry, complaint, create)) {
      ensure(this.lastTriesMs, key, () => cluster.nowMs + RETRYING_MS);
      return false;
    }
    if ((this.lastTriesMs.get(key) ?? Infinity) < cluster.nowMs)
      cluster.needs.meetUnmodelled('the retries', describeRef(refOf(deployment)));
    cluster.store.put(set);
    cluster.store.put(annotated(withNewSetNoted(cluster, deployment, set, true), revision));
    if (replicas > 0) this.reportScaling(deployment, set, 0, replicas, cluster.behaviour.firstScalingMessage);
    return true;
  }

  private resize(deployment: Deployment, sizes: Sizes): boolean {
    let wrote = false;
    const annotations = sizeAnnotations(deployment);
    for (const [set, replicas] of sizes) {
      const resized = replicas !== sizeOf(set);
      if (!resized && hasLabels(annotations, set.metadata.annotations)) continue;
      if (resized) this.reportScaling(deployment, set, sizeOf(set), replicas);
      this.cluster.store.put(annotated(resized ? respecified(set, { replicas }) : set, annotations));
      wrote = true;
    }
    return wrote;
  }

  private reportScaling(
    deployment: Deployment,
    set: ReplicaSet,
    from: number,
    to: number,
    wording = this.cluster.behaviour.scalingMessage,
  ): void {
    const sizes = wording.replace('FROM', String(from)).replace('TO', String(to));
    const message = `Scaled ${to > from ? 'up' : 'down'} replica set ${set.metadata.name} ${sizes}`;
    this.cluster.record({ type: 'Normal', reason: 'ScalingReplicaSet', subject: refOf(deployment), message });
  }

  private pruneHistory(
    deployment: Deployment,
    fresh: ReplicaSet | undefined,
    sets: readonly ReplicaSet[],
  ): void {
    const old = sets
      .filter((set) => set !== fresh)
      .sort((left, right) => revisionNumberOf(left) - revisionNumberOf(right));
    const excess = old.length - historyLimitOf(deployment);
    for (const set of old.slice(0, Math.max(0, excess))) {
      if (sizeOf(set) === 0 && !set.status.replicas) this.cluster.store.remove(set);
    }
  }
}
