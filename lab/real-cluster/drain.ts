import { setTimeout as sleep } from 'node:timers/promises';
import { objectPath } from '../api-client.js';
import { controllerOf, refusalOf } from './objects.js';
import type { RealCluster } from './real-cluster.js';

export const FORCED_DRAIN = ['--force', '--ignore-daemonsets', '--delete-emptydir-data'];
/** Longer than kubectl's five seconds between tries, so that a look is never wasted. */
const LOOK_AGAIN_MS = 6000;
/** kubectl has tried again this often, so the pods that could go are not those that it waits for. */
const MOST_IDLE_LOOKS = 4;
const DEADLINE_MS = 300_000;
const TRIES = 10;

/** Whether a drain would get further: the node is empty, or the server would let a pod go. */
async function canGoOn({ api, mirror }: RealCluster, node: string): Promise<boolean> {
  const pods = mirror
    .list('Pod')
    .filter((pod) => pod.spec.nodeName === node && controllerOf(pod)?.kind !== 'DaemonSet');
  for (const pod of pods.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const { name, namespace } = pod.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    if (!(await refusalOf(api.request('POST', `${objectPath(pod)}/eviction?dryRun=All`, eviction))))
      return true;
  }
  return pods.length === 0;
}

async function untilOverOrStuck(cluster: RealCluster, node: string, isOver: () => boolean): Promise<void> {
  const { mirror } = cluster;
  const deadlineMs = Date.now() + DEADLINE_MS;
  // One look may come just as kubectl sends an eviction, so it takes two with no change between them.
  for (let stuckAt = -1, idleLooks = 0; !isOver() && idleLooks < MOST_IDLE_LOOKS;) {
    if (Date.now() > deadlineMs)
      throw new Error(`The drain of ${node} neither ended nor came to rest in ${DEADLINE_MS / 1000} s.`);
    await cluster.rest(isOver);
    const { changes } = mirror;
    if (isOver() || (await canGoOn(cluster, node))) {
      const lookAtMs = Date.now() + LOOK_AGAIN_MS;
      while (!isOver() && mirror.changes === changes && Date.now() < lookAtMs) await sleep(50);
      idleLooks = mirror.changes === changes ? idleLooks + 1 : 0;
    } else if (stuckAt === changes) return;
    else stuckAt = changes;
  }
}

/** Runs `kubectl drain` until it ends or can never end. Gives its complaints, or undefined if it drained the node. */
export async function drain(
  cluster: RealCluster,
  node: string,
  flags: readonly string[],
): Promise<string | undefined> {
  const complaints = new Set<string>();
  let hasBegun = false;
  let ending: string | undefined;
  const kubectl = cluster.plane.startKubectl(['drain', node, ...flags], (line) => {
    hasBegun ||= line.startsWith('evicting pod');
    if (/^(error|cannot|There are)/.test(line)) complaints.add(line);
  });
  const ended = kubectl.ending.then((how) => (ending = how));
  const isOver = (): boolean => ending !== undefined;
  try {
    await cluster.until('the first eviction', () => hasBegun || isOver());
    await untilOverOrStuck(cluster, node, isOver);
  } finally {
    if (!isOver()) await kubectl.stop();
  }
  return (await ended) === 'exit code 0'
    ? undefined
    : [...complaints].join('\n') || 'kubectl drain waits for ever.';
}

/** Like an installer, it drains again after an error that has passed. */
export async function drainPatiently(cluster: RealCluster, node: string): Promise<string | undefined> {
  for (let tries = 1; ; tries++) {
    const failure = await drain(cluster, node, FORCED_DRAIN);
    if (!failure) return undefined;
    await cluster.rest();
    if (tries === TRIES || !(await canGoOn(cluster, node))) return failure;
  }
}

/** Drains, restarts and uncordons one node. */
export async function upgradeNode(cluster: RealCluster, node: string): Promise<string | undefined> {
  const wasCordoned = cluster.mirror.get('Node', node)?.spec.unschedulable;
  const failure = await drainPatiently(cluster, node);
  if (failure) return failure;
  await cluster.setNodeReady(node, false);
  await cluster.rest();
  await cluster.setNodeReady(node, true);
  if (!wasCordoned) await cluster.api.patch(`/api/v1/nodes/${node}`, { spec: { unschedulable: null } });
  await cluster.rest();
  return undefined;
}
