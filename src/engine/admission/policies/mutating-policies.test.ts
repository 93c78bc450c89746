import { expect, it } from 'vitest';
import { grade } from '../../../scenarios/grade.js';
import { boundPolicy, rule } from '../../../testing/admission-objects.js';
import { nodes, workload } from '../../../testing/objects.js';
import { running } from '../../../testing/running.js';

const mutating = (spec, binding = {}) =>
  boundPolicy(spec, binding).map((each) => ({
    ...each,
    kind: String(each.kind).replace('Validating', 'Mutating'),
  }));
const when = (expression) => ({ matchConditions: [{ name: 'only', expression }] });
const doubtWith = (policies) =>
  grade(running([...nodes(1), ...policies], [workload('Deployment', 'web')]), { failed: false }).doubt;

it.each([
  ['is for another resource', mutating({ matchConstraints: { resourceRules: [rule(['services'])] } })],
  ['has no binding', mutating({}).slice(0, 1)],
  [
    'is bound to other objects',
    mutating({}, { matchResources: { objectSelector: { matchLabels: { app: 'db' } } } }),
  ],
  ['has a condition that is false', mutating(when("object.metadata.labels.app == 'db'"))],
])('is not mentioned if it %s', (_, policies) => expect(doubtWith(policies)).toBeNull());

it.each([{}, when("object.metadata.labels.app == 'web'"), when('params.on')])('is a gap with %j', (spec) => {
  expect(doubtWith(mutating(spec))).toContain('What MutatingAdmissionPolicy rules changes is not modelled');
});
