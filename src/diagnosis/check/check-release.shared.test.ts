import { expect, it } from 'vitest';
import { check, load } from '../../index.js';
import { fileOf } from '../../testing/files.js';
import { workload } from '../../testing/objects.js';
import { sharedPath } from '../../testing/shared.js';

const shop = (name: string) => sharedPath(`cases/shop/${name}`);
const prod = await load({ sources: [shop('prod.kd.gz')] });

it.each([
  ['pr-selector', 'refused', 'spec.selector.matchLabels.v'],
  ['pr-sts-storage', 'refused', 'requests.storage'],
  ['pr-request-over-limit', 'refused', 'resources.requests'],
  ['pr-removed-api', 'refused', 'apiVersion'],
  ['pr-drop-toleration', 'stalled', 'tolerations'],
  ['pr-drop-strategy', 'stalled', 'strategy'],
  ['pr-quota', 'stalled', 'requests.cpu'],
  ['pr-limitrange', 'stalled', 'limits.memory'],
  ['pr-psa', 'stalled', 'securityContext.privileged'],
  ['pr-rwo', 'stalled', 'claimName'],
  ['pr-hpa-min', 'stalled', 'spec.minReplicas'],
  ['pr-new-sts', 'stalled', 'storageClassName'],
  ['pr-secret', 'inconclusive', undefined],
  ['pr-rename-container', 'completed', undefined],
  ['pr-unchanged', 'completed', undefined],
])('%s is %s', async (name, outcome, field) => {
  const result = await check(prod, { manifests: [shop(`${name}.yaml`)] });
  expect(result.outcome, result.summary).toBe(outcome);
  expect(result.problems[0]?.location.field).toEqual(field && expect.stringContaining(field));
});

it('blames a harmless change for none of the faults of a broken cluster', async () => {
  const page = await load({ sources: [shop('page.kd.gz')] });
  const result = await check(page, { manifests: [shop('pr-rename-container.yaml')] });
  expect(result).toMatchObject({ problems: [], findings: [] });
  // A webhook is refusing pods there, and the capture does not show which others it would.
  expect(result.outcome).toBe('inconclusive');
});

it('passes on a capture of version 1 only with its condition, and not where a policy engine runs', async () => {
  const manifests = [shop('pr-rename-container.yaml')];
  const { summary, notChecked } = await check(prod, { manifests });
  expect(summary).toContain('That holds if no admission webhook or policy refuses it');
  expect(notChecked).toContainEqual({ what: 'Admission webhooks and policies', needs: 'a new capture' });
  const engine = fileOf(JSON.stringify(workload('Deployment', 'kyverno', { replicas: 0 })), 'engine.json');
  const policed = await load({ sources: [shop('prod.kd.gz'), engine] });
  expect((await check(policed, { manifests })).outcome).toBe('inconclusive');
});
