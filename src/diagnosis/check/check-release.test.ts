import { dump } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { check, load } from '../../index.js';
import { presentCheck } from '../../report/present/check.js';
import { render } from '../../report/render.js';
import { sarifOf } from '../../report/sarif.js';
import { nodePool } from '../../testing/autoscaled.js';
import { fileOf } from '../../testing/files.js';
import { merged, node, nodes } from '../../testing/objects.js';

const object = (apiVersion, kind, name, rest = {}) => merged({ apiVersion, kind, metadata: { name } }, rest);
const podSpec = (container = {}, spec = {}) => ({
  containers: [{ name: 'app', image: 'app:1', resources: { requests: { cpu: '1' } }, ...container }],
  ...spec,
});
const deployment = (name, container = {}, spec = {}, replicas = 2) =>
  object('apps/v1', 'Deployment', name, {
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: podSpec(container, spec) },
    },
  });
const service = (name, app = name) =>
  object('v1', 'Service', name, { spec: { selector: { app }, ports: [{ port: 80 }] } });
const hook = (manifest, event, more = {}) =>
  merged(manifest, { metadata: { annotations: { 'helm.sh/hook': event, ...more } } });
const job = (name, container = {}, spec = {}) =>
  object('batch/v1', 'Job', name, {
    spec: { template: { spec: podSpec(container, { restartPolicy: 'Never', ...spec }) } },
  });
const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
const inDefault = (manifest) => merged(manifest, { metadata: { namespace: 'default' } });

function rendered(manifests) {
  const documents = manifests.map(
    (each) =>
      `---\n# Source: shop/templates/${each.kind.toLowerCase()}.yaml\n${dump(each, { noRefs: true })}`,
  );
  return fileOf(documents.join(''), 'release.yaml');
}

async function checked(running, release, { previous, ...options }: any = {}) {
  const double = await load({ objects: [...nodes(3), ...running] });
  return check(double, {
    manifests: [rendered(release)],
    previous: previous && [rendered(previous)],
    ...options,
  });
}

const lineOf = ({ location }) => readFileSync(location.source, 'utf8').split('\n')[location.line - 1].trim();
const kinds = ({ problems }) => problems.map(({ type, subject }) => `${type} ${subject.name}`);
const WEB = [deployment('web'), service('web')];

describe('a release that works', () => {
  it('gives the time and availability of each rollout', async () => {
    const result = await checked(WEB, [deployment('web', { image: 'app:2' }), service('web')]);
    expect(result).toMatchObject({ outcome: 'completed', operation: 'upgrade', problems: [], findings: [] });
    expect(result.rollouts).toMatchObject([{ outcome: 'completed', updated: 2, seconds: result.seconds }]);
    expect(result.seconds).toBeGreaterThan(0);
    expect(result.availability[0]).toMatchObject({ before: 2, lowest: 2, after: 2 });
    expect(result.objects.map(({ change }) => change)).toEqual(['unchanged', 'modified']);
  });

  it('is applied in order: its Namespace, then its account, and no test pod', async () => {
    const test = hook(object('v1', 'Pod', 'probe', { spec: podSpec(cpu('99')) }), 'test');
    const release = [
      deployment('api', {}, { serviceAccountName: 'api' }),
      test,
      object('v1', 'ServiceAccount', 'api'),
      object('rbac.authorization.k8s.io/v1', 'Role', 'api'),
      object('v1', 'Namespace', 'new'),
    ];
    const result = await checked([], release, { namespace: 'new' });
    expect(result).toMatchObject({ outcome: 'completed', operation: 'install' });
    expect(result.objects.map(({ subject }) => `${subject.kind} ${subject.namespace}`)).toEqual([
      'Namespace null',
      'ServiceAccount new',
      'Role new',
      'Deployment new',
    ]);
  });

  it('is timed to the last pod that becomes available', async () => {
    const slow = merged(deployment('web', { image: 'app:2' }), { spec: { minReadySeconds: 100 } });
    expect((await checked(WEB, [slow])).seconds).toBeGreaterThan(200);
  });

  it('says that replicas fall to one where the field goes', async () => {
    const { replicas, ...spec } = WEB[0].spec;
    const { problems, availability } = await checked(WEB, [{ ...WEB[0], spec }], { previous: [WEB[0]] });
    expect(problems).toMatchObject([{ type: 'replicas-reset', severity: 'info' }]);
    expect(availability[0]).toMatchObject({ before: replicas, lowest: 1 });
  });

  const set = (image, updateStrategy) =>
    merged(deployment('web', { image }), {
      kind: 'StatefulSet',
      spec: { serviceName: 'web', updateStrategy },
    });

  it.each([
    [
      'paused: true',
      deployment('web'),
      merged(deployment('web', { image: 'app:2' }), { spec: { paused: true } }),
      2,
    ],
    ['type: OnDelete', set('app:1', {}), set('app:2', { type: 'OnDelete' }), 2],
    ['partition: 1', set('app:1', {}), set('app:2', { rollingUpdate: { partition: 1 } }), 1],
  ])('says that %s keeps the change from pods, and does not fail', async (line, old, next, left) => {
    const result = await checked([old], [next]);
    expect(result).toMatchObject({ outcome: 'completed', rollouts: [{ outcome: 'held' }] });
    expect(result.summary).toContain('default/web is held');
    expect(result.problems.map(lineOf)).toEqual([line]);
    expect(result.problems[0].message).toContain(`${left} of 2 pods will not get the change`);
  });
});

