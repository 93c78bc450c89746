import type { Cluster } from '../../engine/cluster.js';
import { scaleTargetOf } from '../../engine/controllers/autoscaler/autoscaler.js';
import { podsOfWorkload } from '../../engine/controllers/rollout-status.js';
import { lacksSecret, missingPullSecrets } from '../../engine/kubelet/start/missing-secrets.js';
import { missingConfig } from '../../engine/kubelet/start/start-obstacle.js';
import { templateOf } from '../../engine/pod-factory.js';
import { unique } from '../../kube/collections.js';
import { configReferences } from '../../kube/config-references.js';
import { at, listAt, textAt, type Json } from '../../kube/json.js';
import { declaredKind, isKind, isKindWith, kindKeyOfRef, kindsWith } from '../../kube/kinds.js';
import { ingressClass } from '../../kube/kinds/networking.js';
import { isReady } from '../../kube/pods.js';
import { controllerOf, describeRef, refOf, refTo, type ObjectRef } from '../../kube/reference.js';
import type { HorizontalPodAutoscaler, KubeObject, Pod } from '../../kube/types.js';
import { toView, wholeOf } from '../../kube/view.js';
import { listOf } from '../../kube/wording.js';
import { showsKind } from '../../scenarios/check/definitions.js';
import type { ReleaseRun } from '../../scenarios/check/run-release.js';
import { needing } from '../../snapshot/coverage-wording.js';
import { isPartial } from '../../snapshot/partial.js';
import type { NotChecked } from '../../snapshot/snapshot.js';
import type { Trouble } from './blame.js';

type Obstacle = NonNullable<Trouble['obstacle']>;

/** Something that an object names, and that is known not to be there. */
interface Lack {
  readonly code: string;
  readonly subject: ObjectRef;
  readonly detail?: string;
  /** A clause, where it is not simply that the subject does not exist. */
  readonly fact?: string;
  /** What comes of it. Left out where no pod can start. */
  readonly effect?: string;
  readonly isMinor?: boolean;
}

function podLacks(cluster: Cluster, workload: KubeObject): Lack[] {
  const { name, namespace } = workload.metadata;
  const { spec } = templateOf(workload);
  const pod = toView({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec }) as Pod;
  const configs = configReferences(pod.spec)
    .flatMap((reference) => missingConfig(cluster, pod, reference) ?? [])
    .map(({ code, object: subject, detail }): Lack => {
      const fact = detail && `${describeRef(subject)} has no key ${detail}`;
      return { code, subject, detail, fact };
    });
  const own = listAt(wholeOf(workload), 'spec', 'volumeClaimTemplates').map((each) =>
    at(each, 'metadata.name'),
  );
  const claims = (pod.spec.volumes ?? []).flatMap(({ name: volume, persistentVolumeClaim }): Lack[] => {
    if (!persistentVolumeClaim?.claimName || own.includes(volume)) return [];
    const subject = refTo('PersistentVolumeClaim', persistentVolumeClaim.claimName, namespace);
    const claim = cluster.store.find(subject);
    const isGone = claim
      ? claim.metadata.deletionTimestamp
      : (cluster.snapshot.objects.find(subject) ?? showsKind(cluster, subject.kind, namespace));
    return isGone ? [{ code: 'claim-missing', subject }] : [];
  });
  const pulls = missingPullSecrets(cluster, spec, namespace).map((secret) => ({
    code: 'secret-missing',
    subject: refTo('Secret', secret, namespace),
    effect: 'Its pods cannot pull an image that needs this login',
  }));
  return [...configs, ...claims, ...pulls];
}

/** Its pods tell, for a LimitRange may give them what their template lacks. */
function unrequested(pod: Json, metric: Json): string | undefined {
  const source = (metric.resource ?? metric.containerResource) as Json | undefined;
  const resource = textAt(source, 'name');
  if (!resource || at(source, 'target.type') !== 'Utilization') return undefined;
  const asks = (holder: unknown): boolean => at(holder, `resources.requests.${resource}`) !== undefined;
  const counted = listAt(pod, 'spec', 'containers').filter(
    ({ name }) => name === (source!.container ?? name),
  );
  return asks(pod.spec) || counted.every(asks) ? undefined : resource;
}

function autoscalerLacks(cluster: Cluster, autoscaler: HorizontalPodAutoscaler): Lack[] {
  const subject = scaleTargetOf(autoscaler);
  const [kind, target] = [kindKeyOfRef(subject), cluster.store.find(subject)];
  if (!target)
    return declaredKind(kind) && showsKind(cluster, kind, subject.namespace)
      ? [{ code: 'scale-target-missing', subject, effect: 'It scales nothing' }]
      : [];
  const pod = isKindWith(target, 'rollsOut') ? podsOfWorkload(cluster, target).find(isReady) : undefined;
  if (!pod || isPartial(pod)) return [];
  const whole = wholeOf(autoscaler);
  // Without metrics, as in autoscaling/v1, it goes by the share of the cpu request.
  const metrics = at(whole, 'spec.metrics')
    ? listAt(whole, 'spec', 'metrics')
    : [{ resource: { name: 'cpu', target: { type: 'Utilization' } } }];
  return metrics
    .flatMap((metric) => unrequested(wholeOf(pod), metric) ?? [])
    .map((detail) => ({
      code: 'metrics-unavailable',
      subject,
      detail,
      fact: `its target is a share of the ${detail} request, and a container of ${describeRef(subject)} has none`,
      effect: `It cannot scale by ${detail}`,
    }));
}

