import { at } from '../json.js';
import { int32, list, orElse, record, required, section, text, type Infer } from '../shape.js';
import { labelSelector, objectFields, texts } from '../views/meta.js';
import { AGE, column, countColumn, NAME, sizeAt } from './columns.js';
import { defineKind, type ViewOfKind } from './define.js';

const group = 'admissionregistration.k8s.io';
const UNSET = '<unset>';

const resourceRule = record({
  operations: texts,
  apiGroups: texts,
  apiVersions: texts,
  resources: texts,
  resourceNames: texts,
  scope: text,
});

const selectors = { namespaceSelector: labelSelector, objectSelector: labelSelector, matchPolicy: text };
const namedExpressions = list(record({ name: required(text), expression: required(text) }));

const webhook = record({
  name: required(text),
  clientConfig: section({
    service: record({ namespace: required(text), name: required(text), port: int32 }),
  }),
  rules: list(resourceRule),
  ...selectors,
  matchConditions: namedExpressions,
  failurePolicy: text,
  timeoutSeconds: int32,
});

const webhookConfiguration = {
  group,
  traits: ['clusterWide'],
  neededBy: 'runs',
  view: record({ ...objectFields, webhooks: orElse(list(webhook), []) }),
  // A capture keeps what a view reads, and a URL or a path may hold a token.
  alsoRead: record({
    webhooks: list(
      record({ name: text, clientConfig: record({ url: text, service: record({ path: text }) }) }),
    ),
  }),
  columns: [NAME, countColumn('Webhooks', (object) => sizeAt(object, 'webhooks')), AGE],
} as const;

export const mutatingWebhookConfiguration = defineKind({
  ...webhookConfiguration,
  names: { kind: 'MutatingWebhookConfiguration', plural: 'mutatingwebhookconfigurations' },
});

export const validatingWebhookConfiguration = defineKind({
  ...webhookConfiguration,
  names: { kind: 'ValidatingWebhookConfiguration', plural: 'validatingwebhookconfigurations' },
});

const matchResources = record({
  ...selectors,
  resourceRules: list(resourceRule),
  excludeResourceRules: list(resourceRule),
});

export const validatingAdmissionPolicy = defineKind({
  group,
  names: { kind: 'ValidatingAdmissionPolicy', plural: 'validatingadmissionpolicies' },
  traits: ['clusterWide', 'optional'],
  neededBy: 'runs',
  subresources: ['status'],
  view: record({
    ...objectFields,
    spec: section({
      paramKind: record({ apiVersion: required(text), kind: required(text) }),
      matchConstraints: matchResources,
      matchConditions: namedExpressions,
      variables: namedExpressions,
      validations: list(
        record({ expression: required(text), message: text, messageExpression: text, reason: text }),
      ),
      failurePolicy: text,
    }),
  }),
  columns: [
    NAME,
    countColumn('Validations', (policy) => sizeAt(policy, 'spec.validations')),
    column(
      'ParamKind',
      (policy) =>
        at(policy, 'spec.paramKind') &&
        `${at(policy, 'spec.paramKind.apiVersion')}/${at(policy, 'spec.paramKind.kind')}`,
      UNSET,
    ),
    AGE,
  ],
});

export const validatingAdmissionPolicyBinding = defineKind({
  group,
  names: { kind: 'ValidatingAdmissionPolicyBinding', plural: 'validatingadmissionpolicybindings' },
  traits: ['clusterWide', 'optional'],
  neededBy: 'runs',
  view: record({
    ...objectFields,
    spec: section({
      policyName: text,
      paramRef: record({
        name: text,
        namespace: text,
        selector: labelSelector,
        parameterNotFoundAction: text,
      }),
      matchResources,
      validationActions: texts,
    }),
  }),
  columns: [
    NAME,
    column('PolicyName', 'spec.policyName'),
    column(
      'ParamRef',
      (binding) =>
        at(binding, 'spec.paramRef.name') &&
        `${at(binding, 'spec.paramRef.namespace') ?? '*'}/${at(binding, 'spec.paramRef.name')}`,
      UNSET,
    ),
    AGE,
  ],
});

/** Only what it matches is read: what it changes is not modelled. */
export const mutatingAdmissionPolicy = defineKind({
  group,
  names: { kind: 'MutatingAdmissionPolicy', plural: 'mutatingadmissionpolicies' },
  traits: ['clusterWide', 'optional'],
  neededBy: 'runs',
  view: record({
    ...objectFields,
    spec: section({ matchConstraints: matchResources, matchConditions: namedExpressions }),
  }),
});

export const mutatingAdmissionPolicyBinding = defineKind({
  group,
  names: { kind: 'MutatingAdmissionPolicyBinding', plural: 'mutatingadmissionpolicybindings' },
  traits: ['clusterWide', 'optional'],
  neededBy: 'runs',
  view: record({ ...objectFields, spec: section({ policyName: text, matchResources }) }),
});

export interface ResourceRule extends Infer<typeof resourceRule> {}
export interface MatchResources extends Infer<typeof matchResources> {}
export interface Webhook extends Infer<typeof webhook> {}
export interface WebhookConfiguration extends ViewOfKind<typeof validatingWebhookConfiguration> {}
export interface AdmissionPolicy extends ViewOfKind<typeof validatingAdmissionPolicy> {}
export interface AdmissionPolicyBinding extends ViewOfKind<typeof validatingAdmissionPolicyBinding> {}
