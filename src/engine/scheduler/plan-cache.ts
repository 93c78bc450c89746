import type { Plan } from './plan.js';

/** Enough for every workload of the largest cluster, where each plan holds a count for each node: about 250 MB. */
const MAX_PLANS = 12_288;

/**
 * Every open plan takes memory and makes its neighbours dearer to count, and many serve one pod only, as those of a
 * StatefulSet do. So unless its pod is known to have replicas, a plan is kept only once its key has come up twice.
 */
export class PlanCache {
  private readonly kept = new Map<string, { readonly plan: Plan; usedAt: number }>();
  private readonly seenKeys = new Set<string>();
  private latest: { readonly key: string; readonly plan: Plan } | undefined;
  private requests = 0;

  get(key: string, hasReplicas: boolean, make: () => Plan): Plan {
    const { latest, seenKeys } = this;
    const again = latest?.key === key && latest.plan.reusable ? latest.plan : undefined;
    if (!again) latest?.plan.close();
    this.latest = undefined;
    const known = this.kept.get(key);
    if (known) {
      known.usedAt = ++this.requests;
      return known.plan;
    }
    const plan = again ?? make();
    if (plan.reusable && (hasReplicas || again || seenKeys.has(key))) {
      this.keep(key, plan);
    } else {
      this.latest = { key, plan };
      if (seenKeys.size >= MAX_PLANS) seenKeys.clear();
      seenKeys.add(key);
    }
    return plan;
  }

  clear(): void {
    for (const { plan } of this.kept.values()) plan.close();
    this.kept.clear();
    this.latest?.plan.close();
    this.latest = undefined;
  }

  private keep(key: string, plan: Plan): void {
    const { kept } = this;
    kept.set(key, { plan, usedAt: ++this.requests });
    if (kept.size <= MAX_PLANS) return;
    const stalestFirst = [...kept].sort((left, right) => left[1].usedAt - right[1].usedAt);
    for (const [staleKey, stale] of stalestFirst.slice(0, MAX_PLANS / 4)) {
      stale.plan.close();
      kept.delete(staleKey);
    }
  }
}
