import type { Plan } from './plan.js';

/** Enough for a plan for each workload of the largest cluster, if its pods find room. */
const MAX_BYTES = 384 * 2 ** 20;
const MAX_REMEMBERED_KEYS = 16_384;

interface Kept {
  readonly plan: Plan;
  usedAt: number;
  bytes: number;
}

/**
 * Every open plan takes memory and makes its neighbours dearer to count, and many serve one pod only, as those of a
 * StatefulSet do. So unless its pod is known to have replicas, a plan is kept only once its key has come up twice.
 */
export class PlanCache {
  private readonly kept = new Map<string, Kept>();
  private readonly seenKeys = new Set<string>();
  /** The plan that was last handed out is one of these two. */
  private onTrial: { readonly key: string; readonly plan: Plan } | undefined;
  private lastKept: Kept | undefined;
  private requests = 0;
  private bytes = 0;

  get(key: string, hasReplicas: boolean, make: () => Plan): Plan {
    const { onTrial, seenKeys } = this;
    const again = onTrial?.key === key && onTrial.plan.reusable ? onTrial.plan : undefined;
    if (!again) onTrial?.plan.close();
    this.onTrial = undefined;
    this.weighLastKept();
    const known = this.kept.get(key);
    const plan = known?.plan ?? again ?? make();
    if (known || (plan.reusable && (hasReplicas || again || seenKeys.has(key)))) {
      this.lastKept = known ?? { plan, usedAt: 0, bytes: 0 };
      this.lastKept.usedAt = ++this.requests;
      if (!known) this.kept.set(key, this.lastKept);
    } else {
      this.onTrial = { key, plan };
      if (seenKeys.size >= MAX_REMEMBERED_KEYS) seenKeys.clear();
      seenKeys.add(key);
    }
    return plan;
  }

  clear(): void {
    for (const { plan } of this.kept.values()) plan.close();
    this.kept.clear();
    this.onTrial?.plan.close();
    this.onTrial = this.lastKept = undefined;
    this.bytes = 0;
  }

  /** A plan grows as it is used, so it is weighed after each use. */
  private weighLastKept(): void {
    const { lastKept, kept } = this;
    if (!lastKept) return;
    this.lastKept = undefined;
    const bytes = lastKept.plan.estimatedBytes;
    this.bytes += bytes - lastKept.bytes;
    lastKept.bytes = bytes;
    if (this.bytes <= MAX_BYTES) return;
    for (const [key, stalest] of [...kept].sort((left, right) => left[1].usedAt - right[1].usedAt)) {
      if (this.bytes <= MAX_BYTES * 0.75) return;
      stalest.plan.close();
      kept.delete(key);
      this.bytes -= stalest.bytes;
    }
  }
}
