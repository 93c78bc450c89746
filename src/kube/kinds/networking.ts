import { int32, intOrText, list, record, section, text, type Infer } from '../shape.js';
import { labelSelector, objectFields, texts } from '../views/meta.js';
import { AGE, balancerAddresses, column, firstFew, itemsAt, NAME, NONE, selectorAt } from './columns.js';
import { defineKind, type ViewOfKind } from './define.js';

/** Before v1, a backend had `serviceName` and `servicePort`. */
const backend = record({
  service: record({ name: text, port: record({ name: text, number: int32 }) }),
  serviceName: text,
  servicePort: intOrText,
});

export const ingress = defineKind({
  group: 'networking.k8s.io',
  names: { kind: 'Ingress', plural: 'ingresses', short: ['ing'] },
  traits: ['reshaped'],
  neededBy: 'rules',
  view: record({
    ...objectFields,
    spec: section({
      defaultBackend: backend,
      backend,
      rules: list(record({ http: record({ paths: list(record({ backend })) }) })),
    }),
  }),
  subresources: ['status'],
  columns: [
    NAME,
    column('Class', 'spec.ingressClassName', NONE),
    column(
      'Hosts',
      (ingress) => firstFew(itemsAt(ingress, 'spec.rules').flatMap(({ host }) => host || [])),
      '*',
    ),
    column('Address', (ingress) => balancerAddresses(ingress).join(',')),
    column('Ports', (ingress) => (itemsAt(ingress, 'spec.tls').length > 0 ? '80, 443' : '80')),
    AGE,
  ],
});

export const ingressClass = defineKind({
  group: 'networking.k8s.io',
  names: { kind: 'IngressClass', plural: 'ingressclasses' },
  traits: ['clusterWide'],
  neededBy: 'captures',
});

const peers = list(
  record({ podSelector: labelSelector, namespaceSelector: labelSelector, ipBlock: record({ cidr: text }) }),
);
const networkRule = record({
  from: peers,
  to: peers,
  ports: list(record({ protocol: text, port: intOrText, endPort: int32 })),
});

export const networkPolicy = defineKind({
  group: 'networking.k8s.io',
  names: { kind: 'NetworkPolicy', plural: 'networkpolicies', short: ['netpol'] },
  neededBy: 'rules',
  view: record({
    ...objectFields,
    spec: section({
      podSelector: labelSelector,
      policyTypes: texts,
      ingress: list(networkRule),
      egress: list(networkRule),
    }),
  }),
  columns: [NAME, column('Pod-Selector', (policy) => selectorAt(policy, 'spec.podSelector'), NONE), AGE],
});

export interface Ingress extends ViewOfKind<typeof ingress> {}
export interface IngressBackend extends Infer<typeof backend> {}
export interface NetworkPolicy extends ViewOfKind<typeof networkPolicy> {}
export interface NetworkRule extends Infer<typeof networkRule> {}