describe('a source that does not list webhooks', () => {
  const source = (...objects) =>
    load({
      sources: [
        fileOf(
          JSON.stringify({ kind: 'List', items: [...nodes(3), ...objects.map(inDefault)] }),
          'dump.json',
        ),
      ],
    });
  const withPassword = (value) => deployment('web', { env: [{ name: 'PASSWORD', value }] });
  const secret = object('v1', 'Secret', 'db', { stringData: { key: 'hunter2hunter2' } });

  it('passes an unchanged release, with values that the source hides and kinds that it lacks', async () => {
    const double = await source(withPassword('REDACTED'));
    const result = await check(double, { manifests: [withPassword('sesame'), secret] });
    expect(result).toMatchObject({
      outcome: 'completed',
      summary: 'The release changes nothing that the source shows.',
      rollouts: [],
    });
  });

  it('still sees a key go that running pods need', async () => {
    const user = deployment('web', {
      env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'old' } } }],
    });
    const result = await check(await source(user), { manifests: [user, secret] });
    expect(result).toMatchObject({ outcome: 'degraded', problems: [{ type: 'restart-fails' }] });
  });

  it('leaves a key that someone else put into a Secret of the release', async () => {
    const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'theirs' } } }];
    const previous = [deployment('web', { env }), secret];
    const manifests = [deployment('web', { env, image: 'app:2' }), secret];
    const result = await check(await source(previous[0]), { manifests, previous });
    expect(result).toMatchObject({ problems: [], rollouts: [{ outcome: 'completed' }] });
  });

  it('learns from the last release that a hidden value changes', async () => {
    const double = await source(withPassword('REDACTED'));
    const result = await check(double, {
      manifests: [withPassword('sesame')],
      previous: [withPassword('older')],
    });
    expect(result).toMatchObject({ outcome: 'inconclusive', rollouts: [{ updated: 2 }] });
  });
});

