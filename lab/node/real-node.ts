import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../api-client.js';
import { NEWEST_LAB_VERSION } from '../binaries.js';
import { startControlPlane, type ControlPlane } from '../control-plane.js';
import { startDaemon, waitFor, type Daemon } from '../processes.js';
import { imageArchive, type LabImage } from './image-archive.js';
import { installKubelet } from './sandbox.js';

export const NODE_NAME = 'real-1';
export const SANDBOX_IMAGE = 'localhost/pause:1';

const HOME = '/run/kubedouble';
const IMAGE_DISK = join(HOME, 'images');
export const SOCKET = join(HOME, 'containerd.sock');
/** What the kubelet wants. It sees these copies, so it leaves the host's own alone. */
const KERNEL_SETTINGS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1000000,
  'kernel/keys/root_maxbytes': 25000000,
};

function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
}

function write(name: string, text: string): string {
  writeFileSync(join(HOME, name), text);
  return join(HOME, name);
}

/** Hides the host's folders from the kubelet and containerd, and gives images a small disk of their own. */
function isolate(imageDiskBytes: number): void {
  if (process.ppid !== 1) throw new Error('A real node must be started through runSandboxed.');
  run('ip', 'link', 'set', 'lo', 'up');
  for (const path of ['/run', '/var/lib', '/var/log', '/tmp']) run('mount', '-t', 'tmpfs', 'tmpfs', path);
  for (const folder of [IMAGE_DISK, join(HOME, 'cni')]) mkdirSync(folder, { recursive: true });
  run('mount', '-t', 'tmpfs', '-o', `size=${imageDiskBytes}`, 'images', IMAGE_DISK);
  for (const [name, value] of Object.entries(KERNEL_SETTINGS))
    run('mount', '--bind', write(name.replaceAll('/', '.'), `${value}\n`), `/proc/sys/${name}`);
}

function containerdConfig(): string {
  return `version = 2
root = "${IMAGE_DISK}/containerd"
state = "${HOME}/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "${SOCKET}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${SANDBOX_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "${HOME}/cni"
`;
}

/** A real kubelet on containerd, with its own API server. It works only inside `runSandboxed`. */
export class RealNode {
  private readonly daemons: Daemon[] = [];
  private runtime: Daemon | undefined;

  private constructor(
    readonly plane: ControlPlane,
    private readonly cgroup: string,
  ) {}

  /** Starts all but the kubelet, so that images can be there before it. */
  static async prepare(cgroup: string, imageDiskBytes: number): Promise<RealNode> {
    isolate(imageDiskBytes);
    const node = new RealNode(await startControlPlane({ version: NEWEST_LAB_VERSION }), cgroup);
    write(
      'cni/10-lo.conflist',
      JSON.stringify({ cniVersion: '0.3.1', name: 'lo', plugins: [{ type: 'loopback' }] }),
    );
    await node.startRuntime();
    return node;
  }

  async startRuntime(): Promise<void> {
    let isServing = false;
    const flags = ['--config', write('containerd.toml', containerdConfig())];
    // CRI's streaming server starts once it has recovered its containers.
    this.runtime = startDaemon('containerd', flags, (line) => {
      isServing ||= line.includes('Start streaming server');
    });
    this.daemons.push(this.runtime);
    await this.until('containerd', () => isServing && existsSync(SOCKET));
  }

  /** With SIGKILL. Its containers run on. */
  async killRuntime(): Promise<void> {
    await this.daemons.splice(this.daemons.indexOf(this.runtime!), 1)[0]!.stop();
  }

  async startKubelet(settings: Json, onLogLine: (line: string) => void): Promise<void> {
    const config = {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      address: '127.0.0.1',
      containerRuntimeEndpoint: `unix://${SOCKET}`,
      cgroupDriver: 'cgroupfs',
      cgroupRoot: this.cgroup,
      failSwapOn: false,
      makeIPTablesUtilChains: false,
      volumePluginDir: join(HOME, 'volume-plugins'),
      ...settings,
    };
    const flags = [
      `--config=${write('kubelet.json', JSON.stringify(config))}`,
      `--kubeconfig=${this.plane.kubeconfig}`,
      `--hostname-override=${NODE_NAME}`,
      '--vmodule=image_gc_manager=5',
    ];
    this.daemons.push(startDaemon(await installKubelet(), flags, onLogLine));
    const isReady = ({ type, status }: Json): boolean => type === 'Ready' && status === 'True';
    await this.until('the node', async () => {
      const [node] = await this.plane.api.list('/api/v1/nodes');
      return node?.['status'].conditions.some(isReady);
    });
  }

  ctr(...args: string[]): string {
    return run('ctr', '--address', SOCKET, '--namespace', 'k8s.io', ...args);
  }

  async importImages(images: readonly LabImage[]): Promise<void> {
    const path = join(HOME, 'images.tar');
    writeFileSync(path, await imageArchive(images));
    this.ctr('images', 'import', path);
  }

  /** Starts a container that the kubelet cannot see. */
  runOutsideKubelet(image: string, name: string): void {
    this.ctr('run', '--detach', '--null-io', '--cgroup', `${this.cgroup}/${name}`, image, name);
  }

  disk(): { capacityBytes: number; usedBytes: number } {
    const { bsize, blocks, bavail } = statfsSync(IMAGE_DISK);
    return { capacityBytes: blocks * bsize, usedBytes: (blocks - bavail) * bsize };
  }

  /** Adds to what is not images until the disk is this full. */
  fillDisk(percent: number): void {
    const { capacityBytes, usedBytes } = this.disk();
    const missingBytes = Math.floor((capacityBytes * percent) / 100) - usedBytes;
    run('fallocate', '--length', String(missingBytes), join(IMAGE_DISK, `filler-${usedBytes}`));
  }

  async until(what: string, check: () => unknown, timeoutMs = 120_000): Promise<void> {
    const alive = (): unknown => (this.daemons.forEach((daemon) => daemon.assertRunning()), check());
    try {
      await waitFor(what, alive, { timeoutMs, intervalMs: 250 });
    } catch (cause) {
      throw new Error(this.daemons.map((daemon) => daemon.recentLog()).join('\n'), { cause });
    }
  }
}
