// What is kept of each object. No view holds a credential.
import { hash } from 'node:crypto';
import { jsonAt, listAt, textAt, valueAt, type Json } from '../../kube/json.js';
import { COPIED_LABELS_ANNOTATION, LABEL, isSource } from './contract.js';

export type Labels = Readonly<Record<string, string>>;
export type Mode = 'copied' | 'account' | 'blank';

export interface Named {
  readonly namespace: string;
  readonly name: string;
}

export interface Status {
  readonly phase: string | undefined;
  readonly message: string | undefined;
}

export interface GitOpsClusterView extends Named {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly createdAt: string;
  readonly argoNamespace: string;
  readonly skipsArgoCheck: boolean;
  /** Undefined if the reference is not to a Placement. */
  readonly placement: string | undefined;
  readonly mode: Mode;
  /** Empty in the other modes. */
  readonly account: string;
  readonly wantsPolicyTemplate: boolean;
  readonly status: Status;
}

export interface PlacementView {
  readonly selectedCount: number | undefined;
}

export interface DecisionView extends Named {
  readonly placement: string;
  /** Undefined until the decision has a status. */
  readonly clusters: readonly string[] | undefined;
}

export interface ClusterView {
  readonly labels: Labels;
  readonly urls: readonly string[];
}

/** Argo CD's three keys: in base64 as the API has them, or as digests of that. */
export interface Content {
  readonly name: string;
  readonly server: string;
  /** A blank Secret has none. */
  readonly config?: string;
}

export interface SecretView extends Named {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly terminating: boolean;
  readonly labels: Labels;
  /** The value of our annotation, if the Secret has it. */
  readonly copiedLabels: string | undefined;
  /** The name under which Argo CD knows the cluster. */
  readonly clusterName: string;
  /** The host of its `server`. Kept only if no label gives it. */
  readonly host: string | undefined;
  readonly digests: Content;
}

const PLACEMENT_API = /^cluster\.open-cluster-management\.io\/v1(alpha|beta)1$/i;

function meta(object: Json, field: string): string {
  return textAt(object, 'metadata', field) ?? '';
}

function labelsOf(object: Json): Labels {
  return (jsonAt(object, 'metadata', 'labels') ?? {}) as Labels;
}

export function encoded(text: string): string {
  return Buffer.from(text).toString('base64');
}

export function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}

/** Without the login that a URL may hold. */
export function hostOf(url: string): string {
  const [, bracketed, plain] = /^(?:\w+:\/\/)?(?:[^/]*@)?(?:\[([^\]]*)\]|([^:/?#]*))/.exec(url)!;
  return bracketed ?? plain!;
}

export function digestOf(base64: string): string {
  return hash('sha256', base64, 'base64');
}

export function digestsOf({ name, server, config }: Content): Content {
  return {
    name: digestOf(name),
    server: digestOf(server),
    config: config === undefined ? undefined : digestOf(config),
  };
}

export function contentOf(secret: Json): Required<Content> {
  const value = (key: string): string => textAt(secret, 'data', key) ?? '';
  return { name: value('name'), server: value('server'), config: value('config') };
}

export function gitOpsClusterView(object: Json): GitOpsClusterView {
  const reference = (field: string): string | undefined => textAt(object, 'spec', 'placementRef', field);
  const [kind, apiVersion] = [reference('kind'), reference('apiVersion')];
  const isPlacement = (!kind || kind === 'Placement') && (!apiVersion || PLACEMENT_API.test(apiVersion));
  const blank = valueAt(object, 'spec', 'createBlankClusterSecrets') === true;
  const account = blank ? '' : (textAt(object, 'spec', 'managedServiceAccountRef') ?? '');
  return {
    namespace: meta(object, 'namespace'),
    name: meta(object, 'name'),
    uid: meta(object, 'uid'),
    resourceVersion: meta(object, 'resourceVersion'),
    createdAt: meta(object, 'creationTimestamp'),
    argoNamespace: textAt(object, 'spec', 'argoServer', 'argoNamespace') ?? '',
    skipsArgoCheck: textAt(object, 'metadata', 'annotations', 'skipArgoNamespaceVerify') === 'true',
    placement: isPlacement ? reference('name') : undefined,
    mode: blank ? 'blank' : account ? 'account' : 'copied',
    account,
    wantsPolicyTemplate: valueAt(object, 'spec', 'createPolicyTemplate') === true,
    status: { phase: textAt(object, 'status', 'phase'), message: textAt(object, 'status', 'message') },
  };
}

export function placementView(object: Json): PlacementView {
  const count = valueAt(object, 'status', 'numberOfSelectedClusters');
  return { selectedCount: typeof count === 'number' ? count : undefined };
}

export function decisionView(object: Json): DecisionView {
  const names = listAt(object, 'status', 'decisions').flatMap((each) => textAt(each, 'clusterName') ?? []);
  return {
    namespace: meta(object, 'namespace'),
    name: meta(object, 'name'),
    placement: labelsOf(object)[LABEL.placement] ?? '',
    clusters: jsonAt(object, 'status') && names,
  };
}

export function clusterView(object: Json): ClusterView {
  const configs = listAt(object, 'spec', 'managedClusterClientConfigs');
  return { labels: labelsOf(object), urls: configs.map((each) => textAt(each, 'url') ?? '').filter(Boolean) };
}

export function secretView(object: Json): SecretView {
  const content = contentOf(object);
  return {
    namespace: meta(object, 'namespace'),
    name: meta(object, 'name'),
    uid: meta(object, 'uid'),
    resourceVersion: meta(object, 'resourceVersion'),
    terminating: meta(object, 'deletionTimestamp') !== '',
    labels: labelsOf(object),
    copiedLabels: textAt(object, 'metadata', 'annotations', COPIED_LABELS_ANNOTATION),
    clusterName: decoded(content.name),
    host: labelsOf(object)[LABEL.clusterServer] ? undefined : hostOf(decoded(content.server)),
    digests: digestsOf(content),
  };
}

/** Whether it is of the only kind that is ever deleted. */
export function isManaged(secret: SecretView): boolean {
  const { labels } = secret;
  const inClusterNamespace = isSource(secret) || labels[LABEL.clusterName] === secret.namespace;
  return labels[LABEL.managed] === 'true' && labels[LABEL.secretType] === 'cluster' && !inClusterNamespace;
}

/** Whether it registers a cluster with Argo CD, and is somebody else's. */
export function isForeign(secret: SecretView): boolean {
  const { labels } = secret;
  return labels[LABEL.secretType] === 'cluster' && !(LABEL.managed in labels) && !isSource(secret);
}