describe('refusals', () => {
  it('come all in one run, each at its line with what to write', async () => {
    const result = await checked(
      WEB,
      [
        deployment('web', {
          imagePullPolicy: 'always',
          livenesProbe: { tcpSocket: { port: 80 } },
          env: [{ name: 'A', value: 1 }],
        }),
        object('policy/v1beta1', 'PodDisruptionBudget', 'web', { spec: { maxUnavailable: 1, selector: {} } }),
        deployment('api', { nodeSelector: { a: 'b' } }),
        deployment('big', cpu('9')),
        object('apps/v1', 'Deploymnet', 'typo'),
      ],
      {},
    );
    expect(result.outcome).toBe('refused');
    expect(result.problems.map((each) => [lineOf(each), each.suggestion])).toEqual(
      expect.arrayContaining([
        ['value: 1', 'Put the value in quotes.'],
        ['livenesProbe:', 'Write livenessProbe in place of livenesProbe.'],
        ['imagePullPolicy: always', 'Write Always.'],
        ['nodeSelector:', 'Move it out, beside containers.'],
        ['kind: Deploymnet', 'Write kind: Deployment.'],
        ["cpu: '9'", expect.stringContaining('smaller requests')],
      ]),
    );
    expect(result.problems[0].location.template).toMatch(/^shop\/templates\//);
  });

  it('of one object stand under one heading, each with its line', async () => {
    const result = await checked(WEB, [deployment('web', { comand: ['a'], arg: ['b'] })]);
    const text = render(result, presentCheck, 'text', {});
    expect(text.match(/deployment\.yaml/g)).toHaveLength(1);
    expect(text.match(/Line \d+/g)).toEqual(
      result.problems
        .map(({ location }) => location.line)
        .sort()
        .map((line) => `Line ${line}`),
    );
  });

  it('of a ConfigMap are not repeated for each workload that needs it', async () => {
    const settings = object('v1', 'ConfigMap', 'settings', { data: { 'bad key': 'x' } });
    const result = await checked(
      [],
      [settings, deployment('web', { envFrom: [{ configMapRef: { name: 'settings' } }] })],
    );
    expect(kinds(result)).toEqual(['invalid settings']);
  });

  it('name an object that no --- parts from the next', async () => {
    const text = [service('a'), service('b')].map((each) => dump(each)).join('');
    const result = await check(await load({ objects: nodes(1) }), { manifests: [fileOf(text, 'two.yaml')] });
    expect(result.outcome).toBe('degraded');
    expect(kinds(result)).toContain('duplicate a');
  });

  it('come to none for a template that is not rendered', async () => {
    const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n';
    const asked = check(await load({ objects: nodes(1) }), { manifests: [fileOf(text, 'map.yaml')] });
    await expect(asked).rejects.toThrow('not rendered yet');
  });

  it('name an object that comes twice', async () => {
    expect(kinds(await checked(WEB, [...WEB, service('web')]))).toEqual(['duplicate web']);
  });
});

describe('a custom resource', () => {
  const spec = {
    type: 'object',
    required: ['size', 'mode'],
    properties: {
      size: { type: 'integer', minimum: 1 },
      mode: { type: 'string', default: 'a' },
      colour: { type: 'string', enum: ['red'] },
    },
  };
  const definition = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        { name: 'v1', served: true, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } },
      ],
    },
  });
  const widget = (fields, version = 'v1') =>
    object(`example.com/${version}`, 'Widget', 'one', { spec: fields });

  it.each([
    [widget({ size: 1 }), []],
    [widget({ sise: 1 }), ['Write size in place of sise.']],
    [widget({ size: 0, colour: 'Red' }), ['Make size be greater than or equal to 1.', 'Write red.']],
    [widget({}), ['Add size.']],
    [widget({ size: '1' }), ['Write size as a whole number, without quotes.']],
    [widget({ size: 1 }, 'v2'), ['Its definition serves example.com/v1.']],
  ])('is held against its definition, in the source or the release: %j', async (manifest, suggestions) => {
    for (const result of [await checked([definition], [manifest]), await checked([], [manifest, definition])])
      expect(result.problems.map(({ suggestion }) => suggestion)).toEqual(suggestions);
  });

  it('is lost with a definition that the release drops', async () => {
    const previous = [definition, ...WEB];
    const result = await checked([...previous, inDefault(widget({ size: 1 }))], WEB, { previous });
    expect(kinds(result)).toEqual(['deletes-others widgets.example.com']);
  });

  it('is named as not checked where there is no definition', async () => {
    const { notChecked } = await checked([], [widget({ sise: 1 })]);
    expect(notChecked).toContainEqual(
      expect.objectContaining({ what: expect.stringContaining('Widget.example.com') }),
    );
  });
});

