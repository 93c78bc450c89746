import type { Cluster } from '../../engine/cluster.js';
import { hasUsableNodes } from '../../engine/controllers/workload.js';
import { unique } from '../../kube/collections.js';
import { describeRef } from '../../kube/reference.js';
import { SECOND_MS } from '../../kube/time.js';
import type { Pod } from '../../kube/types.js';
import { listOf } from '../../kube/wording.js';
import { assess, type Assessment } from '../../scenarios/availability/availability.js';
import { isService } from '../../scenarios/availability/standing.js';
import { hooksNotRun } from '../../scenarios/check/hook-faults.js';
import { withoutPrivateValues } from '../../scenarios/check/private-values.js';
import type { Problem } from '../../scenarios/check/problem.js';
import { runRelease, type Release, type ReleaseRun } from '../../scenarios/check/run-release.js';
import { evidentNodeGaps } from '../../scenarios/evident-gaps.js';
import { grade, type Grade } from '../../scenarios/grade.js';
import { outsetOf } from '../../scenarios/outset.js';
import { explainBlockers } from '../../scenarios/rollout/nearest-miss.js';
import { placesOf, recordOf } from '../../scenarios/simulation.js';
import { hasRoomToSpare } from '../../scenarios/spare-room.js';
import { needing } from '../../snapshot/coverage-wording.js';
import type { Gap } from '../../snapshot/coverage.js';
import type { NotChecked } from '../../snapshot/snapshot.js';
import { reaches, SEVERITIES, type Finding } from '../finding.js';
import type { Rule } from '../rule.js';
import type { RunOptions } from '../run-rules.js';
import { Survey } from '../survey.js';
import { Blame, type Trouble } from './blame.js';
import { changedFindings } from './changed-findings.js';
import { referenceTroubles, unshownClasses } from './references.js';
import type { Check } from './result.js';
import { judgeRollout, type JudgedRollout } from './stalls.js';
import { summarize } from './summary.js';
import {
  harmTroubles,
  hookTrouble,
  preemptionTroubles,
  stallTrouble,
  unsetReplicaTroubles,
  withHeld,
} from './troubles.js';

const REFUSALS = new Set(['unknown-field', 'api-not-served', 'invalid', 'denied']);
const FAULTS = new Set([
  'finding',
  'hook-broken',
  'duplicate',
  'restart-fails',
  'reference-broken',
  'deletes-others',
]);

function identityOf({ type, subject, location }: Problem): string {
  return `${type} ${describeRef(subject)} ${location.field}`;
}

function gradeRun(
  { run, failedHook }: ReleaseRun,
  rollouts: readonly JudgedRollout[],
  assessment: Assessment,
): Grade {
  const stalled = rollouts.filter(({ outcome }) => outcome === 'stalled');
  const holds = [...stalled, ...(failedHook ? [failedHook] : [])].map(({ blockers }) => blockers);
  const onlyLacksPods = holds.every(
    (blockers) =>
      blockers.length > 0 &&
      blockers.every(({ cause }) => cause === 'unschedulable' || cause === 'create-refused'),
  );
  const unplaced = holds
    .flat()
    .flatMap(({ subject }) => (subject.kind === 'Pod' && (run.store.find(subject) as Pod)) || []);
  const unseen = rollouts
    .filter(({ outcome }) => outcome === 'inconclusive')
    .map(({ workload }) => describeRef(workload));
  const unseenPods: Gap[] = [{ kind: 'Pod', why: 'not-gathered', shownBy: unseen }];
  if (rollouts.length > 0) run.needs.list('Pod');
  return grade(run, {
    failed: holds.length > 0,
    assessment,
    waitsFor: holds.length > 0 && onlyLacksPods ? unplaced : undefined,
    gaps: unseen.length === 0 ? [] : hasUsableNodes(run) ? unseenPods : evidentNodeGaps(run.snapshot),
  });
}

function hasRoot({ rootCause: { code, subject } }: Finding, { obstacle }: Trouble): boolean {
  return (
    !!subject &&
    !!obstacle?.subject &&
    code === obstacle.code &&
    describeRef(subject) === describeRef(obstacle.subject)
  );
}

/** Each finding joins the trouble that it explains. Those that explain none are troubles of their own. */
function withFindings(blame: Blame, troubles: readonly Trouble[], findings: readonly Finding[]): Trouble[] {
  const joined = troubles.map((trouble) => {
    const own = findings.filter(
      (each) =>
        reaches(each.severity, 'warning') &&
        trouble.severity !== 'info' &&
        (blame.isAbout(each, trouble.subject) || hasRoot(each, trouble)),
    );
    return {
      ...trouble,
      finding: own.find(({ rootCause }) => rootCause.code === trouble.obstacle?.code) ?? own[0],
    };
  });
  const rest = findings.filter((each) => !joined.some(({ finding }) => finding === each));
  return [
    ...joined,
    ...rest.flatMap((finding): Trouble[] => {
      const { severity, summary: message, rootCause, subjects } = finding;
      const subject = rootCause.subject ?? subjects[0];
      return subject ? [{ type: 'finding', severity, subject, message, finding }] : [];
    }),
  ];
}

function uncheckedKinds({ unchecked }: ReleaseRun): NotChecked[] {
  const kinds = unique(unchecked.map(({ kind }) => kind));
  const what = `Whether the cluster serves ${listOf(kinds)}, and with these fields: the source holds no definition`;
  return kinds.length > 0 ? [{ what, ...needing('kubectl get crds -o json > crds.json') }] : [];
}

