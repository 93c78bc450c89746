// Lets `npm start`, `npm test` and `npm run build` work on a fresh clone: installs the locked dependencies if any is missing.
import { existsSync, readFileSync } from 'node:fs';
import { npm } from './npm.mjs';

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const names = Object.keys({ ...dependencies, ...devDependencies });

if (!names.every((name) => existsSync(`node_modules/${name}/package.json`)))
  npm('ci --include=dev --no-audit --no-fund');
