import { groupBy, unique } from '../kube/collections.js';
import { ownValue } from '../kube/json.js';
import { declaredKind, hasTrait, KINDS, LISTED_KINDS, type KindInfo } from '../kube/kinds.js';
import { keyOf, nameKey } from '../kube/reference.js';
import { capitalised, listOf, shellCommand } from '../kube/wording.js';
import { STATUS_CONFIG_MAP } from './autoscalers/status.js';
import { isListed, type Gap } from './coverage.js';
import type { NotChecked, Snapshot, SourceKind } from './snapshot.js';

/** The gather command writes this and a kind's name after each list that it got. kubectl's empty list names no kind. */
export const LISTED_MARK = '# listed with -A:';

/** For a kind whose values must not be written: this, its name and a colon, then `namespace/name,key,key` for each. */
export const NAMES_MARK = '# names of';

/** `serve` warns with this and a kind's plural, so that a dump of the double lists no more than its source did. */
export const UNLISTED_WARNING = 'the source does not list';

const GATHERED_FILE = 'gathered.json';
const GET_AUTOSCALER_STATUS = `get cm -A --field-selector metadata.name=${STATUS_CONFIG_MAP} -o json`;

export function wordFor({ shortNames, plural, resource, traits }: KindInfo): string {
  return shortNames[0] ?? (traits.includes('sharesName') ? resource : plural);
}

export function gatheredKinds({ openshift }: Snapshot): KindInfo[] {
  return LISTED_KINDS.filter((kind) => kind.neededBy !== 'captures' && (openshift || !kind.openshift));
}

/**
 * The one command that brings every kind that matters. It asks for a kind at a time, because `kubectl get a,b` brings
 * nothing if the cluster does not serve `b`.
 */
export function gatherCommand(snapshot: Snapshot, gaps: readonly Gap[] = []): string {
  const kinds = [
    ...gatheredKinds(snapshot),
    ...(gaps.some(({ kind }) => kind === 'Secret') ? [KINDS.Secret] : []),
  ];
  const client = snapshot.openshift ? 'oc' : 'kubectl';
  const get = `${client} get $kind -A -o`;
  const loop = (namesOnly: boolean, body: string): string => {
    const words = kinds.filter(({ key }) => hasTrait(key, 'namesOnly') === namesOnly).map(wordFor);
    return `for kind in ${words.join(' ')}; do ${get} ${body} && echo "${LISTED_MARK} $kind"; done`;
  };
  const keys = ['data', 'binaryData'].map((field) => `{{range $k,$_ := .${field}}},{{$k}}{{end}}`).join('');
  const names = `{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}${keys}{{end}}{{println}}`;
  const byName = loop(true, `go-template="${NAMES_MARK} $kind:"'${names}'`);
  // kubectl prints the objects whole if a template fails, so its errors stay out of the file.
  return `${loop(false, 'json')} > ${GATHERED_FILE} 2>&1; ${client} ${GET_AUTOSCALER_STATUS} >> ${GATHERED_FILE}; ${byName} >> ${GATHERED_FILE}`;
}

/** For a fix whose one step is to come back with more. */
export function gatherSteps(snapshot: Snapshot): string[] {
  return [gatherCommand(snapshot), `kubedouble diagnose ${GATHERED_FILE}`];
}

export function needing(command: string): Omit<NotChecked, 'what'> {
  return { needs: command, isCommand: true };
}

/** `PodDisruptionBudgets`, `StorageClasses`, and plain `pods` and `nodes`. */
export function pluralOf(kindKey: string): string {
  const { kind = kindKey, plural = kindKey } = declaredKind(kindKey) ?? {};
  return kind === 'Pod' || kind === 'Node' ? plural : kind.slice(0, -1) + plural.slice(kind.length - 1);
}

const BUNDLES: Partial<Record<SourceKind, string>> = {
  'must-gather': 'This must-gather',
  inspect: 'This oc adm inspect output',
  'cluster-info-dump': 'This cluster-info dump',
  'support-bundle': 'This support bundle',
  sosreport: 'This sosreport',
  insights: 'This Insights archive',
};

