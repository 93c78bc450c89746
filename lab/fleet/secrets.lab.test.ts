import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { expect, it, onTestFinished } from 'vitest';
import { objectPath, type Manifest } from '../api-client.js';
import { waitFor } from '../processes.js';
import * as objects from './objects.js';
import { APPS, AUTHENTICATION, MANAGED_LABELS, TOKEN_PREFIX, base64, urlOf } from './objects.js';
import { SINGLE, Suite, brief, target, valuesOf } from './suite.js';

const suite = new Suite();
const TOKEN_LABEL = { [`${AUTHENTICATION}/is-managed-serviceaccount`]: 'true' };
const ACCOUNT_MODE = { managedServiceAccountRef: 'sa' };

function configOf(token: string): string {
  return `{"bearerToken":"${TOKEN_PREFIX}-${token}","tlsClientConfig":{"caData":"Q0E=","insecure":false}}`;
}

async function addAccount(cluster: string, version: string, labels: object = TOKEN_LABEL): Promise<Manifest> {
  const metadata = { namespace: cluster, name: 'sa' };
  const account = { apiVersion: `${AUTHENTICATION}/${version}`, kind: 'ManagedServiceAccount', metadata };
  const token = objects.secret(cluster, 'sa-token', { token: `${TOKEN_PREFIX}-1`, 'ca.crt': 'CA' }, labels);
  await suite.hub.create(account, token);
  await suite.hub.setStatus(account, { tokenSecretRef: { name: 'sa-token' } });
  return token;
}

async function serveAccounts(version: string): Promise<void> {
  const definition = objects.definition(AUTHENTICATION, version, 'ManagedServiceAccount');
  await suite.hub.define(definition);
  onTestFinished(async () => {
    await suite.hub.api.delete(objectPath(definition));
    await suite.untilGone(definition);
  });
}

