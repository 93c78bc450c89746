import type { Cluster } from '../../engine/cluster.js';
import { leavesOf } from '../../kube/field-paths.js';
import { hasTrait } from '../../kube/kinds.js';
import { at } from '../../kube/json.js';
import { controllerOf, describeRef, ownerRefOf, type ObjectRef } from '../../kube/reference.js';
import { matchesSelector } from '../../kube/selectors.js';
import type { KubeObject, Labels, OwnerReference } from '../../kube/types.js';
import { wholeOf } from '../../kube/view.js';
import { adviceFor, fieldBehind, type Obstacle } from '../../scenarios/check/advice.js';
import { locate, type Problem } from '../../scenarios/check/problem.js';
import type { Item } from '../../scenarios/check/release.js';
import type { ReleaseRun } from '../../scenarios/check/run-release.js';
import { selectorOf } from '../../scenarios/diff/change-of.js';
import type { Finding, Fix } from '../finding.js';

const LONGEST_EDIT = 4;
const BACKEND = /\.(?:service\.name|serviceName|to\.name)$/;
/** The obstacles that a workload's own old pods can be. */
const HELD_BY_OLD_PODS = new Set(['insufficient-resource', 'pod-anti-affinity-unmet', 'host-port-taken']);

/** What the run shows to be wrong, before it is traced to a manifest. */
export interface Trouble extends Pick<Problem, 'type' | 'severity' | 'subject' | 'message'> {
  readonly finding?: Finding;
  readonly obstacle?: Obstacle & { readonly subject?: ObjectRef | null };
  /** Objects that may have brought it about, beside its subject. */
  readonly suspects?: readonly ObjectRef[];
  /** Where it is known without a search. */
  readonly field?: string;
  readonly advice?: string;
  /** Its old pods all still run, and so hold what the new ones may want. */
  readonly waitsForOldPods?: boolean;
}

/** Traces what a run shows to the manifest that brought it. */
export class Blame {
  private readonly changed: Item[];
  private readonly byId: Map<string, Item>;

  constructor(
    private readonly start: Cluster,
    private readonly release: ReleaseRun,
  ) {
    const items = [...release.changes.keys()];
    this.byId = new Map(items.map((item) => [item.id, item]));
    this.changed = items.filter((item) => release.changes.get(item) !== 'unchanged');
  }

  /** The object and its controllers, as `describeRef` has them. */
  lineageOf(ref: ObjectRef): string[] {
    const { run } = this.release;
    const ids = new Set<string>();
    for (let next: ObjectRef | undefined = ref; next && !ids.has(describeRef(next));) {
      ids.add(describeRef(next));
      const object: KubeObject | undefined = run.store.find(next) ?? this.start.store.find(next);
      const owner: OwnerReference | undefined = object && controllerOf(object);
      next = object && owner && ownerRefOf(object, owner);
    }
    return [...ids];
  }

  isAbout({ subjects, rootCause }: Finding, ref: ObjectRef): boolean {
    const id = describeRef(ref);
    return [...subjects, rootCause.subject].some((each) => each && this.lineageOf(each).includes(id));
  }

  problemOf(trouble: Trouble): Problem {
    const { type, severity, subject, message, finding } = trouble;
    const obstacle = trouble.obstacle ?? finding?.rootCause;
    const item = this.itemBehind(trouble, obstacle);
    const isDropped = this.release.changes.get(item) === 'removed';
    const current = this.start.store.find(item.ref);
    const later = this.release.run.store.find(item.ref);
    const field = isDropped
      ? undefined
      : (trouble.field ??
        fieldBehind(item.object, current && wholeOf(current), obstacle, later && wholeOf(later)));
    const advice = isDropped
      ? `Keep ${item.id} in the release.`
      : (adviceFor(obstacle?.code) ?? trouble.advice);
    const fix = isDropped ? undefined : this.bestFix(finding, advice !== undefined);
    const surge =
      !isDropped &&
      trouble.waitsForOldPods &&
      HELD_BY_OLD_PODS.has(obstacle?.code ?? '') &&
      'If its old pods are in the way, let one go first with maxSurge: 0 and maxUnavailable: 1.';
    const suggestion =
      [advice, surge, fix].filter(Boolean).join(' ') || `Undo the change to ${field || item.id}.`;
    const location = locate(item.manifest, field);
    return { type, severity, subject, message, suggestion, location, finding: finding?.id ?? null };
  }

