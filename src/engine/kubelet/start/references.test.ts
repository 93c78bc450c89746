import { describe, expect, it } from 'vitest';
import { refTo } from '../../../kube/reference.js';
import { grade } from '../../../scenarios/grade.js';
import { SnapshotBuilder, snapshotOf } from '../../../snapshot/builder.js';
import { job } from '../../../testing/jobs.js';
import { containerOf, eventsOf, podNamed } from '../../../testing/kubelet.js';
import { clusterOf, nodes, pod } from '../../../testing/objects.js';
import { recaptured, running, writesInADay } from '../../../testing/running.js';
import { config } from '../../../testing/storage.js';
import { deleteObject } from '../../api.js';
import { applyObject } from '../../apply.js';
import { Cluster } from '../../cluster.js';
import { settle } from '../../settle.js';
import { rebootNode, startObstacleOf } from '../operations.js';

const container = (fields) => ({ containers: [{ name: 'app', image: 'app:1', ...fields }] });
const variable = (source, ref) => container({ env: [{ name: 'X', valueFrom: { [source]: ref } }] });
const mount = (source) => ({ volumes: [{ name: 'v', ...source }] });
const SECRET_KEY = variable('secretKeyRef', { name: 'db', key: 'password' });
const items = [{ key: 'b', path: 'b' }];
const isUp = (cluster, name = 'web') => containerOf(cluster, name).ready;

