import { ensure, groupBy, without } from '../../kube/collections.js';
import { spaced } from '../../kube/memo.js';
import type { Labels, LabelSelector } from '../../kube/types.js';
import type { ViewOf } from '../../kube/kinds.js';
import type { ObjectSet } from '../../snapshot/object-set.js';
import { reachOf, SelectorIndex } from '../reach.js';
import type { NodeTable } from './node-table.js';

/** Default spreading reads the selectors of these. */
export const SELECTING_KINDS = ['Service', 'ReplicationController', 'ReplicaSet', 'StatefulSet'] as const;
type SelectingKind = (typeof SELECTING_KINDS)[number];

type VolumeAttachment = ViewOf<'VolumeAttachment'>;

export function selectorOf({ kind, spec }: ViewOf<SelectingKind>): LabelSelector | undefined {
  return kind === 'Service' || kind === 'ReplicationController'
    ? { matchLabels: spec.selector as Labels }
    : (spec.selector as LabelSelector);
}

/** What plugins would otherwise search the store for with each pod. The scheduler says when to forget it. */
export class Lookups {
  /** By kind and namespace. Shared with every fork that has the same selectors. */
  private selectors: Map<string, SelectorIndex<LabelSelector>>;
  private attachments: ReadonlyMap<string | undefined, VolumeAttachment[]> | undefined;
  private slots: Float64Array | undefined;

  constructor(
    private readonly objects: ObjectSet,
    parent?: Lookups,
  ) {
    this.selectors = parent?.selectors ?? new Map();
  }

  /** The selectors of a kind's objects that may match the pod, in the store's order. */
  selectorsNear(kind: SelectingKind, namespace = '', labels?: Labels): LabelSelector[] {
    const index = ensure(this.selectors, spaced(kind, namespace), () => {
      const fresh = new SelectorIndex<LabelSelector>();
      for (const object of this.objects.listIn(kind, namespace)) {
        const selector = selectorOf(object);
        if (selector) fresh.add(selector, [reachOf('all', selector)]);
      }
      return fresh;
    });
    return index.near({ namespace, labels });
  }

  attachmentsOn(nodeName: string): readonly VolumeAttachment[] {
    this.attachments ??= groupBy(this.objects.list('VolumeAttachment'), ({ spec }) => spec.nodeName);
    return this.attachments.get(nodeName) ?? [];
  }

  /** For each node, how many volumes its pods can mount without a doubt, whichever drivers they use. */
  sureSlots({ nodes }: NodeTable): Float64Array {
    return (this.slots ??= Float64Array.from(nodes, ({ metadata: { name } }) => {
      const drivers = this.objects.get('CSINode', name)?.spec.drivers ?? [];
      const limits = drivers.map(({ allocatable }) => allocatable?.count ?? Infinity);
      return Math.min(...limits) - this.attachmentsOn(name).length;
    }));
  }

  forgetSelectors(kind: string, namespace = ''): void {
    this.selectors = without(this.selectors, spaced(kind, namespace));
  }

  forgetStorage(): void {
    this.attachments = this.slots = undefined;
  }
}
