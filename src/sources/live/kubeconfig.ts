import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { InputError } from '../../kube/errors.js';
import { flag, list, map, orElse, record, required, section, text, type Infer } from '../../kube/shape.js';
import { listOf } from '../../kube/wording.js';
import { asUtf8, bytesOf, textOf } from '../bytes.js';
import { plainReason } from '../files/disk.js';
import { parseYaml } from '../formats/yaml.js';
import type { LoadOptions } from '../options.js';

const exec = record({
  command: required(text),
  args: list(text),
  env: list(record({ name: required(text), value: orElse(text, '') })),
  apiVersion: text,
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});
const cluster = section({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
});
const user = section({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': list(text),
  'auth-provider': record({ name: text, config: map(text) }),
  exec,
});
const name = required(text);
const kubeconfig = record({
  'current-context': text,
  contexts: list(record({ name, context: section({ cluster: text, user: text, namespace: text }) })),
  clusters: list(record({ name, cluster })),
  users: list(record({ name, user })),
});

export type ExecPlugin = Infer<typeof exec>;
type Kubeconfig = Infer<typeof kubeconfig>;
export type Environment = Readonly<Record<string, string | undefined>>;

/** One context, with every path in it made absolute. */
export interface Target {
  readonly name: string;
  readonly namespace: string;
  readonly server: URL;
  readonly cluster: Infer<typeof cluster>;
  readonly user: Infer<typeof user>;
}

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

export function readSettingFile(path: string, what: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new InputError(`Cannot read the ${what} ${path}: ${plainReason(error)}`, 'Check the path.');
  }
}

/** A relative path in a kubeconfig starts at that file's folder. */
function withAbsolutePaths<T extends Record<string, unknown>>(settings: T, folder: string): T {
  const result: Record<string, unknown> = { ...settings };
  for (const field of PATH_FIELDS) if (result[field]) result[field] = resolve(folder, String(result[field]));
  const plugin = result.exec as ExecPlugin | undefined;
  if (plugin && /[/\\]/.test(plugin.command))
    result.exec = { ...plugin, command: resolve(folder, plugin.command) };
  return result as T;
}

function readKubeconfig(path: string): Kubeconfig {
  const content = textOf(asUtf8(bytesOf(readSettingFile(path, 'kubeconfig'))));
  try {
    const config = kubeconfig.read(parseYaml(content) ?? {}, new Map());
    const folder = dirname(path);
    return {
      ...config,
      clusters: config.clusters?.map((each) => ({
        ...each,
        cluster: withAbsolutePaths(each.cluster, folder),
      })),
      users: config.users?.map((each) => ({ ...each, user: withAbsolutePaths(each.user, folder) })),
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `${path} is not a valid kubeconfig: ${error.message}`,
      'Check it with kubectl config view.',
    );
  }
}

function serverOf(address: string, context: string): URL {
  const withScheme = /^\w+:\/\//.test(address) ? address : `https://${address}`;
  if (/^https?:/.test(withScheme) && URL.canParse(withScheme)) return new URL(withScheme);
  throw new InputError(
    `Context ${context} has no usable server address`,
    'Check it with kubectl config view.',
  );
}

export function inCluster(env: Environment, folder = SERVICE_ACCOUNT_FOLDER): Target | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host || !existsSync(join(folder, 'token'))) return undefined;
  const namespaceFile = join(folder, 'namespace');
  return {
    name: 'in-cluster',
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : 'default',
    server: serverOf(`${host.includes(':') ? `[${host}]` : host}:${port}`, 'in-cluster'),
    cluster: { 'certificate-authority': join(folder, 'ca.crt') },
    user: { tokenFile: join(folder, 'token') },
  };
}

function targetIn(configs: readonly Kubeconfig[], contextName: string): Target {
  const contexts = configs.flatMap((config) => config.contexts ?? []);
  const context = contexts.find((each) => each.name === contextName)?.context;
  if (!context) {
    const known = [...new Set(contexts.map((each) => each.name))];
    const hint =
      known.length > 0 ? `Choose one with --context: ${listOf(known)}.` : 'Give one with --kubeconfig.';
    throw new InputError(`The kubeconfig has no context called ${contextName}`, hint);
  }
  const { cluster = {} } =
    configs.flatMap((config) => config.clusters ?? []).find((each) => each.name === context.cluster) ?? {};
  const { user = {} } =
    configs.flatMap((config) => config.users ?? []).find((each) => each.name === context.user) ?? {};
  const server = serverOf(cluster.server ?? '', contextName);
  return { name: contextName, namespace: context.namespace || 'default', server, cluster, user };
}

/** Nothing names a cluster. A command that takes no other source words that for itself, from `lack`. */
export class NoClusterError extends InputError {
  constructor(readonly lack: string) {
    super(
      `No source was given, and ${lack}`,
      'Give a file, folder or archive, or choose a cluster with --kubeconfig and --context.',
    );
  }
}

/** The cluster that kubectl would talk to. Among the files of `KUBECONFIG`, the first to set a thing wins. */
export function findTarget(
  options: Pick<LoadOptions, 'kubeconfig' | 'context'>,
  env: Environment = process.env,
  serviceAccountFolder = SERVICE_ACCOUNT_FOLDER,
): Target {
  const usual = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  if (usual.length === 0) usual.push(join(env.HOME ?? homedir(), '.kube', 'config'));
  const paths = options.kubeconfig ? [options.kubeconfig] : usual.filter((path) => existsSync(path));
  const configs = paths.map(readKubeconfig);
  const contextName = options.context || configs.map((config) => config['current-context']).find(Boolean);
  if (contextName) return targetIn(configs, contextName);
  const account = options.kubeconfig ? undefined : inCluster(env, serviceAccountFolder);
  if (account) return account;
  const lack =
    paths.length > 0
      ? `${listOf(paths)} sets no current context`
      : `there is no kubeconfig at ${listOf(usual)}`;
  throw new NoClusterError(lack);
}
