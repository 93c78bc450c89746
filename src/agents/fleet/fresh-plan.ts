import { textAt, type Json } from '../../kube/json.js';
import type { ClusterReader, Selection } from '../cluster/api.js';
import { ARGO_SERVER_SELECTOR, LABEL, PATH, isObjectName } from './contract.js';
import { PAGING } from './hub.js';
import { makePlan, type Plan } from './plan.js';
import {
  decisionView,
  gitOpsClusterView,
  placementView,
  type DecisionView,
  type GitOpsClusterView,
  type PlacementView,
} from './views.js';

/** Up to this many clusters are asked for one by one. */
const FEW_CLUSTERS = 10;

/**
 * The plan as the API server has it now, for the GitOpsClusters that `matters` picks and the Secrets in `keys`.
 * Every read is a list: an empty one proves absence, where a 404 may only mean that the kind is not served.
 */
export async function readPlan(
  api: ClusterReader,
  keys: readonly string[],
  matters: (owner: GitOpsClusterView) => boolean,
  signal: AbortSignal,
): Promise<Plan> {
  const read = async <T>(selection: Selection, view: (object: Json) => T): Promise<T[]> => {
    const items: T[] = [];
    await api.list({ ...selection, ...PAGING }, (object) => items.push(view(object)), signal);
    return items;
  };
  const field = (name: string) => (object: Json) => textAt(object, 'metadata', name) ?? '';

  const gitOpsClusters = (await read({ path: PATH.gitOpsClusters() }, gitOpsClusterView)).filter(matters);
  const placements = new Map<string, PlacementView>();
  const decisions: DecisionView[] = [];
  for (const { namespace, placement: name = '' } of gitOpsClusters) {
    if (!isObjectName(name) || placements.has(`${namespace}/${name}`)) continue;
    const [placement] = await read(
      { path: PATH.placements(namespace), fieldSelector: `metadata.name=${name}` },
      placementView,
    );
    if (!placement) continue;
    placements.set(`${namespace}/${name}`, placement);
    const labelSelector = `${LABEL.placement}=${name}`;
    decisions.push(...(await read({ path: PATH.decisions(namespace), labelSelector }, decisionView)));
  }
  const servers = { path: PATH.services(), labelSelector: ARGO_SERVER_SELECTOR };
  const argoNamespaces = new Set(await read(servers, field('namespace')));
  const facts = { gitOpsClusters, placements, decisions, argoNamespaces };

  // A cluster that is still selected is unwanted only if its ManagedCluster is gone.
  const generous = makePlan({ ...facts, clusterExists: () => true });
  const gone = new Set(keys.flatMap((key) => generous.targets.get(key)?.cluster ?? []));
  const selectors = gone.size > FEW_CLUSTERS ? [''] : [...gone].map((name) => `metadata.name=${name}`);
  for (const fieldSelector of selectors) {
    for (const name of await read({ path: PATH.clusters(), fieldSelector }, field('name'))) gone.delete(name);
  }
  return gone.size > 0 ? makePlan({ ...facts, clusterExists: (name) => !gone.has(name) }) : generous;
}
