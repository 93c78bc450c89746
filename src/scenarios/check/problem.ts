import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { stepsOf } from '../../kube/field-paths.js';
import type { ObjectRef } from '../../kube/reference.js';
import type { Manifest } from '../../sources/documents.js';
import type { Severity } from '../severity.js';
import type { Item } from './release.js';

/** What a problem can be. Users script against these, and each text is that of its rule in SARIF. */
export const PROBLEM_TYPES = {
  'unknown-field': 'The kind has no field of this name',
  'api-not-served': 'The cluster does not serve this kind in this version',
  invalid: 'The API server refuses the object as it is written',
  denied: 'Admission refuses the object',
  duplicate: 'The release has the same object twice, or two objects in one document',
  'hook-failed': 'A hook does not succeed, which stops the release',
  'hook-broken': 'A hook is misspelt, or would be refused when its turn comes',
  'rollout-held': 'A workload takes the change, and its pods do not',
  'rollout-stalls': 'A rollout never finishes',
  'replicas-reset': 'A workload loses its replicas field, and falls to one pod',
  'workload-harmed': 'A workload or a Service ends worse off',
  'restart-fails': 'A workload keeps running, and can no longer replace a pod',
  'reference-broken': 'An object names another that is not there',
  'deletes-others': 'A Namespace or a definition is dropped, and takes other objects with it',
  'pods-preempted': 'Pods of another workload are preempted',
  finding: 'The change brings a finding that the cluster did not have',
} as const;

export interface Location {
  /** `stdin` for standard input. */
  readonly source: string;
  /** Of the field, or else of the nearest one above it that the manifest has. */
  readonly line: number | null;
  readonly field: string | null;
  /** What Helm's `# Source:` line names. */
  readonly template: string | null;
  /** That template's path, if the chart's folder was given. */
  readonly chartFile: string | null;
}

export interface Problem {
  readonly type: keyof typeof PROBLEM_TYPES;
  /** `info` does not fail the check. */
  readonly severity: Severity;
  readonly subject: ObjectRef;
  readonly message: string;
  /** What to write instead. */
  readonly suggestion: string;
  readonly location: Location;
  /** The id of the finding that tells more. */
  readonly finding: string | null;
}

function linesDownTo(text: string, field: string): number {
  const lineCounter = new LineCounter();
  const { contents } = parseDocument(text, { lineCounter, uniqueKeys: false, logLevel: 'silent' });
  // An item of a List starts with its dash.
  let node: unknown = isSeq(contents) ? contents.items[0] : contents;
  let offset = 0;
  for (const step of stepsOf(field)) {
    const pair = isMap(node)
      ? node.items.findLast(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    const mark = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(mark)) break;
    offset = mark.range?.[0] ?? offset;
    node = pair ? pair.value : mark;
  }
  return Math.max(0, lineCounter.linePos(offset).line - 1);
}

export function locate({ origin, text, template, chartFile }: Manifest, field?: string): Location {
  const { source, line } = origin;
  const below = text && field ? linesDownTo(text, field) : 0;
  return {
    source,
    line: line === null ? null : line + below,
    field: field || null,
    template: template ?? null,
    chartFile: chartFile ?? null,
  };
}

export interface Complaint extends Pick<Problem, 'type' | 'message' | 'suggestion'> {
  readonly field?: string;
  readonly severity?: Severity;
}

export function problemIn(
  item: Item,
  { type, severity = 'critical', message, suggestion, field }: Complaint,
): Problem {
  const location = locate(item.manifest, field);
  return { type, severity, subject: item.ref, message, suggestion, location, finding: null };
}
