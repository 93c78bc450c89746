import * as z from 'zod/mini';
import { InputError } from '../kube/errors.js';
import { keyOf, refOf } from '../kube/reference.js';
import { listOf } from '../kube/wording.js';
import { presentSimulation } from '../report/present/simulation.js';
import { inSeveralOrders } from '../scenarios/races.js';
import { simulateRollout } from '../scenarios/rollout/rollout.js';
import { withChangedServices } from './cluster/changed-services.js';
import { findTargets } from './cluster/targets.js';
import { optional, required } from './options/option.js';
import { timing, timingOf } from './options/timing.js';
import { countOrPercent, selection, toggle } from './options/values.js';
import { defineQuestion } from './question.js';

const WHICH = 'workload must be KIND/NAME, such as deployment/web';
const OVERRIDE = "a count or a percentage, in place of the workload's own";

export const question = defineQuestion({
  input: z
    .strictObject({
      workload: required(
        z.string(WHICH),
        'a DaemonSet, Deployment or StatefulSet, such as deployment/web',
        '<kind/name...>',
      ),
      maxUnavailable: optional(countOrPercent, OVERRIDE, '--max-unavailable <x>'),
      maxSurge: optional(countOrPercent, OVERRIDE, '--max-surge <x>'),
      restart: optional(toggle, 'restart every pod even if a rollout is under way', '--restart'),
      ...timing,
      ...selection,
    })
    .check(
      z.refine(
        ({ workload, selector, namespace, allNamespaces }) =>
          /[/ ]/.test(workload) || (selector ?? namespace ?? allNamespaces) !== undefined,
        WHICH,
      ),
    ),
  examples: [
    'simulate rollout ds/sdn --pod-time 24s --max-unavailable 10% --from dump.yaml',
    'simulate rollout deploy/web --apply new-version.yaml --check',
  ],
  failsOn: 'outcome',
  useWhen:
    'Use it to learn how long a restart or a new version takes, or what stalls it. Give the new version in apply.',
  present: presentSimulation,

  async run(input, recipe) {
    const { workload, maxUnavailable, maxSurge, restart, namespace = recipe.input.namespace } = input;
    // A change may start the very rollout that is asked about, so it must not run its course first.
    const cluster = await recipe.build({
      running: true,
      tracked: true,
      unsettled: true,
      durations: timingOf(input),
    });
    const targets = findTargets(cluster, workload.split(' '), { ...input, namespace });
    if (targets.length > 1)
      throw new InputError('one workload rolls at a time', `Choose one of ${listOf(targets.map(keyOf))}.`);
    const rollout = {
      workload: refOf(targets[0]!),
      maxUnavailable: maxUnavailable?.toString(),
      maxSurge: maxSurge?.toString(),
      restart,
    };
    const answer = inSeveralOrders(cluster, (each) => simulateRollout(each, rollout));
    return { cluster, answer: await withChangedServices(cluster, answer) };
  },
});
