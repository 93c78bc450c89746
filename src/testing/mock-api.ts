import {
  createServer,
  type IncomingHttpHeaders,
  type RequestListener,
  type Server,
  type ServerResponse,
} from 'node:http';
import { Server as SecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import type { TlsIdentity } from '../hosts/apiserver/certificate.js';
import { textAt, type Json } from '../kube/json.js';
import { KINDS } from '../kube/kinds.js';
import { fileOf, withoutKind } from './files.js';

export interface MockRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
}

export interface MockAnswer {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  readonly body?: unknown;
}

export interface MockApi {
  readonly url: string;
  readonly requests: MockRequest[];
  /** Writes a kubeconfig for this server, and gives its path. */
  kubeconfig(user?: Json, cluster?: Json, context?: Json): string;
}

/** The server may give fewer items than a request's limit. */
const PAGE_ITEMS = 2;

/** Listens on a free loopback port until the test ends. */
export async function listen(server: Server): Promise<string> {
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `${server instanceof SecureServer ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function failure(status: number, message = 'refused'): MockAnswer {
  return { status, body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', message, code: status } };
}

function usualAnswer({ url, headers }: MockRequest, objects: readonly Json[]): MockAnswer {
  if (url.pathname === '/version') return { body: { gitVersion: 'v1.30.3' } };
  const versions = [...new Set(objects.map(({ apiVersion }) => String(apiVersion)))];
  const groups = versions.map((groupVersion) => ({
    name: groupVersion.split('/')[0],
    versions: [{ groupVersion }],
  }));
  if (url.pathname === '/apis') return { body: { groups } };
  const [, apiVersion, namespace, plural, name] =
    /^\/apis?\/((?:[^/]+\/)?v\w+)(?:\/namespaces\/([^/]+))?\/(\w+)(?:(?<=configmaps|secrets)\/([^/]+))?$/.exec(
      url.pathname,
    ) ?? [];
  const kind = Object.entries(KINDS).find(([, info]) => info.plural === plural)?.[0];
  if (!kind) return failure(404);
  const all = objects.filter(
    (each) => each.kind === kind && (!namespace || textAt(each, 'metadata', 'namespace') === namespace),
  );
  const asTable = headers.accept?.includes('as=Table');
  if (name) {
    const { metadata } = all.find((each) => textAt(each, 'metadata', 'name') === name) ?? {};
    const resourceVersion = textAt(metadata, 'resourceVersion');
    return metadata ? { body: { metadata: asTable ? { resourceVersion } : metadata } } : failure(404);
  }
  const start = Number(url.searchParams.get('continue'));
  const end = url.searchParams.has('limit') ? start + PAGE_ITEMS : all.length;
  const metadata = { continue: end < all.length ? String(end) : undefined };
  if (asTable) {
    const rows = all
      .slice(start, end)
      .map((each) => ({ cells: [textAt(each, 'metadata', 'name'), each.type] }));
    return { body: { kind: 'Table', metadata, rows } };
  }
  return {
    body: { kind: `${kind}List`, apiVersion, metadata, items: all.slice(start, end).map(withoutKind) },
  };
}

function send(response: ServerResponse, { status = 200, headers, body = '' }: MockAnswer): void {
  response.writeHead(status, { 'content-encoding': 'gzip', ...headers });
  response.end(gzipSync(typeof body === 'string' ? body : JSON.stringify(body)));
}

/** Serves lists of `objects`. `override` answers first; its `'drop'` closes the connection. A login needs `tls`. */
export async function mockApi(
  objects: readonly Json[],
  override: (request: MockRequest) => MockAnswer | 'drop' | undefined | false = () => undefined,
  tls?: TlsIdentity,
): Promise<MockApi> {
  const requests: MockRequest[] = [];
  const handle: RequestListener = ({ method = '', url: path = '', headers }, response) => {
    const request = { method, url: new URL(path, url), headers };
    requests.push(request);
    const answer = override(request) || usualAnswer(request, objects);
    if (answer === 'drop') response.destroy();
    else send(response, answer);
  };
  const url = await listen(tls ? new SecureServer(tls, handle) : createServer(handle));
  const trust = tls && { 'certificate-authority-data': btoa(tls.caCertificate) };
  const kubeconfig = (user: Json = { token: 'mock' }, cluster?: Json, context?: Json): string =>
    fileOf(
      JSON.stringify({
        'current-context': 'mock',
        clusters: [{ name: 'mock', cluster: { server: url, ...trust, ...cluster } }],
        users: [{ name: 'mock', user }],
        contexts: [{ name: 'mock', context: { cluster: 'mock', user: 'mock', ...context } }],
      }),
    );
  return { url, requests, kubeconfig };
}
