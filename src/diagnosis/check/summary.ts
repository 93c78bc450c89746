import { describeRef, distinctRefs } from '../../kube/reference.js';
import { formatDuration, SECOND_MS } from '../../kube/time.js';
import { countOf, listOf } from '../../kube/wording.js';
import { describeWorst } from '../../scenarios/availability/wording.js';
import type { Problem } from '../../scenarios/check/problem.js';
import type { Check } from './result.js';

type Told = Pick<
  Check,
  'outcome' | 'operation' | 'problems' | 'rollouts' | 'availability' | 'mended' | 'seconds' | 'objects'
>;

function about(problems: readonly Problem[], ...types: Problem['type'][]): string[] {
  return distinctRefs(problems.filter(({ type }) => types.includes(type)).map(({ subject }) => subject)).map(
    describeRef,
  );
}

/** The answer in a few sentences, worst first. */
export function summarize(check: Told, writes: boolean, doubt: string | null): string {
  const { outcome, operation, problems, rollouts, availability, mended, seconds, objects } = check;
  const refused = about(problems, 'unknown-field', 'api-not-served', 'invalid', 'denied');
  const [hooks, stalled] = [about(problems, 'hook-failed'), about(problems, 'rollout-stalls')];
  const held = about(problems, 'rollout-held');
  const failing = problems.filter(({ severity }) => severity !== 'info');
  const done = rollouts.filter((rollout) => rollout.outcome === 'completed').length;
  const time = seconds ? ` in ${formatDuration(seconds * SECOND_MS)}` : '';
  const success = writes
    ? `The ${operation} goes through${time}${done > 0 ? `, and rolls out ${countOf(done, 'workload')}` : ''}.`
    : `The release changes nothing${objects.some(({ change }) => change === 'unknown') ? ' that the source shows' : ''}.`;
  const isThrough = refused.length + hooks.length + stalled.length === 0;
  const stuck = rollouts
    .filter((rollout) => rollout.outcome === 'stalled-before')
    .map(({ workload }) => describeRef(workload));
  return [
    failing.length > 0 && `The change brings ${countOf(failing.length, 'problem')}.`,
    refused.length > 0 && `The cluster refuses ${listOf(refused, 3)}.`,
    hooks.length > 0 && `The hook ${hooks[0]} stops the ${operation}.`,
    stalled.length > 0 &&
      `${listOf(stalled, 3)} never ${stalled.length > 1 ? 'finish' : 'finishes'} rolling out.`,
    failing.length === 0 && isThrough && stuck.length === 0 && success,
    held.length > 0 &&
      `${listOf(held, 3)} ${held.length > 1 ? 'are' : 'is'} held, so the change does not reach all the pods.`,
    stuck.length > 0 &&
      `What holds up ${listOf(stuck, 3)} was there before, and the change does not mend it.`,
    isThrough && describeWorst(availability),
    mended.length > 0 && `It mends ${countOf(mended.length, 'earlier finding')}.`,
    outcome === 'inconclusive' && `That is not certain. ${doubt}`,
  ]
    .filter(Boolean)
    .join(' ');
}
