import { NEWEST_LAB_VERSION } from '../../lab/binaries.js';
import { benchNodes, CASES, FULL_SIZE, type Size } from '../cases.js';
import { timeDouble } from '../double.js';
import { timeRealScheduler } from '../real.js';
import { figure, secondsText, type Row } from './row.js';

export interface PlacingOptions extends Size {
  readonly case: readonly string[];
  readonly real: boolean;
}

export async function* placingRows(options: PlacingOptions): AsyncIterable<Row> {
  const isFullSize = options.nodes === FULL_SIZE.nodes && options.replicas === FULL_SIZE.replicas;
  for (const name of options.case) {
    const { workloads: workloadsOf, requiredRatio } = CASES[name]!;
    const nodes = benchNodes(options.nodes);
    const workloads = workloadsOf(options);
    // The double goes first, so that no real component competes with it for a core.
    const { first, median } = timeDouble(NEWEST_LAB_VERSION, nodes, workloads);
    const real = options.real ? await timeRealScheduler(NEWEST_LAB_VERSION, nodes, workloads) : undefined;
    const least = isFullSize ? requiredRatio : undefined;
    yield {
      work: `Placing \`${name}\`: ${figure(median.placed)} pods on ${figure(options.nodes)} nodes`,
      ours: `${secondsText(median.seconds)} (first run ${secondsText(first.seconds)})`,
      baseline: real ? `kube-scheduler ${NEWEST_LAB_VERSION}: ${secondsText(real.seconds)}` : 'not run',
      ratio: real
        ? `${figure(real.seconds / median.seconds)} times as fast (first run ${figure(real.seconds / first.seconds)})`
        : '',
      target: least ? `at least ${least}` : '',
      met: real && least ? real.seconds / median.seconds >= least : undefined,
    };
  }
}
