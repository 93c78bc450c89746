import { describe, expect, it } from 'vitest';
import type { Finding } from '../../diagnosis/finding.js';
import { Cluster } from '../../engine/cluster.js';
import { settle } from '../../engine/settle.js';
import type { Json } from '../../kube/json.js';
import { describeRef } from '../../kube/reference.js';
import { wholeOf } from '../../kube/view.js';
import { snapshotOf } from '../../snapshot/builder.js';
import { mirrored } from '../../testing/mirrored.js';
import { listing } from '../../testing/coverage.js';
import { diagnose } from '../diagnose.js';
import { boundPolicy } from '../../testing/admission-objects.js';
import { findingsOf } from '../../testing/diagnosis.js';
import { diagnosisOfText } from '../../testing/fixes.js';
import { account, enforcing, limitRange, namespace, quota, specWith } from '../../testing/limits.js';
import { merged, nodes, pod, workload } from '../../testing/objects.js';
import { patchSpec, running, setImage } from '../../testing/running.js';

const app = (name: string, spec: Json = {}, replicas = 2) =>
  workload('Deployment', name, { replicas }, { spec });
const sized = (requests?: Json, limits?: Json) => specWith({ resources: { requests, limits } });
const objectsOf = ({ store }: Cluster) => store.kinds().flatMap((kind) => store.list(kind).map(wholeOf));
/** A capture of a cluster that had these policies when the manifests were applied. */
const refusing = (policies: Json[], ...manifests: Json[]) =>
  objectsOf(running([...nodes(2), ...policies], manifests));
const refusals = (objects: Json[]) => findingsOf(objects, { rules: ['pods-refused'] });
const rootOf = ({ rootCause: { code, subject, detail } }: Finding) =>
  [code, subject && describeRef(subject), detail].filter(Boolean).join(' ');
const fixesOf = ({ fixes }: Finding) => fixes.map(({ title, proof }) => `${proof.verdict}: ${title}`);
const event = (object: string, message: string, age = '2m') =>
  `${age}   Warning   FailedCreate   ${object}   ${message}`;
const pasted = (...lines: string[]) =>
  diagnosisOfText(
    ['$ kubectl get events -n shop', 'LAST SEEN   TYPE   REASON   OBJECT   MESSAGE', ...lines].join('\n'),
    ['pods-refused'],
  ).findings;
const NO_ACCOUNT =
  'Error creating: pods "web-6d7c8b9f54-" is forbidden: error looking up service account shop/web: serviceaccount "web" not found';

function only(findings: readonly Finding[]): Finding {
  expect(findings.map(({ summary }) => summary)).toHaveLength(1);
  return findings[0]!;
}

it('wakes a Deployment that was refused its ReplicaSet, even where Helm manages it', () => {
  const cluster = running([...nodes(2), quota({ 'count/replicasets.apps': '1' })], [app('web')]);
  setImage(cluster, 'Deployment', 'web', 'app:2');
  settle(cluster);
  const conditions = [{ type: 'Progressing', status: 'False', reason: 'ReplicaSetCreateError' }];
  const metadata = { annotations: { 'meta.helm.sh/release-name': 'web' } };
  const objects = objectsOf(cluster).map((each) =>
    each.kind === 'Deployment' ? merged(each, { metadata, status: { conditions } }) : each,
  );
  const [fix] = findingsOf(objects).flatMap(({ fixes }) =>
    fixes.filter(({ id }) => id.endsWith('raise-quota')),
  );
  expect(fix).toMatchObject({
    proof: { verdict: 'resolves', condition: null },
    managedBy: null,
    actions: [{ target: { kind: 'ResourceQuota' } }, { target: { kind: 'Deployment', name: 'web' } }],
  });
});

