import { nearNames } from '../../kube/near-names.js';
import { listOf } from '../../kube/wording.js';
import type { NotChecked } from '../../snapshot/snapshot.js';
import { problemIn, type Complaint, type Problem } from './problem.js';
import { HOOK_WORDS, type Item } from './release.js';
import type { Writer } from './writer.js';

/** Charts keep these for Helm 2, and mean Helm 3 to skip them. */
const RETIRED_EVENTS = new Set(['crd-install', 'test-failure']);
const LATER_EVENT = /^(?:(?:pre|post)-(?:delete|rollback)|sync-fail)$/;

function instead(word: string, known: readonly string[]): string {
  const [near] = nearNames(word, known);
  return near ? `Write ${near} in place of ${word}.` : `Write one of ${known.join(', ')}.`;
}

function laterEventsOf({ hook }: Item): string[] {
  return hook?.events.filter((event) => LATER_EVENT.test(event)) ?? [];
}

function misspellings({ hook }: Item): Omit<Complaint, 'type'>[] {
  const { tool, unknownEvents, unknownDeletions, events } = hook!;
  const { prefix, events: knownEvents, deletions: knownDeletions } = HOOK_WORDS[tool];
  return [
    ...unknownEvents.map((word) => ({
      field: `metadata.annotations[${prefix}hook]`,
      message: `${tool} knows no hook "${word}"${events.length === 0 ? ', so it never makes this object' : ''}`,
      suggestion: instead(word, Object.keys(knownEvents)),
      ...(RETIRED_EVENTS.has(word) && { severity: 'info' as const }),
    })),
    ...unknownDeletions.map((word) => ({
      field: `metadata.annotations[${prefix}hook-delete-policy]`,
      message: `${tool} knows no deletion policy "${word}", and ignores it`,
      suggestion: instead(word, Object.keys(knownDeletions)),
    })),
  ];
}

/** Hooks that would never run, and those of a later uninstall or rollback that the API server would refuse. */
export function hookFaults(writer: Writer, items: readonly Item[]): Problem[] {
  return items
    .filter(({ hook }) => hook)
    .flatMap((item) => {
      const later = laterEventsOf(item);
      const refusals = later.length > 0 && !writer.changes.has(item) ? writer.validate(item) : [];
      const complaints = [
        ...misspellings(item),
        ...refusals.map(({ field, message, suggestion }) => ({
          field,
          message: `The cluster will refuse this ${listOf(later)} hook when its turn comes: ${message}`,
          suggestion,
        })),
      ];
      const severity = writer.isAsBefore(item) ? 'info' : 'warning';
      return complaints.map((each) => problemIn(item, { type: 'hook-broken', severity, ...each }));
    });
}

export function hooksNotRun(items: readonly Item[]): NotChecked[] {
  const later = items.flatMap((item) => {
    const events = laterEventsOf(item);
    return events.length > 0 ? `${item.id} (${events.join(', ')})` : [];
  });
  const what = `Whether the hooks of a later uninstall or rollback finish: ${listOf(later, 5)}. Only their fields are checked`;
  return later.length > 0 ? [{ what, needs: 'a trial' }] : [];
}
