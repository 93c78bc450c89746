import { byHand } from '../../diagnosis/commands/steps.js';
import type { Remedy, RuleContext } from '../../diagnosis/rule.js';
import { runActions, type Action } from '../../engine/actions.js';
import { baseResource, printAmount } from '../../engine/admission/amounts.js';
import { hasDefault } from '../../engine/admission/limit-ranger.js';
import { obligationOf } from '../../engine/admission/quota/resource-quota.js';
import { hardOf } from '../../engine/admission/quota/usage.js';
import type { Cluster } from '../../engine/cluster.js';
import { deploymentBudget, sizeOf } from '../../engine/controllers/deployment/deployment-scaling.js';
import { lackingPods } from '../../engine/controllers/recorded-refusals.js';
import { RefusedOwners } from '../../engine/controllers/refused-owners.js';
import { InputError } from '../../kube/errors.js';
import { jsonAt, sameJson, textAt, type Json } from '../../kube/json.js';
import { isKind } from '../../kube/kinds.js';
import { MIB, parseAmount } from '../../kube/quantity.js';
import { describeRef, type ObjectRef } from '../../kube/reference.js';
import type { Amounts } from '../../kube/requests.js';
import { RETRY_ANNOTATION, type KubeObject } from '../../kube/views/meta.js';
import { listOf } from '../../kube/wording.js';
import type { Refused } from './refused-workloads.js';
import { editTemplates, forContainers, templateIn } from './template-edits.js';

/** Each round lets in the pods that wait. A rollout to larger pods needs a round for each wave. */
const MAX_ROUNDS = 40;
const REPLICA_SETS = 'count/replicasets.apps';
const GUESSES: Readonly<Record<string, { readonly request: number; readonly limit: number }>> = {
  cpu: { request: 100, limit: 500 },
  memory: { request: 128 * MIB, limit: 512 * MIB },
};

/** What the quota must allow for all that it refuses at this moment. */
function wantedOf(
  { store }: Cluster,
  group: readonly (Pick<Refused, 'refusal' | 'when'> & { maker?: KubeObject })[],
): Amounts {
  const wanted: Amounts = new Map();
  for (const { maker, refusal, when } of group) {
    const current = maker && store.current(maker);
    const copies = when === 'now' && current ? Math.max(1, lackingPods(store, current)) : 1;
    for (const { resource, requested, used } of refusal.excess ?? []) {
      // Workloads that still run need room for one more pod at a time.
      const before = wanted.get(resource) ?? used;
      wanted.set(resource, when === 'now' ? before + copies * requested : Math.max(before, used + requested));
    }
  }
  return wanted;
}

function raising(target: ObjectRef, hard: Amounts): Action {
  const texts = Object.fromEntries([...hard].map(([name, amount]) => [name, printAmount(name, amount)]));
  return { type: 'patch', target, patch: { spec: { hard: texts } } };
}

/** A Deployment that was refused its ReplicaSet is given up on, until something writes to it. */
function retrying(group: readonly Refused[], hard: Amounts): Action[] {
  const patch = {
    metadata: { annotations: { [RETRY_ANNOTATION]: `replicasets-${hard.get(REPLICA_SETS)}` } },
  };
  return group.flatMap(({ workload, when, refusal }): Action[] =>
    workload?.kind === 'Deployment' &&
    when === 'now' &&
    refusal.excess?.some(({ resource }) => resource === REPLICA_SETS)
      ? [{ type: 'patch', target: workload, patch }]
      : [],
  );
}

/** Raises the quota on a fork until nothing waits for it. */
function enoughFor({ future }: RuleContext, quota: ObjectRef, group: readonly Refused[]): Amounts {
  const hard = wantedOf(future, group);
  if (group[0]!.when !== 'now' || !group.every(({ runs }) => runs) || !future.store.find(quota)) return hard;
  const fork = future.fork();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    try {
      runActions(fork, [raising(quota, hard)]);
    } catch (error) {
      // The proof tells of it.
      if (error instanceof InputError) break;
      throw error;
    }
    const left = fork
      .component(RefusedOwners)
      .standing()
      .filter(
        ({ owner, refusal }) =>
          refusal.excess && sameJson(refusal.subject, quota) && lackingPods(fork.store, owner) > 0,
      )
      .map(({ owner, refusal }) => ({ maker: owner, refusal, when: 'now' as const }));
    if (left.length === 0) break;
    for (const [name, amount] of wantedOf(fork, left)) hard.set(name, Math.max(amount, hard.get(name) ?? 0));
  }
  return hard;
}

