// The names that Open Cluster Management's GitOpsCluster controller uses, as of ACM 2.9.

export const LABEL = {
  secretType: 'argocd.argoproj.io/secret-type',
  managed: 'apps.open-cluster-management.io/acm-cluster',
  clusterName: 'apps.open-cluster-management.io/cluster-name',
  clusterServer: 'apps.open-cluster-management.io/cluster-server',
  placement: 'cluster.open-cluster-management.io/placement',
  token: 'authentication.open-cluster-management.io/is-managed-serviceaccount',
} as const;

/** Our own: the keys of the labels that came from the ManagedCluster, so that they can go when they go there. */
export const COPIED_LABELS_ANNOTATION = 'kubedouble.io/copied-labels';

export const ARGO_SERVER_SELECTOR = 'app.kubernetes.io/component=server,app.kubernetes.io/part-of=argocd';

export const LEASE = {
  namespace: 'kube-system',
  name: 'multicloud-operators-gitopscluster-leader.open-cluster-management.io',
} as const;

export const SECRET_SUFFIX = '-cluster-secret';

export const ACCOUNT_VERSIONS = ['v1beta1', 'v1alpha1'] as const;

/** Gives the path of a list, or of one object if a name is given. Without a namespace, the list covers them all. */
export type PathOf = (namespace?: string, name?: string) => string;

function resource(root: string, plural: string): PathOf {
  return (namespace, name) => {
    const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
    return `${root}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ''}`;
  };
}

export const PATH = {
  secrets: resource('/api/v1', 'secrets'),
  services: resource('/api/v1', 'services'),
  configMaps: resource('/api/v1', 'configmaps'),
  serviceAccounts: resource('/api/v1', 'serviceaccounts'),
  roles: resource('/apis/rbac.authorization.k8s.io/v1', 'roles'),
  roleBindings: resource('/apis/rbac.authorization.k8s.io/v1', 'rolebindings'),
  leases: resource('/apis/coordination.k8s.io/v1', 'leases'),
  gitOpsClusters: resource('/apis/apps.open-cluster-management.io/v1beta1', 'gitopsclusters'),
  placements: resource('/apis/cluster.open-cluster-management.io/v1beta1', 'placements'),
  decisions: resource('/apis/cluster.open-cluster-management.io/v1beta1', 'placementdecisions'),
  clusters: resource('/apis/cluster.open-cluster-management.io/v1', 'managedclusters'),
} as const;

export function accountsPath(version: string): string {
  return `/apis/authentication.open-cluster-management.io/${version}/managedserviceaccounts`;
}

/** `account` is the name of the ManagedServiceAccount, or empty in the other modes. */
export function secretNameOf(cluster: string, account = ''): string {
  return `${cluster}${account && `-${account}`}${SECRET_SUFFIX}`;
}

/** Whether this is where a cluster's own Secret lives. It is only ever read, whatever its labels. */
export function isSource({ namespace, name }: { namespace: string; name: string }): boolean {
  return name === secretNameOf(namespace);
}

export function isNamespaceName(text: string): boolean {
  return /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(text);
}

export function isObjectName(text: string): boolean {
  return /^[a-z\d]([-.a-z\d]{0,251}[a-z\d])?$/.test(text);
}
