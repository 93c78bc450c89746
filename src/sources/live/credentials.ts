import { spawn } from 'node:child_process';
import { InputError } from '../../kube/errors.js';
import { textAt } from '../../kube/json.js';
import { MINUTE_MS, parseTimestamp } from '../../kube/time.js';
import { readSettingFile, type ExecPlugin, type Target } from './kubeconfig.js';

export interface Credentials {
  readonly authorization?: string;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  readonly expiresAtMs?: number;
}

export const LOG_IN_AGAIN =
  "Log in again (oc login, or your provider's command), check it with kubectl get nodes, and retry.";

export function dataOrFile(
  data: string | undefined,
  path: string | undefined,
  what: string,
): Buffer | undefined {
  if (data) return Buffer.from(data, 'base64');
  return path ? readSettingFile(path, what) : undefined;
}

function bearer(token: string | undefined): string | undefined {
  return token ? `Bearer ${token.trim()}` : undefined;
}

function execInfo(plugin: ExecPlugin, { cluster }: Target, interactive: boolean): string {
  const { 'certificate-authority': file, 'certificate-authority-data': data, ...rest } = cluster;
  const authority = dataOrFile(data, file, 'certificate authority')?.toString('base64');
  const about = plugin.provideClusterInfo ? { ...rest, 'certificate-authority-data': authority } : undefined;
  return JSON.stringify({
    apiVersion: plugin.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, cluster: about },
  });
}

/** The plugin keeps the terminal's standard error, where it may ask the user to log in. */
function runPlugin(plugin: ExecPlugin, target: Target): Promise<string> {
  const interactive = plugin.interactiveMode !== 'Never' && process.stdin.isTTY === true;
  const env = {
    ...process.env,
    ...Object.fromEntries(plugin.env?.map(({ name, value }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: execInfo(plugin, target, interactive),
  };
  const subject = `The login plugin ${plugin.command} of context ${target.name}`;
  return new Promise((resolve, reject) => {
    const child = spawn(plugin.command, plugin.args ?? [], {
      env,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => (output += chunk));
    child.on('error', (error: NodeJS.ErrnoException) => {
      const why = error.code === 'ENOENT' ? 'is not installed' : `cannot be run (${error.code})`;
      reject(new InputError(`${subject} ${why}`, plugin.installHint?.trim() ?? 'Install it on the PATH.'));
    });
    child.on('close', (code, signal) => {
      if (code === 0) resolve(output);
      else reject(new InputError(`${subject} failed (${signal ?? `exit code ${code}`})`, LOG_IN_AGAIN));
    });
  });
}

async function fromPlugin(plugin: ExecPlugin, target: Target): Promise<Credentials> {
  const output = await runPlugin(plugin, target);
  let answer: unknown;
  try {
    answer = JSON.parse(output);
  } catch {
    // Reported below, and without the output, which may hold a token.
  }
  const field = (name: string): string | undefined => textAt(answer, 'status', name);
  if (!field('token') && !field('clientKeyData')) {
    throw new InputError(`The login plugin ${plugin.command} gave no credentials`, LOG_IN_AGAIN);
  }
  return {
    authorization: bearer(field('token')),
    cert: field('clientCertificateData'),
    key: field('clientKeyData'),
    expiresAtMs: parseTimestamp(field('expirationTimestamp')),
  };
}

/** Read anew each time, because a token file rotates and a plugin's token expires. */
export async function credentialsOf(target: Target): Promise<Credentials> {
  const { user } = target;
  const cert = dataOrFile(user['client-certificate-data'], user['client-certificate'], 'client certificate');
  const key = dataOrFile(user['client-key-data'], user['client-key'], 'client key');
  const provided = user['auth-provider']?.config;
  const token = user.tokenFile
    ? readSettingFile(user.tokenFile, 'token file').toString()
    : user.token || (provided?.['id-token'] ?? provided?.['access-token']);
  const basic =
    user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  const authorization = bearer(token) ?? (basic || undefined);
  // As in kubectl, credentials that are written down win over a plugin.
  if (user.exec && !authorization && !cert) return fromPlugin(user.exec, target);
  return { authorization, cert, key, expiresAtMs: user.tokenFile ? Date.now() + MINUTE_MS : undefined };
}
