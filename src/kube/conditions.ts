import { withFields } from './collections.js';
import type { Condition } from './types.js';

interface HasConditions {
  readonly status: { readonly conditions?: readonly Condition[] };
}

/** A condition without a status says nothing, and must not pass for one that is not True. */
export function conditionOf(object: HasConditions, type: string): Condition | undefined {
  return object.status.conditions?.find(
    (condition) => condition.type === type && condition.status !== undefined,
  );
}

export function isConditionTrue(object: HasConditions, type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}

function dated(condition: Condition, lastTransitionTime: string | undefined): Condition {
  const { type, status, reason, message, lastUpdateTime, lastHeartbeatTime } = condition;
  if (lastUpdateTime ?? lastHeartbeatTime) return withFields(condition, { lastTransitionTime });
  return { type, status, reason, message, lastTransitionTime };
}

/** Sets a condition. Its transition time moves only with its status; with no change, the same list comes back. */
export function withCondition(
  conditions: readonly Condition[] | undefined,
  next: Condition,
  now: string,
): readonly Condition[] {
  const previous = conditions?.find((condition) => condition.type === next.type);
  if (!conditions || !previous) return (conditions ?? []).concat(dated(next, now));
  const sameStatus = previous.status === next.status;
  if (sameStatus && previous.reason === next.reason && previous.message === next.message) return conditions;
  const updated = dated(next, sameStatus ? previous.lastTransitionTime : now);
  return conditions.map((condition) => (condition === previous ? updated : condition));
}
