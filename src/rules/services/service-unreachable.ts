import { defineRule, type Draft } from '../../diagnosis/rule.js';
import type { Cluster } from '../../engine/cluster.js';
import { selectedPods, selectsPods, servicesOf } from '../../engine/controllers/endpoints/endpoints.js';
import { ensure } from '../../kube/collections.js';
import { isActive, isFinished } from '../../kube/pods.js';
import { keyOf } from '../../kube/reference.js';
import type { KubeObject, Pod, Service } from '../../kube/types.js';
import { isListed } from '../../snapshot/coverage.js';
import { isKnown, isPartial } from '../../snapshot/partial.js';
import { areSiblings } from '../../snapshot/workloads.js';
import { NEIGHBOUR_KINDS, Neighbours } from './neighbours.js';
import { portDraft } from './port-draft.js';
import { portFaultsOf, reachesDeclaredPorts } from './port-faults.js';
import { recordedEndpoints } from './recorded-endpoints.js';
import { emptyEndpointsDraft, scaledToZeroDraft, selectorDraft } from './selector-drafts.js';
import { isNamesake, selectorFaultOf } from './selector-faults.js';

/** Who gives so few Services is asking about them. */
const FEW_SERVICES = 3;

function isSingledOut({ snapshot: { objects, coverage } }: Cluster): boolean {
  const isFew = Math.max(objects.count('Service'), objects.count('Endpoints')) <= FEW_SERVICES;
  return isFew && !isListed(coverage, 'Service') && objects.count('Node') === 0;
}

/** By a Service's key, its active pods, where one replica speaks for the next. */
function backendsIn(cluster: Cluster, namespace: string | undefined): Map<string, Pod[]> {
  const backends = new Map<string, Pod[]>();
  let last: Pod | undefined;
  for (const pod of cluster.store.listIn('Pod', namespace)) {
    if ((last && areSiblings(last, pod)) || !isActive(pod)) continue;
    last = pod;
    for (const service of servicesOf(cluster, pod)) ensure(backends, keyOf(service), () => []).push(pod);
  }
  return backends;
}

function draftOf(
  cluster: Cluster,
  service: Service,
  backends: readonly Pod[],
  neighbours: Neighbours,
): Draft | undefined {
  if (backends.some((pod) => reachesDeclaredPorts(service, pod))) return undefined;
  if (backends.length > 0 || !selectedPods(cluster, service).every(isFinished)) {
    // Replicas share their containers. A table shows none.
    const shown = backends.filter((pod) => pod.spec.containers.length > 0);
    const samples = [...new Map(shown.toReversed().map((pod) => [pod.spec.containers, pod])).values()];
    const faults = samples.length > 0 ? portFaultsOf(cluster, service, samples) : [];
    return faults.length > 0
      ? portDraft(cluster, service, samples, faults, neighbours.clientsOf(service))
      : undefined;
  }
  const fault = selectorFaultOf(cluster, service, neighbours);
  if (!fault) return undefined;
  const clients = neighbours.clientsOf(service);
  if (fault.code === 'selector-matches-nothing')
    return selectorDraft(cluster, service, fault, clients, isSingledOut(cluster));
  return clients.length > 0 || isSingledOut(cluster)
    ? scaledToZeroDraft(cluster, service, fault.workload, clients)
    : undefined;
}

/** Where text shows that a Service has no endpoints, and not its selector, names are all there is to go by. */
function draftOfEndpoints(
  cluster: Cluster,
  endpoints: KubeObject,
  neighbours: Neighbours,
): Draft | undefined {
  const { name, namespace } = endpoints.metadata;
  const service = cluster.store.at('Service', keyOf(endpoints));
  // Older leader election keeps its record in Endpoints that have no Service.
  const isOfService = service
    ? !isKnown(service, 'spec', 'selector') && service.spec.type !== 'ExternalName'
    : namespace !== 'kube-system' && !isListed(cluster.snapshot.coverage, 'Service', namespace);
  if (!isOfService || !isPartial(endpoints) || !recordedEndpoints(cluster, endpoints)?.isEmpty)
    return undefined;
  const all = neighbours.workloadsLike(namespace, name);
  const namesakes = all.filter((each) => isNamesake(name, each));
  const alike =
    namesakes.length > 0
      ? namesakes
      : all.filter(
          (each) => each.name.startsWith(`${name}-`) || Object.values(each.labels ?? {}).includes(name),
        );
  const ready = alike.find(({ readyPods }) => readyPods > 0);
  if (ready) return emptyEndpointsDraft(cluster, endpoints, ready);
  const clients = service ? neighbours.clientsOf(service) : [];
  if (clients.length === 0 && !isSingledOut(cluster)) return undefined;
  if (alike.length === 0) return emptyEndpointsDraft(cluster, endpoints, undefined);
  return alike.every(({ isScaledToZero }) => isScaledToZero)
    ? scaledToZeroDraft(cluster, endpoints, alike[0]!, clients)
    : undefined;
}

export const serviceUnreachable = defineRule({
  name: 'service-unreachable',
  about: "A Service's selector, port or protocol leads to no pod, or its workload is scaled to zero",
  reads: [...NEIGHBOUR_KINDS, 'HorizontalPodAutoscaler'],
  ignoresWorkloadEdits: true,
  check({ cluster, isKnown: isOfNoInterest }) {
    const neighbours = new Neighbours(cluster);
    const byNamespace = new Map<string | undefined, Map<string, Pod[]>>();
    const backendsOf = (service: Service): Pod[] => {
      const { namespace } = service.metadata;
      return ensure(byNamespace, namespace, () => backendsIn(cluster, namespace)).get(keyOf(service)) ?? [];
    };
    const services = cluster.store
      .list('Service')
      .filter((each) => selectsPods(each) && !isOfNoInterest(keyOf(each)));
    return [
      ...services.flatMap((service) => draftOf(cluster, service, backendsOf(service), neighbours) ?? []),
      ...cluster.snapshot.objects
        .list('Endpoints')
        .flatMap((each) => draftOfEndpoints(cluster, each, neighbours) ?? []),
    ];
  },
});
