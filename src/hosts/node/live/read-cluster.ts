import { unique } from '../../../kube/collections.js';
import { keyOf } from '../../../kube/reference.js';
import pMap from 'p-map';
import type { ConfigKind } from '../../../kube/config-references.js';
import { InputError } from '../../../kube/errors.js';
import { listAt, textAt, type Json } from '../../../kube/json.js';
import { hasTrait, KINDS, LISTED_KINDS, type KindInfo } from '../../../kube/kinds.js';
import { SECOND_MS } from '../../../kube/time.js';
import { STATUS_CONFIG_MAP } from '../../../snapshot/autoscalers/status.js';
import type { Bytes } from '../../../sources/bytes.js';
import { scanDocuments } from '../../../sources/documents.js';
import type { Reading } from '../../../sources/reading.js';
import type { LoadOptions } from '../options.js';
import { ReadOnlyClient, explain } from './client.js';
import { LOG_IN_AGAIN } from './failures.js';
import { readCrashLogs, readKubeletConfigs } from './from-kubelets.js';
import { KeysInUse } from './keys-in-use.js';
import { findTarget } from './kubeconfig.js';
import { jsonOf, listAll, listNames, listPath, versionsOf, type Failure } from './lists.js';

const LISTS_AT_ONCE = 6;
/** An unreachable cluster should be reported soon. */
const FIRST_CONTACT = { timeoutMs: 10 * SECOND_MS, retries: 1 };

const WHOLE_KINDS = LISTED_KINDS.filter(({ key }) => !hasTrait(key, 'namesOnly'));

class ClusterReader {
  private groups: Json | undefined;
  private readonly failures = new Map<KindInfo, Failure>();

  constructor(
    private readonly reading: Reading,
    private readonly client: ReadOnlyClient,
  ) {}

  async read({ secretNames }: LoadOptions): Promise<void> {
    const { reading, client } = this;
    await this.greet();
    await pMap(
      WHOLE_KINDS,
      async (resource) => {
        reading.options.onProgress?.(`Reading ${resource.plural} from ${client.target.name}`);
        const failure = await this.list(resource);
        if (failure) this.failures.set(resource, failure);
      },
      { concurrency: LISTS_AT_ONCE },
    );
    await this.readByNamespace();
    await this.readNames('ConfigMap');
    if (secretNames) await this.readNames('Secret');
    this.reportFailures();
    reading.options.onProgress?.("Reading the kubelets' settings");
    await Promise.all([readKubeletConfigs(reading, client), readCrashLogs(reading, client)]);
    reading.builder.notChecked.sort((left, right) => (left.what < right.what ? -1 : 1));
  }

  private async greet(): Promise<void> {
    const { reading, client } = this;
    const answer = await client.get('/version', FIRST_CONTACT);
    reading.builder.serverVersion = textAt(jsonOf(answer), 'gitVersion');
    this.groups = jsonOf(await client.get('/apis'));
    if (!reading.builder.serverVersion && !this.groups && answer.status !== 403) {
      throw new InputError(
        `${client.target.server.origin} does not answer as a Kubernetes API server (${explain(answer)})`,
        'Check the context and any proxy with kubectl get nodes.',
      );
    }
    // The cluster's clock, because ages are differences to the timestamps that it wrote.
    reading.noteTime(answer.dateMs ?? Date.now());
  }

  /** A resource that this cluster does not serve is no failure. */
  private async list(resource: KindInfo, namespace?: string): Promise<Failure | undefined> {
    for (const apiVersion of versionsOf(resource, this.groups)) {
      const path = listPath(apiVersion, resource.plural, namespace);
      const listing = await listAll(this.client, path);
      if ('pages' in listing) {
        for (const page of listing.pages) this.addPage(page, path, resource.key);
        break;
      }
      if (listing.status !== 404) return listing;
    }
    this.reading.builder.coverage.list(resource.key, namespace);
    return undefined;
  }

  private addPage(page: Bytes, source: string, kind: string): void {
    const { reading } = this;
    const origin = { source, line: null };
    scanDocuments(page, source, {
      object: (object, _origin, reload) => reading.add(object, origin, reload),
      problem: ({ reason }) => reading.lose(source, reason, kind),
    });
  }

