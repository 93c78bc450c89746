import { unique } from '../../kube/collections.js';
import { formatTimestamp } from '../../kube/time.js';
import { shortened } from '../../kube/wording.js';
import { PATH } from './contract.js';
import { keyFor, serves, targetKeyOf, type Plan, type Registration } from './plan.js';
import type { GitOpsClusterView, Status } from './views.js';
import type { Change } from './writer.js';

const NAMES_LENGTH = 4096;
const PROBLEMS_SHOWN = 10;

/** How the last try went: null for well, else what stood in the way. Undefined until there was one. */
export type Outcome = string | null | undefined;

/** Undefined while work for it is pending, so that a status is written once and not for each cluster. */
export function statusOf(
  { owner, blocker, clusters }: Registration,
  { targets }: Plan,
  outcomes: ReadonlyMap<string, Outcome>,
  namespaceOutcome: Outcome,
): Status | undefined {
  if (blocker) return { phase: 'failed', message: blocker };
  if (namespaceOutcome === undefined) return undefined;
  const problems: string[] = [];
  for (const cluster of clusters) {
    const key = targetKeyOf(owner, cluster);
    const target = targets.get(key)!;
    const outcome = serves(target, owner, cluster)
      ? outcomes.get(key)
      : `GitOpsCluster ${keyFor(target.owner)} already keeps secret ${key} in another mode`;
    if (outcome === undefined) return undefined;
    if (outcome !== null) problems.push(outcome);
  }
  if (namespaceOutcome !== null) problems.push(namespaceOutcome);
  if (problems.length > 0) {
    const distinct = unique(problems);
    const more = distinct.length > PROBLEMS_SHOWN ? `; and ${distinct.length - PROBLEMS_SHOWN} more` : '';
    return { phase: 'failed', message: `${distinct.slice(0, PROBLEMS_SHOWN).join('; ')}${more}` };
  }
  const names = clusters.join(' ');
  const shown = names.length > NAMES_LENGTH ? `${names.slice(0, NAMES_LENGTH)}...` : names;
  return {
    phase: 'successful',
    message: `Added managed clusters [${shown}] to gitops namespace ${owner.argoNamespace}`,
  };
}

/** It applies only to the version that the status was worked out for. */
export function statusChange(owner: GitOpsClusterView, status: Status): Change {
  return {
    verb: 'update',
    kind: 'GitOpsCluster',
    key: keyFor(owner),
    detail: `status ${status.phase}, ${shortened(status.message ?? '')}`,
    path: `${PATH.gitOpsClusters(owner.namespace, owner.name)}/status`,
    body: {
      metadata: { resourceVersion: owner.resourceVersion },
      status: { ...status, lastUpdateTime: formatTimestamp(Date.now()) },
    },
  };
}
