import { setFlagsFromString } from 'node:v8';

/** Each takes up to a tenth off a question's time. They were measured on Node.js 20, and are left to later ones. */
export function tuneForQuestion(): void {
  if (!process.versions.node.startsWith('20.')) return;
  // A question runs through much code in a few seconds. With less inlining, the compiler gets to more of it in time.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=250');
  // The same code builds what lasts and what each fork throws away. V8 would put both straight into the old space.
  setFlagsFromString('--no-allocation-site-pretenuring');
}
