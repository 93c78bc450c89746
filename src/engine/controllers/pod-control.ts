import { bareMessageOf, InputError } from '../../kube/errors.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { RUN_LIMITS } from '../../kube/limits.js';
import { refOf, type ObjectRef } from '../../kube/reference.js';
import { MINUTE_MS, SECOND_MS } from '../../kube/time.js';
import type { KubeObject } from '../../kube/views/meta.js';
import { ADMISSION_KINDS, recheck } from '../admission/chain.js';
import { onParamChange } from '../admission/policies/params.js';
import { readRefusal } from '../admission/recorded-refusal.js';
import { AdmissionError, refusalIn, tryAdmitting, type Refusal } from '../admission/refusal.js';
import { deletePod } from '../api.js';
import type { Task } from '../core/agenda.js';
import { Reliance, type Cluster } from '../core/cluster.js';
import type { Component } from '../core/component.js';
import { RefusedOwners } from './refused-owners.js';
import { sameTemplate } from './templates.js';
import { idOf, type PodOwner } from './workload.js';

/** Above the 150,000 that Kubernetes supports, and below what would exhaust memory on a mistyped count. */
export const MAX_PODS = RUN_LIMITS.pods;
const FIRST_BACKOFF_MS = SECOND_MS;
const MAX_BACKOFF_MS = 15 * MINUTE_MS;

interface Backoff {
  readonly delayMs: number;
  readonly untilMs: number;
}

/** The event by which a controller tells of a refused create. */
interface Complaint {
  readonly reason?: string;
  /** What goes before the API server's message. */
  readonly preamble: string;
  readonly subject?: ObjectRef;
}

function complaintAbout({ kind, metadata }: PodOwner, podName: string | undefined): Complaint {
  const isStateful = kind === 'StatefulSet';
  return {
    preamble: isStateful
      ? `create Pod ${podName} in StatefulSet ${metadata.name} failed error`
      : 'Error creating',
  };
}

/** A pod that has passed admission. */
interface Prototype {
  readonly owner: PodOwner;
  readonly pod: Pod;
  readonly reliance: Reliance;
}

/** Creates and deletes pods for the controllers. */
export class PodControl implements Component {
  static readonly id = 'pod-control';
  readonly watches = ADMISSION_KINDS;
  private readonly prototypes = new Map<string, Prototype>();
  /** Those of every fork in which admission is configured as it is here. */
  private admittedAlike: Map<string, Prototype>;
  private readonly backoffs: Map<string, Backoff>;
  /** Of the last call of `prototype`, for the copies that follow it. */
  private retry: Task | undefined;

  constructor(
    private readonly cluster: Cluster,
    parent?: PodControl,
  ) {
    this.backoffs = new Map(parent?.backoffs);
    this.admittedAlike = parent?.admittedAlike ?? new Map();
    onParamChange(cluster, () => this.observe());
  }

  start(): void {}

  observe(): void {
    this.prototypes.clear();
    this.admittedAlike = new Map();
  }

  reconcile(): void {}

  /** Why what the owner creates is refused, if it is. */
  refusalOf(owner: KubeObject): Refusal | undefined {
    return this.refused.refusalOf(owner);
  }

  /** Runs a create by a controller. If the API server refuses it, `retry` runs when that may have changed. */
  attempt<T>(
    owner: KubeObject,
    retry: Task | undefined,
    complaint: Complaint,
    create: () => T,
    pod?: Pod,
  ): T | undefined {
    if (this.refused.refusalOf(owner, retry)) return undefined;
    try {
      return create();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const refusal = refusalIn(error) ?? readRefusal(bareMessageOf(error), owner.metadata.namespace);
      const { reason = 'FailedCreate', preamble, subject = refOf(owner) } = complaint;
      if (this.refused.refuse({ refusal, owner, retry, pod }))
        this.cluster.record({ type: 'Warning', reason, subject, message: `${preamble}: ${refusal.message}` });
      return undefined;
    }
  }