it('copies Secrets, sets up the Argo namespace, and spends a few requests on each change', async () => {
  const { hub, argo } = suite;
  const [a, b] = suite.namesFor('a', 'b');
  await hub.addClusters([a, b], { env: 'dev', zone: 'east' });
  const account = {
    namespace: argo,
    name: 'sets',
    labels: { 'app.kubernetes.io/part-of': 'argocd-applicationset' },
  };
  await hub.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account });
  const owner = await hub.register(argo, 'all', [b, 'unknown', a]);
  const { fleet, proxy } = await suite.start();

  const { message } = await hub.untilStatus(owner, 'successful');
  expect(message).toBe(`Added managed clusters [${b} ${a}] to gitops namespace ${argo}`);
  const secret = await suite.untilSecret(a);
  expect([secret.type, valuesOf(secret)]).toEqual(['Opaque', objects.sourceValues(a)]);
  expect(secret.metadata.labels).toEqual({
    ...MANAGED_LABELS,
    ...objects.clusterLabels(a),
    env: 'dev',
    zone: 'east',
  });
  const configMap = `/api/v1/namespaces/${argo}/configmaps/acm-placement`;
  const duck = { statusListKey: 'decisions', matchKey: 'clusterName' };
  expect([(await hub.api.get(configMap)).data, (await hub.api.get(`${configMap}rule`)).data]).toEqual([
    { ...duck, apiVersion: 'cluster.open-cluster-management.io/v1beta1', kind: 'placementdecisions' },
    { ...duck, apiVersion: `${APPS}/v1`, kind: 'placementrules' },
  ]);
  const asSets = [`--as=system:serviceaccount:${argo}:sets`, `--namespace=${argo}`];
  await waitFor(
    'the role to count',
    async () => (await hub.plane.kubectl(['get', 'placementdecisions', ...asSets])).code === 0,
  );
  await fleet.untilLogged('finished the first pass');
  expect(proxy.writes.map(brief).filter((each) => each.endsWith('/status'))).toHaveLength(1);
  const secretLists = proxy.requests.filter(
    ({ method, url }) => method === 'GET' && url.pathname.endsWith('/secrets'),
  );
  expect(secretLists.map(({ url }) => url.searchParams.has('labelSelector'))).toEqual([true, true]);

  const cost = async (object: Manifest, patch: object, check: (secret: Manifest) => unknown) => {
    proxy.requests.length = 0;
    await hub.api.patch(objectPath(object), patch);
    await suite.untilSecret(a, check);
    return proxy.requests.filter(({ url }) => !url.search).map(brief);
  };
  const twoRequests = [`GET secrets/${a}-cluster-secret`, `PATCH secrets/${a}-cluster-secret`];
  const labels = { env: 'prod', zone: null };
  expect(
    await cost(
      objects.managedCluster(a),
      { metadata: { labels } },
      ({ metadata }) => metadata.labels.env === 'prod' && !metadata.labels.zone,
    ),
  ).toEqual(twoRequests);
  const { data } = objects.sourceSecret(a, `${TOKEN_PREFIX}-rotated`);
  const isRotated = (each: Manifest) => each.data.config === data.config;
  expect(await cost(objects.sourceSecret(a), { data }, isRotated)).toEqual(twoRequests);
  expect(await cost(secret, { data: { config: base64('tampered') } }, isRotated)).toEqual(twoRequests);

  // Events of one kind arrive in order, so the heartbeats were seen once the label has come through.
  proxy.requests.length = 0;
  for (let beat = 0; beat < 5; beat++) await hub.setStatus(objects.managedCluster(b), { beat });
  await hub.api.patch(objectPath(objects.managedCluster(a)), { metadata: { labels: { last: 'yes' } } });
  await suite.untilSecret(a, ({ metadata }) => metadata.labels.last);
  expect(proxy.requests.filter(({ isWatch }) => !isWatch).map(brief)).toEqual(twoRequests);

  await hub.api.patch(objectPath(secret), { metadata: { labels: null } });
  await suite.untilSecret(a, ({ metadata }) => metadata.labels?.last);
  await Promise.all([hub.api.delete(objectPath(secret)), hub.api.delete(configMap)]);
  await suite.untilSecret(a, isRotated);
  await waitFor('the ConfigMap', () => hub.api.get(configMap).catch(() => false));
  await expect.poll(() => fleet.metric('secrets{state="synced"}')).toBe(2);
});

it('follows tokens through a change of mode, and keeps the old Secret until the new one is there', async () => {
  const { hub, argo } = suite;
  const [a, unlabelled] = suite.namesFor('a', 'unlabelled');
  await hub.addClusters([a, unlabelled], { env: 'dev' });
  const owner = await hub.register(argo, 'all', [a, unlabelled]);
  const { fleet } = await suite.start();
  await hub.untilStatus(owner, 'successful');

  await hub.api.patch(objectPath(owner), { spec: ACCOUNT_MODE });
  await hub.untilStatus(owner, 'failed', 'this hub does not serve them');
  await fleet.untilLogged('the Secret that replaces it is not in place yet');
  expect(await hub.secrets(argo)).toHaveLength(2);

  await serveAccounts('v1beta1');
  const tokens = [await addAccount(a, 'v1beta1'), await addAccount(unlabelled, 'v1beta1', {})];
  const secret = await suite.untilSecret(`${a}-sa`);
  expect(valuesOf(secret)).toEqual({ name: a, server: urlOf(a), config: configOf('1') });
  expect(secret.metadata.labels).toEqual({ ...MANAGED_LABELS, ...objects.clusterLabels(a) });
  await suite.untilGone(target(argo, a));
  for (const token of tokens) {
    await hub.api.patch(objectPath(token), { data: { token: base64(`${TOKEN_PREFIX}-2`) } });
    await suite.untilSecret(
      `${token.metadata.namespace}-sa`,
      (each) => valuesOf(each).config === configOf('2'),
    );
  }
  await hub.api.delete(objectPath(tokens[0]));
  await hub.untilStatus(owner, 'failed', 'secrets "sa-token" not found');
  expect(valuesOf(await suite.untilSecret(`${a}-sa`)).config).toBe(configOf('2'));

  await hub.api.patch(objectPath(owner), { spec: { createBlankClusterSecrets: true } });
  const blank = await suite.untilSecret(a);
  expect(valuesOf(blank)).toEqual({ name: a, server: `https://${a}-control-plane` });
  expect(blank.metadata.labels).toMatchObject({
    env: 'dev',
    [`${APPS}/cluster-server`]: `${a}-control-plane`,
  });
  await suite.untilGone(secret);
});

