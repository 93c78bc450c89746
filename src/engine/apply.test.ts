import { describe, expect, it } from 'vitest';
import { at } from '../kube/json.js';
import { kindsWith, KINDS } from '../kube/kinds.js';
import { invalidObjectIn } from '../kube/validation/refusal.js';
import { toView, wholeOf } from '../kube/view.js';
import { LAST_APPLIED_ANNOTATION } from '../kube/views/meta.js';
import { onlyHarmless } from '../sources/capture/filters.js';
import { clusterOf, merged, pod, workload } from '../testing/objects.js';
import { applyObject, patchWithManifest } from './apply.js';

const TOLERATIONS = [{ key: 'gpu', operator: 'Exists' }];
const web = (spec = {}, podSpec = {}) => workload('Deployment', 'web', spec, { spec: podSpec });
const withContainer = (fields: object) =>
  web({}, { containers: [{ name: 'app', image: 'app:1', ...fields }] });
const recorded = (object: any, manifest = object) =>
  merged(object, { metadata: { annotations: { [LAST_APPLIED_ANNOTATION]: JSON.stringify(manifest) } } });
const after = (objects: any[], manifest: any, path: string) =>
  at(wholeOf(applyObject(clusterOf(objects), manifest)), path);

function refusalOf(objects: any[], manifest: any, kubernetesVersion = '1.34.3') {
  try {
    applyObject(clusterOf(objects, { kubernetesVersion }), manifest);
  } catch (error) {
    return invalidObjectIn(error) ?? expect.fail(String(error));
  }
}

function captured(object: any) {
  const { snapshot } = clusterOf([object]);
  return onlyHarmless(snapshot).object(snapshot.objects.list(object.kind)[0]!);
}

it.each(kindsWith('podTemplate'))('does not take a patch that misses its %s for a new one', (kind) => {
  const patch = { apiVersion: KINDS[kind].apiVersion, kind, metadata: { name: 'typo' }, spec: {} };
  expect(() => applyObject(clusterOf([]), patch)).toThrow('too partial to create');
});

it('creates a Job that states no selector, beside one of its name elsewhere', () => {
  const template = { spec: { restartPolicy: 'Never' } };
  const job = merged(workload('Job', 'once'), { apiVersion: 'batch/v1', spec: { selector: null, template } });
  const cluster = clusterOf([merged(job, { metadata: { namespace: 'other' } })]);
  applyObject(cluster, job);
  expect(cluster.store.count('Job')).toBe(2);
});

describe('a whole manifest', () => {
  const last = web({}, { tolerations: TOLERATIONS });
  const edited = web({ minReadySeconds: 5 }, { tolerations: TOLERATIONS });
  const fieldsV1 = { 'f:spec': { 'f:selector': {}, 'f:template': { 'f:spec': { 'f:tolerations': {} } } } };
  const managed = (entry: object) =>
    merged(edited, { metadata: { managedFields: [{ ...entry, fieldsV1 }] } });

  it.each([
    ['kubectl', () => recorded(edited, last)],
    ['kubectl, in a capture', () => captured(recorded(edited, last))],
    ['kubectl, in a capture of a capture', () => captured(captured(recorded(edited, last)))],
    ['Helm', () => managed({ manager: 'helm', operation: 'Update' })],
    ['a server-side apply, in a capture', () => captured(managed({ manager: 'flux', operation: 'Apply' }))],
  ])('removes what was last applied by %s, and keeps what another set', (_, current) => {
    const spec: any = after([current()], web(), 'spec');
    expect([spec.template.spec.tolerations, spec.minReadySeconds]).toEqual([undefined, 5]);
  });

  it('replaces the spec if there is no record, apart from a restart and autoscaled replicas', () => {
    const annotations = { 'kubectl.kubernetes.io/restartedAt': '2025-03-01T00:00:00Z' };
    const current = merged(edited, { spec: { replicas: 4, template: { metadata: { annotations } } } });
    const scaleTargetRef = { kind: 'Deployment', name: 'web' };
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web', namespace: 'default' },
      spec: { scaleTargetRef, maxReplicas: 9 },
    };
    const spec: any = after([current, autoscaler], web(), 'spec');
    expect([spec.replicas, spec.minReadySeconds, spec.template.metadata.annotations]).toEqual([
      4,
      undefined,
      annotations,
    ]);
    expect(after([current], web(), 'spec.replicas')).toBe(1);
  });

  it("is refused OnDelete where a StatefulSet has the server's default and no record", () => {
    const set = (updateStrategy) => workload('StatefulSet', 'db', { serviceName: 'db', updateStrategy });
    const rolling = (partition) => set({ type: 'RollingUpdate', rollingUpdate: { partition } });
    const onDelete = set({ type: 'OnDelete' });
    expect(JSON.stringify(refusalOf([rolling(0)], onDelete))).toContain('only allowed for updateStrategy');
    expect(after([rolling(2)], onDelete, 'spec.updateStrategy')).toEqual({ type: 'OnDelete' });
  });

  it('is a patch if asked, and the run says which was done', () => {
    const cluster = clusterOf([recorded(last)]);
    expect(at(wholeOf(patchWithManifest(cluster, web())), 'spec.template.spec.tolerations')).toEqual(
      TOLERATIONS,
    );
    applyObject(cluster, { kind: 'Deployment', metadata: { name: 'web' }, spec: { replicas: 2 } });
    applyObject(cluster, web());
    expect(
      cluster.assumptions.map(({ text }) => /default\/web (was \w+)/.exec(text)?.[1]).filter(Boolean),
    ).toEqual(['was patched', 'was applied']);
  });

  it('changes nothing on a capture that hides its values, and the capture holds none of them', () => {
    const manifest = withContainer({
      env: [{ name: 'TOKEN', value: 'x9Fq2LmZ7pW4vB8nR3tY' }],
      args: ['--password=hunter2hunter2'],
      resources: { requests: { cpu: 0.5 } },
      readinessProbe: { httpGet: { port: 80 } },
    });
    const stale = merged(manifest, { metadata: { annotations: { hunter2: 'hunter2' } } });
    const capture = captured(recorded(wholeOf(applyObject(clusterOf([]), manifest)), stale));
    expect(JSON.stringify(capture)).not.toMatch(/hunter2|x9Fq/);
    expect(after([capture], manifest, 'spec')).toEqual(capture.spec);
  });
});

