import { writeFileSync } from 'node:fs';
import { browserScript } from '../src/cli/browser-script.js';
import { buildLauncher } from './build-launcher.js';
import { bundleCommand } from './bundle-command.js';

writeFileSync('dist/report/html/browser.js', await browserScript());
await bundleCommand('dist/cli/main.js');
await buildLauncher();
