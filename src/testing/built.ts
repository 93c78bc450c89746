import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';

/** A file of the last build, which is in `dist` unless KUBEDOUBLE_DIST names another folder. */
export function builtFile(path: string): string {
  const file = resolve(process.env.KUBEDOUBLE_DIST || 'dist', path);
  if (!existsSync(file)) throw new Error(`${file} is missing. Run "npm run build" first.`);
  return file;
}

/** Fills a folder with links to the built programs and to this Node.js, for use on a PATH. */
export function linkPrograms(folder: string): string {
  const { bin } = createRequire(import.meta.url)('../../package.json') as { bin: Record<string, string> };
  mkdirSync(folder, { recursive: true });
  for (const [name, path] of Object.entries(bin))
    symlinkSync(builtFile(path.replace(/^dist\//, '')), join(folder, name));
  symlinkSync(process.execPath, join(folder, 'node'));
  return folder;
}

/** An environment with only these programs beside the system's, and no way to a real cluster. */
export function isolatedEnv(home: string, ...programs: readonly string[]): NodeJS.ProcessEnv {
  const PATH = [...programs.map((program) => dirname(program)), '/usr/bin', '/bin'].join(':');
  return { PATH, HOME: home, KUBECONFIG: join(home, 'no-kubeconfig'), LANG: 'C.UTF-8' };
}
