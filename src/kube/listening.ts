import { jsonAt, listAt } from './json.js';
import type { Pod } from './types.js';
import { wholeOf } from './view.js';

/** Whether a variable or an argument reads as a port to listen on, as `PORT=8080` and `--listen=:8080` do. */
export function isSetToListen(pod: Pod, number: number | undefined): boolean {
  const listens = new RegExp(String.raw`(?:^|[= ]|(?:^|[= /]|0\.0\.0\.0|\]|\)|\+|\*):)${number}(?![\w.])`);
  const spec = jsonAt(wholeOf(pod), 'spec');
  return [...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')].some((container) => {
    const variables = listAt(container, 'env').filter(
      ({ name }) => !/^(?:DB|REDIS|\w*SQL|POSTGRES)\w*PORT$/.test(String(name)),
    );
    return [container.command, container.args, variables.map(({ value }) => value)]
      .flat()
      .some((word) => listens.test(String(word)));
  });
}
