import { recordedRefusals } from '../../engine/controllers/recorded-refusals.js';
import { isListed } from '../../snapshot/coverage.js';
import type { Snapshot } from '../../snapshot/snapshot.js';

const EXTERNAL_ADMISSION = [
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
];

/** Their whole job is to refuse things. */
const POLICY_ENGINE = /kyverno|gatekeeper|kubewarden|jspolicy|policy-controller|admission-control/;

/** The pass rests on it, so it is said with the verdict. */
export const NO_EXTERNAL_ADMISSION = {
  text: 'That holds if no admission webhook or policy refuses it: a capture of version 1 does not list them.',
  gap: { what: 'Admission webhooks and policies', needs: 'a new capture' },
};

/**
 * A capture of version 1 never asked for webhooks and policies, so no change could pass on one. Where it is otherwise
 * whole and nothing hints at them, they are taken not to stand in the way. Undefined for any other source.
 */
export function withoutExternalAdmission(snapshot: Snapshot): Snapshot | undefined {
  const { coverage, objects, sourceKinds, capturedAtMs } = snapshot;
  const wasNeverAsked = (kind: string): boolean =>
    coverage.listed[kind] === undefined &&
    objects.count(kind) === 0 &&
    !coverage.gaps.some((gap) => gap.kind === kind);
  if (
    !sourceKinds.includes('live') ||
    coverage.whole ||
    !isListed(coverage, 'Event') ||
    !EXTERNAL_ADMISSION.every(wasNeverAsked) ||
    objects.some('Deployment', ({ metadata }) => POLICY_ENGINE.test(metadata.name))
  )
    return undefined;
  const codes = recordedRefusals(objects, capturedAtMs ?? 0).map(({ refusal }) => refusal.code);
  if (codes.includes('webhook-unreachable') || codes.includes('policy-denied')) return undefined;
  const listed = Object.fromEntries(EXTERNAL_ADMISSION.map((kind) => [kind, 'all' as const]));
  return { ...snapshot, coverage: { ...coverage, listed: { ...coverage.listed, ...listed } } };
}
