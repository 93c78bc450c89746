import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { loadSnapshot, readManifests } from '../hosts/node/load.js';
import { fileOf, tarOf } from '../testing/files.js';

const map = (name: string): string => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const MAP = map('a');
const PROMPTS = ['me@box:~/shop$ ', '[root@box ~]# ', 'PS C:\\Users\\me> ', '(venv) me@box shop % ', '$ '];

describe('a manifest that went through a screen', () => {
  it.each([
    [':1: this line has a terminal', MAP.replace(/^\w+/gm, '\u001b[36m$&\u001b[0m')],
    [':6: this line has a terminal', `${MAP}---\n${map('b').replace(/^(?=.)/gm, '\u001b[32m')}`],
    [':1: this line starts with a log', MAP.replace(/^(?=.)/gm, '2025-03-01T09:40:00.1234567Z ')],
    [':1: this line is a shell prompt', `+ helm template shop .\n---\n${MAP}`],
    [':1: this line is a code fence', `\`\`\`yaml\n${MAP}\`\`\`\n`],
    [':4: this line has a non-breaking space', MAP.replace('  ', '\u00a0\u00a0')],
    [':4: this line has a non-breaking space', MAP.replace('  ', ' \u00a0')],
    [':1: this line starts the output of kubectl describe', 'Name:    a\nRoles:   worker\n'],
    ...PROMPTS.flatMap((prompt) => [
      [':1: this line is a shell prompt', `${prompt}cat a.yaml\n${MAP}`],
      [':5: this line is a shell prompt', `${MAP}${prompt}`],
    ]),
  ])('is refused with %j', async (complaint, text) => {
    await expect(readManifests(fileOf(text))).rejects.toThrow(complaint);
  });

  it('is not told from the same things in a value or a comment', async () => {
    const value = '$ kubectl get pods\n```\n\u00a0name: x\n';
    const text = `# kubectl apply -f a.yaml\n${MAP}data:\n  help: |\n${value.replace(/^(?=.)/gm, '    ')}`;
    const [manifest] = await readManifests(fileOf(text));
    expect(manifest!.object.data).toEqual({ help: value });
    await expect(readManifests(fileOf(`# kubectl apply\n${MAP}  x: [\n`))).rejects.toThrow('invalid YAML');
  });
});

it('says how a manifest is packed', async () => {
  const chart = gzipSync(await tarOf({ 'shop/Chart.yaml': 'name: shop\n' }));
  await expect(readManifests(fileOf(chart))).rejects.toThrow('it is packed with tar');
  await expect(readManifests(fileOf(Buffer.from('28b52ffd00', 'hex')))).rejects.toThrow('packed with zstd');
});

it.each(PROMPTS)('loses nothing of a source whose lists are each followed by %j', async (prompt) => {
  const list = (name: string): string =>
    `apiVersion: v1\nitems:\n- ${map(name).replace(/\n(?=.)/g, '\n  ')}kind: List\nmetadata:\n  resourceVersion: ""\n`;
  const text = `${list('a')}${prompt}date\nSat Mar  1 09:40:00 UTC 2025\n${prompt}kubectl get cm -o yaml\n${list('b')}${prompt}`;
  const snapshot = await loadSnapshot([fileOf(text)]);
  expect(snapshot.skipped).toEqual([]);
  expect(snapshot.objects.list('ConfigMap').map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
});

it.each(['apiVersion: v1\nkind: List\nitems:\n', ''])(
  'reads aliases in a list after %j that a prompt ends',
  async (head) => {
    const item = (name: string, labels: string): string =>
      `- apiVersion: v1\n  kind: ConfigMap\n  metadata: { name: ${name}, labels: ${labels} }\n`;
    const text = `${head}${item('a', '&shared { app: web }')}${item('b', '*shared')}${item('c', '*shared')}${PROMPTS[0]}`;
    const { skipped, objects } = await loadSnapshot([fileOf(text)]);
    expect(skipped.map(({ reason }) => reason).join()).not.toContain('alias');
    expect(objects.list('ConfigMap').map(({ metadata }) => metadata.labels?.app)).toEqual([
      'web',
      'web',
      'web',
    ]);
  },
);
