import { withoutScores } from '../../engine/actions.js';
import type { Cluster } from '../../engine/cluster.js';
import type { DrainOptions } from '../../engine/controllers/drain.js';
import { poolOf } from '../../engine/openshift/machine-state.js';
import { digestOf } from '../../engine/random.js';
import { CONFIG_GROUP, CONFIG_KIND } from '../../engine/scheduler/config.js';
import { sumOf, unique } from '../../kube/collections.js';
import type { Json } from '../../kube/json.js';
import { KINDS } from '../../kube/kinds.js';
import { isControlPlane } from '../../kube/nodes.js';
import { countOf, listOf } from '../../kube/wording.js';
import type { Rendered } from './commands.js';
import { renderCreate } from './object-commands.js';
import { adminCommand, comment, onNodes } from './shell.js';

export function renderDrain(cluster: Cluster, node: string, options: DrainOptions): Partial<Rendered> {
  const flags = [
    options.ignoreDaemonSets && '--ignore-daemonsets',
    options.deleteEmptyDirData && '--delete-emptydir-data',
    options.force && '--force',
    options.disableEviction && '--disable-eviction',
  ].filter((flag) => typeof flag === 'string');
  return {
    commands: [adminCommand(cluster, 'drain', ...flags, '--', node)],
    undo: [adminCommand(cluster, 'uncordon', '--', node)],
    warnings: [
      `Evicts the pods of ${node}${options.deleteEmptyDirData ? '; what they keep in emptyDir volumes is lost' : ''}.`,
    ],
  };
}

function kubeletConfigFor(pool: string, settings: Json): Json {
  return {
    apiVersion: KINDS.KubeletConfig.apiVersion,
    kind: 'KubeletConfig',
    metadata: { name: `${pool}-kubelet-${digestOf(JSON.stringify(settings)).toString(36)}` },
    spec: {
      machineConfigPoolSelector: {
        matchLabels: { [`pools.operator.machineconfiguration.openshift.io/${pool}`]: '' },
      },
      kubeletConfig: settings,
    },
  };
}

function renderKubeletConfigs(cluster: Cluster, nodes: readonly string[], settings: Json): Partial<Rendered> {
  const { store } = cluster;
  const known = store.list('MachineConfigPool');
  const poolNamed = (name: string): string => {
    const node = store.get('Node', name);
    return (
      (node && poolOf(known, node)?.metadata.name) ?? (node && isControlPlane(node) ? 'master' : 'worker')
    );
  };
  const pools = unique(nodes.map(poolNamed));
  const size = sumOf(store.list('Node'), ({ metadata }) => Number(pools.includes(poolNamed(metadata.name))));
  const created = pools.map((pool) => renderCreate(cluster, kubeletConfigFor(pool, settings)));
  return {
    commands: created.flatMap(({ commands = [] }) => commands),
    undo: created.flatMap(({ undo = [] }) => undo),
    manifests: created.flatMap(({ manifests = [] }) => manifests),
    warnings: [
      `Drains and reboots every node of the ${listOf(pools)} pool${size > 0 ? ` (${size})` : ''}, in turn. So does undoing it.`,
    ],
  };
}

export function renderKubeletSetting(
  cluster: Cluster,
  nodes: readonly string[],
  settings: Json,
): Partial<Rendered> {
  if (cluster.snapshot.openshift) return renderKubeletConfigs(cluster, nodes, settings);
  const lines = Object.entries(settings).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  const restart = onNodes(cluster, nodes, 'systemctl', 'restart', 'kubelet');
  return {
    commands: [
      comment(
        `On each node, set ${listOf(lines)} in the kubelet's config file (often /var/lib/kubelet/config.yaml). Then:`,
      ),
      restart,
    ],
    undo: [comment(`Put ${listOf(Object.keys(settings))} back in that file. Then:`), restart],
    warnings: [`Restarts the kubelet of ${countOf(nodes.length, 'node')}; pods keep running.`],
  };
}

export function renderSchedulerSetting(
  { scheduler, snapshot }: Cluster,
  disabledScores: readonly string[],
): Partial<Rendered> {
  const { version, ...config } = withoutScores(scheduler.config, disabledScores);
  const where = snapshot.openshift
    ? 'OpenShift does not let you edit the default profile: run this one with the Secondary Scheduler Operator, and name it in the pods.'
    : "Add this to the file that kube-scheduler's --config flag names, and restart it. A managed control plane may not allow that.";
  return {
    commands: [
      comment(`Disable ${listOf(disabledScores)} under plugins.score of the scheduler's profile. ${where}`),
    ],
    undo: [comment(`Take ${listOf(disabledScores)} out of the disabled list again.`)],
    manifests: [
      JSON.parse(
        JSON.stringify({ apiVersion: `${CONFIG_GROUP}/${version}`, kind: CONFIG_KIND, ...config }),
      ) as Json,
    ],
  };
}