describe('hooks', () => {
  const next = deployment('web', { image: 'app:2' });

  it('run by phase and weight, and only those of the operation', async () => {
    const release = [
      next,
      hook(job('after'), 'post-upgrade'),
      hook(job('a'), 'pre-upgrade', { 'helm.sh/hook-weight': '5' }),
      hook(job('b'), 'pre-install,pre-upgrade', {
        'helm.sh/hook-weight': '-5',
        'helm.sh/hook-delete-policy': 'hook-succeeded',
      }),
      hook(job('first-time', cpu('99')), 'pre-install'),
    ];
    const result = await checked(WEB, release);
    expect(result).toMatchObject({ outcome: 'completed', problems: [] });
    expect(result.objects.map(({ subject }) => subject.name)).toEqual(['b', 'a', 'web', 'after']);
    expect(kinds(await checked(WEB, release, { operation: 'install' }))).toEqual(['hook-failed first-time']);
  });

  it('stop the release where one needs what the release has yet to make, and later refusals still show', async () => {
    const migrate = hook(job('migrate', {}, { serviceAccountName: 'migrate' }), 'pre-upgrade');
    const release = [next, migrate, object('v1', 'ServiceAccount', 'migrate'), service('Bad_Name')];
    const result = await checked([...WEB, inDefault(object('v1', 'ServiceAccount', 'default'))], release);
    expect(kinds(result)).toEqual(['hook-failed migrate', 'invalid Bad_Name']);
    expect(result.rollouts).toEqual([]);
    expect(lineOf(result.problems[0])).toBe('serviceAccountName: migrate');
    expect(result.problems[0].message).toMatch(/^This pre-upgrade hook/);
  });

  it.each([
    [{ 'helm.sh/hook': 'pre-install,pre-upgarde' }, 'Write pre-upgrade in place of pre-upgarde.', ['web']],
    [{ 'helm.sh/hook': 'pre-upgrade,pre-instal' }, 'Write pre-install in place of pre-instal.', ['web']],
    [{ 'argocd.argoproj.io/hook': 'Presync' }, 'Write PreSync in place of Presync.', ['web']],
    [
      { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-succeded' },
      'Write hook-succeeded in place of hook-succeded.',
      ['migrate', 'web'],
    ],
  ])('fail where %j is newly misspelt', async (annotations, suggestion, made) => {
    const migrate = merged(job('migrate'), { metadata: { annotations } });
    const result = await checked(WEB, [next, migrate]);
    expect(result).toMatchObject({ outcome: 'degraded', problems: [{ type: 'hook-broken', suggestion }] });
    expect(lineOf(result.problems[0])).toContain(Object.keys(annotations).at(-1));
    expect(result.objects.map(({ subject }) => subject.name)).toEqual(made);
    expect((await checked(WEB, [next, migrate], { previous: [WEB[0], migrate] })).outcome).toBe('completed');
  });

  it('of an uninstall are named as not run, and their fields are checked', async () => {
    const sound = await checked(WEB, [next, hook(job('clean', cpu('99')), 'pre-delete')]);
    expect(sound).toMatchObject({ outcome: 'completed', problems: [] });
    expect(sound.notChecked.map(({ what }) => what).join()).toContain('Job default/clean (pre-delete)');
    const broken = await checked(WEB, [
      next,
      hook(job('clean', { comand: ['rm'] }, { restartPolicy: 'Always' }), 'pre-delete'),
    ]);
    expect(broken.outcome).toBe('degraded');
    expect(broken.problems.map(lineOf)).toEqual(['comand:', 'restartPolicy: Always']);
  });

  it('are no longer part of the release, so an object that becomes one is deleted', async () => {
    const result = await checked(WEB, [WEB[0], hook(WEB[1], 'pre-install')], { previous: WEB });
    expect(result.objects).toContainEqual(expect.objectContaining({ change: 'removed' }));
  });

  it('hide neither each other nor a rollout that stalls', async () => {
    const hooks = ['a', 'b'].map((name) => hook(job(name, cpu('99')), 'pre-upgrade'));
    const result = await checked(WEB, [deployment('web', cpu('9')), ...hooks]);
    expect(kinds(result)).toEqual(['hook-failed a', 'hook-failed b', 'rollout-stalls web']);
    expect(result.problems.map(({ suggestion }) => suggestion.includes('maxSurge'))).toEqual([
      false,
      false,
      true,
    ]);
  });

  it('replace what the last release left, unless their policy says not to', async () => {
    const left = merged(inDefault(job('migrate')), {
      status: { succeeded: 1, conditions: [{ type: 'Complete', status: 'True' }] },
    });
    const migrate = (more) => hook(job('migrate', { image: 'app:2' }), 'pre-upgrade', more);
    expect((await checked([...WEB, left], [next, migrate({})])).outcome).toBe('completed');
    const kept = migrate({ 'helm.sh/hook-delete-policy': 'hook-succeeded' });
    expect(kinds(await checked([...WEB, left], [next, kept]))).toEqual(['invalid migrate']);
  });

  it.each([
    ['cert', 'completed'],
    ['other', 'stalled'],
  ])('make a Secret that they name and may create: %s', async (name, outcome) => {
    const rbac = 'rbac.authorization.k8s.io';
    const making = [
      object(`${rbac}/v1`, 'Role', 'maker', {
        rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['create'] }],
      }),
      object(`${rbac}/v1`, 'RoleBinding', 'maker', {
        roleRef: { apiGroup: rbac, kind: 'Role', name: 'maker' },
        subjects: [{ kind: 'ServiceAccount', name: 'maker' }],
      }),
      job('maker', { args: ['--secret-name=cert'] }, { serviceAccountName: 'maker' }),
    ].map((each) => hook(each, 'pre-install', { 'helm.sh/hook-delete-policy': 'hook-succeeded' }));
    const user = deployment('web', {}, { volumes: [{ name: 'cert', secret: { secretName: name } }] });
    const withMount = merged(user, {
      spec: { template: { spec: podSpec({ volumeMounts: [{ name: 'cert', mountPath: '/cert' }] }) } },
    });
    expect((await checked([], [...making, withMount])).outcome).toBe(outcome);
  });
});

