import { fileURLToPath } from 'node:url';
import { beforeAll, expect, it } from 'vitest';
import {
  CATALOG,
  IMAGES,
  LAUNCHER,
  LOCAL,
  SECOND_NAME,
  SURVIVORS,
  type PrunerRecording,
  type PrunerRun,
} from './pruner-experiment.js';
import { SANDBOX_IMAGE } from './real-node.js';
import { runSandboxed } from './sandbox.js';

let real: PrunerRecording;

beforeAll(async () => {
  real = JSON.parse(await runSandboxed(fileURLToPath(new URL('record-pruner.ts', import.meta.url))));
});

const verdictOn = ({ report }: PrunerRun, name: string) =>
  report!.images.find(({ id }) => id === real.ids[name]);
const chosenBy = ({ report }: PrunerRun) => report!.images.filter(({ action }) => action === 'remove');
const survivorIds = () => Object.keys(SURVIVORS).map((name) => real.ids[name]!);

it('brings the launcher back onto the list of a node with over 50 images', () => {
  expect(real.listedBefore).toHaveLength(50);
  expect(real.listedBefore.flat()).not.toContain(LAUNCHER);
  expect(real.runs.toCount).toMatchObject({ code: 0, report: { runtime: { verified: true }, unmet: [] } });
  expect(real.runs.toCount.left).toHaveLength(50);
  expect(real.listedAfter.flat()).toContain(LAUNCHER);
});

it('removes nothing without --confirm or too early, and then just what it planned', () => {
  const { plan, tooYoung, toCount } = real.runs;
  expect([plan.left.length, tooYoung.left.length]).toEqual([IMAGES.length, IMAGES.length]);
  const gone = plan.left.filter((id) => !toCount.left.includes(id));
  expect(
    chosenBy(plan)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(gone.sort());
  for (const id of gone) expect(toCount.log).toContain(`msg="removed image" id=${id}`);
});

it('keeps a local image, and one that is in another repository too', () => {
  expect(verdictOn(real.runs.toCount, LOCAL)).toMatchObject({ action: 'keep', reason: 'local' });
  expect(verdictOn(real.runs.toCount, SECOND_NAME)).toMatchObject({ reason: 'other-repository' });
});

it('keeps the sandbox image while no pod uses it', () => {
  expect(verdictOn(real.runs.beforeAnyPod, SANDBOX_IMAGE)).toMatchObject({
    action: 'keep',
    reason: 'sandbox',
  });
});

it('stops at the disk level as measured', () => {
  expect(real.diskPercentAfter).toBe(real.diskTargetPercent);
  expect(real.runs.toDisk.report!.counts.removed).toBeGreaterThan(0);
});

it('keeps the newest of a repository', () => {
  const { left, report } = real.runs.newest;
  const kept = [...CATALOG, LOCAL, SECOND_NAME].filter((name) => left.includes(real.ids[name]!));
  expect(report!.counts.removed).toBeGreaterThan(0);
  // The two that something else keeps may or may not be among the newest.
  expect(kept.length).toBeGreaterThanOrEqual(30);
  expect(kept.length).toBeLessThanOrEqual(32);
  expect(kept).toEqual(expect.arrayContaining(CATALOG.slice(-28)));
});

it("removes nothing under another node's name", () => {
  expect(real.runs.wrongNode).toMatchObject({ code: 2, left: real.runs.newest.left });
  expect(real.runs.wrongNode.log).toContain('no node real-2');
});

it('is killed in the middle of a pass, and the next run goes on', () => {
  const { wrongNode, killed, runtimeKilled } = real.runs;
  expect(killed.signal).toBe('SIGKILL');
  const gone = wrongNode.left.filter((id) => !killed.left.includes(id));
  expect(gone.length).toBeGreaterThanOrEqual(3);
  for (const id of gone) expect(killed.log).toContain(`msg="removing image" id=${id}`);
  expect(runtimeKilled.left.length).toBeLessThan(killed.left.length);
  expect(runtimeKilled.report!.warnings.join()).not.toMatch(/damaged|first run/);
});

it('stops when the runtime dies, and on an interval goes on when it is back', () => {
  const { runtimeKilled, acrossRestart } = real.runs;
  expect(runtimeKilled).toMatchObject({ code: 2, report: { outcome: 'failed' } });
  expect(acrossRestart.code).toBe(0);
  expect(acrossRestart.log).toMatch(/removed image.*pass failed.*removed image.*pass completed/s);
});

it('never loses an image that is in use, in any run', () => {
  for (const [name, { left }] of Object.entries(real.runs))
    expect(left, name).toEqual(expect.arrayContaining(survivorIds()));
});

it('leaves just those under the harshest policy, and says why', () => {
  const { harshest } = real.runs;
  expect(harshest.left.toSorted()).toEqual(survivorIds().sort());
  const reasons = Object.keys(SURVIVORS).map((name) => [name, verdictOn(harshest, name)?.reason]);
  expect(Object.fromEntries(reasons)).toEqual(SURVIVORS);
});

it('leaves every container running, and a new pod starts', () => {
  for (const name of ['running', 'moved', 'untagged'])
    expect(real.tasks).toMatch(new RegExp(`^${name}\\s+\\d+\\s+RUNNING`, 'm'));
  const states = real.pods.map(({ metadata, status }) => [
    metadata.name,
    status.phase,
    status.containerStatuses[0].restartCount,
  ]);
  expect(states).toEqual([
    ['done', 'Succeeded', 0],
    ['later', 'Running', 0],
    ['vm', 'Running', 0],
    ['waiting', 'Pending', 0],
  ]);
});
