import { randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../kube/errors.js';
import { listOf } from '../kube/wording.js';
import { printable } from '../report/escape.js';
import { renderYaml } from '../report/render.js';
import { describeProof } from '../report/wording.js';
import type { Finding, Fix } from '../rules/finding.js';
import { onEarlyEnd } from '../sources/files/atomic.js';
import { plainReason } from '../sources/files/plain-reason.js';
import { warn } from './output.js';

const MAX_FOLDER_NAME_LENGTH = 48;

/** Titles hold names from the source, so only letters and digits reach a path. */
function folderName(title: string): string {
  return (title.toLowerCase().match(/[a-z0-9]+/g) ?? [])
    .join('-')
    .slice(0, MAX_FOLDER_NAME_LENGTH)
    .replace(/-$/, '');
}

function script(notes: readonly string[], commands: readonly string[]): string {
  const header = notes.map((text) => `# ${printable(text).replace(/\s+/g, ' ')}`);
  return ['#!/bin/sh', ...header, 'set -eu', '', ...commands, ''].join('\n');
}

function filesOf(finding: Finding, fix: Fix): Map<string, string> {
  const notes = [
    `Finding: ${finding.summary}`,
    `Fix: ${fix.title}`,
    ...fix.costs.map((cost) => `Cost: ${cost}`),
    `Proof: ${describeProof(fix.proof)}`,
    ...fix.proof.worse.map((worse) => `Worse: ${worse}`),
    ...fix.proof.assumptions.map((assumption) => `Given: ${assumption}`),
  ];
  const files = new Map([['apply.sh', script(notes, fix.commands)]]);
  if (fix.undo.length > 0) files.set('undo.sh', script([`Undoes: ${fix.title}`], fix.undo));
  if (fix.manifests.length > 0) files.set('manifests.yaml', fix.manifests.map(renderYaml).join('---\n'));
  return files;
}

/** They are not removed: a script that was run there may have saved what its undo needs. */
async function warnOfEarlierFixes(directory: string, written: ReadonlySet<string>): Promise<void> {
  const findings = (await readdir(directory, { withFileTypes: true })).filter(
    (entry) => entry.isDirectory() && /-[0-9a-f]{8}$/.test(entry.name),
  );
  const earlier: string[] = [];
  for (const { name } of findings) {
    const fixes = (await readdir(join(directory, name))).filter((fix) => /^\d+-/.test(fix));
    earlier.push(...fixes.map((fix) => join(directory, name, fix)).filter((path) => !written.has(path)));
  }
  if (earlier.length > 0) warn(`left from an earlier run, and not proved by this one: ${listOf(earlier, 3)}`);
}

/** Gives the folders, relative to `staging`. */
async function stage(staging: string, findings: readonly Finding[]): Promise<string[]> {
  const folders: string[] = [];
  for (const finding of findings) {
    for (const [index, fix] of finding.fixes.entries()) {
      const folder = join(finding.id, `${index + 1}-${folderName(fix.title)}`);
      mkdirSync(join(staging, folder), { recursive: true });
      for (const [name, text] of filesOf(finding, fix)) {
        writeFileSync(join(staging, folder, name), text, { mode: name.endsWith('.sh') ? 0o755 : 0o644 });
      }
      folders.push(folder);
      // A signal is heard here, when no write is under way that could bring the staging folder back.
      await setImmediate();
    }
  }
  return folders;
}

/** Renaming replaces a link and does not follow it, so nothing outside `to` is touched. */
function moveInto(from: string, to: string): void {
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    const existing = entry.isDirectory() ? lstatSync(target, { throwIfNoEntry: false }) : undefined;
    if (!existing) renameSync(source, target);
    else if (existing.isDirectory()) moveInto(source, target);
    else throw new Error(`${target} is a link or a file, where a folder should go`);
  }
}

/**
 * Writes `DIR/FINDING-ID/N-TITLE/` for each alternative, and gives the number of folders. None appears until all
 * are written: half a script would still run.
 */
export async function writeFixes(directory: string, findings: readonly Finding[]): Promise<number> {
  if (existsSync(directory) && !statSync(directory).isDirectory())
    throw new InputError(`cannot write the fixes to ${directory}: it is a file, and not a folder`);
  const staging = join(directory, `.kubedouble-${randomUUID()}.tmp`);
  const remove = (): void => {
    if (existsSync(staging)) rmSync(staging, { recursive: true });
  };
  const callOff = onEarlyEnd(remove);
  try {
    mkdirSync(staging, { recursive: true });
    const folders = await stage(staging, findings);
    moveInto(staging, directory);
    await warnOfEarlierFixes(directory, new Set(folders.map((folder) => join(directory, folder))));
    return folders.length;
  } catch (error) {
    throw new InputError(`cannot write the fixes to ${directory}: ${plainReason(error)}`);
  } finally {
    remove();
    callOff();
  }
}
