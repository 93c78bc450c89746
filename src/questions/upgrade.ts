import * as z from 'zod/mini';
import { countOf } from '../kube/wording.js';
import { presentSimulation } from '../report/present/simulation.js';
import { inSeveralOrders } from '../scenarios/races.js';
import { simulateUpgrade } from '../scenarios/upgrade/upgrade.js';
import { withChangedServices } from './cluster/changed-services.js';
import { optional } from './options/option.js';
import { timing } from './options/timing.js';
import { countOrPercent, milliseconds, text } from './options/values.js';
import { defineQuestion } from './question.js';

export const question = defineQuestion({
  input: z.strictObject({
    to: optional(
      text,
      'the version to go to (default: the upgrade under way, else the next patch release)',
      '--to <version>',
    ),
    surge: optional(
      countOrPercent,
      'replace the workers, adding this many new nodes to a pool first, as a count or a percentage (default: restart them in place)',
      '--surge <n>',
    ),
    pool: optional(text, 'only the nodes of this pool: its name, or a label selector', '--pool <selector>'),
    maxUnavailable: optional(
      countOrPercent,
      "how many workers go at once, as a count or a percentage (default: each pool's own, else 1, or with --surge no more than that)",
      '--max-unavailable <x>',
    ),
    rebootMs: optional(
      milliseconds,
      'from a node going down until it is Ready again, or until a new one joins (default: from the source, else 3m)',
      '--reboot-time <duration>',
    ),
    operatorMs: optional(
      milliseconds,
      'the least time that an OpenShift operator takes to update (default: by operator)',
      '--operator-time <duration>',
    ),
    ...timing,
  }),
  examples: [
    'simulate upgrade --to 4.15.3 --from must-gather.tar.gz --from cluster.json --check',
    'simulate upgrade --surge 1 --from dump.yaml',
    'simulate upgrade --max-unavailable 10% --node-count 250 --from dump.yaml',
  ],
  failsOn: 'outcome',
  useWhen:
    'Use it before an upgrade or during one, to learn every blocker that it would meet, and how long it takes.',
  present: presentSimulation,

  async run({ to, surge, pool, maxUnavailable, ...durations }, recipe) {
    // A change may free the upgrade, so it must not run its course first.
    const cluster = await recipe.build({ running: true, tracked: true, unsettled: true, durations });
    recipe.host.progress('Upgrading the double');
    const onProgress = (done: number, nodes: number): void =>
      recipe.host.progress(`Upgrading the double: ${done} of ${countOf(nodes, 'node')}`);
    const upgrade = { to, surge, pool, maxUnavailable, onProgress };
    const answer = inSeveralOrders(cluster, (each) => simulateUpgrade(each, upgrade));
    return { cluster, answer: await withChangedServices(cluster, answer) };
  },
});