  /** An account that may not list across the cluster often may in its own namespaces. */
  private async readByNamespace(): Promise<void> {
    const forbidden = WHOLE_KINDS.filter(
      (each) => each.namespaced && this.failures.get(each)?.status === 403,
    );
    let namespaces = forbidden.includes(KINDS.Pod)
      ? await this.visibleNamespaces()
      : [this.client.target.namespace];
    for (const resource of forbidden) {
      const failures = await pMap(namespaces, (name) => this.list(resource, name), {
        concurrency: LISTS_AT_ONCE,
      });
      const allowed = namespaces.filter((_name, index) => !failures[index]);
      // Pods come first. Where they are hidden, nothing else is worth a request.
      if (resource === KINDS.Pod) namespaces = allowed;
    }
  }

  private async readNames(kind: ConfigKind): Promise<void> {
    const { reading, client, failures } = this;
    const { known, coverage } = reading.builder;
    const resource = KINDS[kind];
    const { apiVersion, key, plural } = resource;
    reading.options.onProgress?.(`Reading the names of ${plural} from ${client.target.name}`);
    const hasAll = !failures.has(KINDS.Namespace) && !failures.has(KINDS.Pod);
    const homes = known.list('Pod').map(({ metadata }) => metadata.namespace!);
    const namespaces = unique([...homes, ...(hasAll ? known.list('Namespace').map(keyOf) : [])]);
    const keysInUse = new KeysInUse(client, kind);
    const read = async (namespace: string): Promise<void> => {
      const source = listPath(apiVersion, plural, namespace);
      const listing = await listNames(client, source);
      if ('failure' in listing) return void failures.set(resource, listing);
      const { rows } = listing;
      const changed = await keysInUse.changedAmong(source, rows, known.listIn('Pod', namespace));
      for (const { name } of rows) {
        const isStatus = resource === KINDS.ConfigMap && name === STATUS_CONFIG_MAP;
        const whole = isStatus ? jsonOf(await client.get(`${source}/${name}`)) : undefined;
        if (whole) reading.add(whole, { source, line: null });
        else
          reading.add(
            { apiVersion, kind, metadata: { name, namespace, resourceVersion: changed.get(name) } },
            { source, line: null, form: 'table' },
          );
      }
      coverage.list(key, namespace);
    };
    await pMap(namespaces, read, { concurrency: LISTS_AT_ONCE });
    reading.builder.notChecked.push(...keysInUse.notChecked);
    if (hasAll && !failures.has(resource)) coverage.list(key);
  }

  private async visibleNamespaces(): Promise<string[]> {
    const known = this.reading.builder.known.list('Namespace').map(({ metadata }) => metadata.name);
    const hasProjects = listAt(this.groups, 'groups').some(({ name }) => name === 'project.openshift.io');
    const projects = hasProjects
      ? jsonOf(await this.client.get('/apis/project.openshift.io/v1/projects'))
      : undefined;
    const owned = listAt(projects, 'items').flatMap((project) => textAt(project, 'metadata', 'name') ?? []);
    return [...new Set([this.client.target.namespace, ...known, ...owned])];
  }

  private reportFailures(): void {
    const { reading, client, failures } = this;
    const podFailure = failures.get(KINDS.Pod);
    if (reading.recognised === 0) {
      const isAnonymous = podFailure?.failure.includes('system:anonymous');
      throw new InputError(
        `Context ${client.target.name} can list nothing at ${client.target.server.origin} (${podFailure?.failure ?? 'it is empty'})`,
        isAnonymous
          ? LOG_IN_AGAIN
          : 'Use an account that may list nodes and pods, or give a file as the source.',
      );
    }
    for (const resource of [...LISTED_KINDS, KINDS.Secret]) {
      const { status, failure: error } = failures.get(resource) ?? {};
      const gap =
        status === 403 ? ({ why: 'forbidden' } as const) : ({ why: 'not-gathered', error } as const);
      if (error !== undefined) reading.builder.coverage.lack({ kind: resource.key, ...gap });
    }
  }
}

/** Reads the cluster of the current kubeconfig context, or the one that this runs in. */
export async function readCluster(reading: Reading, options: LoadOptions): Promise<void> {
  const target = findTarget(options);
  reading.builder.sources.push(`context ${target.name} (${target.server.origin})`);
  reading.builder.sourceKinds.add('live');
  const client = await ReadOnlyClient.open(target);
  try {
    await new ClusterReader(reading, client).read(options);
  } finally {
    client.close();
  }
}
