import { ensure } from '../../kube/collections.js';
import { messageOf } from '../../kube/errors.js';
import { sameJson, textAt, type Json } from '../../kube/json.js';
import { MINUTE_MS } from '../../kube/time.js';
import { hasStatus, type ClusterReader } from '../cluster/api.js';
import { Informer, type InformerOptions } from '../cluster/informer.js';
import type { Log } from '../service/log.js';
import { ACCOUNT_VERSIONS, ARGO_SERVER_SELECTOR, LABEL, PATH, accountsPath } from './contract.js';
import { configFromToken } from './desired.js';
import { FirstRead } from './first-read.js';
import type { Facts } from './plan.js';
import * as views from './views.js';

/** A ManagedCluster with its status is several kilobytes, and a page is parsed whole. */
export const PAGING = { pageItems: 100, pageRetries: 6 } as const;
/** A watch is renewed every two minutes or so, or fails. Silence for this long is a fault of our own. */
const STALLED_MS = 15 * MINUTE_MS;

export interface HubListener {
  /** Something changed that decides which Secrets are wanted. */
  selectionChanged(): void;
  /** Something changed that goes into this cluster's Secrets. */
  clusterChanged(name: string): void;
  secretChanged(secret: views.SecretView): void;
  /** ManagedServiceAccounts can now be read, or turned out not to be. */
  accountsChanged(): void;
}

type Source<T> = Omit<InformerOptions<T>, 'slim'> & { view(object: Json): T };

interface Cache {
  readonly informer: Informer<unknown>;
  failures: number;
}

/** Slim, current copies of all that the controller reads. A standby keeps them too, to take over quickly. */
export class Hub {
  listener: HubListener | undefined;
  readonly caches = new Map<string, Cache>();
  readonly firstRead = new FirstRead();
  readonly clusters: Informer<views.ClusterView>;
  /** Every Secret that Argo CD would take for a cluster: sources, managed ones and foreign ones. */
  readonly secrets: Informer<views.SecretView>;
  /** The name of each ManagedServiceAccount's token Secret, or empty. Read only once that mode is in use. */
  accounts: Informer<string> | undefined;
  /** The digest of the config that each token Secret gives, or empty. */
  tokens: Informer<string> | undefined;
  private readonly gitOpsClusters: Informer<views.GitOpsClusterView>;
  private readonly placements: Informer<views.PlacementView>;
  private readonly decisions: Informer<views.DecisionView>;
  private readonly argoServers: Informer<string>;
  private readonly essential: readonly [string, Cache][];
  /** The names of foreign Secrets, by `NAMESPACE/CLUSTER`. */
  private readonly foreign = new Map<string, Set<string>>();

  /** Reads until the signal is aborted. */
  constructor(
    private readonly api: ClusterReader,
    private readonly log: Log,
    private readonly signal: AbortSignal,
  ) {
    const onChange = (): void => this.listener?.selectionChanged();
    this.gitOpsClusters = this.start('GitOpsClusters', {
      path: PATH.gitOpsClusters(),
      view: views.gitOpsClusterView,
      onChange: (_key, now) => {
        if (now?.mode === 'account' && !this.accounts) this.startAccounts();
        onChange();
      },
    });
    this.placements = this.start('Placements', {
      path: PATH.placements(),
      view: views.placementView,
      onChange,
    });
    this.decisions = this.start('PlacementDecisions', {
      path: PATH.decisions(),
      labelSelector: LABEL.placement,
      view: views.decisionView,
      onChange,
    });
    this.argoServers = this.start('Services', {
      path: PATH.services(),
      labelSelector: ARGO_SERVER_SELECTOR,
      view: (service) => textAt(service, 'metadata', 'namespace') ?? '',
      onChange,
    });
    this.clusters = this.start('ManagedClusters', {
      path: PATH.clusters(),
      view: views.clusterView,
      onChange: (name, now, before) => {
        if (!now || !before) onChange();
        if (now) this.listener?.clusterChanged(name);
      },
    });
    this.secrets = this.start('Secrets', {
      path: PATH.secrets(),
      labelSelector: `${LABEL.secretType}=cluster`,
      view: (secret) => {
        const view = views.secretView(secret);
        if (!this.secrets.synced) this.firstRead.offer(view, secret);
        return view;
      },
      onChange: (_key, now, before) => this.secretChanged(now, before),
    });
    this.essential = [...this.caches];
  }

  /** Until this is true, an object that is missing from a cache may well exist. */
  get synced(): boolean {
    return this.essential.every(([, { informer }]) => informer.synced);
  }