describe('stays quiet', () => {
  it('on pods that keep every policy', () => {
    const policies = [
      enforcing('baseline'),
      quota({ pods: '5' }),
      limitRange({ type: 'Container', max: { memory: '1Gi' } }),
      account('web'),
    ];
    expect(refusals(refusing(policies, app('web', { serviceAccountName: 'web' })))).toEqual([]);
  });

  it('on a refusal that has passed', () => {
    const objects = refusing([quota({ pods: '1' })], app('web'));
    const raised = objects.map((each) =>
      each.kind === 'ResourceQuota' ? merged(each, { spec: { hard: { pods: '5' } } }) : each,
    );
    expect(refusals(objects)).toHaveLength(1);
    expect(findingsOf(raised)).toEqual([]);
  });

  it('on a full quota that a rollout can get through', () => {
    expect(refusals(refusing([quota({ pods: '4' })], app('web', {}, 4)))).toEqual([]);
  });

  it('on an event that is old, was followed by a pod, or is of an old revision', () => {
    const set = 'replicaset/web-6d7c8b9f54';
    expect(pasted(event(set, NO_ACCOUNT))).toHaveLength(1);
    expect(pasted(event(set, NO_ACCOUNT, '45m'))).toEqual([]);
    expect(
      pasted(
        event(set, NO_ACCOUNT),
        `1m   Normal   SuccessfulCreate   ${set}   Created pod: web-6d7c8b9f54-x2x4z`,
      ),
    ).toEqual([]);
    const sets = [
      '$ kubectl get rs -n shop',
      'NAME             DESIRED   CURRENT   READY   AGE',
      'web-6d7c8b9f54   1         0         0       9m',
      'web-7f9d5c6b48   1         1         1       1m',
    ];
    expect(pasted(event(set, NO_ACCOUNT), ...sets)).toEqual([]);
  });
});

describe('from objects', () => {
  it('gives one finding for a quota, and raises it by what all its workloads lack', () => {
    const finding = only(
      findingsOf(
        refusing(
          [quota({ 'requests.cpu': '1' })],
          app('web', sized({ cpu: '400m' }), 3),
          app('api', sized({ cpu: '300m' })),
        ),
      ),
    );
    expect([rootOf(finding), finding.severity]).toEqual([
      'quota-exceeded ResourceQuota default/team requests.cpu',
      'critical',
    ]);
    expect(finding.summary).toContain(
      'ResourceQuota default/team has no room for another, with 800m of 1 requests.cpu in use',
    );
    expect(fixesOf(finding)[0]).toBe('resolves: Raise ResourceQuota team to requests.cpu=1800m');
  });

  it('raises a quota far enough for the whole of a rollout to larger pods', () => {
    const cluster = running(
      [...nodes(2), quota({ 'requests.cpu': '350m' })],
      [app('web', sized({ cpu: '100m' }), 3)],
    );
    patchSpec(cluster, 'Deployment', 'web', { template: { spec: sized({ cpu: '500m' }) } });
    settle(cluster);
    const finding = only(findingsOf(objectsOf(cluster)));
    expect(finding.rootCause.code).toBe('quota-exceeded');
    expect(fixesOf(finding)).toEqual(
      expect.arrayContaining([
        'resolves: Raise ResourceQuota team to requests.cpu=1600m',
        'resolves: Roll back to the revision that still runs',
      ]),
    );
  });

  const policy = boundPolicy({
    validations: [{ expression: "'team' in object.metadata.labels", message: 'name a team' }],
  });
  it.each<[string, Json[], Json, string, string[]]>([
    [
      'quota-needs-resources Deployment default/web requests.cpu',
      [quota({ 'requests.cpu': '2' })],
      {},
      'needs every container to state requests.cpu',
      ['resolves: State requests.cpu for every container'],
    ],
    [
      'limit-range-violated Deployment default/web',
      [limitRange({ type: 'Container', max: { memory: '1Gi' } })],
      sized({}, { memory: '2Gi' }),
      'under LimitRange limits, maximum memory usage per Container is 1Gi, but limit is 2Gi',
      [
        'resolves: Widen LimitRange limits to max memory 2Gi per Container',
        "improves: Bring the containers' requests and limits within the range",
      ],
    ],
    [
      'limit-range-violated Deployment default/web',
      [limitRange({ type: 'Container', default: { cpu: '200m' } })],
      sized({ cpu: '500m' }),
      'LimitRange limits gives a default cpu limit of 200m to a container that requests 500m',
      ["resolves: Bring the containers' requests and limits within the range"],
    ],
    [
      'pod-security-violated Deployment default/web restricted:latest',
      [enforcing('restricted')],
      { securityContext: { runAsUser: 1000 } },
      'objects to allowPrivilegeEscalation != false, unrestricted capabilities, runAsNonRoot != true and seccompProfile',
      [
        'resolves: Set the security context that restricted asks for',
        'resolves: Lower Pod Security in namespace default to baseline',
      ],
    ],
    [
      'service-account-missing ServiceAccount default/web-ap',
      [account('web-app')],
      { serviceAccountName: 'web-ap' },
      'ServiceAccount default/web-ap does not exist, though web-app does',
      ['resolves: Name ServiceAccount web-app, if that was meant', 'resolves: Create ServiceAccount web-ap'],
    ],
    [
      'class-missing PriorityClass high',
      [],
      { priorityClassName: 'high' },
      'PriorityClass high does not exist',
      ['resolves: Create PriorityClass high', 'resolves: Do without PriorityClass high'],
    ],
    [
      `policy-denied Deployment default/web ${(policy[0]!.metadata as Json).name}`,
      policy,
      {},
      'objects: name a team',
      ['not-run: Read what the policy asks for, and change the pod to meet it'],
    ],
  ])('%s', (root, policies, spec, words, fixes) => {
    const finding = only(findingsOf(refusing(policies, app('web', spec))));
    expect(rootOf(finding)).toBe(root);
    expect(finding.summary).toContain(words);
    expect(fixesOf(finding)).toEqual(fixes);
  });

  it("grants the strictest constraint that admits the pod, where the cluster's message says that none does", () => {
    const project = namespace({}, { 'openshift.io/sa.scc.uid-range': '1000900000/10000' }, 'shop');
    const message =
      'pods "web-" is forbidden: unable to validate against any security context constraint: [provider restricted-v2: .containers[0].runAsUser: Invalid value: 2002: must be in the ranges: [1000900000, 1000909999]]';
    const set = merged(
      workload(
        'ReplicaSet',
        'web',
        {},
        { namespace: 'shop', spec: { securityContext: { runAsUser: 2002 } } },
      ),
      {
        status: { conditions: [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }] },
      },
    );
    expect(fixesOf(only(refusals([...nodes(1), project, set])))).toEqual([
      'resolves: Let its service account use the constraint nonroot-v2',
      "improves: Remove runAsUser, so that OpenShift assigns the namespace's own",
    ]);
  });
});

