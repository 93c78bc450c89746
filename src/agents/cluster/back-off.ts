import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '../../kube/time.js';
import { ApiError } from './api.js';

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 30 * SECOND_MS;

/** Doubles with each failure in a row. Jitter keeps replicas and informers from coming back all at once. */
export function backOffMs(failures: number, error?: unknown): number {
  const ownMs = FIRST_DELAY_MS * 2 ** Math.min(failures - 1, 20);
  const askedMs = (error instanceof ApiError && error.retryAfterMs) || 0;
  return Math.min(Math.max(ownMs, askedMs), LONGEST_DELAY_MS) * (1 + Math.random() / 4);
}

/** Ends early, and quietly, when the signal is aborted. */
export async function pause(delayMs: number, signal: AbortSignal): Promise<void> {
  await sleep(delayMs, undefined, { signal }).catch(() => undefined);
}