  /** Whether ManagedServiceAccounts are needed, and have neither been read nor failed for good. */
  get loadingAccounts(): boolean {
    const loading = (kind: string): boolean => {
      const cache = this.caches.get(kind);
      return !!cache && !cache.informer.synced && cache.failures < 2 * ACCOUNT_VERSIONS.length;
    };
    return loading('ManagedServiceAccounts') || loading('token Secrets');
  }

  get facts(): Facts {
    return {
      gitOpsClusters: this.gitOpsClusters.items.values(),
      placements: this.placements.items,
      decisions: this.decisions.items.values(),
      argoNamespaces: new Set(this.argoServers.items.values()),
      clusterExists: (name) => this.clusters.items.has(name),
    };
  }

  foreignSecrets(namespace: string, cluster: string): string[] {
    return [...(this.foreign.get(`${namespace}/${cluster}`) ?? [])].sort();
  }

  /** Names a cache that is not current and has failed at least this often in a row. */
  whyStale(failures = 0): string | undefined {
    const [kind, cache] =
      this.essential.find(([, each]) => !each.informer.live && each.failures >= failures) ?? [];
    if (!cache) return undefined;
    const error = cache.informer.lastError;
    if (hasStatus(error, 404)) return `this cluster does not serve ${kind}`;
    return error ? `cannot read ${kind}: ${messageOf(error)}` : `still reading ${kind}`;
  }

  whyStalled(): string | undefined {
    const stalled = this.essential.find(
      ([, { informer }]) => informer.live && Date.now() - informer.confirmedAtMs! > STALLED_MS,
    );
    return stalled && `the watch of ${stalled[0]} has stalled`;
  }

  private start<T>(kind: string, source: Source<T>): Informer<T> {
    let reported: string | undefined;
    const options: InformerOptions<T> = {
      ...source,
      get path() {
        return source.path;
      },
      ...PAGING,
      mayLag: true,
      // Heartbeats and other changes outside the view stop here.
      slim: (object, before) => {
        const now = source.view(object);
        return sameJson(now, before) ? before : now;
      },
      // A watch that resumes needs no list, so this is what ends an outage.
      onWatching: () => {
        if (reported !== undefined) this.log.info(`reading ${kind} again`);
        [cache.failures, reported] = [0, undefined];
      },
      onError: (error) => {
        cache.failures++;
        const isRoutine = hasStatus(error, 410) || (hasStatus(error, 404) && cache.failures === 1);
        const why = hasStatus(error, 404) ? 'this cluster does not serve them' : messageOf(error);
        if (!isRoutine && why !== reported)
          this.log.warn(`cannot read ${kind}; trying again`, { error: (reported = why) });
        source.onError?.(error);
      },
    };
    const cache = { informer: new Informer(this.api, options), failures: 0 };
    this.caches.set(kind, cache as Cache);
    void cache.informer.run(this.signal);
    return cache.informer;
  }

  private startAccounts(): void {
    const onChange = (key: string): void => this.listener?.clusterChanged(key.split('/')[0]!);
    const onListed = (): void => this.listener?.accountsChanged();
    let misses = 0;
    this.accounts = this.start('ManagedServiceAccounts', {
      // A hub serves one version or both, and an upgrade may change which.
      get path() {
        return accountsPath(ACCOUNT_VERSIONS[misses % ACCOUNT_VERSIONS.length]!);
      },
      view: (account) => textAt(account, 'status', 'tokenSecretRef', 'name') ?? '',
      onChange,
      onListed,
      onError: (error) => {
        if (hasStatus(error, 404)) misses++;
        if (!this.accounts?.synced) onListed();
      },
    });
    this.tokens = this.start('token Secrets', {
      path: PATH.secrets(),
      labelSelector: `${LABEL.token}=true`,
      view: (secret) => {
        const config = configFromToken(secret);
        return config ? views.digestOf(config) : '';
      },
      onChange,
      onListed,
      onError: () => this.tokens?.synced || onListed(),
    });
  }

  private secretChanged(now: views.SecretView | undefined, before: views.SecretView | undefined): void {
    for (const secret of [before, now]) {
      if (!secret || !views.isForeign(secret)) continue;
      const key = `${secret.namespace}/${secret.clusterName}`;
      const names = ensure(this.foreign, key, () => new Set<string>());
      if (secret === now) names.add(secret.name);
      else if (names.delete(secret.name) && names.size === 0) this.foreign.delete(key);
      this.listener?.clusterChanged(secret.clusterName);
    }
    this.listener?.secretChanged((now ?? before)!);
  }
}
