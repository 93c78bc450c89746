// A large hub, and the three clients that are measured on it.
import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { ApiClient, objectPath, type Manifest } from '../lab/api-client.js';
import { FleetProcess } from '../lab/fleet/fleet-process.js';
import { CONCURRENCY, inParallel, unless, type LabHub } from '../lab/fleet/lab-hub.js';
import * as objects from '../lab/fleet/objects.js';
import { runCommand } from '../lab/processes.js';
import { sameJson } from '../src/kube/json.js';

const ARGO = 'openshift-gitops';
const OWNER = objects.gitOpsCluster(ARGO, 'all', ARGO);
const UNRELATED_BYTES = 20_000;
const TOKEN_BYTES = 900;
const CA_BUNDLE_BYTES = 3000;
const ADD_ONS = [
  'application-manager',
  'cluster-proxy',
  'config-policy-controller',
  'search-collector',
  'work-manager',
];

export interface Measurement {
  readonly seconds: number;
  readonly requests: number;
  readonly peakRssBytes?: number;
}

/** Labels of the number and length that ACM gives a cluster. */
function labelsFor(name: string): Record<string, string> {
  return {
    name,
    cloud: 'BareMetal',
    vendor: 'OpenShift',
    clusterID: randomUUID(),
    openshiftVersion: '4.13.9',
    'openshiftVersion-major-minor': '4.13',
    [`${objects.CLUSTER}/clusterset`]: 'default',
    ...Object.fromEntries(
      ADD_ONS.map((each) => [`feature.open-cluster-management.io/addon-${each}`, 'available']),
    ),
  };
}

function range(from: number, to: number): number[] {
  return Array.from({ length: Math.max(to - from, 0) }, (_, index) => from + index);
}

function secondsSince(startMs: number): number {
  return (performance.now() - startMs) / 1000;
}

export class BenchHub {
  /** The Secret that each cluster should get. */
  private readonly wanted = new Map<string, Manifest>();
  private unrelatedCount = 0;
  /** It has the controller's login, so the server treats both alike. */
  private readonly bare: ApiClient;

  constructor(
    private readonly hub: LabHub,
    private readonly command: string,
  ) {
    const { token } = JSON.parse(readFileSync(hub.kubeconfig, 'utf8')).users[0].user;
    this.bare = new ApiClient(hub.api.url, token, hub.api.certificate);
  }

  close(): void {
    this.bare.close();
  }

  async growTo(clusterCount: number, unrelatedCount: number): Promise<void> {
    const { hub, wanted } = this;
    if (wanted.size === 0) await hub.addArgo(ARGO);
    const nameOf = (index: number): string => `sno${String(index).padStart(5, '0')}`;
    await inParallel(range(wanted.size, clusterCount).map(nameOf), (name) => {
      const labels = labelsFor(name);
      const configs = [
        { url: objects.urlOf(name), caBundle: randomBytes(CA_BUNDLE_BYTES).toString('base64') },
      ];
      const source = objects.sourceSecret(name, randomBytes(TOKEN_BYTES).toString('base64url'));
      const allLabels = { ...labels, ...source.metadata.labels, ...objects.MANAGED_LABELS };
      wanted.set(source.metadata.name, {
        ...source,
        metadata: { ...source.metadata, namespace: ARGO, labels: allLabels },
      });
      return hub.create(objects.namespace(name), objects.managedCluster(name, labels, configs), source);
    });
    await hub.place(OWNER, range(0, clusterCount).map(nameOf));
    await inParallel(range(this.unrelatedCount, unrelatedCount), (index) => {
      const data = { blob: randomBytes(UNRELATED_BYTES).toString('base64') };
      return hub.create({ ...objects.secret(nameOf(index % clusterCount), `unrelated-${index}`, {}), data });
    });
    this.unrelatedCount = unrelatedCount;
  }

  /** Creates the finished Secrets, and reads nothing. */
  async runBareClient(): Promise<Measurement> {
    await this.clear();
    const startMs = performance.now();
    await inParallel([...this.wanted.values()], (secret) => this.bare.create(secret));
    return { seconds: secondsSince(startMs), requests: this.wanted.size };
  }

  async runFirstSync(): Promise<Measurement> {
    await this.clear();
    await this.hub.create(OWNER);
    const { writes, ...measurement } = await this.runFleet();
    const secrets = await this.hub.secrets(ARGO);
    const right = secrets.filter(({ metadata, data }) => {
      const wanted = this.wanted.get(metadata.name);
      return sameJson(wanted?.data, data) && sameJson(wanted?.metadata.labels, metadata.labels);
    });
    if (right.length !== this.wanted.size)
      throw new Error(`Only ${right.length} Secrets are right, after ${writes} writes.`);
    return measurement;
  }

  /** On a hub that is in line. */
  async runRestart(): Promise<Measurement> {
    const { writes, ...measurement } = await this.runFleet();
    if (writes > 0) throw new Error(`A restart on a hub at rest made ${writes} writes.`);
    return measurement;
  }

  async runCacheOfAll(): Promise<Measurement> {
    const script = fileURLToPath(new URL('cache-all-secrets.mjs', import.meta.url));
    const { url, token, certificate } = this.bare;
    const startMs = performance.now();
    const input = JSON.stringify({ url, token, certificate });
    const { code, stdout, stderr } = await runCommand(
      process.execPath,
      ['--max-old-space-size=8192', script],
      input,
    );
    if (code !== 0) throw new Error(`The cache of all Secrets failed:\n${stderr}`);
    return { ...JSON.parse(stdout), seconds: secondsSince(startMs) };
  }

  /** From the start of the process until it has finished its first pass, status included. */
  private async runFleet(): Promise<Measurement & { writes: number }> {
    const startMs = performance.now();
    const fleet = new FleetProcess(
      this.hub.kubeconfig,
      ['--confirm', `--concurrency=${CONCURRENCY}`],
      [this.command],
    );
    try {
      await fleet.untilLogged('finished the first pass');
      await this.hub.untilStatus(OWNER, 'successful');
      const seconds = secondsSince(startMs);
      const [requests, writes] = [await fleet.metric('requests_total'), await fleet.metric('changes_total')];
      const { peakRssBytes } = fleet;
      fleet.signal('SIGTERM');
      await fleet.ending;
      return { seconds, requests, writes, peakRssBytes };
    } finally {
      await fleet.kill();
    }
  }

  private async clear(): Promise<void> {
    const { api } = this.hub;
    await api.delete(objectPath(OWNER)).catch(unless(404));
    await inParallel(await this.hub.secrets(ARGO), (secret) => api.delete(objectPath(secret)));
  }
}
