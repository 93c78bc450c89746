import { compareText, ensure } from '../../kube/collections.js';
import { withDefaults } from '../../kube/defaults.js';
import { holdsHidden, saltIn, sameOrHidden } from '../../kube/hidden.js';
import { isJson, jsonAt, jsonIn, type Json } from '../../kube/json.js';
import { mergePatch } from '../../kube/patch.js';
import { allContainers } from '../../kube/pods.js';
import type { Job, Pod, PodTemplate } from '../../kube/types.js';
import { wholeOf } from '../../kube/view.js';
import { templateOf } from '../pod-factory.js';
import { digestOf } from '../core/random.js';
import type { Workload } from './workload.js';

export const TEMPLATE_HASH_LABEL = 'pod-template-hash';
/** Upstream spells the digits of a hash in these characters, so that no word can form. */
const HASH_DIGITS = '456789bcdf';

const fingerprints = new WeakMap<PodTemplate, string>();

function sortedKeys(_key: string, value: unknown): unknown {
  if (!isJson(value)) return value ?? undefined;
  return Object.fromEntries(Object.entries(value).sort(([left], [right]) => compareText(left, right)));
}

/** Equal for templates that the API server would store alike, apart from a ReplicaSet's hash label. */
export function fingerprintOfTemplate(template: Json): string {
  const bare = mergePatch(template, { $patch: null, metadata: { labels: { [TEMPLATE_HASH_LABEL]: null } } });
  const holder = withDefaults({ apiVersion: 'apps/v1', kind: 'ReplicaSet', spec: { template: bare } });
  return JSON.stringify(jsonAt(holder, 'spec', 'template'), sortedKeys);
}

/** Of the whole template: its view has no env or args, and a change to those is a rollout too. */
export function fingerprintOf(workload: Workload | Job): string {
  const { template } = workload.spec;
  return template ? ensure(fingerprints, template, () => fingerprintOfTemplate(templateOf(workload))) : '';
}

/** A template from a capture equals the same one from another source. */
export function sameFingerprint(left: string, right: string): boolean {
  if (left === right) return true;
  return saltIn(left) !== saltIn(right) && sameOrHidden(jsonIn(left), jsonIn(right));
}

/** How most revisions differ, and quick to tell. */
function differInImage(...workloads: readonly (Workload | Job)[]): boolean {
  const [one, other] = workloads.map(({ spec }) => spec.template?.spec.containers[0]?.image);
  return !!one && !!other && one !== other && !holdsHidden(one + other);
}

export function sameTemplate(left: Workload | Job, right: Workload | Job): boolean {
  if (left.spec.template === right.spec.template) return true;
  if (differInImage(left, right)) return false;
  return sameFingerprint(fingerprintOf(left), fingerprintOf(right));
}

/** Looks like upstream's hash, but is not the same number: that one covers Go's printing of the struct. */
export function templateHashOf(workload: Workload, collisions = 0): string {
  const digest = digestOf(`${fingerprintOf(workload)}${collisions}`);
  return [...String(digest)].map((digit) => HASH_DIGITS[Number(digit)]).join('');
}

/** The weakest sign that a pod came from a template, for sources that hold no better one. */
export function runsImagesOf(pod: Pod, { spec }: Workload): boolean {
  const running = allContainers(pod.spec);
  const wanted = spec.template ? allContainers(spec.template.spec) : [];
  return wanted.every(({ name, image }) =>
    running.some((each) => each.name === name && each.image === image),
  );
}

/** A stand-in for the template that a pod came from. */
export function templateFromPod(pod: Pod): Json {
  const spec = mergePatch(jsonAt(wholeOf(pod), 'spec'), { nodeName: null, hostname: null });
  return { metadata: { labels: pod.metadata.labels }, spec };
}
