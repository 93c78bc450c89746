import { sameJson } from '../../../kube/json.js';
import { ANY_ADDRESS, type HostPort } from '../demand.js';
import { resolvable, type FilterPlugin } from '../framework.js';

const NAME = 'NodePorts';
const TAKEN = resolvable(NAME, "node(s) didn't have free ports for the requested pod ports");

export function portsClash(left: HostPort, right: HostPort): boolean {
  const sameAddress =
    left.address === right.address || left.address === ANY_ADDRESS || right.address === ANY_ADDRESS;
  return left.port === right.port && left.protocol === right.protocol && sameAddress;
}

export const nodePorts: FilterPlugin = {
  name: NAME,
  prepare({ demand, table }) {
    if (demand.hostPorts.length === 0) return undefined;
    const isWanted = (used: HostPort): boolean =>
      demand.hostPorts.some((wanted) => portsClash(wanted, used)) &&
      !table.vacatedPorts.some((port) => sameJson(port, used));
    const uses = demand.hostPorts.map(({ port }) => table.portUses(port));
    return (node) => {
      if (uses.every((column) => column[node] === 0)) return undefined;
      return table.residents[node]!.some((other) => other.demand.hostPorts.some(isWanted))
        ? TAKEN
        : undefined;
    };
  },
};
