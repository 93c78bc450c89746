import { isJson, jsonIn, listAt, textAt, type Json } from '../../../kube/json.js';
import { groupOf, type KindInfo } from '../../../kube/kinds.js';
import { textOf, type Bytes } from '../../../sources/bytes.js';
import { json } from '../../../sources/formats/json.js';
import { LIMITS } from '../../../sources/limits.js';
import { ApiError, hasStatus, readPages, type Paging } from './answers.js';
import { ConnectionError, explain, type Answer, type ReadOnlyClient } from './client.js';

const RESTARTS = 3;
/** With no other type to fall back on, a server that has no tables refuses. */
export const AS_TABLE = 'application/json;as=Table;v=v1;g=meta.k8s.io';
export const NO_OBJECTS = 'includeObject=None';

export function jsonOf({ status, body }: Answer): Json | undefined {
  return status === 200 && body.size <= LIMITS.objectBytes ? jsonIn(textOf(body)) : undefined;
}

/** The API versions to try for a resource, best first. `groups` is the answer to `/apis`, if there was one. */
export function versionsOf({ apiVersion }: KindInfo, groups: Json | undefined): string[] {
  const group = groupOf(apiVersion);
  if (group === '') return [apiVersion];
  if (!groups) return [apiVersion, `${group}/v1beta1`];
  const served = listAt(
    listAt(groups, 'groups').find(({ name }) => name === group),
    'versions',
  );
  const versions = served.flatMap((each) => textAt(each, 'groupVersion') ?? []);
  return versions.includes(apiVersion) ? [...new Set([apiVersion, ...versions])] : versions;
}

export function listPath(apiVersion: string, plural: string, namespace?: string): string {
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}${scope}/${plural}`;
}

/** A list without its items, which are parsed later and once. Undefined if the page is not whole. */
function envelopeOf(page: Bytes): Json | undefined {
  const [document] = json.split(page, 1);
  if (!document || document.fault) return undefined;
  const { start, end } = document.list ?? { start: 0, end: 0 };
  try {
    const envelope: unknown = JSON.parse(textOf(page, 0, start) + textOf(page, end));
    return isJson(envelope) ? envelope : undefined;
  } catch {
    return undefined;
  }
}

export interface Failure {
  readonly status: number;
  readonly failure: string;
}

export type Listing = { readonly pages: Bytes[] } | Failure;

export function failureOf(error: unknown): Failure {
  if (error instanceof ApiError) return { status: error.status, failure: error.message };
  if (error instanceof ConnectionError) return { status: 0, failure: error.message };
  throw error;
}

/** All pages of one moment's list, or none: what was read before a 410 may since have been deleted. */
export async function listAll(client: ReadOnlyClient, path: string): Promise<Listing> {
  for (let restarts = 0; ; restarts++) {
    const pages: Bytes[] = [];
    const readPage = async (paging: Paging): Promise<Json | undefined> => {
      // If the list keeps expiring before its last page, it is asked for in one piece.
      const query = restarts < RESTARTS ? `?${new URLSearchParams({ ...paging }).toString()}` : '';
      const answer = await client.get(path + query);
      if (answer.status !== 200) throw new ApiError(answer.status, explain(answer));
      pages.push(answer.body);
      return envelopeOf(answer.body);
    };
    try {
      await readPages(readPage);
      return { pages };
    } catch (error) {
      if (hasStatus(error, 410) && restarts < RESTARTS) continue;
      return failureOf(error);
    }
  }
}

export interface Row {
  readonly name: string;
  /** A Secret's. */
  readonly type?: string;
}

/**
 * The names in one namespace's list. They are asked for as a table without objects, since even metadata can repeat
 * the values, in its last-applied annotation. Such a table has no namespaces, hence one request for each.
 */
export async function listNames(
  client: ReadOnlyClient,
  path: string,
): Promise<{ readonly rows: Row[] } | Failure> {
  const named: Row[] = [];
  try {
    await readPages(async (paging) => {
      const query = new URLSearchParams({ ...paging }).toString();
      const answer = await client.get(`${path}?${query}&${NO_OBJECTS}`, undefined, AS_TABLE);
      if (answer.status !== 200) throw new ApiError(answer.status, explain(answer));
      const table = jsonOf(answer);
      if (table?.kind !== 'Table') return undefined;
      const rows = listAt(table, 'rows');
      for (const { cells } of rows)
        if (Array.isArray(cells)) named.push({ name: String(cells[0]), type: String(cells[1]) });
      return { metadata: table.metadata, items: rows };
    });
    return { rows: named };
  } catch (error) {
    return failureOf(error);
  }
}
