import type { Json } from '../../kube/json.js';
import { shellQuote } from '../../kube/wording.js';
import type { Step } from '../finding.js';

/** Actions as a user would carry them out. */
export interface Rendered {
  readonly steps?: readonly Step[];
  readonly undo?: readonly Step[];
  readonly manifests?: readonly Json[];
  /** It edits an object in a way that no manifest can show. */
  readonly lacksManifest?: boolean;
  /** The reboots, evictions and data loss that come with the steps. */
  readonly warnings?: readonly string[];
}

export function commandStep(command: string, text: string | null = null): Step {
  return { text, command, runOn: 'client', file: null };
}

function asStep(step: Step | string): Step {
  return typeof step === 'string' ? commandStep(step) : step;
}

/** A command for a node's own shell, where no debug pod can take it. */
export function nodeStep(text: string, command: string): Step {
  return { text, command, runOn: 'node', file: null };
}

export function byHand(text: string, file: Step['file'] = null): Step {
  return { text, command: null, runOn: null, file };
}

/** Commands that only look, with nothing said between them, are one step. */
export function withLooksJoined(steps: readonly (Step | string)[]): Step[] {
  const joined: (Step | string)[] = [];
  for (const step of steps) {
    const goesOn = typeof step === 'string' && typeof joined.at(-1) === 'string';
    joined.push(goesOn ? `${joined.pop() as string}\n${step}` : step);
  }
  return joined.map(asStep);
}

/** An interactive zsh has no comments, so text that a shell would act on is quoted. */
function comment(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return `# ${/^[\w .,:/@+-]*$/.test(line) ? line : shellQuote(line)}`;
}

/** Only what runs where kubectl does is a command; the rest are comments. */
export function commandsOf(steps: readonly (Step | string)[]): string[] {
  return steps
    .map(asStep)
    .map(({ text, command, runOn, file }) =>
      runOn === 'client' ? command! : comment([text, command, file?.text].filter(Boolean).join(' ')),
    );
}
