import { REDACTED } from '../hidden.js';
import { jsonAt, textAt, type Json } from '../json.js';
import { parseMilli } from '../quantity.js';
import {
  eachOf,
  forbiddenValue,
  invalidValue,
  oneOf,
  requiredOneOf,
  requiredValue,
  textsIn,
  tooLong,
  type Found,
} from './causes.js';
import { changes, frozen, immutable, type Change } from './change.js';
import { checkAmount, checkResourceName } from './containers.js';
import { checkName, dataKey, qualifiedName } from './names.js';
import { TAINT_EFFECTS } from './placement.js';

/* The kinds that configure workloads: ConfigMaps, Secrets, roles, quotas, limits, priorities and taints. */

const HIGHEST_USER_PRIORITY = 1_000_000_000;
const MAX_DATA_BYTES = 2 ** 20;
/** The API server stores no Secret of these types without these keys. */
export const SECRET_KEYS = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
]);

function checkKeys(object: Json): Found {
  return ['data', 'binaryData'].map((field) =>
    Object.keys(jsonAt(object, field) ?? {}).map((key) => checkName(`${field}[${key}]`, key, dataKey)),
  );
}

export function checkConfigMap(map: Json): Found {
  const size = Object.values(jsonAt(map, 'data') ?? {}).join('').length;
  return [checkKeys(map), size > MAX_DATA_BYTES && tooLong('[]', MAX_DATA_BYTES)];
}

export function checkSecret(secret: Json): Found {
  const needed = SECRET_KEYS.get(String(secret.type)) ?? [];
  return [
    checkKeys(secret),
    needed.map((key) => textAt(secret, 'data', key) === undefined && requiredValue(`data[${key}]`)),
  ];
}

export function checkSealed(change: Change): Found {
  const why = 'field is immutable when `immutable` is set';
  // A source's Secret has lost its values.
  const data = Object.entries(jsonAt(change.current, 'data') ?? {}).map(([key, value]) => [
    key,
    value || REDACTED,
  ]);
  const sealed = { ...change, current: { ...change.current, data: Object.fromEntries(data) } };
  return [
    immutable(change, 'type'),
    change.current.immutable === true &&
      ['immutable', 'data', 'binaryData'].map((field) => frozen(sealed, field, why)),
  ];
}

export function checkRole(role: Json): Found {
  return eachOf('', role, 'rules', (path, rule) => [
    textsIn(rule.verbs).length === 0 &&
      requiredValue(`${path}.verbs`, 'verbs must contain at least one value'),
    !rule.nonResourceURLs && [
      !rule.apiGroups &&
        requiredValue(`${path}.apiGroups`, 'resource rules must supply at least one api group'),
      !rule.resources &&
        requiredValue(`${path}.resources`, 'resource rules must supply at least one resource'),
    ],
  ]);
}

export function checkBinding(binding: Json): Found {
  const isLocal = binding.kind === 'RoleBinding';
  const { kind, name } = jsonAt(binding, 'roleRef') ?? {};
  return [
    oneOf('roleRef.kind', kind, isLocal ? ['Role', 'ClusterRole'] : ['ClusterRole']),
    !name && requiredValue('roleRef.name'),
    eachOf('', binding, 'subjects', (path, subject) => [
      !subject.name && requiredValue(`${path}.name`),
      oneOf(`${path}.kind`, subject.kind, ['ServiceAccount', 'User', 'Group']),
      subject.kind === 'ServiceAccount' &&
        !isLocal &&
        !subject.namespace &&
        requiredValue(`${path}.namespace`),
    ]),
  ];
}

export function checkBindingUpdate(change: Change): Found {
  const { apiGroup, kind, name } = jsonAt(change.next, 'roleRef') ?? {};
  return (
    changes(change, 'roleRef') &&
    invalidValue('roleRef', { APIGroup: apiGroup, Kind: kind, Name: name }, 'cannot change roleRef')
  );
}

export function checkQuota(quota: Json): Found {
  return Object.entries(jsonAt(quota, 'spec', 'hard') ?? {}).map(([name, amount]) => [
    checkResourceName(`spec.hard[${name}]`, name, 'quota'),
    checkAmount(`spec.hard[${name}]`, name, amount),
  ]);
}

/** The first of each may not be above the second. The third is the one that the server blames. */
const LIMIT_ORDER = [
  ['min', 'max', 'min'],
  ['min', 'defaultRequest', 'defaultRequest'],
  ['defaultRequest', 'max', 'defaultRequest'],
  ['defaultRequest', 'default', 'defaultRequest'],
  ['min', 'default', 'default'],
  ['default', 'max', 'default'],
] as const;

export function checkLimitRange(range: Json): Found {
  return eachOf('spec', jsonAt(range, 'spec'), 'limits', (path, limit) =>
    LIMIT_ORDER.map(([lower, upper, blamed]) =>
      Object.entries(jsonAt(limit, lower) ?? {}).map(([name, amount]) => {
        const bound = textAt(limit, upper, name);
        if (bound === undefined || parseMilli(String(amount)) <= parseMilli(bound)) return undefined;
        const words = (field: string): string =>
          field === 'defaultRequest'
            ? 'default request'
            : field === 'default' && lower === 'defaultRequest'
              ? 'default limit'
              : field;
        const why = `${words(lower)} value ${amount} is greater than ${words(upper)} value ${bound}`;
        return invalidValue(
          `${path}.${blamed}[${name}]`,
          blamed === 'default' ? (textAt(limit, 'min', name) ?? '0') : textAt(limit, blamed, name),
          why,
        );
      }),
    ),
  );
}

export function checkPriorityClass(priorityClass: Json): Found {
  const name = textAt(priorityClass, 'metadata', 'name') ?? '';
  if (name === 'system-node-critical' || name === 'system-cluster-critical') return undefined;
  if (name.startsWith('system-')) {
    const why = `priority class names with 'system-' prefix are reserved for system use only. error: ${name} is not a known system priority class`;
    return forbiddenValue('metadata.name', why);
  }
  const why = `maximum allowed value of a user defined priority is ${HIGHEST_USER_PRIORITY}`;
  return [
    Number(priorityClass.value) > HIGHEST_USER_PRIORITY && forbiddenValue('value', why),
    oneOf('preemptionPolicy', priorityClass.preemptionPolicy, ['PreemptLowerPriority', 'Never']),
  ];
}

export function checkPriorityClassUpdate(change: Change): Found {
  return [frozen(change, 'value', 'may not be changed in an update.'), immutable(change, 'preemptionPolicy')];
}

export function checkNode(node: Json): Found {
  // The real server files these under metadata too.
  return eachOf('metadata', jsonAt(node, 'spec'), 'taints', (path, { key, effect }) => [
    checkName(`${path}.key`, key, qualifiedName),
    requiredOneOf(`${path}.effect`, effect, TAINT_EFFECTS),
  ]);
}