describe('what the change brings', () => {
  it('is a Service that loses its endpoints', async () => {
    const result = await checked(WEB, [deployment('web'), service('web', 'wbe')]);
    expect(result.outcome).toBe('degraded');
    expect(result.problems.map(lineOf)).toEqual(['app: wbe']);
  });

  it("is a rollout that stalls at a NodePool's limit", async () => {
    const pool = [
      node('own', { labels: { 'karpenter.sh/nodepool': 'general' } }),
      nodePool('general', { limits: { cpu: '1' } }),
    ];
    const { problems } = await checked([...pool, ...WEB], [deployment('web', {}, {}, 40)]);
    expect(problems[0].message).toContain('Karpenter adds none: general would pass its limit of 1 of cpu.');
  });

  it('is a new workload that is paused', async () => {
    const { problems } = await checked([], [merged(deployment('api'), { spec: { paused: true } })]);
    expect(problems).toMatchObject([
      { type: 'workload-harmed', suggestion: 'Write paused: false to roll it.' },
    ]);
  });

  it('is a budget that now blocks a drain', async () => {
    const budget = object('policy/v1', 'PodDisruptionBudget', 'web', {
      spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } },
    });
    const result = await checked(WEB, [...WEB, budget]);
    expect(result).toMatchObject({
      outcome: 'degraded',
      findings: [{ rootCause: { code: 'budget-too-tight' } }],
    });
    expect(result.problems.map(lineOf)).toEqual(['minAvailable: 2']);
  });

  it("is another workload's pods that are preempted and left Pending", async () => {
    const urgent = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 1000 });
    const result = await checked(WEB, [
      urgent,
      deployment('hog', cpu('4'), { priorityClassName: 'urgent' }, 3),
    ]);
    expect(result.outcome).toBe('degraded');
    expect(kinds(result)).toEqual(['workload-harmed web', 'pods-preempted web']);
    expect(result.problems[0].location.template).toBe('shop/templates/deployment.yaml');
    expect(result.pending).toHaveLength(2);
  });

  it('is a quota that leaves no room to replace a pod', async () => {
    const quota = object('v1', 'ResourceQuota', 'compute', { spec: { hard: { 'requests.cpu': '1' } } });
    const result = await checked(WEB, [...WEB, quota]);
    expect(result).toMatchObject({
      outcome: 'degraded',
      findings: [{ rootCause: { code: 'quota-exceeded' } }],
    });
    expect(result.problems.map(lineOf)).toEqual(["requests.cpu: '1'"]);
  });

  describe('by what it drops', () => {
    const settings = object('v1', 'ConfigMap', 'settings', { data: { a: 'b' } });
    const user = (image) => deployment('web', { image, envFrom: [{ configMapRef: { name: 'settings' } }] });
    const previous = [settings, user('app:1')];

    it.each(['app:1', 'app:2'])('is a reference that breaks, with %s', async (image) => {
      const result = await checked(previous, [user(image)], { previous });
      expect(result.outcome).toBe(image === 'app:1' ? 'degraded' : 'stalled');
      expect(result.problems).toMatchObject([
        { suggestion: 'Keep ConfigMap default/settings in the release.' },
      ]);
    });

    it('is all that is left in a Namespace', async () => {
      const web = merged(deployment('web'), { metadata: { namespace: 'shop' } });
      const previous = [object('v1', 'Namespace', 'shop'), web, settings];
      const result = await checked(previous, [web, settings], { previous });
      expect(result.outcome).toBe('degraded');
      expect(kinds(result)).toEqual(['deletes-others shop']);
      expect((await checked(previous, [settings], { previous })).outcome).toBe('completed');
    });

    it('is nothing where Helm is told to keep it, or where a whole application goes', async () => {
      const kept = [
        merged(settings, { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } }),
        user('app:1'),
      ];
      expect((await checked(kept, [user('app:2')], { previous: kept })).outcome).toBe('completed');
      const both = [...WEB, deployment('api')];
      const result = await checked(both, [deployment('api')], { previous: both });
      expect(result.outcome).toBe('completed');
      expect(result.objects.filter(({ change }) => change === 'removed')).toHaveLength(2);
    });
  });
});

