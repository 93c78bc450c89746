import type { Cluster } from '../engine/cluster.js';
import { addOnlySureNodes } from '../engine/controllers/node-autoscaler/node-autoscaler.js';
import { COSTS } from '../engine/core/work.js';
import { settle } from '../engine/settle.js';
import { ensure, unique } from '../kube/collections.js';
import { trackedFork } from '../scenarios/availability/tracker.js';
import { outsetOf } from '../scenarios/outset.js';
import { unanswered } from '../snapshot/coverage-wording.js';
import type { NotChecked } from '../snapshot/snapshot.js';
import { chainsOf, onePerRoot, type Chain } from './cause-graph.js';
import type { Rule, RuleDraft } from './rule.js';
interface Checked {
  readonly drafts: readonly RuleDraft[];
  readonly gaps: readonly NotChecked[];
}

/** One pass of the rules over one state of the cluster. */
export class Survey {
  readonly drafts: readonly RuleDraft[];
  readonly gaps: readonly NotChecked[];
  private readonly checked = new Map<Rule, Checked>();
  private settled: Cluster | undefined;

  /** With `hasSettled`, the cluster is its own future. Drafts for which `isKnown` holds may be left out. */
  constructor(
    readonly cluster: Cluster,
    readonly registry: readonly Rule[],
    readonly rules = registry,
    hasSettled = false,
    private readonly isKnown: (rule: string, topic: string) => boolean = () => false,
  ) {
    this.settled = hasSettled ? cluster : undefined;
    this.drafts = rules.flatMap((rule) => this.check(rule).drafts);
    this.gaps = unique(rules.flatMap((rule) => this.check(rule).gaps));
  }

  /** With those of the rules that were not asked for. */
  everyDraft(): RuleDraft[] {
    return this.registry.flatMap((rule) => this.check(rule).drafts);
  }

  chains(): Chain[] {
    return chainsOf(this.drafts, () => this.everyDraft());
  }

  /** One draft for each root cause. */
  findings(): RuleDraft[] {
    return onePerRoot(this.chains());
  }

  leftovers(): RuleDraft[] {
    return this.rules.flatMap(
      (rule) =>
        rule
          .leftovers?.(this.cluster, () => this.everyDraft())
          .map((draft) => ({ ...draft, rule: rule.name })) ?? [],
    );
  }

  get future(): Cluster {
    return (this.settled ??= this.cluster.work.shared(() => {
      const outset = outsetOf(this.cluster);
      const fork = outset.fork();
      for (const event of outset.trace) fork.trace.push(event);
      addOnlySureNodes(fork);
      settle(fork);
      return fork;
    }));
  }

  /** Built before forking, the scheduler's index and the components' stock are copied instead of made anew. */
  fork(): Cluster {
    void this.cluster.scheduler.table;
    this.cluster.start();
    return trackedFork(this.cluster);
  }

  private check(rule: Rule): Checked {
    return ensure(this.checked, rule, () => {
      const gaps: NotChecked[] = [];
      const futureOf = (): Cluster => this.future;
      const drafts = rule.check({
        cluster: this.cluster,
        get future() {
          return futureOf();
        },
        unanswered: (question, ...kinds) =>
          void gaps.push(...unanswered(this.cluster.snapshot, question, kinds)),
        unasked: (question, ...kinds) =>
          void gaps.push(
            ...unanswered(this.cluster.snapshot, question, kinds).map((gap) => ({
              ...gap,
              isRoutine: true as const,
            })),
          ),
        notChecked: (gap) => void gaps.push(gap),
        isKnown: (topic) => this.isKnown(rule.name, topic),
      });
      this.cluster.work.add(COSTS.draft * drafts.length);
      return { drafts: drafts.map((draft) => ({ ...draft, rule: rule.name })), gaps };
    });
  }
}
