// Where each mode gets a Secret's content. Values are read when needed, and not kept.
import { listAt, textAt, type Json } from '../../kube/json.js';
import { hasStatus, type ClusterReader } from '../cluster/api.js';
import { PATH, isObjectName, secretNameOf } from './contract.js';
import {
  blankSecret,
  configFromToken,
  copiedSecret,
  labelsFromSource,
  secretFor,
  type Desired,
} from './desired.js';
import type { Hub } from './hub.js';
import type { Target } from './plan.js';
import { firstReachable } from './reachable.js';
import {
  decoded,
  digestOf,
  digestsOf,
  encoded,
  type Content,
  type Labels,
  type SecretView,
} from './views.js';

/** Something on the hub keeps a cluster from being registered. The status shows the message. */
export class Obstacle extends Error {
  constructor(
    message: string,
    /** Whether a watch will tell when it is gone. If not, it has to be polled. */
    readonly watched: boolean,
  ) {
    super(message);
  }
}

/** A `Desired` as far as the caches know it. */
export interface Expected {
  readonly labels: Labels;
  readonly digests: Content;
}

export async function readIfThere(
  api: ClusterReader,
  path: string,
  signal: AbortSignal,
): Promise<Json | undefined> {
  try {
    return await api.get(path, signal);
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

function urlInUse(urls: readonly string[], existing: SecretView | undefined): string | undefined {
  return urls.find((url) => digestOf(encoded(url)) === existing?.digests.server);
}

export class Sources {
  constructor(
    private readonly api: ClusterReader,
    private readonly hub: Hub,
    private readonly signal: AbortSignal,
  ) {}

  /** False if the source lacks the label by which it would be watched. */
  isWatched({ cluster, owner }: Target): boolean {
    if (owner.mode === 'copied') return this.hub.secrets.items.has(`${cluster}/${secretNameOf(cluster)}`);
    return owner.mode === 'blank' || this.tokenDigest(cluster, owner.account) !== undefined;
  }

  /** Costs no request. Undefined if the caches cannot tell. */
  expect({ cluster, owner }: Target, existing: SecretView): Expected | undefined {
    if (owner.mode === 'copied') {
      const source = this.hub.secrets.items.get(`${cluster}/${secretNameOf(cluster)}`);
      return source && { labels: labelsFromSource(source, existing), digests: source.digests };
    }
    if (owner.mode === 'blank') {
      const { labels, content } = blankSecret(cluster);
      return { labels, digests: digestsOf(content) };
    }
    const config = this.tokenDigest(cluster, owner.account);
    const url = urlInUse(this.urlsOf(cluster), existing);
    if (!config || !url) return undefined;
    const { labels, content } = secretFor(cluster, url, undefined);
    return { labels, digests: { ...digestsOf(content), config } };
  }

  async read({ cluster, owner }: Target, existing: SecretView | undefined): Promise<Desired> {
    if (owner.mode === 'blank') return blankSecret(cluster);
    if (owner.mode === 'account') return this.fromAccount(cluster, owner.account, existing);
    const name = secretNameOf(cluster);
    const desired =
      this.fromFirstRead(`${cluster}/${name}`, existing) ??
      copiedSecret(await this.readSecret(cluster, name), existing);
    if (!desired.content.server) throw new Obstacle(`secret ${cluster}/${name} has no server`, false);
    return desired;
  }

  private fromFirstRead(key: string, existing: SecretView | undefined): Desired | undefined {
    const source = this.hub.secrets.items.get(key);
    const content = source && this.hub.firstRead.take(source);
    return content && { labels: labelsFromSource(source, existing), content };
  }

  private urlsOf(cluster: string): readonly string[] {
    return this.hub.clusters.items.get(cluster)?.urls ?? [];
  }

  private tokenDigest(cluster: string, account: string): string | undefined {
    const name = this.hub.accounts?.items.get(`${cluster}/${account}`);
    return name ? this.hub.tokens?.items.get(`${cluster}/${name}`) : undefined;
  }

  private async readSecret(namespace: string, name: string): Promise<Json> {
    const secret = await readIfThere(this.api, PATH.secrets(namespace, name), this.signal);
    if (!secret) throw new Obstacle(`secrets "${name}" not found in namespace ${namespace}`, false);
    return secret;
  }

  private tokenSecretName(cluster: string, account: string): string {
    const { accounts } = this.hub;
    if (!accounts?.synced) {
      const unserved = hasStatus(accounts?.lastError, 404);
      const why = unserved ? 'this hub does not serve them' : "see the controller's log";
      throw new Obstacle(`cannot read ManagedServiceAccounts: ${why}`, true);
    }
    const name = accounts.items.get(`${cluster}/${account}`);
    if (name === undefined) {
      const kind = 'managedserviceaccounts.authentication.open-cluster-management.io';
      throw new Obstacle(`${kind} "${account}" not found in namespace ${cluster}`, true);
    }
    if (isObjectName(name)) return name;
    throw new Obstacle(
      `no token reference secret found in the managed service account: ${cluster}/${account}`,
      true,
    );
  }

  private async fromAccount(
    cluster: string,
    account: string,
    existing: SecretView | undefined,
  ): Promise<Desired> {
    const name = this.tokenSecretName(cluster, account);
    const urls = this.urlsOf(cluster);
    if (urls.length === 0)
      throw new Obstacle(`no client configs found for managed cluster: ${cluster}`, true);
    const tokenSecret = await this.readSecret(cluster, name);
    const config = configFromToken(tokenSecret);
    if (!config) throw new Obstacle(`secret ${cluster}/${name} has no token`, false);

    // The choice among several URLs stands until the token changes, so a cluster that flaps causes no writes.
    const inUse = urlInUse(urls, existing);
    const standing = urls.length === 1 ? urls[0] : existing?.digests.config === digestOf(config) && inUse;
    const url = standing || ((await this.probe(cluster, tokenSecret)) ?? inUse);
    if (!url)
      throw new Obstacle(`failed to find an accessible URL for the managed cluster: ${cluster}`, false);
    return secretFor(cluster, url, config);
  }

  /** The cache has no CA bundles, which few clusters ever need. */
  private async probe(cluster: string, tokenSecret: Json): Promise<string | undefined> {
    const whole = await this.api.get(PATH.clusters(undefined, cluster), this.signal);
    const endpoints = listAt(whole, 'spec', 'managedClusterClientConfigs').map((each) => ({
      url: textAt(each, 'url') ?? '',
      authorities: [textAt(each, 'caBundle'), textAt(tokenSecret, 'data', 'ca.crt')].flatMap((pem) =>
        pem ? decoded(pem) : [],
      ),
    }));
    return firstReachable(endpoints, this.signal);
  }
}
