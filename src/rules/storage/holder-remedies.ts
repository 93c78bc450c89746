import { clientCommand } from '../../diagnosis/commands/shell.js';
import type { Remedy } from '../../diagnosis/rule.js';
import type { Cluster } from '../../engine/cluster.js';
import { scaleActions } from '../../engine/controllers/autoscaler/autoscaler.js';
import { sizeOf } from '../../engine/controllers/deployment/deployment-scaling.js';
import { replicaSetsOf } from '../../engine/controllers/deployment/deployment-sets.js';
import { isKind } from '../../kube/kinds.js';
import type { Pod } from '../../kube/kinds/pod.js';
import { describeRef, refTo, type ObjectRef } from '../../kube/reference.js';
import { isPartial } from '../../snapshot/partial.js';
import { isStandIn } from '../../snapshot/stand-ins.js';
import { topControllerOf } from '../../snapshot/workloads.js';

const DEPLOYMENT_POD = /^(.+)-([bcdf-hj-np-tv-xz2-9]{6,10})-[a-z\d]{5}$/;

/** The Deployment of a pod: its owner, or where the source shows none, what its name says. */
function deploymentOf({ store }: Cluster, { name, namespace }: ObjectRef): ObjectRef | undefined {
  const pod = store.get('Pod', name, namespace);
  const owner = pod && topControllerOf(store, pod);
  if (owner ?? (pod && !isPartial(pod))) return owner?.kind === 'Deployment' ? owner : undefined;
  const stem = DEPLOYMENT_POD.exec(name)?.[1];
  return stem === undefined ? undefined : refTo('Deployment', stem, namespace);
}

/** The Deployment that both the waiting pod and the holder belong to. A pod with no name is taken to be the holder's sibling. */
export function sharedDeployment(
  cluster: Cluster,
  { metadata }: Pod,
  holder: ObjectRef | undefined,
): ObjectRef | undefined {
  const theirs = holder && deploymentOf(cluster, holder);
  const own = deploymentOf(cluster, refTo('Pod', metadata.name, metadata.namespace));
  if (!holder) return own;
  return theirs && (own ? own.name === theirs.name : isStandIn(metadata.name)) ? theirs : undefined;
}

export function isOfAnotherRevision({ metadata }: Pod, holder: ObjectRef | undefined): boolean {
  return holder?.name.replace(/-\w+$/, '') !== metadata.name.replace(/-\w+$/, '');
}

/** For a volume that one pod needs while another has it. `canRun`: the double sees the same hold. */
export function holderRemedies(
  cluster: Cluster,
  pod: Pod,
  holder: ObjectRef | undefined,
  canRun: boolean,
): Remedy[] {
  const target = sharedDeployment(cluster, pod, holder);
  const found = target && cluster.store.find(target);
  const deployment = found && isKind(found, 'Deployment') ? found : undefined;
  const untested =
    canRun && deployment?.spec.template
      ? undefined
      : 'The source does not show the Deployment with its pods, claim and volume.';
  const isScaledOut = (deployment?.spec.replicas ?? 1) > 1 || !isOfAnotherRevision(pod, holder);
  const separate: Remedy = {
    name: 'separate-volumes',
    title: `Give each pod a volume of its own${target ? ' with a StatefulSet' : ''}, or use ReadWriteMany storage`,
    actions: [],
    steps: [
      clientCommand(cluster, 'get', 'pods,pvc', '-n', pod.metadata.namespace ?? 'default', '-o', 'wide'),
    ],
    untested: 'It takes new volumes, and moving the data.',
  };
  if (!target) return [separate];
  // Under Recreate, the controller cannot scale a Deployment that has pods of two revisions.
  const isMidway =
    isScaledOut &&
    !!deployment &&
    replicaSetsOf(cluster.store, deployment).filter((set) => sizeOf(set) > 0).length > 1;
  const strategy = isMidway
    ? { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
    : { type: 'Recreate', rollingUpdate: null };
  const patch = { spec: { strategy } };
  const recreate: Remedy = {
    name: 'recreate-strategy',
    title: `Switch ${describeRef(target)} to ${isMidway ? 'maxSurge: 0' : 'the Recreate strategy'}${isScaledOut ? ', with one replica' : ''}`,
    actions: [{ type: 'patch', target, patch }, ...(isScaledOut ? scaleActions(cluster, target, 1) : [])],
    costs: [
      'The old pod stops before the new one starts, so it is down for a moment now and in every rollout.',
    ],
    untested,
  };
  return isScaledOut ? [recreate, separate] : [recreate];
}
