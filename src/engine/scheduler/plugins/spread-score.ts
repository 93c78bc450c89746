import { HOSTNAME_LABEL } from '../../../kube/selectors.js';
import type { SpreadConstraint } from '../../../kube/types.js';
import { MAX_SCORE, type PodContext, type ScorePlugin } from '../framework.js';
import type { NodeSet } from '../node-facts.js';
import type { Tally } from '../tally.js';
import { NO_DOMAIN } from '../topology.js';
import {
  constraintsOf,
  includedNodes,
  nodesWithKeys,
  POD_TOPOLOGY_SPREAD,
  SYSTEM_DEFAULT_CONSTRAINTS,
  tallyMatching,
} from './spread-constraints.js';

// These loops run for every candidate of every pod that has a controller, so they decide how fast placing is.

/** One ScheduleAnyway constraint, prepared for a pod. */
class SoftConstraint {
  private readonly tally: Tally;
  private readonly tolerance: number;
  private readonly isPerNode: boolean;
  /** As the label divides the nodes. The tally's own topology also gives the unlabelled ones a domain. */
  private readonly labelDomainOf: Int32Array;
  private readonly allLabelled: boolean;
  /** For each domain, the last round in which a candidate was in it. */
  private readonly seenInRound: Uint32Array;
  private round = 0;

  constructor(context: PodContext, constraint: SpreadConstraint, counted: NodeSet) {
    const { table } = context;
    const { topologyKey, maxSkew } = constraint;
    this.isPerNode = topologyKey === HOSTNAME_LABEL;
    this.tally = this.isPerNode
      ? tallyMatching(context, constraint, table.eachNodeAlone)
      : tallyMatching(
          context,
          constraint,
          table.topology(topologyKey, ''),
          includedNodes(context, constraint, counted),
        );
    this.tolerance = maxSkew - 1;
    const { domainOf, coversAll } = table.topology(topologyKey);
    this.labelDomainOf = domainOf;
    this.allLabelled = coversAll;
    this.seenInRound = new Uint32Array(this.isPerNode ? 0 : this.tally.spec.topology.domainCount);
  }

  /** The more domains the candidates are in, the more each pod weighs. */
  addPenalties(nodes: Int32Array, penalties: Float64Array): void {
    const { labelDomainOf, tolerance } = this;
    const { domainOf } = this.tally.spec.topology;
    const counts = this.tally.byDomain;
    const podWeight = Math.log(this.domainsAmong(nodes) + 2);
    const count = nodes.length;
    if (this.isPerNode && this.allLabelled) {
      for (let at = 0; at < count; at++) penalties[at]! += counts[nodes[at]!]! * podWeight + tolerance;
      return;
    }
    const { allLabelled } = this;
    const unlabelled = NO_DOMAIN;
    for (let at = 0; at < count; at++) {
      const node = nodes[at]!;
      if (allLabelled || labelDomainOf[node] !== unlabelled)
        penalties[at]! += counts[domainOf[node]!]! * podWeight + tolerance;
    }
  }

  private domainsAmong(nodes: Int32Array): number {
    if (this.isPerNode) return nodes.length;
    const { seenInRound } = this;
    const { domainOf } = this.tally.spec.topology;
    const round = ++this.round;
    let domains = 0;
    for (let at = 0; at < nodes.length && domains < seenInRound.length; at++) {
      const domain = domainOf[nodes[at]!]!;
      if (seenInRound[domain] !== round) domains++;
      seenInRound[domain] = round;
    }
    return domains;
  }
}

/** Turns penalties into scores, in place: the lowest gives 100. `rounding` is 0.5 to round, or 0 to truncate. */
function normalize(values: Float64Array, count: number, rounding: number): void {
  let lowest = 2 ** 30;
  let highest = 0;
  for (let at = 0; at < count; at++) {
    const penalty = (values[at]! + rounding) | 0;
    if (penalty < lowest) lowest = penalty;
    if (penalty > highest) highest = penalty;
  }
  if (highest === lowest) return void values.fill(MAX_SCORE, 0, count);
  const best = MAX_SCORE;
  for (let at = 0; at < count; at++) {
    values[at] = ((best * (highest + lowest - ((values[at]! + rounding) | 0))) / highest) | 0;
  }
}

export const spreadScore: ScorePlugin = {
  name: POD_TOPOLOGY_SPREAD,
  prepare(context) {
    const { pod, profile, behaviour } = context;
    const constraints = constraintsOf(context, 'ScheduleAnyway');
    if (constraints.length === 0) return behaviour.irrelevantScoresSkip ? undefined : { constant: MAX_SCORE };
    const bySystemDefault =
      !pod.spec.topologySpreadConstraints?.length &&
      profile.defaultSpreadConstraints === SYSTEM_DEFAULT_CONSTRAINTS;
    const counted = nodesWithKeys(
      context,
      bySystemDefault && !behaviour.defaultSpreadNeedsAllKeys ? [] : constraints,
    );
    const softs = constraints.map((constraint) => new SoftConstraint(context, constraint, counted));
    const rounding = behaviour.spreadScoreRounded ? 0.5 : 0;

    const scoreCounted = (nodes: Int32Array, scores: Float64Array): boolean => {
      scores.fill(0, 0, nodes.length);
      for (const soft of softs) soft.addPenalties(nodes, scores);
      normalize(scores, nodes.length, rounding);
      return true;
    };
    const { marks, hasAll } = counted;
    if (hasAll) return { ofNodes: scoreCounted };
    return {
      // A node that lacks a constraint's label takes no part, and scores 0.
      ofNodes(nodes, scores) {
        const kept = nodes.filter((node) => marks[node]);
        scoreCounted(kept, scores);
        let from = kept.length;
        for (let at = nodes.length - 1; at >= 0; at--) scores[at] = marks[nodes[at]!] ? scores[--from]! : 0;
        return true;
      },
    };
  },
};
