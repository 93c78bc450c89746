import * as z from 'zod/mini';
import { InputError } from '../kube/errors.js';
import { isKind } from '../kube/kinds.js';
import { parseSelector } from '../kube/selectors.js';
import { presentSimulation } from '../report/present/simulation.js';
import { inSeveralOrders } from '../scenarios/races.js';
import { simulateDrain } from '../scenarios/drain/drain.js';
import { withChangedServices } from './cluster/changed-services.js';
import { findTargets } from './cluster/targets.js';
import { optional, parsed } from './options/option.js';
import { parseInteger } from './options/parse.js';
import { timing, timingOf } from './options/timing.js';
import { milliseconds, text, texts, toggle, wholeNumber } from './options/values.js';
import { defineQuestion } from './question.js';

/** The options are those of `kubectl drain`, with its defaults. */
export const question = defineQuestion({
  input: z.strictObject({
    nodes: optional(texts, 'the nodes to drain, one after another', '[node...]'),
    selector: optional(text, 'drain the nodes with these labels', '-l, --selector <labels>'),
    podSelector: optional(text, 'evict only the pods with these labels', '--pod-selector <labels>'),
    force: optional(toggle, 'also delete pods that have no controller', {
      usage: '--force',
      takesBoolean: true,
    }),
    ignoreDaemonSets: optional(toggle, 'leave daemon pods where they are', {
      usage: '--ignore-daemonsets',
      takesBoolean: true,
    }),
    deleteEmptyDirData: optional(toggle, 'also delete pods with emptyDir volumes, whose data is lost', {
      usage: '--delete-emptydir-data',
      oldName: '--delete-local-data',
      takesBoolean: true,
    }),
    disableEviction: optional(
      toggle,
      'delete pods instead of evicting them, which ignores disruption budgets',
      { usage: '--disable-eviction', takesBoolean: true },
    ),
    gracePeriodSeconds: optional(
      parsed(z.int(), parseInteger),
      "how long each pod may take to stop (default, or if negative: the pod's own)",
      '--grace-period <seconds>',
    ),
    skipWaitForDeleteTimeoutSeconds: optional(
      wholeNumber,
      'stop waiting for a pod whose deletion is this overdue',
      '--skip-wait-for-delete-timeout <seconds>',
    ),
    timeoutMs: optional(
      milliseconds,
      'give up on a node after this long (default: never)',
      '--timeout <duration>',
    ),
    ...timing,
  }),
  examples: ['simulate drain worker-1 --ignore-daemonsets --delete-emptydir-data --from dump.yaml'],
  failsOn: 'outcome',
  ignoredFlags: ['--dry-run', '--dry-run=client', '--dry-run=server', '--dry-run=none', '--chunk-size <n>'],
  useWhen:
    'Use it before node maintenance, or when a drain hangs. As with kubectl, most nodes need ignoreDaemonSets and deleteEmptyDirData.',
  present: presentSimulation,

  async run({ nodes = [], selector, podSelector, gracePeriodSeconds = -1, ...options }, recipe) {
    if (nodes.length > 0 && selector !== undefined)
      throw new InputError('give either node names or --selector, not both');
    if (nodes.length === 0 && selector === undefined)
      throw new InputError('no node to drain', 'Name a node, or select some with -l.');
    const cluster = await recipe.build({ running: true, tracked: true, durations: timingOf(options) });
    const targets = findTargets(cluster, nodes, { selector }, 'Node');
    const other = targets.find((target) => !isKind(target, 'Node'));
    if (other)
      throw new InputError(`only nodes can be drained, and ${other.metadata.name} is a ${other.kind}`);
    const drain = {
      ...options,
      nodes: targets.map(({ metadata }) => metadata.name),
      gracePeriodSeconds: gracePeriodSeconds < 0 ? undefined : gracePeriodSeconds,
      podSelector: podSelector === undefined ? undefined : parseSelector(podSelector),
    };
    const answer = inSeveralOrders(cluster, (each) => simulateDrain(each, drain));
    return { cluster, answer: await withChangedServices(cluster, answer) };
  },
});
