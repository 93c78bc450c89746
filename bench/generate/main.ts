import { Command } from 'commander';
import { positiveInteger } from '../../lab/options.js';
import { messageOf } from '../../src/kube/errors.js';
import type { ClusterSize } from './plan.js';
import { sizeForPodYaml, writeJsonList, writeMustGather } from './write.js';

const MAX_PODS_PER_NODE = 40;

interface Options extends ClusterSize {
  readonly out: string;
  readonly mustGather?: number;
}

const command = new Command('npm run generate --')
  .description('Writes a made-up cluster: healthy, consistent, and with room to upgrade')
  .requiredOption('--out <path>', 'the JSON file, or the folder of a must-gather')
  .option('--nodes <count>', 'nodes, in 3 zones', positiveInteger, 500)
  .option('--pods <count>', 'pods', positiveInteger, 15_000)
  .option('--must-gather <megabytes>', 'write a must-gather with about this much pod YAML', positiveInteger)
  .option('--replicas <count>', "the mean of a workload's replicas", positiveInteger, 20)
  .option('--faults <count>', 'break this many Deployments, in four ways by turns', positiveInteger)
  .option('--seed <number>', 'one seed gives one cluster', positiveInteger, 1);
const { out, mustGather, ...asked } = command.parse().opts<Options>();

const size = mustGather ? sizeForPodYaml(mustGather, asked) : asked;
if (size.pods > size.nodes * MAX_PODS_PER_NODE)
  command.error(`More than ${MAX_PODS_PER_NODE} pods a node may not fit. Raise --nodes.`, { exitCode: 2 });
try {
  (mustGather ? writeMustGather : writeJsonList)(out, size);
} catch (error) {
  command.error(messageOf(error), { exitCode: 2 });
}
console.log(`Wrote ${size.nodes} nodes and ${size.pods} pods to ${out}.`);
