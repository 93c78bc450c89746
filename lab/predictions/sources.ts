import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { writeCapture } from '../../src/hosts/node/capture.js';
import { loadSnapshot } from '../../src/hosts/node/load.js';
import type { LoadOptions } from '../../src/index.js';
import { NAMES_MARK } from '../../src/snapshot/coverage-wording.js';
import { gatheredOutput } from '../../src/testing/coverage.js';
import type { Json, Manifest } from '../api-client.js';
import { scratchDirectory } from '../processes.js';
import type { SourceForm } from './generator/trial.js';
import type { Listing } from './listing.js';

function answerTo({ version, groups, lists }: Listing, url: string, accept = ''): Json {
  const [path = ''] = url.split('?');
  if (path === '/version') return version;
  if (path === '/apis') return groups;
  const [scope = '', namespace] = /\/namespaces\/([^/]+)(?=\/)/.exec(path) ?? [];
  const [own = '', name] = /(?<=\/(?:configmaps|secrets))\/([^/]+)$/.exec(path) ?? [];
  const list = lists[path.slice(0, path.length - own.length).replace(scope, '')];
  if (!list) return undefined;
  const items = list.items.filter(({ metadata }) => !namespace || metadata.namespace === namespace);
  const asTable = accept.includes('as=Table');
  if (name) {
    const { metadata } = items.find((each) => each.metadata.name === name) ?? {};
    return metadata && { metadata: asTable ? { resourceVersion: metadata.resourceVersion } : metadata };
  }
  const rows = items.map(({ metadata, type }) => ({ cells: [metadata.name, type] }));
  if (asTable) return { kind: 'Table', metadata: {}, rows };
  // As the real 1.30 does.
  const omitsItems = version.minor === '30' && items.length === 0 && /AdmissionPolicy/.test(list.kind);
  return {
    apiVersion: list.apiVersion,
    kind: `${list.kind}List`,
    metadata: { resourceVersion: '1' },
    items: omitsItems ? undefined : items,
  };
}

/** Gives the recorded answers to the product's live client. No kubelet answers. */
async function serving<T>(
  listing: Listing,
  folder: string,
  use: (kubeconfig: string) => Promise<T>,
): Promise<T> {
  const server = createServer(({ url = '', headers }, response) => {
    const answer = answerTo(listing, url, headers.accept);
    const date = new Date(listing.atMs).toUTCString();
    response
      .writeHead(answer ? 200 : 404, { 'content-type': 'application/json', date })
      .end(JSON.stringify(answer ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const kubeconfig = join(folder, 'kubeconfig');
  const config = {
    clusters: [
      { name: 'lab', cluster: { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } },
    ],
    users: [{ name: 'lab', user: {} }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  return use(kubeconfig).finally(() => server.close().closeAllConnections());
}

/** As `kubectl get -o json` prints it. */
function printed(object: Manifest): Json {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

/** `gather` is what the product's own gather command writes, and `dump` is every kind in one list. */
function dumpText({ lists }: Listing, form: 'gather' | 'dump'): string {
  const objects = Object.values(lists)
    .flatMap(({ items }) => items)
    .map(printed);
  const secrets = objects
    .filter(({ kind }) => kind === 'Secret')
    .map(({ metadata, data }) =>
      [`${metadata.namespace}/${metadata.name}`, ...Object.keys(data ?? {})].join(),
    );
  return form === 'gather'
    ? `${gatheredOutput(objects)}${[NAMES_MARK, 'secrets:', ...secrets].join(' ')}\n`
    : JSON.stringify({ apiVersion: 'v1', items: objects, kind: 'List' });
}

/** Hands `use` the options with which a user would load the cluster in this form. */
export async function withSource<T>(
  listing: Listing,
  form: SourceForm,
  use: (source: LoadOptions) => Promise<T>,
): Promise<T> {
  const { path: folder, remove } = scratchDirectory();
  const file = join(folder, form === 'capture' ? 'cluster.kd.gz' : 'cluster.json');
  try {
    if (form === 'live')
      return await serving(listing, folder, (kubeconfig) => use({ live: { kubeconfig, secretNames: true } }));
    if (form === 'capture')
      await serving(listing, folder, async (kubeconfig) =>
        writeCapture(await loadSnapshot([], { kubeconfig, secretNames: true }), file),
      );
    else writeFileSync(file, dumpText(listing, form));
    return await use({ sources: [file], assumeComplete: form === 'dump' });
  } finally {
    remove();
  }
}
