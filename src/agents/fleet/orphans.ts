// The only code that deletes.
import { ensure } from '../../kube/collections.js';
import { hasStatus, type ClusterReader } from '../cluster/api.js';
import type { Log } from '../service/log.js';
import { PATH, SECRET_SUFFIX } from './contract.js';
import { readPlan } from './fresh-plan.js';
import type { Hub } from './hub.js';
import { keyFor, targetKeyOf, type Plan } from './plan.js';
import { isManaged, type GitOpsClusterView, type SecretView } from './views.js';
import type { Writer } from './writer.js';

/** So many deletions rest on one read, which keeps that read fresh. */
const BATCH = 500;
const RECHECK_MS = 1000;

export interface OrphanSetup {
  readonly api: ClusterReader;
  readonly hub: Hub;
  readonly writer: Writer;
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly concurrency: number;
  /** For how long a Secret must stay unwanted. A cluster that moves between decisions is in neither for a moment. */
  readonly deletionDelayMs: number;
  /** The plan from the caches, as they are at this instant. */
  currentPlan(): Plan;
  isInLine(targetKey: string): boolean;
}

interface Candidate {
  secret: SecretView;
  /** Infinity once this version of it was deleted. */
  dueMs: number;
}

export class Orphans {
  /** How many Secrets nothing is known to want, but are kept for some doubt. */
  heldCount = 0;
  private candidates = new Map<string, Candidate>();
  private loggedReasons = new Set<string>();
  /** By UID, the Argo namespaces that each GitOpsCluster has named since it was last successful. */
  private homes = new Map<string, Set<string>>();

  constructor(private readonly setup: OrphanSetup) {}

  /** Call it with each new plan. A Secret that is wanted again, however briefly, starts its wait anew. */
  notePlan({ registrations, targets }: Plan): void {
    for (const key of this.candidates.keys()) if (targets.has(key)) this.candidates.delete(key);
    const homes = new Map<string, Set<string>>();
    for (const { owner } of registrations.values()) {
      homes.set(owner.uid, (this.homes.get(owner.uid) ?? new Set<string>()).add(owner.argoNamespace));
    }
    this.homes = homes;
  }

  noteSuccess({ uid, argoNamespace }: GitOpsClusterView): void {
    this.homes.set(uid, new Set([argoNamespace]));
  }

  /** Deletes what is due, and gives the time until it should run again, if it should. */
  async sweep(): Promise<number | undefined> {
    this.findCandidates();
    const nowMs = performance.now();
    const due = [...this.candidates.values()].filter(({ dueMs }) => dueMs <= nowMs);
    if (due.length > 0)
      await this.remove(due.sort((left, right) => left.dueMs - right.dueMs).slice(0, BATCH));
    let nextMs = Infinity;
    for (const { dueMs } of this.candidates.values()) nextMs = Math.min(nextMs, dueMs);
    return nextMs < Infinity ? Math.max(nextMs - performance.now(), 0) : undefined;
  }

  private concerns(owner: GitOpsClusterView, namespace: string): boolean {
    return owner.argoNamespace === namespace || !!this.homes.get(owner.uid)?.has(namespace);
  }

  /** Why a Secret that the plan does not list must stay all the same. */
  private reasonToHold(plan: Plan, secret: SecretView): string | undefined {
    const clusters = [secret.clusterName, secret.name.slice(0, -SECRET_SUFFIX.length)];
    for (const { owner, doubt } of plan.registrations.values()) {
      if (!this.concerns(owner, secret.namespace)) continue;
      if (doubt) return `GitOpsCluster ${keyFor(owner)}: ${doubt}`;
      const successors = clusters.map((cluster) => targetKeyOf(owner, cluster));
      if (successors.some((key) => plan.targets.has(key) && !this.setup.isInLine(key))) {
        return `GitOpsCluster ${keyFor(owner)}: the Secret that replaces it is not in place yet`;
      }
    }
    return undefined;
  }

  private findCandidates(): void {
    const { hub, log, deletionDelayMs } = this.setup;
    const plan = this.setup.currentPlan();
    const dueMs = performance.now() + deletionDelayMs;
    const candidates = new Map<string, Candidate>();
    const held = new Map<string, string[]>();
    this.heldCount = 0;
    for (const [key, secret] of hub.secrets.items) {
      if (plan.targets.has(key) || !isManaged(secret) || secret.terminating) continue;
      const reason = this.reasonToHold(plan, secret);
      if (reason) {
        ensure(held, reason, () => []).push(key);
        this.heldCount++;
        continue;
      }
      const known = this.candidates.get(key);
      const goesOn = known?.secret === secret || (known?.secret.uid === secret.uid && known.dueMs < Infinity);
      candidates.set(key, { secret, dueMs: goesOn ? known.dueMs : dueMs });
    }
    for (const [reason, keys] of held) {
      if (this.loggedReasons.has(reason)) continue;
      log.warn('keeping Secrets that may still be wanted', { count: keys.length, first: keys[0], reason });
    }
    [this.candidates, this.loggedReasons] = [candidates, new Set(held.keys())];
  }

  private async remove(batch: readonly Candidate[]): Promise<void> {
    const { api, hub, signal, concurrency } = this.setup;
    const stale = hub.whyStale();
    if (stale) throw new Error(stale);
    const namespaces = [...new Set(batch.map(({ secret }) => secret.namespace))];
    const fresh = await readPlan(
      api,
      batch.map(({ secret }) => keyFor(secret)),
      (owner) => namespaces.some((namespace) => this.concerns(owner, namespace)),
      signal,
    );
    const errors: unknown[] = [];
    const pending = batch.values();
    const work = async (): Promise<void> => {
      for (const candidate of pending) {
        candidate.dueMs = performance.now();
        // A server that keeps failing gets a rest, and the others get their turn in the next batch.
        if (errors.length >= concurrency || signal.aborted) continue;
        await this.removeIfUnwanted(candidate, fresh).catch((error: unknown) => errors.push(error));
      }
    };
    await Promise.all(Array.from({ length: concurrency }, work));
    if (errors.length > 0 && batch.every(({ dueMs }) => dueMs < Infinity)) throw errors[0];
  }

  private async removeIfUnwanted(candidate: Candidate, fresh: Plan): Promise<void> {
    const { secret } = candidate;
    const { namespace, name, uid, resourceVersion } = secret;
    const key = keyFor(secret);
    const plans = [fresh, this.setup.currentPlan()];
    if (plans.some((plan) => plan.targets.has(key) || this.reasonToHold(plan, secret))) {
      candidate.dueMs += Math.max(this.setup.deletionDelayMs, RECHECK_MS);
      return;
    }
    try {
      await this.setup.writer.apply({
        verb: 'delete',
        kind: 'Secret',
        key,
        detail: 'no GitOpsCluster wants it',
        path: PATH.secrets(namespace, name),
        body: { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid, resourceVersion } },
      });
    } catch (error) {
      // It is gone, or has changed. Either way the watch will tell.
      if (!hasStatus(error, 404, 409)) throw error;
    }
    candidate.dueMs = Infinity;
  }
}
