import jsYaml from 'js-yaml';
import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../src/kube/errors.js';
import { textAt, type Json } from '../../src/kube/json.js';
import { KINDS, type KnownKind } from '../../src/kube/kinds.js';
import { clusterObjects } from './cluster.js';
import type { ClusterSize } from './plan.js';

const BATCH_CHARACTERS = 2 ** 20;
const PODS_PER_NODE = 30;
const SAMPLE: ClusterSize = { nodes: 30, pods: 900, replicas: 2 };

/** One compact list, with its keys in kubectl's order. */
export function writeJsonList(path: string, size: ClusterSize): void {
  const file = openSync(path, 'w');
  try {
    let batch = '{"apiVersion":"v1","items":[';
    let separator = '';
    for (const object of clusterObjects(size)) {
      batch += separator + JSON.stringify(object);
      separator = ',';
      if (batch.length < BATCH_CHARACTERS) continue;
      writeFileSync(file, batch);
      batch = '';
    }
    writeFileSync(file, `${batch}],"kind":"List","metadata":{"resourceVersion":""}}\n`);
  } finally {
    closeSync(file);
  }
}

function yamlOf(value: unknown): string {
  return jsYaml.dump(value, {
    noArrayIndent: true,
    noRefs: true,
    sortKeys: true,
    lineWidth: -1,
    quotingType: '"',
  });
}

function pathOf(object: Json): { path: string; isList: boolean } {
  const { plural, apiVersion } = KINDS[object.kind as KnownKind];
  const group = apiVersion.includes('/') ? dirname(apiVersion) : 'core';
  const [name, namespace] = ['name', 'namespace'].map((key) => textAt(object, 'metadata', key));
  if (namespace) return { path: `namespaces/${namespace}/${group}/${plural}.yaml`, isList: true };
  const folder =
    object.kind === 'Namespace' ? `namespaces/${name}` : `cluster-scoped-resources/${group}/${plural}`;
  return { path: `${folder}/${name}.yaml`, isList: false };
}

/** Pods are in each namespace's list only, so a reader has no second copy to skip. Gives those lists' paths. */
export function writeMustGather(folder: string, size: ClusterSize): string[] {
  mkdirSync(folder, { recursive: true });
  if (readdirSync(folder).length > 0) throw new InputError(`${folder} is not empty`);
  const root = join(folder, 'must-gather-image');
  const listEnds = new Map<string, string>();
  for (const object of clusterObjects(size)) {
    const { path: inner, isList } = pathOf(object);
    const path = join(root, inner);
    if (!listEnds.has(path)) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, isList ? `---\napiVersion: ${object.apiVersion as string}\nitems:\n` : '---\n');
      listEnds.set(
        path,
        isList ? `kind: ${object.kind as string}List\nmetadata:\n  resourceVersion: "1"\n` : '',
      );
    }
    appendFileSync(path, yamlOf(isList ? [object] : object));
  }
  for (const [path, end] of listEnds) appendFileSync(path, end);
  return [...listEnds.keys()].filter((path) => path.endsWith('pods.yaml'));
}

/** The cluster whose pods take about this much YAML. */
export function sizeForPodYaml(megabytes: number, rest: Partial<ClusterSize> = {}): ClusterSize {
  const sample = [...clusterObjects(SAMPLE)].filter(({ kind }) => kind === 'Pod');
  const pods = Math.ceil((megabytes * 1e6 * sample.length) / yamlOf(sample).length);
  return { ...rest, nodes: Math.ceil(pods / PODS_PER_NODE), pods };
}
