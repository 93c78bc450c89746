import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../api-client.js';
import { installTool, labDirectory } from '../binaries.js';
import { CHART } from '../chart/helm.js';
import { freePorts, runCommand, scratchDirectory, startDaemon, waitFor } from '../processes.js';

export const ALERTS_FILE = join(CHART, 'files', 'alerts.yaml');

export interface Alert {
  readonly state: 'pending' | 'firing';
  readonly labels: Record<string, string>;
  readonly annotations: Record<string, string>;
}

export interface Prometheus {
  alerts(): Promise<Alert[]>;
  /** The values of an instant query. */
  query(expression: string): Promise<number[]>;
  stop(): Promise<void>;
}

/** conda-forge's Prometheus comes without promtool, so that is unpacked from Debian's package. Nothing is installed. */
export async function installPromtool(): Promise<string> {
  const path = join(labDirectory(), 'promtool');
  if (existsSync(path)) return path;
  if ((await runCommand('sh', ['-c', 'command -v promtool'])).code === 0) return 'promtool';
  const scratch = scratchDirectory();
  const run = async (...command: string[]): Promise<void> => {
    const { code, stderr } = await runCommand('env', ['-C', scratch.path, ...command]);
    if (code !== 0) throw new Error(`Put promtool on the PATH: ${command.join(' ')} failed.\n${stderr}`);
  };
  try {
    // Debian 13 has a package for promtool alone.
    const download = (): Promise<void> =>
      run('apt-get', 'download', 'promtool').catch(() => run('apt-get', 'download', 'prometheus'));
    await download().catch(() => run('apt-get', 'update', '-qq').then(download));
    await run('dpkg-deb', '--extract', readdirSync(scratch.path)[0]!, 'files');
    mkdirSync(labDirectory(), { recursive: true });
    await run('cp', 'files/usr/bin/promtool', `${path}.part`);
    renameSync(`${path}.part`, path);
    return path;
  } finally {
    scratch.remove();
  }
}

/** A real Prometheus on loopback, which scrapes one target and evaluates these rules twice a second. */
export async function startPrometheus(targetUrl: string, rules: string): Promise<Prometheus> {
  const program = await installTool('prometheus', 'prometheus');
  const scratch = scratchDirectory();
  const config = {
    global: { scrape_interval: '500ms', evaluation_interval: '500ms' },
    rule_files: ['rules.yaml'],
    scrape_configs: [{ job_name: 'kubedouble', static_configs: [{ targets: [new URL(targetUrl).host] }] }],
  };
  writeFileSync(join(scratch.path, 'rules.yaml'), rules);
  writeFileSync(join(scratch.path, 'config.yaml'), JSON.stringify(config));
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const daemon = startDaemon(program, [
    `--config.file=${join(scratch.path, 'config.yaml')}`,
    `--storage.tsdb.path=${join(scratch.path, 'data')}`,
    `--web.listen-address=${address}`,
  ]);
  await waitFor('Prometheus', () => {
    daemon.assertRunning();
    return fetch(`http://${address}/-/ready`).then(
      ({ ok }) => ok,
      () => false,
    );
  });
  const ask = async (path: string): Promise<Json> =>
    ((await (await fetch(`http://${address}/api/v1/${path}`)).json()) as Json).data;
  return {
    alerts: async () => (await ask('alerts')).alerts,
    query: async (expression) =>
      (await ask(`query?query=${encodeURIComponent(expression)}`)).result.map(({ value }: Json) =>
        Number(value[1]),
      ),
    async stop() {
      await daemon.stop();
      scratch.remove();
    },
  };
}
