import fc from 'fast-check';
import { groupBy } from '../../src/kube/collections.js';
import { textAt, type Json } from '../../src/kube/json.js';
import { toView } from '../../src/kube/view.js';
import { snapshotOf } from '../../src/snapshot/builder.js';
import { clustersToMutate } from '../clusters.js';
import { choice, mutate, mutation, pick, type Mutation } from '../mutations.js';
import { checkEveryCommand } from '../questions.js';
import type { Target } from '../target.js';

/** The values borrowed from this many objects are variety enough. */
const MAX_LENDERS = 60;

export interface Damage {
  readonly cluster: number;
  readonly choice: number;
  readonly edits: readonly { kind: number; object: number; wide: boolean; mutation: Mutation }[];
}

export const damage: fc.Arbitrary<Damage> = fc.record({
  cluster: choice,
  choice,
  edits: fc.array(fc.record({ kind: choice, object: choice, wide: fc.boolean(), mutation }), {
    minLength: 1,
    maxLength: 16,
    size: 'max',
  }),
});

function viewIfAny(object: Json): unknown {
  try {
    return toView(object);
  } catch {
    return object;
  }
}

/** Kinds are hit evenly or by their numbers, so that neither the one pool nor the many pods are passed over. */
export function damaged(
  clusters: readonly Json[][],
  { cluster, edits }: Damage,
): { objects: Json[]; changes: string[] } {
  const objects = [...pick(clusters, cluster)];
  const kinds = [...groupBy([...objects.keys()], (index) => objects[index]!.kind).values()];
  const changes = edits.map((edit) => {
    const index = edit.wide ? edit.object % objects.length : pick(pick(kinds, edit.kind), edit.object);
    const object = objects[index]!;
    const focus = edit.kind % 5 === 0 ? object : viewIfAny(object);
    const others = objects.slice(Math.max(0, index - MAX_LENDERS / 2), index + MAX_LENDERS / 2);
    const { value, change } = mutate(object, edit.mutation, { focus, others });
    objects[index] = value;
    return `${textAt(object, 'kind')} ${textAt(object, 'metadata', 'name')?.slice(0, 60)} ${change}`;
  });
  return { objects, changes };
}

/** Whole clusters with a few fields missing, mistyped or absurd, through every command and format. */
export async function objects(sources: readonly string[]): Promise<Target<Damage>> {
  const clusters = await clustersToMutate(sources);
  return {
    arbitrary: damage,
    describe: (input) => damaged(clusters, input).changes.join('\n'),
    async check(input) {
      const snapshot = snapshotOf(damaged(clusters, input).objects);
      if (snapshot.skipped.length > input.edits.length)
        throw new Error('an object that was sound is skipped');
      await checkEveryCommand(snapshot, input.choice);
    },
  };
}