describe('a reference that breaks', () => {
  const secret = (name) => object('v1', 'Secret', name, { stringData: { key: 'hunter2hunter2' } });
  const from = (...names) => ({ envFrom: names.map((name) => ({ secretRef: { name } })) });
  const cron = (container, spec = {}) =>
    object('batch/v1', 'CronJob', 'backup', {
      spec: { schedule: '0 3 * * *', jobTemplate: { spec: job('backup', container, spec).spec } },
    });
  const scaler = (name) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: {
        minReplicas: 2,
        maxReplicas: 4,
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
        metrics: [
          {
            type: 'Resource',
            resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } },
          },
        ],
      },
    });
  const ingress = (ingressClassName = 'nginx', secretName = 'tls') =>
    object('networking.k8s.io/v1', 'Ingress', 'web', {
      spec: {
        ingressClassName,
        tls: [{ secretName }],
        defaultBackend: { service: { name: 'web', port: { number: 80 } } },
      },
    });
  const pulling = (name) => deployment('web', {}, { imagePullSecrets: [{ name }] });
  const budget = object('policy/v1', 'PodDisruptionBudget', 'web', {
    spec: { minAvailable: 1, selector: { matchLabels: { app: 'api' } } },
  });
  const parts = {
    db: secret('db'),
    tls: secret('tls'),
    web: deployment('web'),
    api: deployment('api'),
    service: service('web'),
    cron: cron(from('db')),
    scaler: scaler('web'),
    ingress: ingress(),
    budget,
  };
  const others = [
    object('networking.k8s.io/v1', 'IngressClass', 'nginx', { spec: { controller: 'example.com/nginx' } }),
    object('v1', 'ServiceAccount', 'default'),
  ];
  const upgraded = (changes, earlier = {}) => {
    const previous = Object.values({ ...parts, ...earlier });
    return checked([...others, ...previous], Object.values({ ...parts, ...changes }).filter(Boolean), {
      previous,
    });
  };

  it.each([
    ["a CronJob's Secret goes", { db: null }, ['name: db']],
    ['a CronJob names none', { cron: cron(from('bd')) }, ['name: bd']],
    [
      'a CronJob names no account',
      { cron: cron({}, { serviceAccountName: 'x' }) },
      ['serviceAccountName: x'],
    ],
    ['two Secrets are missing', { web: deployment('web', from('a', 'b')) }, ['name: a', 'name: b']],
    ['a pull Secret is missing', { web: pulling('a') }, ['- name: a']],
    ["an autoscaler's target is missing", { scaler: scaler('wbe') }, ['name: wbe']],
    ["an autoscaler's request goes", { web: deployment('web', { resources: {} }) }, ['resources: {}']],
    ["an Ingress's class is missing", { ingress: ingress('ngnix') }, ['ingressClassName: ngnix']],
    ["an Ingress's certificate goes", { tls: null }, ['name: tls']],
    [
      "an Ingress's port goes",
      { service: merged(service('web'), { spec: { ports: [{ port: 81 }] } }) },
      ['- port: 81'],
    ],
    ["a budget's spare pod goes", { api: deployment('api', {}, {}, 1) }, ['replicas: 1']],
  ])('fails at its line: %s', async (_, changes, lines) => {
    const { outcome, problems } = await upgraded(changes);
    expect(['degraded', 'stalled']).toContain(outcome);
    const shown = problems.map((each) =>
      each.location.field ? lineOf(each) : `name: ${/\/(\w+) in the/.exec(each.suggestion)[1]}`,
    );
    expect(shown).toEqual(lines);
  });

  it('is named as not checked where the source shows no class of Ingress, and none in use', async () => {
    const unchecked = async (name) =>
      (await checked([...WEB, ingress()], [ingress(name)])).notChecked.map(({ what }) => what).join();
    expect(await unchecked('ngnix')).toContain('serves the class ngnix');
    expect(await unchecked('nginx')).not.toContain('class');
  });

  it('is none where nothing changes, though the source hides what Secrets hold', async () => {
    expect((await upgraded({})).summary).toBe('The release changes nothing.');
  });

  it('fails nothing where it was broken before, or is a certificate that may yet be issued', async () => {
    const broken = { scaler: scaler('wbe'), web: pulling('a') };
    const changes = {
      ...broken,
      api: deployment('api', { image: 'app:2' }),
      ingress: ingress('nginx', 'new'),
    };
    expect(await upgraded(changes, broken)).toMatchObject({
      outcome: 'completed',
      problems: [{ severity: 'info' }],
    });
  });
});