/** Applies a release to a fork, and judges only what that changes. The cluster itself is not changed. */
export function checkRelease(
  start: Cluster,
  release: Release,
  registry: readonly Rule[],
  options: RunOptions = {},
): Omit<Check, 'captureAgeSeconds'> & { mayRace(): boolean } {
  options.onProgress?.('Applying the release');
  const applied = runRelease(start, release);
  const { run, failedHook, changes } = applied;
  const before = new Survey(start, registry);
  const leftAlone = (): Cluster => before.future;
  const rollouts = applied.writes
    ? [...applied.rollouts.values()].map((each) => judgeRollout(run, each, leftAlone))
    : [];
  const assessment = applied.writes
    ? assess(run, { hasSettled: true, skipsRollouts: true, leftAlone })
    : { availability: [] };
  // Before the rules run, for what they look up is not the release's need.
  const graded: Grade = applied.writes
    ? gradeRun(applied, rollouts, assessment)
    : { outcome: 'completed', doubt: null, condition: null, gather: null, notChecked: [], autoscaling: null };
  const record = recordOf(run, start.nowMs);
  const changed =
    run.store.resourceVersion === outsetOf(start).store.resourceVersion
      ? undefined
      : changedFindings(before, run, options);
  const findings = applied.writes ? (changed?.findings ?? []) : [];

  const blame = new Blame(start, applied);
  const stalled = rollouts.filter(({ outcome }) => outcome === 'stalled');
  const holds = [
    ...(failedHook ? [hookTrouble(run, failedHook)] : []),
    ...stalled.map((each) => stallTrouble(run, each)),
  ];
  const held = new Set(holds.map(({ subject }) => describeRef(subject)));
  const preemptions = applied.writes ? preemptionTroubles(start, run) : [];
  const harms = harmTroubles(
    run,
    assessment.availability,
    preemptions.flatMap(({ suspects = [] }) => suspects),
  );
  const shown = [...holds, ...harms.filter(({ subject }) => !held.has(describeRef(subject))), ...preemptions];
  const told = shown.flatMap(({ subject, obstacle }) =>
    obstacle ? blame.lineageOf(subject).map((id) => ({ id, obstacle })) : [],
  );
  const troubles = [
    ...withHeld(run, shown, rollouts),
    ...unsetReplicaTroubles(start, release),
    ...referenceTroubles(applied, told, leftAlone),
  ];
  const found = [
    ...applied.problems,
    ...withFindings(blame, troubles, findings).map((each) => blame.problemOf(each)),
  ];
  if (failedHook) {
    // Helm stops here. What it would meet once the hook is mended is worth knowing now.
    const passed = [...(release.passed ?? []), failedHook.item];
    const known = new Set(found.map(identityOf));
    const { problems: later } = checkRelease(start, { ...release, passed }, registry, options);
    found.push(
      ...later.filter((each) => !known.has(identityOf(each))).map((each) => ({ ...each, finding: null })),
    );
  }
  const problems = found.sort(
    (left, right) => SEVERITIES.indexOf(left.severity) - SEVERITIES.indexOf(right.severity),
  );
  // A finding is as doubtful as the failed run that it explains, and no gap takes back any other.
  const hasOwnFault = problems.some(({ type, severity }) => FAULTS.has(type) && severity !== 'info');
  const isRefused = problems.some(({ type }) => REFUSALS.has(type));
  const hasFailed = holds.length + harms.length > 0;
  const outcome = isRefused ? 'refused' : hasOwnFault && !hasFailed ? 'degraded' : graded.outcome;
  const endMs = Math.max(applied.hooksEndMs, ...[...applied.rollouts.values()].map((each) => each.endMs));
  const isPendingAnyway = (pod: (typeof record.pending)[number]): boolean =>
    !!start.store.find(pod) || !applied.writes;
  const condition = outcome === 'completed' && applied.writes ? release.condition : undefined;
  const answer = {
    scenario: 'check',
    outcome,
    summary: '',
    operation: applied.operation,
    problems,
    objects: [...changes].map(([{ ref, hook }, change]) => ({
      subject: ref,
      change: change === 'unknown' && applied.operation === 'install' ? 'added' : change,
      isHook: !!hook,
    })),
    rollouts: rollouts.map(({ blockers, ...rollout }) => rollout),
    findings,
    mended: changed?.mended ?? [],
    availability: assessment.availability,
    gather: outcome === 'inconclusive' ? graded.gather : null,
    autoscaling: graded.autoscaling,
    details: [],
    seconds: applied.writes ? (endMs - start.nowMs) / SECOND_MS : 0,
    waves: null,
    ...record,
    pending: record.pending.filter((pod) => !isPendingAnyway(pod)),
    blockers: explainBlockers(run, [
      ...(failedHook?.blockers ?? []),
      ...stalled.flatMap(({ blockers }) => blockers),
    ]),
    stalledOn: placesOf(holds),
    notChecked: [
      ...(condition ? [condition.gap] : []),
      ...graded.notChecked,
      ...uncheckedKinds(applied),
      ...unshownClasses(applied),
      ...hooksNotRun(release.items),
    ],
  } as const;
  const manifests = [...release.items, ...release.previous].map(({ object }) => object);
  const summary = [summarize(answer, applied.writes, graded.doubt), condition?.text]
    .filter(Boolean)
    .join(' ');
  // A failure stands: it comes with its fixes, and the release is not safe even if luck could save it.
  const mayRace = (): boolean =>
    outcome === 'completed' &&
    assessment.availability.filter(({ workload }) => !isService(workload)).length > 1 &&
    !hasRoomToSpare(outsetOf(start), run);
  return { ...withoutPrivateValues({ ...answer, summary }, manifests), mayRace };
}
