// npm's `prepare` step: builds the package for whoever installs it from a git URL or a folder, or links it.
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { npm } from './npm.mjs';

const { env } = process;
const { name, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** @type {(path: string | undefined) => boolean} */
function isHere(path) {
  return path !== undefined && existsSync(path) && realpathSync(path) === realpathSync('.');
}

/**
 * `npm ci` and a bare `npm install` need no build, and `npm pack` has made one in `prepack`.
 * @returns {boolean}
 */
function needsBuild() {
  // For a git URL, npm first runs a bare install in its clone, and then this step once more.
  if (env._PACOTE_NO_PREPARE_ && isHere(env.INIT_CWD)) return false;
  const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';
  return isGlobal || env.npm_command === 'link' || !isHere(env.npm_config_local_prefix);
}

/**
 * In `npm install -g GIT-URL`, that bare install inherits `-g`. It throws away the package's folder with the
 * dependencies in it, and leaves a link to the clone, which npm then deletes while reporting success.
 * @returns {string | undefined}
 */
function linkToTemporaryClone() {
  if (!basename(process.cwd()).startsWith('git-clone') || !env.npm_config_global_prefix) return undefined;
  const lib = process.platform === 'win32' ? '' : 'lib';
  const path = join(env.npm_config_global_prefix, lib, 'node_modules', name);
  return isHere(path) ? path : undefined;
}

if (needsBuild()) {
  const destination = linkToTemporaryClone();
  if (destination) {
    unlinkSync(destination);
    mkdirSync(destination, { recursive: true });
  }
  npm('run build');
  if (destination) {
    // npm unpacks the real package over this manifest.
    writeFileSync(join(destination, 'package.json'), JSON.stringify({ dependencies }));
    npm('install --no-package-lock --ignore-scripts --prefer-offline --no-audit --no-fund', destination);
  }
}
