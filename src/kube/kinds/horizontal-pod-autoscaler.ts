import { at, type Json } from '../json.js';
import { count, int32, list, quantity, record, section, text } from '../shape.js';
import { conditions, objectFields } from '../views/meta.js';
import { AGE, column, countColumn, itemsAt, NAME, NONE } from './columns.js';
import { defineKind, type ViewOfKind } from './define.js';

function autoscalerTargets(autoscaler: Json): string {
  const shown = (value: unknown): unknown => {
    const utilization = at(value, 'averageUtilization');
    return utilization === undefined
      ? (at(value, 'averageValue') ?? at(value, 'value') ?? '<unknown>')
      : `${utilization}%`;
  };
  const cpuTarget = at(autoscaler, 'spec.targetCPUUtilizationPercentage');
  if (cpuTarget !== undefined) {
    return `cpu: ${shown({ averageUtilization: at(autoscaler, 'status.currentCPUUtilizationPercentage') })}/${cpuTarget}%`;
  }
  const targets = itemsAt(autoscaler, 'spec.metrics').map((metric, index) => {
    const source = String(metric.type).replace(/^./, (letter) => letter.toLowerCase());
    const name = at(metric, `${source}.name`);
    const current = at(itemsAt(autoscaler, 'status.currentMetrics')[index], `${source}.current`);
    return `${name ? `${name}: ` : ''}${shown(current)}/${shown(at(metric, `${source}.target`))}`;
  });
  return targets.slice(0, 2).join(', ') + (targets.length > 2 ? ` + ${targets.length - 2} more...` : '');
}

const amount = record({ averageUtilization: int32, averageValue: quantity, value: quantity });
const source = record({ name: text, metric: record({ name: text }), target: amount, current: amount });
const metrics = list(
  record({ resource: source, containerResource: source, pods: source, object: source, external: source }),
);

export const horizontalPodAutoscaler = defineKind({
  group: 'autoscaling',
  version: 'v2',
  names: { kind: 'HorizontalPodAutoscaler', plural: 'horizontalpodautoscalers', short: ['hpa'] },
  traits: ['inAll', 'reshaped'],
  neededBy: 'runs',
  subresources: ['status'],
  view: record({
    ...objectFields,
    spec: section({
      scaleTargetRef: section({ apiVersion: text, kind: text, name: text }),
      minReplicas: count,
      maxReplicas: count,
      metrics,
      behavior: record({ scaleDown: record({ stabilizationWindowSeconds: count, selectPolicy: text }) }),
    }),
    status: section({
      currentReplicas: count,
      desiredReplicas: count,
      lastScaleTime: text,
      currentMetrics: metrics,
      conditions,
    }),
  }),
  columns: [
    NAME,
    column(
      'Reference',
      (object) =>
        `${at(object, 'spec.scaleTargetRef.kind') ?? ''}/${at(object, 'spec.scaleTargetRef.name') ?? ''}`,
    ),
    column('Targets', autoscalerTargets, NONE),
    column('MinPods', 'spec.minReplicas', '1'),
    countColumn('MaxPods', 'spec.maxReplicas'),
    countColumn('Replicas', 'status.currentReplicas'),
    AGE,
  ],
});

export interface HorizontalPodAutoscaler extends ViewOfKind<typeof horizontalPodAutoscaler> {}
