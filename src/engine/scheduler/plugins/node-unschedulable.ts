import { isTolerated, TAINTS } from '../../../kube/taints.js';
import { unresolvable, type FilterPlugin } from '../framework.js';

const NAME = 'NodeUnschedulable';
const CORDONED = unresolvable(NAME, 'node(s) were unschedulable');

export const nodeUnschedulable: FilterPlugin = {
  name: NAME,
  factKey: () => '',
  prepare({ pod, table }) {
    if (isTolerated({ key: TAINTS.unschedulable, effect: 'NoSchedule' }, pod.spec.tolerations))
      return undefined;
    return (node) => (table.nodes[node]!.spec.unschedulable ? CORDONED : undefined);
  },
};
