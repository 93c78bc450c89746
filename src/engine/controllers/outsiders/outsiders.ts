import { ensure } from '../../../kube/collections.js';
import { isConditionTrue } from '../../../kube/conditions.js';
import { at, sameJson } from '../../../kube/json.js';
import { declaredKind, isKind, kindsWith } from '../../../kube/kinds.js';
import { claimNames, isFinished, isReady, isTerminating } from '../../../kube/pods.js';
import { addressOf, controllerOf, describeRef, refOf } from '../../../kube/reference.js';
import type { KubeObject, Pod } from '../../../kube/types.js';
import { wholeOf } from '../../../kube/view.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';
import { topControllerOf } from '../../../snapshot/workloads.js';
import type { Cluster } from '../../core/cluster.js';
import type { Component } from '../../core/component.js';
import type { Change } from '../../core/store.js';
import { asCaptured } from '../workload.js';
import { isBuiltIn, isServed } from './known-controllers.js';

const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
/** Where custom kinds keep a pod template, or the count or image of the pods that their operator makes. */
const POD_FIELDS = ['template', 'podTemplate', 'jobTemplate', 'jobTargetRef', 'workloadRef', 'scaleTargetRef']
  .concat('replicas', 'instances', 'image')
  .map((field) => `spec.${field}`);

const openGates = new WeakMap<ObjectSet, ReadonlySet<string>>();

/** The readiness gates that something has set to True on a captured pod. */
function gatesSeenOpen(objects: ObjectSet): ReadonlySet<string> {
  return ensure(openGates, objects, () => {
    const open = (pod: Pod): string[] => gatesOf(pod).filter((gate) => isConditionTrue(pod, gate));
    return new Set(objects.list('Pod').flatMap((pod) => (pod.spec.readinessGates ? open(pod) : [])));
  });
}

function gatesOf({ spec }: Pod): string[] {
  return spec.readinessGates?.flatMap(({ conditionType }) => conditionType ?? []) ?? [];
}

const ownerKinds = new WeakMap<ObjectSet, ReadonlySet<string>>();

/** The kinds that control a captured pod or workload. */
function kindsThatOwn(objects: ObjectSet): ReadonlySet<string> {
  return ensure(ownerKinds, objects, () => {
    const kinds = new Set<string>();
    for (const kind of ['Pod', 'CronJob', ...kindsWith('podTemplate')]) {
      for (const object of objects.list(kind)) {
        const owner = controllerOf(object);
        if (owner) kinds.add(addressOf(object, owner).kindKey);
      }
    }
    return kinds;
  });
}

/**
 * Notes where a run rests on a controller that the double lacks. The run goes on as if that controller did its part:
 * an assumption if the source shows it at work, and otherwise a gap.
 */
export class Outsiders implements Component {
  static readonly id = 'outsiders';
  readonly watches = [];

  /** By workload, a captured pod that was waiting for its readiness gate, and has been let through. */
  private readonly letThrough: Map<string, Pod>;

  constructor(
    private readonly cluster: Cluster,
    parent?: Outsiders,
  ) {
    this.letThrough = new Map(parent?.letThrough);
    // A run can make objects of any kind, which a fixed list of watches cannot express.
    cluster.store.subscribe((change) => this.note(change));
  }

  start(): void {}

  observe(): void {}

  reconcile(): void {}

  private note({ kind, before, after }: Change): void {
    if (!after && before!.metadata.finalizers) this.noteFinalizers(before!);
    if (kind === 'Pod') {
      const [old, next] = [before, after] as (Pod | undefined)[];
      if (next?.spec.readinessGates && next.spec.nodeName && !old?.spec.nodeName)
        this.noteReadinessGates(next);
      else if (next?.spec.readinessGates && old && isReady(next) && !isReady(old))
        this.letThrough.set(this.userOf(next), next);
      else if (this.letThrough.size > 0 && old && isReady(old)) this.noteLoss(old, next);
      if (next?.spec.schedulingGates?.length && !old && this.cluster.behaviour.schedulingGates)
        this.meet('spec.schedulingGates', next, next.spec.schedulingGates[0]!.name);
    } else if (after && (!declaredKind(kind) || after.kind === 'DeploymentConfig'))
      this.noteOwner(kind, before, after);
  }

  private userOf(object: KubeObject): string {
    return describeRef(
      (isKind(object, 'Pod') && topControllerOf(this.cluster.store, object)) || refOf(object),
    );
  }

  private meet(field: string, object: KubeObject, key?: string): void {
    const user = this.userOf(object);
    this.cluster.needs.meetUnmodelled(field, key === undefined ? user : `${user} (${key})`);
  }

  /** A pod that was let through matters once its workload loses a Ready one. */
  private noteLoss(before: Pod, after: Pod | undefined): void {
    const isLost = !after || !isReady(after) || isTerminating(after);
    const waiting = isLost ? this.letThrough.get(this.userOf(before)) : undefined;
    if (waiting) this.noteReadinessGates(waiting);
  }

  private noteReadinessGates(pod: Pod): void {
    const { cluster } = this;
    const { objects } = cluster.snapshot;
    for (const gate of gatesOf(pod)) {
      if (gatesSeenOpen(objects).has(gate) || isServed(objects, gate))
        cluster.assume(`The readiness gate ${gate} opens as soon as a pod's containers are ready.`);
      else this.meet('spec.readinessGates', pod, gate);
    }
  }

  private noteFinalizers(object: KubeObject): void {
    const { cluster } = this;
    const { store, snapshot, needs } = cluster;
    const captured = isKind(object, 'Pod') ? asCaptured(cluster, object) : undefined;
    // A pod that was on its way out anyway matters only to a drain of its node.
    const isDrained = needs.drains && store.get('Node', captured?.spec.nodeName ?? '')?.spec.unschedulable;
    if (captured && isTerminating(captured) && !isDrained) return;
    for (const finalizer of object.metadata.finalizers!) {
      if (finalizer === CLAIM_PROTECTION ? this.isMounted(object) : !isServed(snapshot.objects, finalizer))
        this.meet('metadata.finalizers', object, finalizer);
      else if (!isBuiltIn(finalizer)) cluster.assume(`The finalizer ${finalizer} is removed without delay.`);
    }
  }

  private isMounted({ metadata: { name, namespace } }: KubeObject): boolean {
    const holds = (pod: Pod): boolean => !!pod.spec.nodeName && !isFinished(pod) && !isTerminating(pod);
    return this.cluster.store
      .listIn('Pod', namespace)
      .some((pod) => holds(pod) && claimNames(pod).includes(name));
  }

  private noteOwner(kind: string, before: KubeObject | undefined, after: KubeObject): void {
    const whole = wholeOf(after);
    if (sameJson(before && wholeOf(before).spec, whole.spec)) return;
    const makesPods = POD_FIELDS.some((path) => at(whole, path) !== undefined);
    if (makesPods || kindsThatOwn(this.cluster.snapshot.objects).has(kind)) this.meet('spec', after);
  }
}
