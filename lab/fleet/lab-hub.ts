import {
  ApiError,
  collectionPath,
  objectPath,
  type ApiClient,
  type Json,
  type Manifest,
} from '../api-client.js';
import { NEWEST_LAB_VERSION } from '../binaries.js';
import { applyChart, kubeconfigOf } from '../chart/helm.js';
import { startControlPlane, type ControlPlane } from '../control-plane.js';
import { waitFor } from '../processes.js';
import * as objects from './objects.js';

/** The lab client's number of sockets, and the controller's default. */
export const CONCURRENCY = 16;

export async function inParallel<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const pending = items.values();
  const worker = async (): Promise<void> => {
    for (const item of pending) await work(item);
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, worker));
}

export function unless(status: number): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && error.status === status) return undefined;
    throw error;
  };
}

/** A real API server with a hub's kinds and the chart's RBAC. */
export class LabHub {
  readonly api: ApiClient;

  private constructor(
    readonly plane: ControlPlane,
    /** It has exactly the rights that the chart gives the controller. */
    readonly kubeconfig: string,
  ) {
    this.api = plane.api;
  }

  static async start({ confirm = true } = {}): Promise<LabHub> {
    const plane = await startControlPlane({ version: NEWEST_LAB_VERSION });
    try {
      await applyChart(plane, { watch: { enabled: false }, fleet: { enabled: true, confirm } });
      const hub = new LabHub(plane, await kubeconfigOf(plane, 'fleet'));
      await Promise.all(objects.DEFINITIONS.map((each) => hub.define(each)));
      return hub;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  async define(definition: Manifest): Promise<void> {
    await this.api.create(definition);
    const { group, versions, names } = definition.spec;
    const path = `/apis/${group}/${versions[0].name}/${names.plural}`;
    await waitFor(`${names.plural} to be served`, () => this.api.get(path).catch(() => false));
  }

  async create(...manifests: readonly Manifest[]): Promise<void> {
    for (const each of manifests) await this.api.create(each);
  }

  async setStatus(object: Manifest, status: object): Promise<void> {
    await this.api.patch(`${objectPath(object)}/status`, { status });
  }

  /** Each gets a namespace, a ManagedCluster and a source Secret. */
  addClusters(names: readonly string[], labels: object = {}): Promise<void> {
    return inParallel(names, (name) =>
      this.create(objects.namespace(name), objects.managedCluster(name, labels), objects.sourceSecret(name)),
    );
  }

  addArgo(namespace: string): Promise<void> {
    return this.create(objects.namespace(namespace), objects.argoServer(namespace));
  }

  /** Writes one of the decisions of a GitOpsCluster's Placement. */
  async decide({ metadata }: Manifest, clusters: readonly string[], index = 1): Promise<void> {
    const decision = objects.decision(metadata.namespace!, metadata.name, index);
    await this.api.create(decision).catch(unless(409));
    await this.setStatus(decision, {
      decisions: clusters.map((clusterName) => ({ clusterName, reason: '' })),
    });
  }

  /** Writes a GitOpsCluster's Placement, and as many decisions as it takes. */
  async place(owner: Manifest, clusters: readonly string[]): Promise<void> {
    const size = objects.CLUSTERS_PER_DECISION;
    await this.api
      .create(objects.placement(owner.metadata.namespace!, owner.metadata.name))
      .catch(unless(409));
    for (let index = 0; index === 0 || index * size < clusters.length; index++) {
      await this.decide(owner, clusters.slice(index * size, (index + 1) * size), index + 1);
    }
  }

  /** Creates a GitOpsCluster, in its Argo CD namespace, that selects these clusters. */
  async register(
    namespace: string,
    name: string,
    clusters: readonly string[],
    spec: object = {},
  ): Promise<Manifest> {
    const owner = objects.gitOpsCluster(namespace, name, namespace, spec);
    await this.place(owner, clusters);
    await this.create(owner);
    return owner;
  }

  find(object: Manifest): Promise<Manifest | undefined> {
    return this.api.get(objectPath(object)).catch(unless(404));
  }

  secrets(namespace: string): Promise<Manifest[]> {
    return this.api.list(collectionPath(objects.secret(namespace, '', {})));
  }

  /** Waits for a status with this phase, whose message holds this text. */
  untilStatus(owner: Manifest, phase: string, text = ''): Promise<Json> {
    return waitFor(`${owner.metadata.name} to be ${phase} with "${text}"`, async () => {
      const { status } = await this.api.get(objectPath(owner));
      return status?.phase === phase && status.message.includes(text) && status;
    });
  }
}
