import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CORE_SCHEMA, loadAll } from 'js-yaml';
import type { Json, Manifest } from '../api-client.js';
import { installTool } from '../binaries.js';
import type { ControlPlane } from '../control-plane.js';
import { runCommand, waitFor, type CommandResult } from '../processes.js';

export const CHART = fileURLToPath(new URL('../../deploy/chart', import.meta.url));
/** Both the name and the namespace of the release, so a component's objects are called `kubedouble-COMPONENT`. */
export const RELEASE = 'kubedouble';

/** Runs helm with these values laid over the chart's. */
export async function helm(args: string[], values: object = {}): Promise<CommandResult> {
  const program = await installTool('kubernetes-helm', 'helm');
  return runCommand(program, [...args, '--values=-'], JSON.stringify(values));
}

/** The chart's objects. A refusal is thrown with helm's words. */
export async function renderChart(values: object = {}): Promise<Manifest[]> {
  const { code, stdout, stderr } = await helm(['template', RELEASE, CHART, `--namespace=${RELEASE}`], values);
  if (code !== 0) throw new Error(stderr);
  return loadAll(stdout, null, { schema: CORE_SCHEMA }).filter(Boolean) as Manifest[];
}

/** Renders the chart and applies it, in a namespace that it creates. An unknown field is an error. */
export async function applyChart(plane: ControlPlane, values: object = {}): Promise<Manifest[]> {
  const objects = await renderChart(values);
  const items = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: RELEASE } }, ...objects];
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const { code, stderr } = await plane.kubectl(['apply', '--server-side', '--filename=-'], list);
  if (code !== 0) throw new Error(`The API server refused the chart:\n${stderr}`);
  return objects;
}

/** The first container of a component's workload. */
export function containerOf(objects: readonly Manifest[], component: string): Json {
  const workload = objects.find(
    ({ metadata, spec }) => metadata.name === `${RELEASE}-${component}` && spec?.template,
  );
  if (!workload) throw new Error(`The chart has no workload for ${component}.`);
  return workload.spec.template.spec.containers[0];
}

/**
 * Writes a kubeconfig that has exactly the rights of a component's service account, and gives its path.
 * `serverUrl` is another way in to the API server, such as a proxy that has its certificate.
 */
export async function kubeconfigOf(
  plane: ControlPlane,
  component: string,
  serverUrl = plane.api.url,
): Promise<string> {
  const account = `/api/v1/namespaces/${RELEASE}/serviceaccounts/${RELEASE}-${component}`;
  const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
  const { token } = (await plane.api.request('POST', `${account}/token`, request)).status;
  await waitFor(`the token of ${component} to be accepted`, async () => {
    const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token } };
    const answer = await plane.api.request('POST', '/apis/authentication.k8s.io/v1/tokenreviews', review);
    return answer.status.authenticated;
  });
  const config = JSON.parse(readFileSync(plane.kubeconfig, 'utf8'));
  config.clusters[0].cluster.server = serverUrl;
  config.users[0].user = { token };
  config.contexts[0].context.namespace = RELEASE;
  const path = join(plane.directory, `${component}-${new URL(serverUrl).port}.kubeconfig`);
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}
