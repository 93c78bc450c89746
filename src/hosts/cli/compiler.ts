import { setFlagsFromString } from 'node:v8';

/**
 * A question runs through much code for a few seconds, and Node.js 20 has only one optimising compiler, which is slow.
 * With less inlining it gets to more of that code in time: runs take about a tenth less.
 */
export function tuneCompiler(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--max-inlined-bytecode-size-cumulative=250');
}
