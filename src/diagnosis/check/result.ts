import type { ObjectRef } from '../../kube/reference.js';
import type { Problem } from '../../scenarios/check/problem.js';
import type { Operation } from '../../scenarios/check/run-release.js';
import type { Change } from '../../scenarios/check/writer.js';
import type { Outcome, Simulation } from '../../scenarios/simulation.js';
import type { Finding } from '../finding.js';

export interface Rollout {
  readonly workload: ObjectRef;
  /** `held`: it is paused, has a partition, or waits for its pods to be deleted. `stalled-before`: the same held it up without the change. */
  readonly outcome: 'completed' | 'stalled' | 'stalled-before' | 'held' | 'inconclusive';
  readonly desired: number;
  readonly updated: number;
  readonly available: number;
  /** Until it finished, or last got further. */
  readonly seconds: number;
}

/** What a release would do to the cluster. */
export interface Check extends Omit<Simulation, 'outcome'> {
  readonly outcome: Outcome | 'refused';
  readonly operation: Operation;
  /** How old the source was when it was checked against. Null for a live cluster, and where it gives no time. */
  readonly captureAgeSeconds: number | null;
  /** Worst first. */
  readonly problems: readonly Problem[];
  /** Each object that was sent or deleted, in that order. */
  readonly objects: readonly {
    readonly subject: ObjectRef;
    readonly change: Change;
    readonly isHook: boolean;
  }[];
  readonly rollouts: readonly Rollout[];
  /** Only those that the change brings. */
  readonly findings: readonly Finding[];
  /** Those that the cluster has, and the change removes. */
  readonly mended: readonly Pick<Finding, 'id' | 'rule' | 'severity' | 'summary' | 'rootCause'>[];
}