it("takes over upstream's Secrets in every mode without a write, and keeps what others added", async () => {
  const { hub, argo } = suite;
  const [copied, account, blank] = suite.namesFor('copied', 'account', 'blank');
  await hub.addClusters([copied, account, blank], { env: 'dev' });
  await serveAccounts('v1alpha1');
  await addAccount(account, 'v1alpha1');
  const upstream = (name: string, values: Record<string, string>, labels: object) => {
    const secret = objects.secret(
      argo,
      `${name}-cluster-secret`,
      { ...values, shard: '1' },
      { ...MANAGED_LABELS, team: 'x', ...labels },
    );
    return { ...secret, metadata: { ...secret.metadata, annotations: { note: 'kept' } } };
  };
  await hub.create(
    upstream(copied, objects.sourceValues(copied), { ...objects.clusterLabels(copied), env: 'dev' }),
    upstream(
      `${account}-sa`,
      { name: account, server: urlOf(account), config: configOf('1') },
      objects.clusterLabels(account),
    ),
    upstream(
      blank,
      { name: blank, server: `https://${blank}-control-plane` },
      { env: 'dev', [`${APPS}/cluster-name`]: blank, [`${APPS}/cluster-server`]: `${blank}-control-plane` },
    ),
  );
  for (const [cluster, spec] of [
    [copied, {}],
    [account, ACCOUNT_MODE],
    [blank, { createBlankClusterSecrets: true }],
  ] as const) {
    const message = `Added managed clusters [${cluster}] to gitops namespace ${argo}`;
    await hub.setStatus(await hub.register(argo, cluster, [cluster], spec), { phase: 'successful', message });
  }
  const { fleet, proxy } = await suite.start();
  await fleet.untilLogged('failed=0 secrets=3');
  expect(proxy.writes.map(brief)).toEqual([
    'POST configmaps',
    'POST configmaps',
    'POST roles',
    'POST rolebindings',
  ]);
  expect(proxy.requests.map(brief).filter((each) => each.includes('secrets/'))).toEqual([]);

  await hub.api.patch(objectPath(objects.managedCluster(copied)), { metadata: { labels: null } });
  const secret = await suite.untilSecret(copied, ({ metadata }) => !metadata.labels.env);
  expect(secret).toMatchObject({
    metadata: { labels: { team: 'x' }, annotations: { note: 'kept' } },
    data: { shard: base64('1') },
  });
});

