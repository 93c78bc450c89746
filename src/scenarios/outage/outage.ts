import type { Assumption, Cluster } from '../../engine/cluster.js';
import { budgetStatus } from '../../engine/controllers/disruption/disruption.js';
import { ServiceIndex } from '../../engine/controllers/endpoints/service-index.js';
import { KnownPresences } from '../../engine/kubelet/start/presence.js';
import { ensure, sumOf } from '../../kube/collections.js';
import { zoneOf } from '../../kube/nodes.js';
import { describeRef, refTo } from '../../kube/reference.js';
import { countOf, listOf } from '../../kube/wording.js';
import type { NotChecked } from '../../snapshot/snapshot.js';
import { describeAutoscaling } from '../autoscaling.js';
import { worstFirst, type Availability } from '../availability/availability.js';
import { evidentNodeGaps } from '../evident-gaps.js';
import { grade } from '../grade.js';
import { assuming, recordOf, type Blocker, type Outcome, type Simulation } from '../simulation.js';
import { describeAftermath, describeRestraints } from './aftermath.js';
import type { Domain } from './domains.js';
import { runOutage, type OutageRun } from './run-outage.js';
import { weaknessOf, type Weakness } from './weakness.js';
import { describeDomain, describeToll, tollOf } from './wording.js';

/** Nobody charts every outage of a large cluster. */
const OUTAGES_WITH_HISTORY = 20;

/** One row of the table. */
export interface Outage {
  /** The zone, or the nodes' names with commas between. */
  readonly lost: string;
  readonly nodes: readonly string[];
  readonly outcome: Outcome;
  readonly summary: string;
  /** False if the control plane goes down with them. */
  readonly keepsControlPlane: boolean;
  /** Until the last thing that happens. */
  readonly seconds: number;
  readonly availability: readonly Availability[];
  readonly autoscaling: Simulation['autoscaling'];
}

/** `availability` has each workload's worst. The timeline and the pods are those of the first outage. */
export interface Outages extends Simulation {
  /** Worst first. Without `--each` there is one. */
  readonly outages: readonly Outage[];
}

/** A workload that does not ride out one of the losses. */
export interface Exposure {
  readonly domain: Domain;
  readonly entry: Availability;
  readonly weakness: Weakness;
}

export interface OutageOptions {
  /** They are all the nodes or zones that there are. */
  readonly isEach?: boolean;
  readonly onProgress?: (text: string) => void;
}

/** All that is kept of a run, since thousands of forks do not fit in memory. */
interface Trial {
  readonly domain: Domain;
  readonly row: Outage;
  readonly ranks: readonly number[];
  readonly gather: string | null;
  readonly blockers: readonly Blocker[];
  readonly exposures: readonly Exposure[];
}

/** Higher is worse. */
function ranksOf({ keepsControlPlane, outcome, availability }: Outage): number[] {
  const { lasting, passing } = tollOf(availability);
  return [
    Number(!keepsControlPlane),
    Number(outcome === 'degraded'),
    lasting.filter(({ after }) => after === 0).length,
    lasting.length,
    Number(outcome === 'inconclusive'),
    sumOf(passing, ({ secondsDown }) => secondsDown ?? 0),
    sumOf(availability, ({ before, lowest }) => before - lowest),
  ];
}

function worseFirst(left: Trial, right: Trial): number {
  return left.ranks.map((rank, index) => right.ranks[index]! - rank).find(Boolean) ?? 0;
}

function trialOf(start: Cluster, domain: Domain, run: OutageRun, unchecked: Map<string, NotChecked>): Trial {
  const { fork, ending, controlPlane, seconds } = run;
  const { stops } = controlPlane;
  const { availability } = ending.assessment;
  const { outcome, doubt, gather, notChecked, autoscaling } = grade(fork, ending);
  for (const gap of notChecked) unchecked.set(gap.what, gap);
  const told = [
    stops && `${stops} What runs on other nodes goes on, but nothing is replaced or changed.`,
    (!stops || tollOf(availability).lasting.length > 0) && describeToll(availability),
    ...describeRestraints(run, domain.nodes),
    !stops && describeAutoscaling(autoscaling),
    doubt && `That is not certain. ${doubt}`,
  ];
  const row: Outage = {
    lost: domain.name,
    nodes: domain.nodes,
    // An outage has no step to stall on.
    outcome: outcome === 'stalled' ? 'degraded' : outcome,
    summary: told.filter(Boolean).join(' '),
    keepsControlPlane: stops === null,
    seconds,
    availability,
    autoscaling,
  };
  const exposures = (stops ? [] : availability).flatMap((entry) => {
    const weakness = weaknessOf(start, fork, domain, entry);
    return weakness ? [{ domain, entry, weakness }] : [];
  });
  const blockers = controlPlane.lost.flatMap((name) =>
    stops ? { subject: refTo('Node', name), reason: stops } : [],
  );
  return { domain, row, ranks: ranksOf(row), gather, blockers, exposures };
}

