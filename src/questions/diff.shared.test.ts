import { expect, it } from 'vitest';
import { loadSnapshot } from '../hosts/node/load.js';
import { diff, load } from '../index.js';
import { presentDiff } from '../report/present/diff.js';
import { render } from '../report/render.js';
import { captureOf } from '../testing/captures.js';
import { sharedPath } from '../testing/shared.js';

const PROD = sharedPath('cases/shop/prod.kd.gz');
const between = async (old, next) => diff(await load({ sources: [next] }), { old });

it('finds the edit behind each rollout that broke', async () => {
  const { newFindings } = await between(PROD, sharedPath('cases/shop/page.kd.gz'));
  const blamed = newFindings
    .flatMap(({ explainedBy }) => explainedBy)
    .flatMap(({ subject, fields }) => fields.map(({ field }) => `${subject.name} ${field}`));
  expect(blamed.sort()).toEqual([
    'api spec.replicas',
    'grafana spec.template.spec.containers[grafana].image',
    'llm spec.template.spec.tolerations',
  ]);
});

it('names a change to the cause of a finding that an undo does not remove', async () => {
  const result = await between(PROD, sharedPath('cases/shop/page.kd.gz'));
  const text = render(result, presentDiff, 'text', {}).replace(/\s+/g, ' ');
  expect(text).toContain('Deployment policy/kyverno was added, but undoing that');
});

it('blames no change for a zone that went down', async () => {
  const { changes, newFindings } = await between(PROD, sharedPath('cases/shop/zone-down-real.kd.gz'));
  expect(changes.map(({ subject }) => subject.name)).toEqual(['old-team', 'gateway']);
  expect(newFindings[0]).toMatchObject({ rule: 'node-not-ready', undo: 'none' });
});

it.each(['cases/shop/page.kd.gz', 'captures/mg-aws/must-gather.tar.gz'])(
  'finds nothing between %s and a capture of it',
  async (name) => {
    const path = sharedPath(name);
    const { changes, newFindings, goneFindings } = await between(
      path,
      await captureOf(await loadSnapshot([path])),
    );
    expect([changes, newFindings, goneFindings]).toEqual([[], [], []]);
  },
);
