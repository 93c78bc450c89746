import { unresolvable, type FilterPlugin } from '../framework.js';

const NAME = 'NodeName';

export const nodeName: FilterPlugin = {
  name: NAME,
  factKey: ({ pod }) => pod.spec.nodeName,
  prepare({ pod, table, behaviour }) {
    if (!pod.spec.nodeName) return undefined;
    const otherNode = unresolvable(NAME, behaviour.nodeNameReason);
    return (node) => (table.nameOf(node) === pod.spec.nodeName ? undefined : otherNode);
  },
};
