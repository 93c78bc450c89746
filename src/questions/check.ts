import * as z from 'zod/mini';
import { checkRelease } from '../diagnosis/check/check-release.js';
import type { RunOptions } from '../diagnosis/run-rules.js';
import { InputError } from '../kube/errors.js';
import { SECOND_MS } from '../kube/time.js';
import { presentCheck } from '../report/present/check.js';
import { sarifOf } from '../report/sarif.js';
import { chosenRules } from '../rules/diagnose.js';
import { NO_EXTERNAL_ADMISSION, withoutExternalAdmission } from '../scenarios/check/old-captures.js';
import { droppedBy, itemsOf, requireObjects } from '../scenarios/check/release.js';
import { OPERATIONS } from '../scenarios/check/run-release.js';
import { withDropped } from '../scenarios/check/writer.js';
import { inSeveralOrders } from '../scenarios/races.js';
import type { Manifest } from '../sources/documents.js';
import { optional, required } from './options/option.js';
import { manifest, namespace, text, texts, toggle } from './options/values.js';
import { defineQuestion } from './question.js';

/** Helm starts a template's path with the name of its chart. */
function inChart(each: Manifest, chart: string | undefined): Manifest {
  return chart && each.template
    ? { ...each, chartFile: each.template.replace(/^[^/]+/, () => chart.replace(/[\\/]+$/, '')) }
    : each;
}

export const question = defineQuestion({
  input: z.strictObject({
    manifests: required(z.array(manifest), 'the rendered release: objects, files or folders', {
      usage: '-f, --filename <file...>',
      help: 'the rendered release: files, folders, or - for standard input',
    }),
    previous: optional(
      z.array(manifest),
      "the last release's manifests, whose other objects are deleted",
      '--previous <file>',
    ),
    namespace,
    createNamespace: optional(toggle, "make the release's namespace if it is missing", '--create-namespace'),
    operation: optional(
      z.enum(OPERATIONS),
      'which hooks run (default: upgrade if the cluster has any of the release)',
      '--operation <name>',
    ),
    chart: optional(text, "the chart's folder, so that problems point at its templates", '--chart <dir>'),
    ignore: optional(texts, 'leave these rules out', { usage: '--ignore <names>', commas: true }),
  }),
  examples: [
    'check -f - -n shop --from prod.kd.gz',
    'check -f rendered.yaml --previous released.yaml --from prod.kd.gz -o markdown',
  ],
  failsOn: 'change',
  useWhen:
    'Use it before whole manifests or a rendered chart are deployed, to learn whether they are admitted, roll out and break anything.',
  withoutFiles: {
    manifests: 'the rendered release',
    chart: "the chart's name, to put before the paths of its templates",
  },
  present: presentCheck,
  sarif: sarifOf,

  async run(input, recipe) {
    const { operation, createNamespace, chart, namespace = recipe.input.namespace } = input;
    const { warn, progress } = recipe.host;
    const rules = chosenRules({ ignore: input.ignore });
    const manifests = await recipe.readAll(input.manifests, 'manifests');
    const earlier = await recipe.readAll(input.previous ?? [], 'previous');
    if (manifests.length === 0) throw new InputError('check: there are no manifests');
    requireObjects([...manifests, ...earlier]);
    await recipe.changes();
    const source = await recipe.snapshot();
    const { objects, capturedAtMs, sourceKinds } = source;
    const trusted = withoutExternalAdmission(source);
    const home = namespace ?? manifests.find(({ release }) => release?.namespace)?.release?.namespace;
    const items = itemsOf(
      manifests.map((each) => inChart(each, chart)),
      objects,
      home,
    );
    const previous = itemsOf(
      earlier.map((each) => inChart(each, chart)),
      objects,
      home,
    );
    const cluster = await recipe.build({
      running: true,
      amend: (snapshot) => withDropped(trusted ?? snapshot, droppedBy(items, previous)),
    });
    const release = {
      items,
      previous,
      operation,
      createNamespace,
      condition: trusted && NO_EXTERNAL_ADMISSION,
    };
    const options: RunOptions = { onProgress: progress, onFault: ({ what }) => warn(`not checked: ${what}`) };
    const { mayRace, ...check } = inSeveralOrders(
      cluster,
      (each) => checkRelease(each, release, rules, each === cluster ? options : { withoutFixes: true }),
      (first) => first.mayRace(),
    );
    const isLive = !!recipe.input.live && !recipe.input.sources && sourceKinds.includes('live');
    const captureAgeSeconds =
      capturedAtMs === null || isLive
        ? null
        : Math.max(0, Math.round((Date.now() - capturedAtMs) / SECOND_MS));
    return { cluster, answer: { ...check, captureAgeSeconds } };
  },
});
