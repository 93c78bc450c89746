import { expect, it } from 'vitest';
import { parseWords } from './doc-commands/parse-words.js';
import { simpleCommands } from './doc-commands/shell.js';
import { allCommands, helpPage } from './help-pages.js';

it.each([...(await allCommands())])(
  '"kubedouble %s --help" has examples of it that parse',
  async (path, command) => {
    const examples = /^Examples?:\n(.*)/ms.exec(helpPage(command))?.[1].match(/^ {2}kubedouble .*/gm) ?? [];
    expect(examples, 'Call addExample, or give the group an example in command-table.ts').not.toEqual([]);
    for (const example of examples) {
      const named = await parseWords(simpleCommands(example)[0].words.slice(1));
      expect(named, example).toMatch(new RegExp(command.commands.length > 0 ? `^${path}.` : `^${path}$`));
    }
  },
);