/** Where only the surge does not fit. */
function stoppingOldPodsFirst({ store }: Cluster, group: readonly Refused[]): Remedy[] {
  const surgesOnly = ({ workload, when }: Refused): boolean => {
    const top = workload && store.find(workload);
    if (!top || !isKind(top, 'Deployment') || when === 'replacement') return false;
    return (
      sizeOf(top) > 1 &&
      (top.status.readyReplicas ?? 0) >= sizeOf(top) &&
      deploymentBudget(top).maxUnavailable === 0
    );
  };
  if (!group.every(surgesOnly)) return [];
  const patch = { spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } } };
  return [
    {
      name: 'stop-old-pod-first',
      title: 'Let an old pod stop first, with maxSurge: 0 and maxUnavailable: 1',
      actions: group.map(({ workload }) => ({ type: 'patch', target: workload!, patch })),
      costs: ['One replica fewer serves during each update.'],
    },
  ];
}

export function quotaRemedies(context: RuleContext, group: readonly Refused[]): Remedy[] {
  const quota = group[0]!.refusal.subject!;
  const hard = enoughFor(context, quota, group);
  const figures = listOf([...hard].map(([name, amount]) => `${name}=${printAmount(name, amount)}`));
  const raise: Remedy =
    hard.size > 0
      ? {
          name: 'raise-quota',
          title: `Raise ResourceQuota ${quota.name} to ${figures}`,
          actions: [raising(quota, hard), ...retrying(group, hard)],
          costs: [
            'The namespace may then take more of the cluster than was agreed.',
            ...group.flatMap(({ uncreated }) =>
              uncreated
                ? `${describeRef(uncreated.ref)} must then be applied again, and the quota must have room for all that it asks.`
                : [],
            ),
            ...(group.some(({ maker, workload }) => workload && !maker)
              ? ['That is room for one more pod. The source does not show how many wait.']
              : []),
          ],
        }
      : {
          name: 'raise-quota',
          title: `Raise ResourceQuota ${quota.name}`,
          actions: [],
          steps: [byHand(`Raise spec.hard of ${describeRef(quota)}, or free what it counts.`)],
        };
  return [raise, ...stoppingOldPodsFirst(context.cluster, group)];
}

/** The quota's names for what containers must state: all that it limits, or without it, those in the message. */
export function obligationsOf(cluster: Cluster, { refusal: { subject, message } }: Refused): string[] {
  const quota = cluster.store.get('ResourceQuota', subject!.name, subject!.namespace);
  const listed = message
    .split('must specify ')[1]!
    .split(/; ?/)
    .flatMap((part) => part.split(/\s/)[0]!.split(','));
  const names = quota && hardOf(quota).size > 0 ? [...hardOf(quota).keys()].sort() : listed;
  return names.filter((name) => {
    const owed = obligationOf(name);
    return owed && !hasDefault(cluster, subject!.namespace ?? undefined, owed.field, owed.resource);
  });
}

function statedFor(container: Json, names: readonly string[]): Json | undefined {
  const resources: Record<string, Record<string, string>> = {};
  const stated = (field: string, resource: string): string | undefined =>
    textAt(container, 'resources', field, resource);
  for (const { field, resource } of names.map((name) => obligationOf(name)!)) {
    // A limit stands for a missing request.
    if (stated(field, resource) ?? stated('limits', resource)) continue;
    const own = stated('requests', resource);
    const request = own ? parseAmount(resource, own) : GUESSES[resource]!.request;
    if (!own) (resources.requests ??= {})[resource] = printAmount(resource, request);
    if (field === 'limits')
      (resources.limits ??= {})[resource] = printAmount(
        resource,
        Math.max(request, GUESSES[resource]!.limit),
      );
  }
  return Object.keys(resources).length > 0 ? { resources } : undefined;
}

export function statingRemedies(cluster: Cluster, group: readonly Refused[]): Remedy[] {
  const names = obligationsOf(cluster, group[0]!);
  const guessesMemory = names.some((name) => name.startsWith('limits.') && baseResource(name) === 'memory');
  const remedy = { name: 'state-resources', title: `State ${listOf(names)} for every container` };
  const edits = editTemplates(
    group,
    {
      ...remedy,
      costs: ['The amounts are a starting point: the source does not show what the programs use.'],
      doubt: guessesMemory
        ? 'The memory limit is a guess, and a program that needs more is killed.'
        : undefined,
    },
    (refused) =>
      forContainers(jsonAt(templateIn(cluster, refused), 'spec'), (container) => statedFor(container, names)),
  );
  const steps = [
    byHand(
      `Set ${listOf(names)} under resources in each container and init container, or give the namespace a LimitRange with defaults.`,
    ),
  ];
  return edits.length > 0 ? edits : [{ ...remedy, actions: [], steps }];
}