describe('a refusal', () => {
  it("has the server's message, and each cause with its field", () => {
    const refusal = refusalOf(
      [],
      withContainer({
        volumeMounts: [{ name: 'data', mountPath: '/data' }],
        resources: { requests: { memory: '0.5Gi' }, limits: { memory: '256Mi' } },
      }),
    )!;
    const path = 'spec.template.spec.containers[0]';
    expect(refusal.causes.map(({ field }) => field)).toEqual([
      `${path}.volumeMounts[0].name`,
      `${path}.resources.requests`,
    ]);
    expect(refusal.message).toBe(
      `Deployment.apps "web" is invalid: [${path}.volumeMounts[0].name: Not found: "data", ${path}.resources.requests: Invalid value: "512Mi": must be less than or equal to memory limit of 256Mi]`,
    );
  });

  const budget = (apiVersion: string) => ({
    apiVersion,
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web' },
    spec: { selector: {}, minAvailable: 1 },
  });
  it.each([
    ['policy/v1beta1', '1.24', undefined],
    ['policy/v1beta1', '1.25', 'Kubernetes 1.25 removed it, and the cluster is at 1.25. Use policy/v1.'],
    ['policy/v1', '1.20', 'Kubernetes 1.21 added it, and the cluster is at 1.20. Use policy/v1beta1.'],
  ])('knows whether %s is served at %s', (apiVersion, version, hint) => {
    expect(refusalOf([], budget(apiVersion), version)?.hint).toBe(hint);
  });

  const claim = (storage: string) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'default' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  });
  const bound = merged(claim('2Gi'), {
    spec: { volumeName: 'disk', storageClassName: 'fast' },
    status: { phase: 'Bound', capacity: { storage: '2Gi' } },
  });
  it.each([
    [
      'spec.selector',
      [web()],
      merged(web(), {
        spec: { selector: { matchLabels: { a: 'b' } }, template: { metadata: { labels: { a: 'b' } } } },
      }),
    ],
    ['spec.resources.requests.storage', [bound], claim('1Gi')],
    ['spec', [pod('a', { on: 'a' })], pod('a', { on: 'b' })],
    [
      'spec.template.spec.containers[0].env[0].value',
      [],
      withContainer({ env: [{ name: 'PORT', value: 80 }] }),
    ],
    ['spec.replica', [web()], web({ replica: 2 })],
  ])('blames %s', (field, objects, manifest) => {
    expect(refusalOf(objects, manifest)?.causes.map((cause) => cause.field)).toEqual([field]);
  });

  it('says where a Secret is not base64', () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, data: { a: 'plain text' } };
    expect(refusalOf([], secret)?.message).toBe(
      'Secret in version "v1" cannot be handled as a Secret: illegal base64 data at input byte 5',
    );
  });

  it('is never for what the source does not show, or hides', () => {
    const cluster = clusterOf([]);
    const row = {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name: 'db', namespace: 'default' },
      spec: { replicas: 1 },
    };
    cluster.store.put(toView(row, { origin: { source: 'paste', line: 1, form: 'table' } }));
    applyObject(cluster, merged(row, { spec: { template: { spec: { containers: [{ name: 'app' }] } } } }));
    applyObject(cluster, workload('StatefulSet', 'db', { podManagementPolicy: 'Parallel' }));
    const sealed = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'key', namespace: 'default' },
      immutable: true,
      data: { a: 'Yg==' },
    };
    expect(refusalOf([sealed], sealed)).toBeUndefined();
    expect(refusalOf([sealed], merged(sealed, { data: { b: 'Yg==' } }))?.causes[0]?.field).toBe('data');
  });
});

it('says that an operator may undo a change to its workload', () => {
  const ownerReferences = [
    { apiVersion: 'db.example/v1', kind: 'Database', name: 'db', uid: '1', controller: true },
  ];
  const warns = (object) => {
    const cluster = clusterOf([object]);
    applyObject(cluster, web({ replicas: 5 }));
    return cluster.assumptions.some(({ text }) => text.includes('Database db, is not modelled and may undo'));
  };
  expect([merged(web(), { metadata: { ownerReferences } }), web()].map(warns)).toEqual([true, false]);
});

it("removes the key that a ConfigMap's manifest drops, in a capture too", () => {
  const map = (data) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'c', namespace: 'default' },
    data,
  });
  const kept = captured(recorded(map({ old: 'hunter2' })));
  expect(JSON.stringify(kept)).not.toContain('hunter2');
  expect(after([kept], map({ new: '1' }), 'data')).toEqual({ new: '1' });
});