describe('will bite', () => {
  const healthy = () => refusing([], app('agent', { hostPID: true }), app('web', { hostIPC: true }));

  it('where running pods could not be made again', () => {
    const finding = only(findingsOf([...healthy(), enforcing('baseline')]));
    expect([finding.severity, rootOf(finding)]).toEqual([
      'warning',
      'pod-security-violated Namespace default baseline:latest',
    ]);
    expect(finding.summary).toMatch(
      /^The pods of Deployment default\/agent and Deployment default\/web run, but could not be made again/,
    );
    expect(fixesOf(finding)[0]).toBe('resolves: Lower Pod Security in namespace default to privileged');
  });

  it('as seen by watch, which keeps only part of each pod', () => {
    const hardened = specWith(
      { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
      { securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } },
    );
    const mounting = { ...hardened, volumes: [{ name: 'logs', hostPath: { path: '/var/log' } }] };
    const snapshot = snapshotOf([
      ...refusing([], app('web', hardened), app('agent', mounting)),
      enforcing('restricted'),
    ]);
    expect(only(diagnose(Cluster.from(mirrored(snapshot))).findings).summary).toMatch(
      /^The pods of Deployment default\/agent run.* restricted volume types.$/,
    );
  });

  it('where a quota was lowered below its use, and only notes one that leaves no room to surge', () => {
    expect(only(refusals([...healthy(), quota({ pods: '3' })])).severity).toBe('warning');
    const full = only(refusals([...healthy(), quota({ pods: '4' })]));
    expect([full.severity, fixesOf(full)[0]]).toEqual([
      'info',
      'resolves: Raise ResourceQuota team to pods=5',
    ]);
  });
});

