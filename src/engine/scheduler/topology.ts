import { ensure } from '../../kube/collections.js';
import { labelValue } from '../../kube/selectors.js';
import type { Node } from '../../kube/types.js';

export const NO_DOMAIN = -1;

/** The nodes divided by the value of one label. Domains are numbered from 0. */
export interface Topology {
  readonly domainOf: Int32Array;
  readonly domainCount: number;
  /** Whether every node is in a domain. */
  readonly coversAll: boolean;
}

/** With `missingAs`, a node that lacks the label is in that value's domain instead of in none. */
export function topologyOf(nodes: readonly Node[], key: string, missingAs?: string): Topology {
  const domains = new Map<string, number>();
  const domainOf = Int32Array.from(nodes, ({ metadata }) => {
    const value = labelValue(metadata.labels, key) ?? missingAs;
    return value === undefined ? NO_DOMAIN : ensure(domains, value, () => domains.size);
  });
  return { domainOf, domainCount: domains.size, coversAll: !domainOf.includes(NO_DOMAIN) };
}

export function eachNodeAlone(nodeCount: number): Topology {
  const domainOf = Int32Array.from({ length: nodeCount }, (_, node) => node);
  return { domainOf, domainCount: nodeCount, coversAll: true };
}
