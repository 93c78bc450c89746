import { describe, expect, it } from 'vitest';
import { applyAction } from '../../engine/actions.js';
import { Cluster } from '../../engine/cluster.js';
import { setNodeDown } from '../../engine/kubelet/operations.js';
import { settle } from '../../engine/settle.js';
import { fixTitled } from '../../testing/diagnosis.js';
import { nodes, workload } from '../../testing/objects.js';
import { loadStdin } from '../../testing/files.js';
import { readyPods, recaptured, running, setImage } from '../../testing/running.js';
import { boundClaim, mounting } from '../../testing/storage.js';
import { diagnose } from '../diagnose.js';

const start = (replicas = 1, volume = {}, options?) =>
  running(
    [...nodes(2), ...boundClaim('data', volume)],
    [workload('Deployment', 'web', { replicas }, { requests: { cpu: '1' }, spec: mounting('data') })],
    options,
  );
const afterSettling = (cluster) => (settle(cluster), diagnose(recaptured(cluster)).findings);

it('stays quiet while a volume follows a drained pod', () => {
  const cluster = start(1, {}, { durations: { podStartMs: 1000, podStopMs: 25_000 } });
  applyAction(cluster, { type: 'drain', node: readyPods(cluster)[0].spec.nodeName, options: {} });
  cluster.run({ forMs: 10_000 });
  expect(cluster.trace.some(({ reason }) => reason === 'FailedAttachVolume')).toBe(true);
  expect(diagnose(recaptured(cluster), { rules: ['volume-held'] }).findings).toEqual([]);
});

describe('names the pod and node that hold the volume', () => {
  it.each(['ReadWriteOnce', 'ReadWriteOncePod'])('in a rollout with %s, and proves Recreate', (mode) => {
    const cluster = start(1, { accessModes: [mode] });
    const [old] = readyPods(cluster);
    setImage(cluster, 'Deployment', 'web', 'app:2');
    const findings = afterSettling(cluster);
    expect(findings).toMatchObject([
      { rootCause: { code: 'volume-held-elsewhere', subject: { name: 'web' } } },
    ]);
    for (const word of [old.metadata.name, old.spec.nodeName, mode])
      expect(findings[0].summary).toContain(word);
    expect(fixTitled(findings[0], /Recreate strategy$/).proof.verdict).toBe('resolves');
  });

  it('among replicas, where Recreate alone would not do', () => {
    const [finding] = afterSettling(start(2));
    expect(fixTitled(finding, /Recreate strategy, with one replica/).proof.verdict).toBe('resolves');
  });

  it('among replicas in mid-rollout, where the controller would not scale under Recreate', () => {
    const cluster = start(2);
    setImage(cluster, 'Deployment', 'web', 'app:2');
    const titles = afterSettling(cluster).flatMap(({ fixes }) =>
      fixes.filter(({ proof }) => proof.verdict === 'resolves').map(({ title }) => title),
    );
    expect(titles).toContain('Switch Deployment default/web to maxSurge: 0, with one replica');
    expect(titles.join()).not.toContain('Recreate');
  });

  it('on a dead node, in one finding with that node', () => {
    const cluster = start();
    setNodeDown(cluster, readyPods(cluster)[0].spec.nodeName);
    const findings = afterSettling(cluster);
    expect(findings).toMatchObject([{ rootCause: { subject: { kind: 'Node' } } }]);
    expect(fixTitled(findings[0], /out of service/).proof.verdict).toMatch(/resolves|improves/);
  });

  it('from the message alone, with a fix that is not run', async () => {
    const text =
      'Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) wiki-7d9c8b6f54-x2k4m';
    const [finding] = diagnose(Cluster.from(await loadStdin(text))).findings;
    expect(finding.summary).toContain('pod wiki-7d9c8b6f54-x2k4m holds its volume on another node');
    expect(fixTitled(finding, /wiki to the Recreate strategy/).proof.verdict).toBe('not-run');
  });
});