  private itemBehind({ subject, suspects = [], finding }: Trouble, obstacle: Trouble['obstacle']): Item {
    const { run, changes } = this.release;
    const itemsOf = (refs: readonly (ObjectRef | null | undefined)[]): Item[] =>
      refs.flatMap((ref) => (ref ? this.lineageOf(ref) : [])).flatMap((id) => this.byId.get(id) ?? []);
    const isSure = (item: Item): boolean =>
      !['unchanged', 'unknown'].includes(changes.get(item)!) && !this.release.repeated.has(item);
    const scalers = this.changed.filter(
      (item) =>
        isSure(item) &&
        item.kind === 'HorizontalPodAutoscaler' &&
        item.ref.namespace === subject.namespace &&
        at(item.object, 'spec.scaleTargetRef.name') === subject.name &&
        ['insufficient-resource', 'quota-exceeded'].includes(obstacle?.code ?? '') &&
        at(item.object, 'spec.minReplicas') === at(run.store.find(subject), 'spec.replicas'),
    );
    const [roots, own] = [
      itemsOf([obstacle?.subject]),
      itemsOf([subject, ...suspects, ...(finding?.subjects ?? [])]),
    ];
    const near = this.changed.filter(({ ref }) => [ref.namespace, ref.name].includes(subject.namespace));
    const candidates = [
      ...scalers,
      ...roots.filter((item) => changes.get(item) !== 'added'),
      ...own,
      ...roots,
      ...this.neighboursOf(subject),
    ];
    return (
      candidates.find(isSure) ??
      candidates.find((item) => this.changed.includes(item)) ??
      near.find(isSure) ??
      candidates[0] ??
      this.changed.find(({ kind }) => hasTrait(kind, 'podTemplate')) ??
      this.changed[0]!
    );
  }

  /** The changed workloads whose pods it selected, and the changed Services that it sends traffic to. */
  private neighboursOf(subject: ObjectRef): Item[] {
    const { store } = this.start;
    const object = store.find(subject) ?? this.release.run.store.find(subject);
    if (!object) return [];
    const selector = selectorOf(object);
    const backends = leavesOf(wholeOf(object)).flatMap(({ path, value }) =>
      BACKEND.test(path) ? [value] : [],
    );
    return this.changed.filter(({ ref, kind }) => {
      if (ref.namespace !== subject.namespace) return false;
      if (kind === 'Service') return backends.includes(ref.name);
      const labels = at(store.find(ref), 'spec.template.metadata.labels') as Labels | undefined;
      return !!selector && !!labels && matchesSelector(selector, labels);
    });
  }

  /** A fix that the double has proven. One that edits the release comes first, and undoing the change is no news. */
  private bestFix(finding: Finding | undefined, hasAdvice: boolean): string | undefined {
    const offered =
      finding?.fixes.filter(
        ({ actions, proof }) =>
          proof.verdict !== 'worsens' && !actions.some(({ type }) => type === 'rollback'),
      ) ?? [];
    const edits = ({ actions }: Fix): boolean =>
      actions.every(
        (action) =>
          (action.type === 'patch' || action.type === 'delete') && this.byId.has(describeRef(action.target)),
      );
    const proven = offered.filter(({ proof }) => proof.verdict === 'resolves');
    const fix = proven.find(edits) ?? proven.find(({ kind }) => kind === 'fix');
    if (!fix) return hasAdvice || !offered[0] ? undefined : `${offered[0].title}.`;
    const fields = fix.actions.flatMap((action) => (action.type === 'patch' ? leavesOf(action.patch) : []));
    // Of two values for one field, the later stands.
    const written = [...new Map(fields.map((leaf) => [leaf.path, leaf])).values()].map(({ path, value }) =>
      value === null ? `no ${path}` : `${path}: ${JSON.stringify(value)}`,
    );
    const how =
      edits(fix) && fields.length > 0 && fields.length <= LONGEST_EDIT && !written.join().includes('[')
        ? ` (${written.join(', ')})`
        : '';
    return `${edits(fix) ? 'Proven on the double' : hasAdvice ? 'Or, outside the release' : 'Outside the release'}: ${fix.title}${how}.`;
  }
}
