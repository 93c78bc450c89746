import { parse } from 'shell-quote';

/** One program with its words, out of a line that may join several. */
export interface SimpleCommand {
  readonly words: readonly string[];
  /** The names in `NAME=value` before it. */
  readonly variables: readonly string[];
  /** The files that its input and output are redirected to. */
  readonly redirections: readonly string[];
}

export function simpleCommands(line: string): SimpleCommand[] {
  const commands = [{ words: [] as string[], variables: [] as string[], redirections: [] as string[] }];
  const head = line
    .split('\n')[0]!
    .replace(/<<-?\s*\S+/, '')
    .replace(/ \d>/g, ' >');
  let isRedirected = false;
  for (const token of parse(head, (name) => `$${name}`)) {
    const { words, variables, redirections } = commands.at(-1)!;
    const word = typeof token === 'string' ? token : 'pattern' in token ? token.pattern : undefined;
    const operator = typeof token === 'object' && 'op' in token ? token.op : '';
    if (word === undefined) {
      isRedirected = /^(<|>|>>|>&)$/.test(operator);
      if (!isRedirected) commands.push({ words: [], variables: [], redirections: [] });
    } else if (isRedirected) {
      redirections.push(word);
      isRedirected = false;
    } else if (words.length === 0 && /^\w+=/.test(word)) variables.push(word.split('=')[0]!);
    else words.push(word);
  }
  return commands.filter(({ words }) => words.length > 0);
}
