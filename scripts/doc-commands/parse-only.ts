// Preloaded into a script of package.json, so that it reads its command line and then ends without doing its work.
import { Command } from 'commander';

const { parse, action } = Command.prototype;

function parseAndExit(this: Command, ...args: Parameters<typeof parse>): never {
  parse.apply(this, args);
  process.exit(0);
}

Object.assign(Command.prototype, {
  parse: parseAndExit,
  parseAsync: parseAndExit,
  action(this: Command) {
    return action.call(this, () => undefined);
  },
});
