import { spawnSync } from 'node:child_process';

/** A script inherits the flags of the npm that started it, and these would send its work elsewhere or nowhere. */
const INHERITED = /^npm_config_(global|location|dry_run|json|force)$/i;

/**
 * Runs npm in a folder, and ends this process if it fails. Standard output belongs to the command that follows.
 * @type {(args: string, cwd?: string) => void}
 */
export function npm(args, cwd = '.') {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)));
  const { status } = spawnSync(`npm ${args}`, { cwd, env, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
