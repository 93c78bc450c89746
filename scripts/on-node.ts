// Runs a command on another release of Node.js, from conda-forge: `npm run on-node -- 26 npm test`.
import { spawnSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { installTool } from '../lab/binaries.js';

const [release = '', program, ...args] = process.argv.slice(2);
if (!/^\d[\d.]*$/.test(release) || !program) {
  console.error('Usage: npm run on-node -- RELEASE COMMAND...');
  process.exit(2);
}
const PATH = [dirname(await installTool(`nodejs=${release}`, 'node')), process.env.PATH].join(delimiter);
const { status, error } = spawnSync(program, args, { stdio: 'inherit', env: { ...process.env, PATH } });
if (error) console.error(`Cannot run ${program}: ${error.message}`);
process.exit(status ?? 1);
