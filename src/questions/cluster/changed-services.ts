import type { Cluster } from '../../engine/cluster.js';
import { settle } from '../../engine/settle.js';
import { sameJson } from '../../kube/json.js';
import { kindsWith } from '../../kube/kinds.js';
import type { PodSpec } from '../../kube/types.js';
import { AvailabilityTracker } from '../../scenarios/availability/tracker.js';
import { haveSameSpec } from '../../scenarios/availability/units.js';
import type { Simulation } from '../../scenarios/simulation.js';

function portsOf(spec: PodSpec | undefined): unknown {
  return spec?.containers.flatMap(({ ports = [] }) => ports);
}

/** Whether a Service is new or changed, or the ports of a workload are. */
function touchesServices({ store: before }: Cluster, { store: after }: Cluster): boolean {
  const services = after.list('Service');
  if (services.some((each) => !haveSameSpec(before.current(each), each))) return true;
  return (
    services.length > 0 &&
    kindsWith('rollsOut')
      .flatMap((kind) => after.list(kind))
      .some((each) => {
        const was = before.current(each);
        return (
          was &&
          was !== each &&
          !sameJson(portsOf(was.spec.template?.spec), portsOf(each.spec.template?.spec))
        );
      })
  );
}

/**
 * A new Service has no endpoints to lose, and one whose port leads nowhere may keep them, so availability shows
 * neither. They are judged as `check` does, by the rule for Services. `cluster` is a tracked one, with its changes made.
 */
export async function withChangedServices<T extends Pick<Simulation, 'outcome' | 'summary' | 'gather'>>(
  cluster: Cluster,
  answer: T,
): Promise<T> {
  const { origin } = cluster.observer(AvailabilityTracker);
  if (answer.outcome === 'stalled' || answer.outcome === 'degraded') return answer;
  if (origin.store.resourceVersion === cluster.store.resourceVersion || !touchesServices(origin, cluster))
    return answer;
  const [{ changedFindings }, { Survey }, { serviceUnreachable }] = await Promise.all([
    import('../../diagnosis/check/changed-findings.js'),
    import('../../diagnosis/survey.js'),
    import('../../rules/services/service-unreachable.js'),
  ]);
  const end = cluster.fork();
  settle(end);
  const { findings } = changedFindings(new Survey(origin, [serviceUnreachable]), end, { withoutFixes: true });
  const faults = findings.filter(({ rootCause }) => rootCause.code !== 'scaled-to-zero');
  const sure = faults.find(({ severity }) => severity !== 'info');
  if (sure)
    return { ...answer, outcome: 'degraded', summary: `${sure.summary} ${answer.summary}`, gather: null };
  if (faults.length === 0) return answer;
  const summary = `${answer.summary} ${faults[0]!.summary} The source does not show whether that is meant.`;
  return { ...answer, outcome: 'inconclusive', summary };
}