/** How a kind that a reader may not think of could change a run. */
const EFFECTS: Readonly<Record<string, string>> = {
  PodDisruptionBudget: 'refuse an eviction',
  HorizontalPodAutoscaler: 'undo a change of replicas',
  LimitRange: 'refuse new pods or give them requests',
  ResourceQuota: 'refuse new pods',
  Namespace: 'enforce Pod Security',
  PriorityClass: 'change which pods are preempted',
  CSINode: 'limit the volumes on a node',
  Scheduler: 'give new pods a node selector',
};

/** These kinds are missing together, and readers know them by shorter names. */
const ADMISSION_NOUNS: Readonly<Record<string, string>> = {
  MutatingWebhookConfiguration: 'admission webhooks',
  ValidatingWebhookConfiguration: 'admission webhooks',
  ValidatingAdmissionPolicy: 'admission policies',
};

function nounsOf(gaps: readonly Gap[]): string {
  const nouns = unique(gaps.map(({ kind }) => ADMISSION_NOUNS[kind!] ?? pluralOf(kind!)));
  return nouns.join(' or ').replace('webhooks or admission policies', 'webhooks or policies');
}

const A_TRIAL = 'a trial on the real cluster';

/** By field: the gaps that no list of objects closes. */
const BEYOND_LISTS: Readonly<Record<string, (names: string) => NotChecked>> = {
  admission: (names) => ({
    what: `The double cannot tell whether a request is refused by ${names}`,
    needs: 'a trial with kubectl --dry-run=server',
  }),
  refusal: (sentences) => ({ what: `The run goes on as if admitted where ${sentences}`, needs: A_TRIAL }),
  'spec.resourceClaims': (names) => ({
    what: `Dynamic resource allocation (DRA) is not modelled, so there may be no free device for ${names}`,
    needs: A_TRIAL,
  }),
  'spec.securityContext': (names) => ({
    what: `The source does not show whether ${names} may use a security context constraint that allows the new pods`,
    ...needing('oc adm policy scc-subject-review -z ACCOUNT -n NAMESPACE -f MANIFEST'),
  }),
  'spec.schedulerName': (names) => ({
    what: `The pods of ${names} have a scheduler that is not modelled, and were judged as the default one would`,
    needs: A_TRIAL,
  }),
  'spec.volumes': (names) => ({
    what: `A new pod of ${names} starts only if it lands on the node that has its ReadWriteOnce volume. It could land there, and it could land on another`,
    needs: 'the Recreate strategy, or a required affinity to the pod that holds the volume',
  }),
  'status.used': (names) => ({
    what: `Another workload waits for room in ${names}, and may take what a pod frees before that pod's successor does`,
    needs: 'a quota with room for both, or fewer replicas of the workload that waits',
  }),
  etcd: (names) => ({
    what: `The source does not show where etcd runs. If it is on the control-plane nodes, it loses its quorum with ${names}, and nothing is replaced`,
    ...needing('etcdctl member list'),
  }),
  kubeletVersion: (target) => ({
    what: `The source does not show the cluster's version, so neither the step to ${target} nor the kubelets' skew is known`,
    needs: '--kubernetes-version',
  }),
  node_readiness_label: (names) => ({
    what: `Most releases of Zalando's Postgres operator move a primary off a cordoned node only if node_readiness_label is set, and no pod shows that it is. Without a switchover, ${names} blocks the drain`,
    needs: "the operator's configuration, or a switchover by hand",
  }),
  numberOfReplicas: (names) => ({
    what: `By default Longhorn blocks the drain of the node that has a volume's last replica, and the source does not show where the only one of ${names} is`,
    ...needing('kubectl get replicas.longhorn.io -n longhorn-system'),
  }),
  sysctls: (names) => ({
    what: `A kubelet refuses the unsafe sysctl of ${names} unless it is told to allow it, and no captured pod shows that it is`,
    needs: "the kubelets' allowedUnsafeSysctls",
  }),
  'hostPath.path': (names) => ({
    what: `The host path of ${names} must be on the node already, and no captured pod shows that it is`,
    needs: 'a look at that path on the nodes, or a hostPath type that ends in OrCreate',
  }),
  'the retries': (names) => ({
    what: `The controller may have given up on ${names}, as it does when a new ReplicaSet is refused for over a minute`,
    needs: 'a write to that Deployment afterwards, such as a new annotation',
  }),
  setHostnameAsFQDN: (names) => ({
    what: `With the usual cluster domain, the full host name of ${names} is over 64 characters, and no such pod starts`,
    needs: 'a shorter name, or no setHostnameAsFQDN',
  }),
  'probe.port': (names) => ({
    what: `No container declares the port that a probe of ${names} asks, and no captured pod has it, so the probe may never pass`,
    needs: "that port among the container's ports, if its program listens there",
  }),
  imagePullPolicy: (images) => ({
    what: `A new pod never pulls ${images}, and the source does not show that its node has it`,
    needs: 'the output of crictl images on the nodes',
  }),
  imagePullSecrets: (names) => ({
    what: `The pull Secret of ${names} does not exist, so an image that needs that login cannot be pulled`,
    needs: 'that Secret, made first',
  }),
  localhostProfile: (names) => ({
    what: `The source does not show that the nodes have the security profile of ${names}, without which no container starts`,
    needs: A_TRIAL,
  }),
  mutations: (names) => ({
    what: `What MutatingAdmissionPolicy ${names} changes is not modelled, and it matches what the run writes`,
    needs: 'a trial with kubectl --dry-run=server',
  }),
  'csi.driver': (names) => ({
    what: `The source has no CSIDriver for the inline volume of ${names}, so new pods may never mount it`,
    needs: 'that driver, installed first',
  }),
  volumeClaimTemplate: (names) => ({
    what: `The source has no storage class for the ephemeral volume of ${names}, so new pods may stay Pending`,
    needs: 'that class, or a free volume that names it',
  }),
  nodeName: (names) => ({
    what: `The source has no node of the name that ${names} gives, so new pods may never start`,
    needs: 'that node in the source',
  }),
  provisioner: (names) => ({
    what: `Storage class ${names} may provide no volume: a claim of it is failing, or its driver is on no node`,
    needs: 'a test claim on the real cluster',
  }),
  data: (names) => ({
    what: `The source has names without keys, and the run needs ${names}, which no pod is seen to have started with since that object last changed`,
    needs: 'the output of kubectl get -o yaml for that object',
  }),
  'metadata.annotations': (names) => ({
    what: `The run needs ${names}. The manifest leaves that out, so it is removed if the last applied one had it`,
    needs: 'the output of kubectl get -o yaml --show-managed-fields for that object',
  }),
  'metadata.name': (names) => ({
    what: `The source has no ${names}, but an operator or a Job that this change brings may make it`,
    needs: A_TRIAL,
  }),
  'spec.schedulingGates': (names) => ({
    what: `Nothing in the source is known to remove the scheduling gate of ${names}`,
    needs: A_TRIAL,
  }),
  'spec.readinessGates': (names) => ({
    what: `Nothing in the source is known to open the readiness gate of ${names}, so new pods may never be Ready`,
    needs: A_TRIAL,
  }),
  'metadata.finalizers': (names) => ({
    what: `Nothing in the source is known to remove the finalizer of ${names}, so a deletion may never end`,
    needs: A_TRIAL,
  }),
  spec: (names) => ({
    what: `The controller of ${names} is not modelled, so what the change does to pods was not run`,
    needs: A_TRIAL,
  }),
  'spec.managedBy': (names) => ({
    what: `Another controller than Kubernetes' own runs ${names}, and is not modelled`,
    needs: A_TRIAL,
  }),
  'spec.scaleTargetRef': (names) => ({
    what: `What a HorizontalPodAutoscaler does to ${names} is not modelled: it is of a custom kind, or something else sets its replicas too`,
    needs: A_TRIAL,
  }),
  'spec.backoffLimit': (names) => ({
    what: `The source does not show whether ${names} outlives the loss of a pod`,
    needs: 'that Job as YAML or JSON',
  }),
  'spec.nodeSelector': (names) => ({
    what: `No single MachineConfigPool selects ${names}, so the time leaves out their update`,
    needs: 'one pool for each node',
  }),
  'status.conditions': (names) => ({
    what: `${names} had only just become degraded or unavailable, as is usual in an update, and may not recover`,
    needs: 'a later source',
  }),
  'nodeGroup.limits': (names) => ({
    what: `The run needs a new node of ${names}, and the source does not show whether or how far the cluster autoscaler may grow that`,
    ...needing(`kubectl ${GET_AUTOSCALER_STATUS}`),
  }),
  'machineSet.limits': (names) => ({
    what: `The run needs a new node of ${names}, and the source does not show the autoscaler's limits`,
    ...needing('oc get clusterautoscalers,machineautoscalers -A -o json'),
  }),
  'nodePool.surge': (reasons) => ({
    what: `Karpenter may not add the spare node that this needs: ${reasons}`,
    needs: 'a NodePool with room for one more node',
  }),
  'nodePool.limits': (names) => ({
    what: `The run needs a new node of ${names}, and the source does not show the limits of that NodePool`,
    ...needing('kubectl get nodepools.karpenter.sh -o json'),
  }),
  'nodeGroup.zone': (names) => ({
    what: `The run needs a new node of ${names} in a certain zone, and the cloud may start it in another`,
    needs: 'a node group for each zone',
  }),
  'scaleUp.failure': (names) => ({
    what: `The run needs a new node of ${names}, and the source shows that new nodes have lately failed to come`,
    needs: "the autoscaler's log, and the cloud's quota",
  }),
  'scaleUp.shape': (names) => ({
    what: `A new node of ${names} may be of a sort that the source does not show, and may take the Pending pods`,
    needs: A_TRIAL,
  }),
  'scaleUp.pools': (names) => ({
    what: `The source does not show all the pools that ${names} may grow, and one may take the Pending pods`,
    needs:
      "the cluster autoscaler's status ConfigMap, Karpenter's NodePools, or OpenShift's MachineAutoscalers",
  }),
  'status.images': (node) => ({
    what: `The image list of ${node} is full or empty, so it may have more images to remove than the source shows`,
    needs: 'the output of crictl images on that node',
  }),
  'stats.imageFs': (node) => ({
    what: `The source does not show how full the disk of ${node} is, so GC by disk use was left out: give --disk-used`,
    ...needing(shellCommand('kubectl', 'get', '--raw', `/api/v1/nodes/${node}/proxy/stats/summary`)),
  }),
};

