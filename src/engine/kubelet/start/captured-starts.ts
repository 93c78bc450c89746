import { ensure, groupBy } from '../../../kube/collections.js';
import { sharesContents, configReferences, type ConfigReference } from '../../../kube/config-references.js';
import { statusesOf } from '../../../kube/containers.js';
import type { Pod } from '../../../kube/kinds/pod.js';
import { isActive } from '../../../kube/pods.js';
import { lackIn, multiAttachIn } from '../../../kube/start-messages.js';
import type { ObjectSet } from '../../../snapshot/object-set.js';

const MOUNTING = new Set(['ContainerCreating', 'PodInitializing']);

/** What the captured pods of a namespace show of the things that they need. The sets hold `configId`s. */
export interface CapturedStarts {
  /** A pod has started with it. */
  readonly used: ReadonlySet<string>;
  /** Some pod asks for it. */
  readonly wanted: ReadonlySet<string>;
  /** The kubelet says that a waiting pod lacks it. */
  readonly lacked: ReadonlySet<string>;
  /** The volumes that a Multi-Attach error names. */
  readonly contested: ReadonlySet<string>;
}

export function configId({ kind, name }: Pick<ConfigReference, 'kind' | 'name'>, key?: string): string {
  return key === undefined ? `${kind} ${name}` : `${kind} ${name} ${key}`;
}

/** Nothing of the pod has got as far as a pull, which comes after its volumes. */
export function mayAwaitVolumes(pod: Pod): boolean {
  const statuses = statusesOf(pod);
  if (statuses.length === 0) return (pod.status.phase ?? 'Pending') === 'Pending';
  return statuses.every(({ state }) => MOUNTING.has(state?.waiting?.reason ?? ''));
}

function isRunningWell(pod: Pod): boolean {
  return pod.status.phase === 'Running' && !statusesOf(pod).some(({ state }) => state?.waiting);
}

/** Whether an object of this version was written after every running pod that uses the key. A pod is written as it starts. */
export function hasChangedSinceUse(
  pods: readonly Pod[],
  { kind, name, key }: ConfigReference,
  resourceVersion: string,
): boolean {
  return !pods.some(
    ({ metadata, spec, status }) =>
      (status.phase === 'Running' || status.phase === 'Succeeded') &&
      !metadata.deletionTimestamp &&
      !(Number(metadata.resourceVersion) < Number(resourceVersion)) &&
      configReferences(spec).some((each) => each.kind === kind && each.name === name && each.key === key),
  );
}

function survey(objects: ObjectSet, namespace: string | undefined): CapturedStarts {
  const used = new Set<string>();
  const wanted = new Set<string>();
  const lacked = new Set<string>();
  const contested = new Set<string>();
  const warnings = groupBy(
    objects
      .listIn('Event', namespace)
      .filter(({ reason = '' }) => /^Failed(Mount|AttachVolume)$/.test(reason)),
    ({ involvedObject }) => involvedObject?.name,
  );
  let running: Pod | undefined;
  for (const pod of objects.listIn('Pod', namespace)) {
    // One replica that runs tells all that the next would.
    if (isRunningWell(pod)) {
      if (running && sharesContents(running.spec, pod.spec)) continue;
      running = pod;
    }
    const references = configReferences(pod.spec);
    const isMounting = mayAwaitVolumes(pod);
    const { phase } = pod.status;
    for (const reference of references) {
      const hasMounted = !!reference.volume && !isMounting && phase !== 'Failed';
      const isUsed = phase === 'Running' || phase === 'Succeeded' || hasMounted;
      for (const id of [configId(reference), configId(reference, reference.key)])
        (isUsed ? used : wanted).add(id);
    }
    if (!isActive(pod)) continue;
    const events = isMounting ? (warnings.get(pod.metadata.name) ?? []) : [];
    const own = events.filter(
      ({ involvedObject }) => (involvedObject?.uid ?? pod.metadata.uid) === pod.metadata.uid,
    );
    for (const message of [...own, ...statusesOf(pod).map(({ state }) => state?.waiting)].map(
      (each) => each?.message,
    )) {
      if (!message) continue;
      const volume = multiAttachIn(message)?.volume;
      if (volume) contested.add(volume);
      const lack = lackIn(message);
      if (!lack) continue;
      const name =
        lack.name ?? references.find(({ volume, key }) => volume === lack.volume && key === lack.key)?.name;
      if (name) lacked.add(configId({ kind: lack.kind, name }, lack.key));
    }
  }
  return { used, wanted, lacked, contested };
}

const surveys = new WeakMap<ObjectSet, Map<string | undefined, CapturedStarts>>();

/** `objects` are a snapshot's, which do not change. */
export function capturedStarts(objects: ObjectSet, namespace: string | undefined): CapturedStarts {
  return ensure(
    ensure(surveys, objects, () => new Map()),
    namespace,
    () => survey(objects, namespace),
  );
}