it("leaves others' Secrets alone, and lets no two GitOpsClusters fight", async () => {
  const { hub, argo } = suite;
  const clusters = suite.namesFor('fine', 'foreign', 'taken', 'unlabelled');
  const [fine, foreign, taken, unlabelled] = clusters;
  await hub.addClusters(clusters);
  const theirs = [
    objects.secret(argo, 'by-hand', { name: foreign }, objects.ARGO_LABEL),
    target(argo, taken),
  ];
  await hub.create(...theirs);
  await hub.api.patch(objectPath(objects.sourceSecret(unlabelled)), { metadata: { labels: null } });
  const first = await hub.register(argo, 'a-first', clusters);
  const agreeing = await hub.register(argo, 'b-agreeing', [fine]);
  const rival = await hub.register(argo, 'c-rival', [fine], { createBlankClusterSecrets: true });
  const { proxy } = await suite.start();

  const { message } = await hub.untilStatus(first, 'failed');
  expect(message).toContain(
    `existing non-ACM ArgoCD clusters secrets for cluster: ${foreign} (${argo}/by-hand)`,
  );
  expect(message).toContain(`secret ${argo}/${taken}-cluster-secret exists, and lacks the label`);
  await hub.untilStatus(agreeing, 'successful');
  await hub.untilStatus(rival, 'failed', `GitOpsCluster ${argo}/a-first already keeps`);
  const { data } = objects.sourceSecret(unlabelled, `${TOKEN_PREFIX}-rotated`);
  await hub.api.patch(objectPath(objects.sourceSecret(unlabelled)), { data });
  await suite.untilSecret(unlabelled, (each) => each.data.config === data.config);
  // Polling for the Secret that is in the way tries no write.
  expect(
    proxy.writes
      .map(brief)
      .filter((each) => each.includes('secrets'))
      .sort(),
  ).toEqual([`PATCH secrets/${unlabelled}-cluster-secret`, ...Array(3).fill('POST secrets')]);

  for (const each of theirs) await hub.api.delete(objectPath(each));
  await hub.untilStatus(first, 'successful');
  for (const each of [first, agreeing]) await hub.api.delete(objectPath(each));
  await hub.untilStatus(rival, 'successful');
  expect(valuesOf(await suite.untilSecret(fine))).toEqual({
    name: fine,
    server: `https://${fine}-control-plane`,
  });
});

it('takes the first of several URLs that answers with a trusted certificate', async () => {
  const { hub, argo } = suite;
  const [a] = suite.namesFor('a');
  const key = readFileSync(join(hub.plane.directory, 'apiserver.key'));
  const server = createServer({ key, cert: hub.api.certificate }, (socket) => socket.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const configs = [
    { url: 'not a URL' },
    { url: `${url}/untrusted` },
    { url, caBundle: base64(hub.api.certificate) },
  ];
  await hub.create(objects.namespace(a), objects.managedCluster(a, { env: 'dev' }, configs));
  await serveAccounts('v1beta1');
  await addAccount(a, 'v1beta1');
  await hub.register(argo, 'all', [a], ACCOUNT_MODE);
  await suite.start([...SINGLE, '--service-account-labels']);
  const secret = await suite.untilSecret(`${a}-sa`);
  expect([valuesOf(secret).server, secret.metadata.labels.env]).toEqual([url, 'dev']);
});

it('prints the changes without --confirm, and sends nothing but GET', async () => {
  const { hub, argo } = suite;
  const [a, b] = suite.namesFor('a', 'b');
  await hub.addClusters([a, b]);
  const labels = { ...MANAGED_LABELS, ...objects.clusterLabels(b) };
  await hub.create(
    objects.secret(argo, `${b}-cluster-secret`, objects.sourceValues(b, `${TOKEN_PREFIX}-old`), labels),
    objects.secret(argo, 'gone-cluster-secret', { name: 'gone' }, MANAGED_LABELS),
  );
  await hub.register(argo, 'all', [a, b]);
  const { fleet, proxy } = await suite.start(['--once']);
  expect(await fleet.ending).toBe('exit code 0');
  expect(proxy.writes).toEqual([]);
  expect(fleet.lines.filter((line) => line.startsWith('would')).sort()).toEqual([
    `would create ConfigMap ${argo}/acm-placement`,
    `would create ConfigMap ${argo}/acm-placementrule`,
    `would create Role ${argo}/${argo}-applicationset-controller-placement`,
    `would create RoleBinding ${argo}/${argo}-applicationset-controller-placement`,
    `would create Secret ${argo}/${a}-cluster-secret`,
    `would delete Secret ${argo}/gone-cluster-secret: no GitOpsCluster wants it`,
    `would update GitOpsCluster ${argo}/all: status successful, Added managed clusters [${a} ${b}] to gitops namespace ${argo}`,
    `would update Secret ${argo}/${b}-cluster-secret: set data config`,
  ]);
});