const FIELDS: Readonly<Record<string, string>> = {
  'spec.nodeName': 'node',
  'metadata.ownerReferences': 'owner',
  'spec.selector': 'selector',
  'spec.template': 'pod template',
  'spec.matchConstraints': 'rules',
  webhooks: 'rules',
  'status.allocatable': 'allocatable resources',
};

function isPlatformNamespace(name: string): boolean {
  return /^(default$|openshift($|-)|kube-)/.test(name);
}

function listedIn({ coverage }: Snapshot, kind: string): readonly string[] {
  const scope = ownValue(coverage.listed, kind) ?? [];
  return scope === 'all' ? [] : scope;
}

function describeUnlistedPods(snapshot: Snapshot): string {
  const { sourceKinds, objects } = snapshot;
  const bundle = sourceKinds.find((kind) => BUNDLES[kind]);
  const subject = bundle ? BUNDLES[bundle] : 'The source';
  const listed = listedIn(snapshot, 'Pod');
  if (bundle === 'must-gather' && listed.length > 0 && listed.every(isPlatformNamespace))
    return "A must-gather holds only the platform's namespaces, so user pods and their budgets are missing";
  if (listed.length === 0)
    return objects.count('Pod') > 0
      ? `${subject} holds no namespace's full list of pods`
      : `${subject} holds no pods`;
  const others = objects
    .list('Namespace')
    .map(keyOf)
    .filter((name) => !listed.includes(name));
  // Nobody asks for kube-public by name, so all namespaces were meant.
  if (listed.includes('kube-public') && others.length > 0)
    return `${subject} lacks the pods of ${listOf(others)}`;
  const usersFirst = listed.toSorted(
    (a, b) => Number(isPlatformNamespace(a)) - Number(isPlatformNamespace(b)),
  );
  return `${subject} holds only the pods of ${listOf(usersFirst)}`;
}