describe('a pod that names a ConfigMap or Secret', () => {
  const present = [...nodes(1), config('ConfigMap', 'has', ['a']), config('Secret', 'has', ['a'])];

  it.each([
    [container({ envFrom: [{ configMapRef: { name: 'no' } }] }), 'Failed', 'Error: configmap "no" not found'],
    [variable('secretKeyRef', { name: 'no', key: 'a' }), 'Failed', 'Error: secret "no" not found'],
    [
      variable('secretKeyRef', { name: 'has', key: 'b' }),
      'Failed',
      "Error: couldn't find key b in Secret default/has",
    ],
    [
      mount({ secret: { secretName: 'no' } }),
      'FailedMount',
      'MountVolume.SetUp failed for volume "v" : secret "no" not found',
    ],
    [
      mount({ configMap: { name: 'has', items } }),
      'FailedMount',
      'MountVolume.SetUp failed for volume "v" : configmap references non-existent config key: b',
    ],
    [
      mount({ projected: { sources: [{ configMap: { name: 'has' } }, { secret: { name: 'has', items } }] } }),
      'FailedMount',
      'MountVolume.SetUp failed for volume "v" : references non-existent secret key: b',
    ],
  ])('waits with %j', (spec, reason, message) => {
    const cluster = running(present, [pod('web', { spec })]);
    expect(eventsOf(cluster, reason).map((event) => event.message)).toEqual([message]);
    expect(containerOf(cluster, 'web').state?.waiting?.reason).toBe(
      reason === 'Failed' ? 'CreateContainerConfigError' : 'ContainerCreating',
    );
  });

  it.each([
    [variable('configMapKeyRef', { name: 'has', key: 'a' })],
    [variable('configMapKeyRef', { name: 'has', key: 'b', optional: true })],
    [mount({ secret: { secretName: 'no', optional: true } })],
    [mount({ configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca' }] } })],
    [{ imagePullSecrets: [{ name: 'no' }] }],
    [
      {
        ...container({ volumeMounts: [{ name: 'used', mountPath: '/u' }] }),
        volumes: [
          { name: 'used', emptyDir: {} },
          { name: 'idle', secret: { secretName: 'no' } },
        ],
      },
    ],
  ])('starts with %j', (spec) => {
    expect(isUp(running(present, [pod('web', { spec })]))).toBe(true);
  });

  it('rests once captured, and starts when the object and then its key come', () => {
    const cluster = recaptured(running(nodes(1), [pod('web', { spec: SECRET_KEY })]));
    expect(writesInADay(cluster)).toEqual([]);
    applyObject(cluster, config('Secret', 'db', ['user']));
    settle(cluster);
    expect(startObstacleOf(cluster, podNamed(cluster, 'web'))).toMatchObject({
      code: 'key-missing',
      detail: 'password',
    });
    applyObject(cluster, { ...config('Secret', 'db'), stringData: { password: 'x' } });
    settle(cluster);
    expect(isUp(cluster)).toBe(true);
  });

  it('runs on when the object is deleted, and does not come back from a reboot', () => {
    const cluster = running(
      [...nodes(1), config('Secret', 'db', ['password'])],
      [pod('web', { spec: SECRET_KEY })],
    );
    deleteObject(cluster, refTo('Secret', 'db', 'default'));
    settle(cluster);
    expect(isUp(cluster)).toBe(true);
    rebootNode(cluster, 'node-1', 1000);
    settle(cluster);
    expect(containerOf(cluster, 'web').state?.waiting?.message).toBe('secret "db" not found');
  });
});

describe('where the source lacks the object', () => {
  const RUNNING = pod('old', { on: 'node-1', spec: SECRET_KEY });
  const OTHER_KEY = variable('secretKeyRef', { name: 'db', key: 'other' });
  const custom = (apiVersion, kind, rest) => ({
    apiVersion,
    kind,
    metadata: { name: 'maker', namespace: 'default' },
    ...rest,
  });
  const certificate = (status?) =>
    custom('cert-manager.io/v1', 'Certificate', { spec: { secretName: 'db' }, status });
  const outcome = (cluster, ...manifests) => {
    for (const manifest of manifests) applyObject(cluster, manifest);
    settle(cluster);
    return isUp(cluster) ? (grade(cluster, { failed: false }).doubt ?? 'starts') : 'waits';
  };
  const allButSecrets = (objects) => {
    const snapshot = snapshotOf([...nodes(1), ...objects]);
    const listed = new Proxy({}, { get: (_, kind) => (kind === 'Secret' ? undefined : 'all') });
    return Cluster.from({ ...snapshot, coverage: { listed, whole: null, gaps: [] } });
  };
  const web = pod('web', { spec: SECRET_KEY });

  it('takes what a running pod uses to exist', () => {
    expect(outcome(allButSecrets([RUNNING]), web)).toBe('starts');
    expect(outcome(clusterOf([...nodes(1), RUNNING]), web)).toBe('starts');
  });

  it('gives no pass for anything else, and blocks if the source is whole', () => {
    expect(outcome(allButSecrets([]), web)).toBe(
      'The source does not list Secrets, and the run needs default/db.',
    );
    expect(outcome(allButSecrets([RUNNING]), pod('web', { spec: OTHER_KEY }))).toMatch(
      /key other of Secret default\/db/,
    );
    expect(outcome(clusterOf(nodes(1)), web)).toBe('waits');
  });

  it('believes a full list over a running pod', () => {
    expect(outcome(clusterOf([...nodes(1), RUNNING, config('Secret', 'another')]), web)).toBe('waits');
  });

  it.each([[[]], [[pod('stuck', { spec: { ...SECRET_KEY, nodeSelector: { no: 'node' } } })]]])(
    'takes no key of a bare name for granted, or for missing, unless a pod has started with it',
    (others) => {
      const builder = new SnapshotBuilder();
      builder.coverage.whole = 'vouched';
      for (const object of [...nodes(1), ...others]) builder.add(object);
      builder.add(
        { kind: 'Secret', metadata: { name: 'db' } },
        { source: 'live', line: null, form: 'table' },
      );
      expect(outcome(Cluster.from(builder.build()), web)).toMatch(/names without keys/);
    },
  );

  it.each([
    [certificate()],
    [custom('external-secrets.io/v1', 'ExternalSecret', { spec: { target: { name: 'db' } } })],
    [
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: {
          name: 'maker',
          annotations: { 'service.beta.openshift.io/serving-cert-secret-name': 'db' },
        },
        spec: { ports: [{ port: 443 }] },
      },
    ],
  ])('assumes that it is made by %j', (maker) => {
    const cluster = clusterOf([...nodes(1), maker]);
    expect(outcome(cluster, web)).toBe('starts');
    expect(cluster.assumptions.map(({ text }) => text).join()).toContain(`ask for, by ${maker.kind}`);
  });

  it('expects nothing of a maker that has failed', () => {
    const failed = certificate({ conditions: [{ type: 'Ready', status: 'False' }] });
    expect(outcome(clusterOf([...nodes(1), failed]), web)).toBe('waits');
  });

  it.each([
    ['other', /leaves that out/],
    ['password', /^starts$/],
  ])('knows a Secret only by its keys, and applies one with the key %s', (key, said) => {
    const builder = new SnapshotBuilder();
    builder.coverage.whole = 'vouched';
    builder.add(nodes(1)[0]);
    builder.add(config('Secret', 'db', ['password']), { source: 'dump', line: null, form: 'describe' });
    const cluster = Cluster.from(builder.build());
    expect(outcome(cluster, config('Secret', 'db', [key]), web)).toMatch(said);
  });

  it('expects nothing of a new Job that needs the same Secret', () => {
    expect(outcome(clusterOf(nodes(1)), web, job('setup'))).toMatch(/may make it/);
    expect(outcome(clusterOf(nodes(1)), web, job('migrate', {}, undefined, { spec: SECRET_KEY }))).toBe(
      'waits',
    );
  });

  it("cannot tell what an operator's new object makes", () => {
    expect(outcome(clusterOf(nodes(1)), web, custom('db.example/v1', 'Database', {}))).toMatch(/may make it/);
  });
});

describe('a container that must not run as root', () => {
  it.each([
    [{ runAsNonRoot: true, runAsUser: 1000 }, { runAsUser: 0 }, false],
    [{ runAsUser: 0 }, { runAsNonRoot: true }, false],
    [{ runAsNonRoot: true, runAsUser: 0 }, { runAsUser: 1000 }, true],
    [{ runAsNonRoot: true, runAsUser: 0 }, { runAsNonRoot: false }, true],
    [{ runAsNonRoot: true }, {}, true],
  ])('in a pod with %j, and with %j of its own, starts: %s', (securityContext, own, starts) => {
    const cluster = clusterOf(nodes(1));
    applyObject(cluster, pod('web', { spec: { securityContext, ...container({ securityContext: own }) } }));
    settle(cluster);
    const { uid } = podNamed(cluster, 'web').metadata;
    expect(containerOf(cluster, 'web').state.waiting?.message).toBe(
      starts
        ? undefined
        : `container's runAsUser breaks non-root policy (pod: "web_default(${uid})", container: app)`,
    );
    expect(isUp(cluster)).toBe(starts);
  });
});