function worstOfEach(rows: readonly Outage[]): Availability[] {
  const worst = new Map<string, Availability>();
  for (const entry of rows.flatMap(({ availability }) => availability)) {
    const id = describeRef(entry.workload);
    if (
      worstFirst(
        entry,
        ensure(worst, id, () => entry),
      ) < 0
    )
      worst.set(id, entry);
  }
  return [...worst.values()].sort(worstFirst);
}

function describeAll(trials: readonly Trial[]): string {
  const { domain, row } = trials[0]!;
  const all = countOf(trials.length, domain.level);
  const count = (test: (each: Outage) => boolean): number => trials.filter((each) => test(each.row)).length;
  const lasting = count(({ outcome }) => outcome === 'degraded');
  const unknown = count(({ outcome }) => outcome === 'inconclusive');
  const passing = count(
    (each) => each.outcome === 'completed' && tollOf(each.availability).passing.length > 0,
  );
  if (lasting + unknown + passing === 0)
    return `Whichever of the ${all} is lost, every workload keeps serving and gets its pods back.`;
  const parts = [
    lasting > 0 && `${lasting} would do lasting harm`,
    passing > 0 && `${passing} would take a workload down for a while`,
    unknown > 0 && `${unknown} cannot be judged for certain`,
  ].filter((part) => part !== false);
  return `Of ${all} lost in turn, ${listOf(parts)}. The worst is ${domain.name}. ${row.summary}`;
}

function describeZoneless({ store }: Cluster, { level }: Domain): string[] {
  const names = store.list('Node').flatMap((node) => (zoneOf(node) ? [] : node.metadata.name));
  return level === 'zone' && names.length > 0 ? [`In no zone, and so never lost: ${listOf(names, 3)}.`] : [];
}

/**
 * Where all the outages start from. What is due at this very moment is done, and what every run would index is
 * indexed, once for all of them.
 */
export function startOf(cluster: Cluster): Cluster {
  const start = cluster.fork();
  start.run({ until: () => true });
  void start.scheduler.table;
  start.observer(KnownPresences);
  start.observer(ServiceIndex);
  for (const budget of start.store.list('PodDisruptionBudget')) budgetStatus(start, budget);
  return start;
}

/** Loses each domain on a fork of its own of `start`, which is a `startOf`. */
export function simulateOutages(
  start: Cluster,
  domains: readonly Domain[],
  { isEach, onProgress }: OutageOptions = {},
): { readonly result: Outages; readonly exposures: readonly Exposure[] } {
  if (isEach || domains[0]!.level === 'zone') {
    start.needs.list('Node');
    for (const gap of evidentNodeGaps(start.snapshot)) if (!gap.field) start.needs.lack(gap);
  }
  const unchecked = new Map<string, NotChecked>();
  const assumed = new Map<string, Assumption>();
  let worst: { readonly trial: Trial; readonly run: OutageRun } | undefined;
  const trials = domains.map((domain, index) => {
    onProgress?.(`Losing ${domain.level} ${index + 1} of ${domains.length}`);
    const run = runOutage(start, domain.nodes, domain.zones);
    const trial = trialOf(start, domain, run, unchecked);
    for (const each of run.fork.assumptions) assumed.set(each.text, each);
    if (!worst || worseFirst(trial, worst.trial) < 0) worst = { trial, run };
    run.fork.scheduler.forgetPlans();
    return trial;
  });
  trials.sort(worseFirst);
  const { run, trial } = worst!;
  const { domain, row } = trial;
  const outages = trials.map(({ row: each }, index) =>
    index < OUTAGES_WITH_HISTORY
      ? each
      : { ...each, availability: each.availability.map((entry) => ({ ...entry, history: null })) },
  );
  const outcomes = new Set(outages.map(({ outcome }) => outcome));
  const result: Outages = {
    scenario: 'outage',
    outcome: (['degraded', 'inconclusive'] as const).find((each) => outcomes.has(each)) ?? 'completed',
    summary: isEach ? describeAll(trials) : `Without ${describeDomain(domain)}: ${row.summary}`,
    availability: isEach ? worstOfEach(outages) : row.availability,
    gather: trials.find(({ gather }) => gather)?.gather ?? null,
    details: [
      ...(isEach ? [] : describeAftermath(start, run, domain.nodes)),
      ...describeZoneless(start, domain),
    ],
    seconds: row.seconds,
    waves: null,
    autoscaling: row.autoscaling,
    ...recordOf(run.fork, start.nowMs),
    ...assuming([...assumed.values()]),
    blockers: trials.flatMap(({ blockers }) => blockers),
    notChecked: [...unchecked.values()],
    outages,
  };
  return { result, exposures: trials.flatMap(({ exposures }) => exposures) };
}