/** ` in a and b`, ` outside c`, or nothing where the kind is not listed at all. */
function describeScope(snapshot: Snapshot, gaps: readonly Gap[]): string {
  const listed = listedIn(snapshot, gaps[0]!.kind!);
  if (listed.length === 0) return '';
  const namespaces = gaps.flatMap(({ namespace }) => namespace ?? []);
  return namespaces.length < gaps.length
    ? ` outside ${listOf(listed, 3)}`
    : ` in ${listOf(unique(namespaces), 3)}`;
}

/** One sentence, without its full stop, for gaps that differ only in namespace, name or file. */
function describe(snapshot: Snapshot, gaps: readonly Gap[], shownBy: string): string {
  const { kind, field = '', why, source, error, name, namespace } = gaps[0]!;
  if (why === 'unreadable' || kind === null) {
    const places = gaps.map((gap) => (gap.name ? `${gap.kind} ${gap.name} (${gap.source})` : gap.source!));
    return `Part of the source could not be read: ${listOf(unique(places), 2)}`;
  }
  const noun = why === 'forbidden' ? pluralOf(kind) : nounsOf(gaps);
  if (why === 'text-only') return `The source does not show the ${FIELDS[field] ?? field} of all its ${noun}`;
  const scoped = noun + describeScope(snapshot, gaps);
  if (why === 'forbidden') return `This account may not list ${scoped}`;
  if (error) return `${capitalised(scoped)} could not be listed (${error})`;
  if (source) return `${source} is incomplete, so ${noun} may be missing`;
  if (shownBy) return `The source lacks ${kind === 'Node' ? 'the ' : ''}${noun} of ${shownBy}`;
  if (kind === 'Pod') return describeUnlistedPods(snapshot);
  if (name) return `The source does not list ${scoped}, and the run needs ${nameKey(name, namespace)}`;
  return `The source does not list ${scoped}${EFFECTS[kind] ? `, which could ${EFFECTS[kind]}` : ''}`;
}