/** Some controllers need no IngressClass, so a cluster that has none tells nothing. */
function showsClasses(cluster: Cluster): boolean {
  return showsKind(cluster, ingressClass.key) && cluster.snapshot.objects.count(ingressClass.key) > 0;
}

/** The classes that the release newly names, where the source cannot tell whether a controller serves them. */
export function unshownClasses({ run, changes }: ReleaseRun): NotChecked[] {
  const classOf = (object: Json): string[] => [textAt(object, 'spec', 'ingressClassName') ?? []].flat();
  const named = [...changes.keys()].flatMap(({ kind, object }) =>
    kind === 'Ingress' ? classOf(object) : [],
  );
  if (named.length === 0 || showsClasses(run)) return [];
  const inUse = new Set(run.snapshot.objects.list('Ingress').map(wholeOf).flatMap(classOf));
  const unseen = unique(named).filter((name) => !inUse.has(name) && !run.store.get(ingressClass.key, name));
  const what = `Whether a controller serves the class ${listOf(unseen)}: the source shows no IngressClass, and no Ingress that uses it`;
  return unseen.length > 0 ? [{ what, ...needing('kubectl get ingressclasses -o json > classes.json') }] : [];
}

function ingressLacks(cluster: Cluster, ingress: KubeObject): Lack[] {
  const { namespace } = ingress.metadata;
  const whole = wholeOf(ingress);
  const lacks = listAt(whole, 'spec', 'tls')
    .flatMap((each) => textAt(each, 'secretName') || [])
    .filter((name) => lacksSecret(cluster, name, namespace))
    .map((name): Lack => {
      const subject = refTo('Secret', name, namespace);
      // One that never was there may be issued later, or be meant to fall back on the controller's certificate.
      const isMinor = !cluster.snapshot.objects.find(subject);
      return { code: 'secret-missing', subject, effect: 'It has no certificate of its own', isMinor };
    });
  const name = textAt(whole, 'spec', 'ingressClassName');
  const kind = ingressClass.key;
  if (name && showsClasses(cluster) && !cluster.store.get(kind, name)) {
    const classes = cluster.store.list(kind).map(({ metadata }) => metadata.name);
    const fact = `IngressClass ${name} does not exist${classes.length > 0 ? `. The cluster has ${listOf(classes, 5)}` : ''}`;
    lacks.push({
      code: 'class-missing',
      subject: refTo(kind, name),
      fact,
      effect: 'No controller serves it',
    });
  }
  return lacks;
}

function lacksOf(cluster: Cluster, object: KubeObject): Lack[] {
  if (isKind(object, 'HorizontalPodAutoscaler')) return autoscalerLacks(cluster, object);
  return isKind(object, 'Ingress') ? ingressLacks(cluster, object) : podLacks(cluster, object);
}

function markOf({ code, subject, detail }: Obstacle): string {
  return `${code} ${subject && describeRef(subject)} ${detail ?? ''}`;
}

function troubleOf(object: KubeObject, lack: Lack, isRunning: boolean): Trouble {
  const { effect, fact = `${describeRef(lack.subject)} does not exist`, isMinor } = lack;
  const failsRestart = isRunning && !effect;
  const lead = failsRestart
    ? 'Its pods keep running, but one that is replaced does not come back'
    : (effect ?? 'Its new pods cannot start');
  return {
    type: failsRestart ? 'restart-fails' : 'reference-broken',
    severity: isMinor ? 'info' : 'warning',
    subject: refOf(object),
    message: `${lead}: ${fact}.`,
    obstacle: lack,
  };
}

/**
 * The references that the release breaks, and that no trouble has `told`. The run shows only the first that a new pod
 * meets, and none of a workload that starts no pod, an autoscaler or an Ingress.
 */
export function referenceTroubles(
  { run, changes, rollouts }: ReleaseRun,
  told: readonly { readonly id: string; readonly obstacle: Obstacle }[],
  leftAlone: () => Cluster,
): Trouble[] {
  const changed = [...changes].filter(([, change]) => change !== 'unchanged');
  const homes = unique(changed.flatMap(([{ ref }]) => ref.namespace ?? []));
  const refused = new Set(changed.flatMap(([{ id }, change]) => (change === 'refused' ? id : [])));
  const said = new Set(told.map(({ id, obstacle }) => `${id} ${markOf(obstacle)}`));
  return [...kindsWith('rollsOut'), 'CronJob', 'HorizontalPodAutoscaler', 'Ingress']
    .flatMap((kind): KubeObject[] => homes.flatMap((home) => run.store.listIn(kind, home)))
    .filter((object) => !isPartial(object) && !controllerOf(object))
    .flatMap((object) => {
      const id = describeRef(refOf(object));
      const lacks = lacksOf(run, object).filter(
        (lack) => !refused.has(describeRef(lack.subject)) && !said.has(`${id} ${markOf(lack)}`),
      );
      if (lacks.length === 0) return [];
      const old = leftAlone().store.find(refOf(object));
      const known = new Set(old && !isPartial(old) ? lacksOf(leftAlone(), old).map(markOf) : []);
      const isRunning =
        isKindWith(object, 'rollsOut') && !rollouts.has(id) && podsOfWorkload(run, object).some(isReady);
      return [...new Map(lacks.map((lack) => [markOf(lack), lack]))]
        .filter(([mark]) => !known.has(mark))
        .map(([, lack]) => troubleOf(object, lack, isRunning));
    });
}
