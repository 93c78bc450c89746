import type { Cluster } from '../../engine/cluster.js';
import { emptyingPolicy } from '../../engine/kubelet/operations.js';
import { DEFAULT_PRUNE_MIN_AGE_MS } from '../../engine/kubelet/prune-policy.js';
import { SECOND_MS } from '../../kube/time.js';
import type { Rendered } from './commands.js';
import { comment, onNodes } from './shell.js';

/** These do not serve CRI v1, which the pruner speaks. */
const OLD_RUNTIME = /^(docker:|containerd:\/\/v?1\.[0-5]\.|cri-o:\/\/1\.1?\d\.)/;

/** containerd removes an image even while a container uses it, so the script checks for itself. */
const CRICTL_SCRIPT = `used=$(crictl ps -a -o json) &&
crictl images | while read -r repo tag id rest; do
  case " $* " in *" $repo "*) ;; *) continue ;; esac
  echo "$used" | grep -q "$id" || crictl rmi "$id"
done`;

/** The flags come from the policy that the proof ran. The plan's run starts the minimum age, which the wait sees out. */
function prunerCommands(cluster: Cluster, nodes: readonly string[], flags: readonly string[]): string[] {
  const prune = ['kubedouble', 'images', 'prune', ...flags];
  return [
    comment("The nodes need kubedouble. Where they lack it, run its chart's pruner with the same settings."),
    onNodes(cluster, nodes, ...prune),
    comment('Read the plan. The images marked "remove" or "wait" go once they are old enough:'),
    `sleep ${DEFAULT_PRUNE_MIN_AGE_MS / SECOND_MS} && ${onNodes(cluster, nodes, ...prune, '--confirm')}`,
  ];
}

export function renderPrune(
  cluster: Cluster,
  nodes: readonly string[],
  repositories: readonly string[],
): Partial<Rendered> {
  const { maxImages, includeLocal } = emptyingPolicy(cluster, nodes, repositories);
  const flags = [
    `--max-images=${maxImages}`,
    ...repositories.map((repository) => `--repository=${repository}`),
    ...(includeLocal ? ['--include-local'] : []),
  ];
  const isOld = (node: string): boolean =>
    OLD_RUNTIME.test(cluster.store.get('Node', node)?.status.nodeInfo?.containerRuntimeVersion ?? '');
  // Nothing can be installed on an OpenShift node, and its CRI-O refuses to remove an image in use.
  const { openshift } = cluster.snapshot;
  const byCrictl = openshift ? nodes : nodes.filter(isOld);
  const byPruner = openshift ? [] : nodes.filter((node) => !isOld(node));
  return {
    commands: [
      ...(byPruner.length > 0 || byCrictl.length === 0 ? prunerCommands(cluster, byPruner, flags) : []),
      ...(byCrictl.length > 0
        ? [onNodes(cluster, byCrictl, 'sh', '-c', CRICTL_SCRIPT, 'prune', ...repositories)]
        : []),
      ...(openshift && !nodes.some(isOld)
        ? [comment("To keep them pruned, run the pruner of kubedouble's chart: kubedouble images prune.")]
        : []),
    ],
    undo: [
      comment('None: a removed image is pulled again when a pod needs it, if its registry still has it.'),
    ],
    warnings: includeLocal
      ? ['Some of these images have no repository digest. If no registry has them, they are lost.']
      : [],
  };
}