function groupsOf(gaps: readonly Gap[]): Gap[][] {
  const topicOf = ({ kind, field, why, shownBy }: Gap): string =>
    why === 'unreadable'
      ? why
      : [why === 'not-gathered' && ADMISSION_NOUNS[kind!] ? 'admission' : kind, field, why, !shownBy].join();
  return [...groupBy(gaps, topicOf).values()];
}

export function canBeGathered({ why, field = '' }: Gap): boolean {
  return why !== 'unmodelled' && !BEYOND_LISTS[field];
}

/** Each thing that is missing, and what would settle it. */
export function describeGaps(snapshot: Snapshot, gaps: readonly Gap[]): NotChecked[] {
  return groupsOf(gaps).map((group) => {
    const { kind, field = '', why } = group[0]!;
    const shownBy = listOf(unique(group.flatMap((gap) => gap.shownBy ?? [])), 3);
    const special = BEYOND_LISTS[field]?.(shownBy);
    if (special) return special;
    if (why === 'unmodelled')
      return { what: `The double does not model ${field} of ${shownBy}`, needs: A_TRIAL };
    const what = describe(snapshot, group, shownBy);
    if (why !== 'forbidden' && kind === 'Secret' && snapshot.sourceKinds.includes('live'))
      return { what, needs: '--secret-names' };
    if (why !== 'forbidden') return { what, ...needing(gatherCommand(snapshot, group)) };
    return { what, needs: `permission to list ${declaredKind(kind!)?.resource ?? kind} across the cluster` };
  });
}

/** A question that the gather command would answer. With `kinds`, only if the source may lack all of one of them. */
export function unanswered(snapshot: Snapshot, question: string, kinds: readonly string[]): NotChecked[] {
  const { objects, coverage } = snapshot;
  const absent = kinds.filter((kind) => objects.count(kind) === 0 && !isListed(coverage, kind));
  if (kinds.length > 0 && absent.length === 0) return [];
  const why = absent.length > 0 ? `: the source does not list ${listOf(absent.map(pluralOf))}` : '';
  return [{ what: question + why, ...needing(gatherCommand(snapshot)) }];
}

/** Goes after a verdict that rests on kinds that were merely not gathered. */
export function describeCondition(gaps: readonly Gap[]): string {
  const nouns = unique(gaps.map(({ kind }) => ADMISSION_NOUNS[kind!] ?? pluralOf(kind!)));
  return `if nothing that the source lacks stands in the way (${nouns.join(', ')})`;
}
