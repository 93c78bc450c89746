import { listOf } from '../../kube/wording.js';
import { hasStatus, type ClusterReader } from '../cluster/api.js';
import { LABEL, PATH, isSource } from './contract.js';
import {
  describeDifference,
  differenceOf,
  newSecret,
  patchFor,
  type Desired,
  type Difference,
} from './desired.js';
import type { Hub } from './hub.js';
import { keyFor, type Target } from './plan.js';
import { Obstacle, Sources, readIfThere } from './sources.js';
import { digestsOf, isForeign, secretView, type Content, type Labels, type SecretView } from './views.js';
import type { Writer } from './writer.js';

const NO_LABELS: Labels = {};

export interface SyncSetup {
  readonly api: ClusterReader;
  readonly hub: Hub;
  readonly writer: Writer;
  readonly signal: AbortSignal;
  /** Whether a ManagedCluster's labels are copied in ManagedServiceAccount mode too. */
  readonly labelsInAccountMode: boolean;
}

function foreignObstacle({ cluster, namespace }: Target, names: readonly string[]): Obstacle {
  const where = listOf(names.map((name) => `${namespace}/${name}`));
  return new Obstacle(
    `founding existing non-ACM ArgoCD clusters secrets for cluster: ${cluster} (${where})`,
    true,
  );
}

/** Brings one wanted Secret into line. If it already is, and its source is watched, that takes no request. */
export class SecretSync {
  private readonly sources: Sources;
  /** The cluster's labels when each Secret was last in line. */
  private readonly syncedLabels = new Map<string, Labels>();
  /** Where somebody else's Secret was in the way. A poll looks there before it tries to write. */
  private readonly occupied = new Set<string>();

  constructor(private readonly setup: SyncSetup) {
    this.sources = new Sources(setup.api, setup.hub, setup.signal);
  }

  forget(key: string): void {
    this.syncedLabels.delete(key);
    this.occupied.delete(key);
  }

  /** Gives `poll` if no watch covers the source. Throws an `Obstacle`, or the error of a request. */
  async sync(key: string, target: Target, allClusterLabels: Labels): Promise<'poll' | undefined> {
    const { hub, labelsInAccountMode } = this.setup;
    if (isSource(target)) {
      throw new Obstacle(`secret ${key} is the cluster's own: Argo CD needs another namespace`, true);
    }
    const foreign = hub.foreignSecrets(target.namespace, target.cluster);
    if (foreign.length > 0) throw foreignObstacle(target, foreign);

    const clusterLabels =
      target.owner.mode !== 'account' || labelsInAccountMode ? allClusterLabels : NO_LABELS;
    const cached = hub.secrets.items.get(key);
    const expected = cached && !isForeign(cached) && this.sources.expect(target, cached);
    if (!expected || this.compare(cached, { ...clusterLabels, ...expected.labels }, expected.digests)) {
      await this.write(target, cached, await this.sources.read(target, cached), clusterLabels);
    }
    this.syncedLabels.set(key, clusterLabels);
    this.occupied.delete(key);
    return this.sources.isWatched(target) ? undefined : 'poll';
  }

  private compare(existing: SecretView, labels: Labels, digests: Content): Difference | undefined {
    return differenceOf(existing, labels, digests, this.syncedLabels.get(keyFor(existing)));
  }

  private async write(
    target: Target,
    cached: SecretView | undefined,
    desired: Desired,
    clusterLabels: Labels,
  ): Promise<void> {
    const { api, writer, signal } = this.setup;
    const current = async (): Promise<SecretView | undefined> => {
      const secret = await readIfThere(api, PATH.secrets(target.namespace, target.name), signal);
      return secret && secretView(secret);
    };
    // The cache may lag, and never holds a Secret without Argo CD's label. A real write finds that out by failing.
    const existing =
      cached ?? (writer.dryRun || this.occupied.has(keyFor(target)) ? await current() : undefined);
    try {
      await this.writeOver(existing, target, desired, clusterLabels);
    } catch (error) {
      if (!hasStatus(error, 409) && !(existing && hasStatus(error, 404))) throw error;
      // The content may be as old as the cache, and must not replace what a former leader wrote since.
      const now = await current();
      await this.writeOver(now, target, await this.sources.read(target, now), clusterLabels);
    }
  }

  private async writeOver(
    existing: SecretView | undefined,
    target: Target,
    desired: Desired,
    clusterLabels: Labels,
  ): Promise<void> {
    const { writer } = this.setup;
    const { namespace, name } = target;
    const key = keyFor(target);
    if (!existing) {
      const body = newSecret(target, desired, clusterLabels);
      return writer.apply({ verb: 'create', kind: 'Secret', key, path: PATH.secrets(namespace), body });
    }
    const isOurs = LABEL.managed in existing.labels || existing.copiedLabels !== undefined;
    if (!isOurs || isForeign(existing)) {
      this.occupied.add(key);
      throw new Obstacle(`secret ${key} exists, and lacks the label ${LABEL.managed}`, false);
    }
    const difference = this.compare(
      existing,
      { ...clusterLabels, ...desired.labels },
      digestsOf(desired.content),
    );
    if (!difference) return;
    await writer.apply({
      verb: 'update',
      kind: 'Secret',
      key,
      detail: describeDifference(difference),
      path: PATH.secrets(namespace, name),
      body: patchFor(existing, difference, desired, clusterLabels),
    });
  }
}