describe('from a message alone', () => {
  it('gives the shortfall, and a fix that is not run', () => {
    const message =
      'Error creating: pods "web-6d7c8b9f54-x2x4z" is forbidden: exceeded quota: team, requested: limits.memory=512Mi, used: limits.memory=3840Mi, limited: limits.memory=4Gi';
    const finding = only(pasted(event('replicaset/web-6d7c8b9f54', message)));
    expect(finding.summary).toMatch(/^The API server refuses the pods of Deployment shop\/web: /);
    expect(finding.cause.map(({ text }) => text)).toContain(
      'One more would bring limits.memory to 4352Mi, which is 256Mi over the quota.',
    );
    expect(fixesOf(finding)).toEqual(['not-run: Raise ResourceQuota team to limits.memory=4352Mi']);
    expect(finding.fixes[0]!.commands.join()).toContain('resourcequota/team -n shop');

    const { summary, fixes } = only(diagnosisOfText(event('replicaset/web-6d7c8b9f54', message)).findings);
    expect(summary + fixes[0]!.commands.join()).not.toContain('default');
  });

  it.each([
    [
      'policy-denied labels.example',
      'Error from server (Forbidden): error when creating "web.yaml": admission webhook "labels.example" denied the request: exceeded quota: none',
    ],
    [
      'namespace-missing Namespace shpo',
      'Error from server (NotFound): error when creating "web.yaml": namespaces "shpo" not found',
    ],
    [
      'limit-range-violated',
      'Error from server (Forbidden): error when creating "web.yaml": pods "web" is forbidden: maximum cpu usage per Pod is 2.  No limit is specified',
    ],
  ])("reads kubectl's error: %s", (root, line) => {
    expect(rootOf(only(diagnosisOfText(`$ kubectl apply -f web.yaml\n${line}`).findings))).toBe(root);
  });
});

describe('an object that is missing', () => {
  const table = (services: string) => `$ kubectl get quota -n shop
NAME     AGE   REQUEST          LIMIT
counts   9m    services: ${services}
$ kubectl get services -n shop
NAME   TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)   AGE
web    ClusterIP   10.96.0.7    <none>        80/TCP    9m
$ cat services.yaml
${['web', 'cart'].map((name) => `apiVersion: v1\nkind: Service\nmetadata:\n  name: ${name}\n  namespace: shop\nspec:\n  ports:\n  - port: 80\n`).join('---\n')}`;

  it('is put down to a quota only if that has no room for it', () => {
    expect(diagnosisOfText(table('1/2'), ['pods-refused']).findings).toEqual([]);
    expect(only(diagnosisOfText(table('1/1'), ['pods-refused']).findings).summary).toBe(
      'Service shop/cart is missing, and cannot be created: ResourceQuota shop/counts has no room for another, with 1 of 1 services in use.',
    );
  });

  it('takes in the pod that waits for its claim', () => {
    const waiting = pod('db', {
      spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    });
    const snapshot = snapshotOf([
      ...nodes(1),
      waiting,
      quota({ 'requests.storage': '8Gi' }, { 'requests.storage': '8Gi' }),
    ]);
    const { findings } = diagnose(
      Cluster.from(listing(snapshot, { Pod: 'all', Node: 'all', PersistentVolumeClaim: 'all' })),
    );
    expect(rootOf(only(findings))).toBe('quota-exceeded ResourceQuota default/team requests.storage');
  });
});

it('does not resolve where the admitted pods then find no node, however low their priority', () => {
  const low = {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'low' },
    value: -10,
  };
  const policies = [low, limitRange({ type: 'Container', default: { cpu: '600m' } })];
  const verdictFor = (cpu: string) =>
    findingsOf(refusing(policies, app('web', { ...sized({ cpu }), priorityClassName: 'low' }, 1)))
      .flatMap(({ fixes }) => fixes)
      .find(({ title }) => /within the range$/.test(title))?.proof.verdict;
  expect([verdictFor('900m'), verdictFor('900')]).toEqual(['resolves', 'improves']);
});
