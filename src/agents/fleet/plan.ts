// Which Secrets are wanted. The same code judges the caches and, before a deletion, a fresh read.
import { compareText, groupBy, unique } from '../../kube/collections.js';
import { countOf } from '../../kube/wording.js';
import { isNamespaceName, isObjectName, secretNameOf } from './contract.js';
import type { DecisionView, GitOpsClusterView, Named, PlacementView } from './views.js';

export interface Facts {
  readonly gitOpsClusters: Iterable<GitOpsClusterView>;
  /** By `NAMESPACE/NAME`. */
  readonly placements: ReadonlyMap<string, PlacementView>;
  readonly decisions: Iterable<DecisionView>;
  /** The namespaces that have an Argo CD server. */
  readonly argoNamespaces: ReadonlySet<string>;
  clusterExists(name: string): boolean;
}

/** What one GitOpsCluster asks for. */
export interface Registration {
  readonly owner: GitOpsClusterView;
  readonly passedArgoCheck: boolean;
  /** Why nothing can be done for it. Its status says this. */
  readonly blocker?: string;
  /** Why `clusters` may not be all that it wants. */
  readonly doubt?: string;
  readonly clusters: readonly string[];
}

/** A wanted Secret. */
export interface Target extends Named {
  readonly cluster: string;
  /** The oldest GitOpsCluster that wants it, whose mode decides what it holds. */
  readonly owner: GitOpsClusterView;
}

export interface Plan {
  /** Both are by `NAMESPACE/NAME`. */
  readonly registrations: ReadonlyMap<string, Registration>;
  readonly targets: ReadonlyMap<string, Target>;
}

export const EMPTY_PLAN: Plan = { registrations: new Map(), targets: new Map() };

export function keyFor({ namespace, name }: Named): string {
  return `${namespace}/${name}`;
}

export function targetKeyOf({ argoNamespace, account }: GitOpsClusterView, cluster: string): string {
  return `${argoNamespace}/${secretNameOf(cluster, account)}`;
}

/** Whether the target is what this GitOpsCluster would write for this cluster. */
export function serves(target: Target, owner: GitOpsClusterView, cluster: string): boolean {
  return target.cluster === cluster && target.owner.mode === owner.mode;
}

/** The placement controller writes a Placement's decisions one at a time, and a restored one has no status. */
function doubtAbout(
  name: string,
  { selectedCount }: PlacementView,
  decisions: readonly DecisionView[],
  listedCount: number,
): string | undefined {
  if (selectedCount !== undefined && selectedCount > listedCount) {
    return `Placement ${name} selects ${countOf(selectedCount, 'cluster')}, but its decisions list ${listedCount}`;
  }
  const unwritten = selectedCount === undefined && decisions.find(({ clusters }) => !clusters);
  return unwritten ? `PlacementDecision ${unwritten.name} has no status yet` : undefined;
}

function register(
  owner: GitOpsClusterView,
  facts: Facts,
  decisionsByPlacement: ReadonlyMap<string, DecisionView[]>,
): Registration {
  const { argoNamespace, placement: name, account } = owner;
  const passedArgoCheck =
    facts.argoNamespaces.has(argoNamespace) || (owner.skipsArgoCheck && isNamespaceName(argoNamespace));
  const blocked = (blocker: string): Registration => ({
    owner,
    passedArgoCheck,
    blocker,
    doubt: blocker,
    clusters: [],
  });
  if (!passedArgoCheck) return blocked('invalid gitops namespace because argo server pod was not found');
  if (!name || !isObjectName(name)) {
    return blocked(
      'invalid placement reference: it must name a Placement of cluster.open-cluster-management.io/v1beta1',
    );
  }
  if (account && !isObjectName(account)) return blocked('invalid managed service account reference');
  const placement = facts.placements.get(`${owner.namespace}/${name}`);
  if (!placement) return blocked(`placements.cluster.open-cluster-management.io "${name}" not found`);
  const decisions = decisionsByPlacement.get(`${owner.namespace}/${name}`);
  if (!decisions) return blocked(`no placement decision found for placement: ${name}`);

  decisions.sort((left, right) => compareText(left.name, right.name));
  const listed = unique(decisions.flatMap(({ clusters = [] }) => clusters));
  const doubt = doubtAbout(name, placement, decisions, listed.length);
  return { owner, passedArgoCheck, doubt, clusters: listed.filter((each) => facts.clusterExists(each)) };
}

export function makePlan(facts: Facts): Plan {
  const decisions = groupBy(facts.decisions, ({ namespace, placement }) => `${namespace}/${placement}`);
  const oldestFirst = [...facts.gitOpsClusters].sort(
    (left, right) => compareText(left.createdAt, right.createdAt) || compareText(keyFor(left), keyFor(right)),
  );
  const registrations = new Map<string, Registration>();
  const targets = new Map<string, Target>();
  for (const owner of oldestFirst) {
    const registration = register(owner, facts, decisions);
    registrations.set(keyFor(owner), registration);
    for (const cluster of registration.clusters) {
      const target = {
        namespace: owner.argoNamespace,
        name: secretNameOf(cluster, owner.account),
        cluster,
        owner,
      };
      const key = keyFor(target);
      if (!targets.has(key)) targets.set(key, target);
    }
  }
  return { registrations, targets };
}
