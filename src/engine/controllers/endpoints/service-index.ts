import { ensure, without } from '../../../kube/collections.js';
import { sameJson } from '../../../kube/json.js';
import { keyOf } from '../../../kube/reference.js';
import { hasLabels } from '../../../kube/selectors.js';
import type { Pod, Service } from '../../../kube/types.js';
import { ForkableIndex } from '../../../snapshot/forkable-index.js';
import type { Cluster } from '../../core/cluster.js';
import type { Observer } from '../../core/component.js';
import type { Change } from '../../core/store.js';
import { reachOf, SelectorIndex } from '../../reach.js';

const NO_LABELS = {};

/** Whether Kubernetes finds its endpoints. Those of any other Service are written by someone else, or do not exist. */
export function selectsPods({ spec }: Service): boolean {
  return spec.type !== 'ExternalName' && Object.keys(spec.selector ?? {}).length > 0;
}

/** One namespace's selectors. It never changes, so forks share it. */
class Selectors {
  private readonly index = new SelectorIndex<Service>();
  /** Replicas share their labels. */
  private readonly keysByLabels = new WeakMap<object, readonly string[]>();

  constructor(readonly services: readonly Service[]) {
    for (const service of services.filter(selectsPods))
      this.index.add(service, [reachOf('all', { matchLabels: service.spec.selector })]);
  }

  keysOver({ metadata: { namespace = '', labels = NO_LABELS } }: Pod): readonly string[] {
    return ensure(this.keysByLabels, labels, () =>
      this.index
        .near({ namespace, labels })
        .filter(({ spec }) => hasLabels(spec.selector, labels))
        .map(keyOf),
    );
  }
}

/** Which pods each Service selects. A namespace costs nothing until it is first asked about. */
export class ServiceIndex implements Observer {
  /** Shared with every fork whose Services have the same specs. */
  private selectors: Map<string | undefined, Selectors>;
  /** The namespaces whose pods are in `members`. */
  private readonly filed: Set<string | undefined>;
  /** The keys of pods, by their Service's key. */
  private readonly members: ForkableIndex<true>;

  constructor(
    private readonly cluster: Cluster,
    parent?: ServiceIndex,
  ) {
    this.selectors = parent?.selectors ?? new Map();
    this.filed = new Set(parent?.filed);
    this.members = parent?.members.fork() ?? new ForkableIndex();
  }

  observe(change: Change): void {
    if (change.kind === 'Pod') this.refile(change as Change<Pod>);
    else if (change.kind === 'Service') this.forget(change as Change<Service>);
  }

  keysOver(pod: Pod): readonly string[] {
    return this.selectorsIn(pod.metadata.namespace).keysOver(pod);
  }

  *podsOf(service: Service): Generator<Pod> {
    const { store } = this.cluster;
    const { namespace } = service.metadata;
    if (!this.filed.has(namespace)) {
      this.filed.add(namespace);
      for (const pod of store.listIn('Pod', namespace))
        for (const key of this.keysOver(pod)) this.members.set(key, keyOf(pod), true);
    }
    for (const key of this.members.bucket(keyOf(service)).keys()) yield store.at('Pod', key)!;
  }

  private selectorsIn(namespace: string | undefined): Selectors {
    return ensure(
      this.selectors,
      namespace,
      () => new Selectors(this.cluster.store.listIn('Service', namespace)),
    );
  }

  private refile({ key, before, after }: Change<Pod>): void {
    if (before && after && before.metadata.labels === after.metadata.labels) return;
    if (!this.filed.has((after ?? before)!.metadata.namespace)) return;
    if (before) for (const service of this.keysOver(before)) this.members.delete(service, key);
    if (after) for (const service of this.keysOver(after)) this.members.set(service, key, true);
  }

  private forget({ before, after }: Change<Service>): void {
    if (sameJson(before?.spec, after?.spec)) return;
    const { namespace } = (after ?? before)!.metadata;
    if (this.filed.delete(namespace))
      for (const key of this.selectors.get(namespace)?.services.map(keyOf) ?? [])
        for (const pod of [...this.members.bucket(key).keys()]) this.members.delete(key, pod);
    this.selectors = without(this.selectors, namespace);
  }
}
