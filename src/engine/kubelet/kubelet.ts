import { sameJson } from '../../kube/json.js';
import type { Node } from '../../kube/kinds/node.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { isActive, isFinished, isTerminating } from '../../kube/pods.js';
import { keyOf } from '../../kube/reference.js';
import { parseTimestamp } from '../../kube/time.js';
import type { Cluster } from '../core/cluster.js';
import type { Component } from '../core/component.js';
import type { Change } from '../core/store.js';
import { faultsOfPod, doubtfulPods } from './health/classify.js';
import { KubeletState, NODE_SYNC, POD_SYNC } from './kubelet-state.js';
import { releaseImages } from './node-images.js';
import { syncNode } from './node-worker.js';
import { isAdmitted } from './pod-admission.js';
import { disturb, runOf, syncPod } from './pod-worker.js';
import { isOutOfService } from './start/attachments.js';
import { detach, observeSources, VOLUME_TASK } from './start/container-start.js';
import { startObstacleIn } from './start/start-obstacle.js';
import { isNodeDown, weighsUsage } from './state.js';

/** Every node's kubelet. It routes their work; `operations.ts` is the way in. */
export class Kubelet extends KubeletState implements Component {
  static readonly id = POD_SYNC.id;
  readonly watches = ['Pod', 'Node'];

  constructor(cluster: Cluster, parent?: Kubelet) {
    super(cluster, parent);
    // A fixed list of watches would not do: memory can follow the count of any kind, and any kind may make a Secret.
    cluster.store.subscribe((change) => {
      this.observeCount(change);
      observeSources(this, change);
    });
  }

  start(): void {
    const { store, snapshot } = this.cluster;
    const pods = doubtfulPods(store);
    const suspects = pods.filter((pod) => pod.spec.nodeName && isActive(pod));
    // A wait that the objects explain ends when they change. Any other fault is replayed as it was captured.
    const unexplained = suspects.filter((pod) => !startObstacleIn(this.cluster, this.attachments, pod));
    this.behaviours.takeStock(unexplained.flatMap((pod) => faultsOfPod(snapshot, pod)));
    for (const pod of suspects) this.markPod(keyOf(pod));
    for (const pod of pods) if (pod.spec.nodeName && isTerminating(pod)) this.markPod(keyOf(pod));
  }

  observe(change: Change): void {
    if (change.kind === 'Pod') this.observePod(change as Change<Pod>);
    else this.observeNode(change as Change<Node>);
  }

  /** A pod's own key or `count KIND` or `volume CLAIM`. */
  reconcile(key: string): void {
    const pod = this.cluster.store.at('Pod', key);
    if (pod?.spec.nodeName) syncPod(this, pod);
    else if (key.startsWith(VOLUME_TASK)) detach(this, key.slice(VOLUME_TASK.length));
    else if (key.startsWith('count ')) this.recount(key.slice('count '.length));
  }

  private observePod({ key, before, after }: Change<Pod>): void {
    const nodeName = (after ?? before)?.spec.nodeName;
    if (!nodeName) return;
    if (before?.spec.nodeName && (!after || (isFinished(after) && !isFinished(before)))) {
      this.setRun(before, undefined);
      this.wakePodAt(key, Infinity);
      if (!isFinished(before))
        for (const claim of this.attachments.release(before)) this.markPod(VOLUME_TASK + claim);
      releaseImages(this, before, parseTimestamp(before.status.startTime) ?? -Infinity);
    }
    this.reviewNode(nodeName);
    if (!after) return;
    if (!before?.spec.nodeName || before.metadata.uid !== after.metadata.uid) return this.markPod(key);
    if (isTerminating(after) && before.metadata !== after.metadata) return this.markPod(key);
    if (before.spec === after.spec || !isActive(after) || !isAdmitted(after)) return;
    if (sameJson(before.spec.containers, after.spec.containers)) return;
    // The record must come from the pod as it was, or the change could not be seen.
    if (before.spec.containers.length === after.spec.containers.length)
      this.setRun(before, runOf(this, before));
    else this.setRun(before, undefined);
    disturb(this, after);
  }

  private observeNode({ key, before, after }: Change<Node>): void {
    const { cluster } = this;
    const isGivenUp = isOutOfService(cluster, after) && !isOutOfService(cluster, before);
    if (isGivenUp) for (const pod of cluster.store.podsOn(key)) this.markPod(keyOf(pod));
    if (isGivenUp || (isNodeDown(before) && !isNodeDown(after)))
      for (const claim of this.attachments.leftOn(key)) this.markPod(VOLUME_TASK + claim);
    if (!after) this.forgetNode(key);
    else if (before && isNodeDown(before) && !isNodeDown(after)) {
      // `comeUp` has cleared this already. Anyone else who makes the node Ready starts its kubelet too.
      if (this.node(key).down !== false) this.updateNode(key, { down: true });
    } else if (before && !isNodeDown(before) && isNodeDown(after)) this.updateNode(key, {});
    else if (before?.spec !== after.spec || before.metadata.labels !== after.metadata.labels)
      this.reviewNode(key);
  }

  /** Only a node with something to weigh up cares what its pods do. */
  private reviewNode(name: string): void {
    const state = this.recordOf(name);
    if (!state) return;
    if (state.rejections || weighsUsage(state)) this.cluster.markDirty(NodeSync, name);
  }

  private observeCount({ kind, before, after }: Change): void {
    const isUpdate = before && after && before.metadata.labels === after.metadata.labels;
    if (!isUpdate && this.behaviours.counts(kind)) this.cluster.markDirty(Kubelet, `count ${kind}`);
  }

  private recount(kind: string): void {
    for (const pod of this.followedPods()) {
      if (this.behaviours.of(pod).some(({ memory }) => memory?.perObject?.kind === kind)) disturb(this, pod);
    }
  }
}

/** The kubelets' work on their own nodes. Its keys are the nodes' names. */
export class NodeSync implements Component {
  static readonly id = NODE_SYNC.id;
  readonly watches = [];

  constructor(private readonly cluster: Cluster) {}

  start(): void {}

  observe(): void {}

  reconcile(name: string): void {
    syncNode(this.cluster.component(Kubelet), name);
  }
}