describe('a fault that was there before', () => {
  const stuck = deployment('stuck', cpu('9'));

  it('fails no change, not even of its own workload', async () => {
    const result = await checked(
      [...WEB, stuck],
      [deployment('web', { image: 'app:2' }), deployment('stuck', { ...cpu('9'), image: 'app:2' })],
    );
    expect(result).toMatchObject({ outcome: 'completed', problems: [], findings: [], mended: [] });
    expect(result.rollouts.map(({ outcome }) => outcome)).toEqual(['completed', 'stalled-before']);
  });

  it('does not excuse another', async () => {
    const result = await checked([stuck], [deployment('stuck', {}, { nodeSelector: { disk: 'ssd' } })]);
    expect(result.outcome).toBe('stalled');
    expect(result.problems.map(lineOf)).toEqual(['disk: ssd']);
  });

  it('does not excuse a request for more of what is short', async () => {
    const result = await checked([deployment('web', cpu('3'), {}, 4)], [deployment('web', cpu('50'), {}, 4)]);
    expect(result.outcome).toBe('stalled');
    expect(result.problems.map(lineOf)).toEqual(["cpu: '50'"]);
  });

  it('is listed where the change mends it', async () => {
    const result = await checked([stuck], [deployment('stuck')]);
    expect(result).toMatchObject({ outcome: 'completed', mended: [{ rule: 'pod-unschedulable' }] });
  });

  it('on a node does not fail a DaemonSet', async () => {
    const agent = (image) =>
      merged(deployment('agent', { image }), { kind: 'DaemonSet', spec: { replicas: null } });
    const down = merged(node('down'), { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } });
    expect((await checked([down, agent('app:1')], [agent('app:2')])).outcome).toBe('completed');
  });
});

it('sees a key go from a ConfigMap that the source only names', async () => {
  const settings = (key) => object('v1', 'ConfigMap', 'settings', { data: { [key]: 'x' } });
  const user = deployment('web', {
    env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'old' } } }],
  });
  const dump = JSON.stringify({ kind: 'List', items: [...nodes(3), inDefault(user)] });
  const names = '$ kubectl get configmaps -n default\nNAME       DATA   AGE\nsettings   1      2d\n';
  const double = await load({ sources: [fileOf(dump, 'dump.json'), fileOf(names, 'names.txt')] });
  const result = await check(double, {
    manifests: [user, settings('new')],
    previous: [user, settings('old')],
  });
  expect(result.cluster.counts.ConfigMap).toBe(1);
  expect(kinds(result)).toEqual(['restart-fails web']);
});

it('shows no secret value in any output', async () => {
  const [plain, token, flag, note] = ['correct horse', 'tangerine-tree', 'walrus77', 'marmalade sky'];
  const container = {
    env: [{ name: 'DB', value: token, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    args: [`--pass=${flag}`],
  };
  const result = await checked(
    [inDefault(job('once')), ...WEB],
    [
      object('v1', 'Secret', 'a', {
        type: 'kubernetes.io/dockerconfigjson',
        stringData: { '.dockerconfigjson': plain },
      }),
      object('v1', 'Secret', 'b', { data: { key: `${note}!` } }),
      job('once', { env: [{ name: 'DB', value: token }], args: container.args }),
      deployment('api', container),
      deployment('web', { ...cpu('9'), env: [{ name: 'DB', value: token }], args: container.args }),
    ],
  );
  expect(result.problems.length).toBeGreaterThanOrEqual(4);
  const outputs = [
    JSON.stringify(sarifOf(result, String)),
    ...['text', 'json', 'markdown'].map((format) => render(result, presentCheck, format, { verbose: true })),
  ];
  for (const value of [plain, btoa(plain), token, flag, note])
    expect(outputs.join().replace(/\s+/g, ' ')).not.toContain(value);
});