  /** The pod that `make` admits, made once per revision, or without one, per template. */
  prototype(
    owner: PodOwner,
    revision: string | undefined,
    retry: Task,
    make: () => Pod,
    copies = 1,
    podName?: string,
  ): Pod | undefined {
    this.retry = retry;
    if (this.refused.refusalOf(owner, retry)) return undefined;
    if (this.cluster.store.count('Pod') + copies > MAX_PODS) {
      const message = `Error creating: the double holds at most ${MAX_PODS.toLocaleString('en-US')} pods`;
      this.cluster.record({ type: 'Warning', reason: 'FailedCreate', subject: refOf(owner), message });
      this.cluster.assume(
        `Pods past the limit of ${MAX_PODS.toLocaleString('en-US')} are not made. A real cluster would make them.`,
      );
      return undefined;
    }
    const key = revision === undefined ? idOf(owner) : `${idOf(owner)} ${revision}`;
    const serves = ({ owner: first }: Prototype): boolean =>
      first.metadata.uid === owner.metadata.uid && (revision !== undefined || sameTemplate(first, owner));
    const known = this.prototypes.get(key);
    if (known && serves(known)) return known.pod;
    // A quota that refuses other pods here exists, even if the source lacks it.
    const { name, namespace } = owner.metadata;
    for (const { subject } of this.refused.recordedIn(namespace))
      this.cluster.needs.miss({ kind: 'ResourceQuota', namespace, name: subject?.name });
    const prototype =
      this.takeOver(key, owner) ??
      this.attempt(owner, retry, complaintAbout(owner, podName), () =>
        this.admitted(owner, () => renamed(name, podName ?? `${name}-`, make)),
      );
    if (!prototype) return undefined;
    this.prototypes.set(key, prototype);
    this.admittedAlike.set(key, prototype);
    return prototype.pod;
  }

  /** Stores a copy of the last prototype, unless admission refuses this one. */
  create(owner: PodOwner, pod: Pod, node?: string): boolean {
    if (!this.admitsCopy(owner, this.retry, complaintAbout(owner, pod.metadata.name), pod)) return false;
    this.report(owner, pod, 'Create', node);
    this.cluster.store.put(pod);
    return true;
  }

  /** Whether one more pod like an admitted one gets in at this moment. */
  admitsCopy(owner: KubeObject, retry: Task | undefined, complaint: Complaint, pod: Pod): boolean {
    const admitted = this.attempt(owner, retry, complaint, () => (recheck(this.cluster, pod), true), pod);
    if (admitted) this.refused.clear(owner);
    return admitted ?? false;
  }

  delete(owner: PodOwner, pod: Pod): void {
    this.report(owner, pod, 'Delete', pod.spec.nodeName);
    deletePod(this.cluster, pod);
  }

  /** When pods that keep failing under this key may next be replaced. */
  backoffEndMs(key: string): number {
    return this.backoffs.get(key)?.untilMs ?? -Infinity;
  }

  /** Doubles the wait, as the DaemonSet controller does for failed pods. A long quiet spell resets it. */
  backOff(key: string): void {
    const { nowMs } = this.cluster;
    const last = this.backoffs.get(key);
    const recent = last && nowMs - last.untilMs < MAX_BACKOFF_MS;
    const delayMs = recent ? Math.min(2 * last.delayMs, MAX_BACKOFF_MS) : FIRST_BACKOFF_MS;
    this.backoffs.set(key, { delayMs, untilMs: nowMs + delayMs });
  }

  private admitted(owner: PodOwner, make: () => Pod): Prototype {
    const reliance = new Reliance();
    try {
      return { owner, pod: this.cluster.notingIn(reliance, make), reliance };
    } finally {
      this.cluster.relyOn(reliance);
    }
  }

  /** What another fork admitted for the very same template, if it would get in here too. */
  private takeOver(key: string, { metadata, spec }: PodOwner): Prototype | undefined {
    const known = this.admittedAlike.get(key);
    if (!known || known.owner.metadata.uid !== metadata.uid || known.owner.spec.template !== spec.template)
      return undefined;
    const { cluster } = this;
    if (tryAdmitting(() => cluster.notingIn(new Reliance(), () => recheck(cluster, known.pod))).refusal)
      return undefined;
    cluster.relyOn(known.reliance);
    // Admission draws one, and a run must not depend on which fork came first.
    cluster.random.uid();
    return known;
  }

  private get refused(): RefusedOwners {
    return this.cluster.component(RefusedOwners);
  }

  private report(owner: PodOwner, pod: Pod, verb: 'Create' | 'Delete', node: string | undefined): void {
    const { name } = pod.metadata;
    const message =
      owner.kind === 'StatefulSet'
        ? `${verb.toLowerCase()} Pod ${name} in StatefulSet ${owner.metadata.name} successful`
        : `${verb}d pod: ${name}`;
    this.cluster.record({
      type: 'Normal',
      reason: `Successful${verb}`,
      subject: refOf(owner),
      node,
      message,
    });
  }
}

/** A prototype has its owner's name, and the API server's message has the pod's. */
function renamed(prototypeName: string, podName: string, make: () => Pod): Pod {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const refusal = refusalIn(error);
    const message = (refusal?.message ?? bareMessageOf(error)).replace(
      `"${prototypeName}"`,
      () => `"${podName}"`,
    );
    throw refusal ? new AdmissionError({ ...refusal, message }) : new InputError(message);
  }
}
