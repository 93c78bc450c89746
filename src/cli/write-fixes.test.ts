import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { diagnose } from '../rules/diagnose.js';
import { folderOf } from '../testing/files.js';
import { clusterOf, node, pod } from '../testing/objects.js';
import { writeFixes } from './write-fixes.js';

const findingsFor = (name: string) =>
  diagnose(clusterOf([node('n'), pod(name, { namespace: name, requests: { cpu: '9' } })])).findings;
const pathsIn = (folder: string) => readdirSync(folder, { recursive: true, encoding: 'utf8' });

it.each(['../../canary', '..', '..\\..\\canary', 'a\0b', '__proto__', 'x'.repeat(5000)])(
  'keeps within its folder whatever an object is named: %#',
  async (name) => {
    const root = folderOf({ canary: 'untouched' });
    expect(await writeFixes(join(root, 'fixes'), findingsFor(name))).toBeGreaterThan(0);
    const strays = pathsIn(root).filter((path) => !/^fixes(\/[a-z\d-]+){0,2}(\/\w+\.(sh|yaml))?$/.test(path));
    expect(strays).toEqual(['canary']);
    expect(readFileSync(join(root, 'canary'), 'utf8')).toBe('untouched');
  },
);

it('writes through no link that it finds there, and keeps what a script saved', async () => {
  const [fixes, outside, findings] = [folderOf(), folderOf({ canary: 'untouched' }), findingsFor('web')];
  await writeFixes(fixes, findings);
  const script = join(
    fixes,
    pathsIn(fixes).find((path) => path.endsWith('apply.sh'))!,
  );
  const saved = join(dirname(script), 'saved.yaml');
  writeFileSync(saved, 'kept');
  rmSync(script);
  symlinkSync(join(outside, 'canary'), script);
  await writeFixes(fixes, findings);
  expect(readFileSync(script, 'utf8')).toContain('#!/bin/sh');
  expect(readFileSync(saved, 'utf8')).toBe('kept');

  rmSync(dirname(script), { recursive: true });
  symlinkSync(outside, dirname(script));
  await expect(writeFixes(fixes, findings)).rejects.toThrow('is a link or a file');
  expect(pathsIn(outside)).toEqual(['canary']);
  expect(readFileSync(join(outside, 'canary'), 'utf8')).toBe('untouched');
  expect(readdirSync(fixes)).toEqual([findings[0]!.id]);
});

it('says so if its folder is a file', async () => {
  const file = join(folderOf({ fixes: 'text' }), 'fixes');
  await expect(writeFixes(file, findingsFor('web'))).rejects.toThrow('it is a file');
});
