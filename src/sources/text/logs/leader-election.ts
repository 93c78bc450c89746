import { tryParseDuration } from '../../../kube/time.js';
import type { LeaderElection } from '../../../snapshot/observations.js';

export const LEADER_ELECTION_CUES = ['[lL]ease-?[dD]uration'];

/** Flags, klog's `FLAG:` lines and logged settings spell these in every way. A bare number is seconds. */
function settingMs(text: string, name: string): number | null {
  const pattern = new RegExp(
    `${name}(?:-?seconds)?"?[=: ]{1,2}"?((?:\\d{1,6}(?:ms|[smh])){1,3}|\\d{1,5})(?![\\w.])`,
    'i',
  );
  const value = pattern.exec(text)?.[1];
  if (value === undefined) return null;
  return tryParseDuration(/^\d+$/.test(value) ? `${value}s` : value) ?? null;
}

/** The settings in a command line or a log line, if it states the lease. */
export function leaderElectionIn(
  text: string,
  who: Pick<LeaderElection, 'pod' | 'container'>,
): LeaderElection[] {
  const leaseMs = /leader/i.test(text) ? settingMs(text, 'lease-?duration') : null;
  if (leaseMs === null) return [];
  const renewDeadlineMs = settingMs(text, 'renew-?deadline');
  return [
    {
      type: 'leader-election',
      ...who,
      leaseMs,
      renewDeadlineMs,
      retryPeriodMs: settingMs(text, 'retry-?period'),
    },
  ];
}
