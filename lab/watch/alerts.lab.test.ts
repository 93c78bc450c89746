import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { RULES } from '../../src/rules/registry.js';
import { runCommand } from '../processes.js';
import { ALERTS_FILE, installPromtool } from './prometheus.js';

test.each([
  ['check', ALERTS_FILE],
  ['test', fileURLToPath(new URL('alert-cases.yaml', import.meta.url))],
])('promtool %s rules passes', async (verb, file) => {
  const { code, stdout, stderr } = await runCommand(await installPromtool(), [verb, 'rules', file]);
  expect(code, stdout + stderr).toBe(0);
});

test('every runbook link leads to a page, and to a heading on it', () => {
  const links = [...readFileSync(ALERTS_FILE, 'utf8').matchAll(/runbook_url: (.+)/g)].flatMap(([, link]) =>
    RULES.map(({ name }) => link!.replace('{{ $labels.rule }}', name)),
  );
  expect(links.length).toBeGreaterThan(0);
  for (const [path, anchor] of [...new Set(links)].map((link) => link.split('#'))) {
    const headings = readFileSync(path!, 'utf8')
      .toLowerCase()
      .match(/(?<=^#+ ).*/gm)!;
    if (anchor) expect(headings.map((heading) => heading.replaceAll(' ', '-'))).toContain(anchor);
  }
});
