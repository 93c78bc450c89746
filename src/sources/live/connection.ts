import { setMaxListeners } from 'node:events';
import {
  request as plainRequest,
  type Agent,
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from 'node:http';
import { request as secureRequest, type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { InputError, messageOf } from '../../kube/errors.js';
import { SECOND_MS } from '../../kube/time.js';
import { LOG_IN_AGAIN, credentialsOf, dataOrFile, type Credentials } from './credentials.js';
import type { Environment, Target } from './kubeconfig.js';
import { agentFor, hostOf, isLoopback, proxyFor } from './proxy.js';

/** No answer at all. */
export class ConnectionError extends InputError {}

export interface Call {
  readonly method: string;
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string;
  /** For the answer to begin, and then between its parts. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

/** Takes in an answer's body, calling `alive` for each part so that the timeout starts again. */
export type Reader<T> = (response: IncomingMessage, alive: () => void) => Promise<T>;

const CONNECTION_REASONS: readonly [RegExp, string][] = [
  [/ECONNREFUSED/, 'the connection was refused'],
  [/ENOTFOUND|EAI_AGAIN/, 'its name does not resolve'],
  [/E(HOST|NET)UNREACH/, 'there is no route to it'],
  [/ECONNRESET|EPIPE/, 'the connection was dropped'],
  [/wrong version number/i, 'it does not speak TLS'],
];

function connectionError(error: unknown, { server, name }: Target, proxy: URL | undefined): InputError {
  const detail = `${(error as { code?: string }).code ?? ''} ${messageOf(error)}`;
  const cluster = `${server.origin} (context ${name})`;
  if (/alert.*certificate|OSSL_(PEM|X509)|PEM routines/i.test(detail)) {
    return new InputError(`The client certificate for ${cluster} is expired or not valid`, LOG_IN_AGAIN);
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(detail)) {
    return new InputError(
      `The certificate of ${cluster} is not trusted: ${messageOf(error)}`,
      "Check the kubeconfig's certificate-authority, or fetch the kubeconfig again.",
    );
  }
  const reason = CONNECTION_REASONS.find(([pattern]) => pattern.test(detail))?.[1] ?? messageOf(error);
  return new ConnectionError(
    `Cannot reach ${cluster}${proxy ? ` through the proxy ${proxy.host}` : ''}: ${reason}`,
    'Check the context and your network or VPN with kubectl get nodes, or give a file as the source.',
  );
}

export function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const seconds = /^\d+$/.exec(headers['retry-after'] ?? '');
  return seconds ? Number(seconds[0]) * SECOND_MS : undefined;
}

const LOGIN_REFUSED = Symbol();

/** TLS, proxy and login for one cluster. What is sent, and when to try again, is up to its user. */
export class Connection {
  private credentials: Promise<Credentials> | undefined;
  private readonly tls: RequestOptions;
  private readonly closing = new AbortController();

  private constructor(
    readonly target: Target,
    private readonly proxy: URL | undefined,
    private readonly agent: Agent,
  ) {
    const { cluster, server } = target;
    const serverName = cluster['tls-server-name'] || hostOf(server);
    this.tls = {
      ca: dataOrFile(
        cluster['certificate-authority-data'],
        cluster['certificate-authority'],
        'certificate authority',
      ),
      rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
      servername: isIP(serverName) ? undefined : serverName,
      // Through a proxy, Node.js would check an address's certificate against "localhost".
      checkServerIdentity: (_host, certificate) => checkServerIdentity(serverName, certificate),
    };
    setMaxListeners(0, this.closing.signal);
  }

  static async open(target: Target, env: Environment = process.env): Promise<Connection> {
    const proxy = proxyFor(target, env);
    return new Connection(target, proxy, await agentFor(target.server, proxy));
  }

  /** Ends the requests that are under way too. */
  close(): void {
    this.closing.abort();
    this.agent.destroy();
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** `read` gets any answer but 401, after which the login is renewed once. */
  async send<T>(call: Call, read: Reader<T>): Promise<T> {
    for (let renewed = false; ; renewed = true) {
      const login = await this.login();
      const result = await this.exchange<T | typeof LOGIN_REFUSED>(
        call,
        await login.credentials,
        async (response, alive) => {
          if (response.statusCode !== 401) return read(response, alive);
          response.resume();
          return LOGIN_REFUSED;
        },
      );
      if (result !== LOGIN_REFUSED) return result;
      if (renewed) throw this.loginRefused();
      if (this.credentials === login.credentials) this.credentials = undefined;
    }
  }

  /** Requests that run side by side share one run of a login plugin. */
  private async login(): Promise<{ credentials: Promise<Credentials> }> {
    const known = this.credentials;
    const expiresAtMs = await known?.then(
      (each) => each.expiresAtMs,
      () => 0,
    );
    if ((expiresAtMs ?? Infinity) < Date.now() && this.credentials === known) this.credentials = undefined;
    return { credentials: (this.credentials ??= credentialsOf(this.target)) };
  }

  private loginRefused(): InputError {
    const { server, name } = this.target;
    return new InputError(
      `The login for context ${name} has expired or is not valid at ${server.origin}`,
      LOG_IN_AGAIN,
    );
  }

  private headers({ authorization }: Credentials): OutgoingHttpHeaders {
    const { server, user } = this.target;
    const isPrivate = server.protocol === 'https:' || isLoopback(server);
    const headers = {
      accept: 'application/json, */*',
      'user-agent': 'kubedouble',
      authorization: isPrivate ? authorization : undefined,
      'impersonate-user': user.as,
      'impersonate-uid': user['as-uid'],
      'impersonate-group': user['as-groups']?.slice(),
    };
    return Object.fromEntries(Object.entries(headers).filter(([, value]) => value));
  }

  private start({ method, path, headers }: Call, credentials: Credentials): ClientRequest {
    const { server } = this.target;
    const url = `${server.origin}${server.pathname.replace(/\/$/, '')}${path}`;
    return (server.protocol === 'https:' ? secureRequest : plainRequest)(url, {
      ...this.tls,
      cert: credentials.cert,
      key: credentials.key,
      agent: this.agent,
      method,
      headers: { ...this.headers(credentials), ...headers },
    });
  }

  private async exchange<T>(call: Call, credentials: Credentials, read: Reader<T>): Promise<T> {
    const signals = call.signal ? [this.closed, call.signal] : [this.closed];
    let timer: NodeJS.Timeout | undefined;
    let cancel = (): void => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        for (const signal of signals) signal.throwIfAborted();
        const request = this.start(call, credentials);
        const fail = (error: unknown): void => {
          reject(error);
          request.destroy();
        };
        cancel = () => fail(new Error('the request was called off'));
        for (const signal of signals) signal.addEventListener('abort', cancel);
        timer = setTimeout(
          () => fail(new Error(`no answer in ${call.timeoutMs / SECOND_MS} s`)),
          call.timeoutMs,
        );
        request.on('error', reject);
        request.on('response', (response) => read(response, () => timer?.refresh()).then(resolve, fail));
        request.end(call.body);
      });
    } catch (cause) {
      throw cause instanceof InputError ? cause : connectionError(cause, this.target, this.proxy);
    } finally {
      clearTimeout(timer);
      timer = undefined;
      for (const signal of signals) signal.removeEventListener('abort', cancel);
    }
  }
}
