import { build, type Plugin } from 'esbuild';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { creditsOf } from '../src/hosts/web/credits.js';

/** A module that finds files by its own URL keeps that URL once it is part of a chunk. */
function ownUrls(outdir: string): Plugin {
  return {
    name: 'own-urls',
    setup(bundler) {
      bundler.onLoad({ filter: /\.js$/ }, ({ path }) => {
        const original = JSON.stringify(`./${relative(outdir, path).split(sep).join('/')}`);
        const url = `new URL(${original}, import.meta.url).href`;
        return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
      });
    },
  };
}

const NEEDED_AT_START =
  /^(?:(?:zod\/mini|commander|croner|fastest-levenshtein|js-yaml|picocolors|yaml)$|@exodus\/bytes\/)/;

/** Node takes several times as long to find and load these itself. */
const inlinePackages: Plugin = {
  name: 'inline-packages',
  setup(bundler) {
    bundler.onResolve({ filter: NEEDED_AT_START }, ({ path }) => ({
      path: fileURLToPath(import.meta.resolve(path)),
      sideEffects: false,
    }));
  },
};

const LICENCES = 'LICENCES.txt';
const CEL_LIBRARIES = 'cel-libraries.cjs';

/** Few runs meet an admission expression, and a run cannot wait for an import. So these go in a file to require. */
function celOnDemand(outdir: string): Plugin {
  return {
    name: 'cel-on-demand',
    setup(bundler) {
      bundler.onLoad({ filter: /[\\/]cel[\\/]libraries\.js$/ }, async ({ path }) => {
        await build({
          entryPoints: [path],
          outfile: join(outdir, CEL_LIBRARIES),
          bundle: true,
          format: 'cjs',
          platform: 'node',
          banner: { js: '/*! Includes @marcbachmann/cel-js and re2js, under the MIT licence. */' },
        });
        const contents = `import { createRequire } from 'node:module';
          export const celLibraries = () => createRequire(import.meta.url)('./${CEL_LIBRARIES}').celLibraries();`;
        return { contents };
      });
    },
  };
}

/** These start without the engine and the rules. */
const LEAN_ENTRIES = /\/(?:fleet|images-prune|watch|completion|complete)\.js$/;

/**
 * There is a chunk for each set of entries that share a module, and Node takes a millisecond for each chunk. So nearly
 * every entry counts as using what `diagnose` uses, and most of that becomes one chunk.
 */
function shareChunks(entry: string): Plugin {
  const common = ['commands/question.js', '../../questions/diagnose.js'].map((path) =>
    resolve(dirname(entry), path),
  );
  return {
    name: 'share-chunks',
    setup(bundler) {
      bundler.onResolve({ filter: /^\..*\.js$/ }, ({ kind, resolveDir, path }) =>
        kind === 'dynamic-import' && !LEAN_ENTRIES.test(path)
          ? { path: relative('.', join(resolveDir, path)), namespace: 'entry' }
          : undefined,
      );
      bundler.onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => ({
        contents: [
          ...common.map((each) => `import ${JSON.stringify(each)};`),
          `export * from ${JSON.stringify(resolve(path))};`,
        ].join('\n'),
        resolveDir: process.cwd(),
      }));
    },
  };
}

/** Commander is CommonJS, and requires Node's own modules. */
const BANNER = `/*! ${LICENCES} has the licences of the packages in here. */
import { createRequire as requireFrom } from 'node:module';
const require = requireFrom(import.meta.url);`;

/** Node spends longer finding hundreds of small modules than running them. Each command still loads only its own chunks. */
export async function bundleCommand(entry: string, outdir: string): Promise<void> {
  const { metafile } = await build({
    metafile: true,
    entryPoints: [entry],
    outdir,
    chunkNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    // Less to scan at each start. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [shareChunks(entry), celOnDemand(outdir), ownUrls(outdir), inlinePackages],
    banner: { js: BANNER },
  });
  const credits = creditsOf(process.cwd(), Object.keys(metafile.inputs));
  writeFileSync(join(outdir, LICENCES), credits.map(({ name, text }) => `${name}\n\n${text}\n`).join('\n\n'));
}
