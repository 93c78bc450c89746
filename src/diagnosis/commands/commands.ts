import type { Action } from '../../engine/actions.js';
import type { Cluster } from '../../engine/cluster.js';
import { holdsHidden } from '../../kube/hidden.js';
import type { ObjectRef } from '../../kube/reference.js';
import { renderClaimReplacement, renderConfigSupply } from './data-commands.js';
import {
  renderAddedNodes,
  renderDiskGrowth,
  renderKubeletFileEdit,
  renderRepair,
  renderSandboxPin,
  renderSchedulerSetting,
} from './host-commands.js';
import { planKubeletSetting, rebootWarning, sameConfigsCheck } from './kubelet-config.js';
import { renderCordon, renderDrain } from './node-commands.js';
import { renderCreate, renderDelete } from './object-commands.js';
import { renderPatch, renderRollback } from './patch-commands.js';
import { renderRecreate, saveBarePods } from './pod-commands.js';
import { renderPrune } from './prune-commands.js';
import { Script } from './script.js';
import { byHand, type Rendered } from './steps.js';

type Deletion = Extract<Action, { type: 'delete' }>;

const NEEDS_HIDDEN_VALUE =
  'This fix needs a value that the source hides. Diagnose the cluster itself to get its commands.';

function joined(parts: readonly Rendered[]): Required<Rendered> {
  const lacksManifest = parts.some((part) => part.lacksManifest);
  return {
    steps: parts.flatMap(({ steps = [] }) => steps),
    undo: parts.toReversed().flatMap(({ undo = [] }) => undo),
    // Some of a fix's edits without the others may do harm.
    manifests: lacksManifest ? [] : parts.flatMap(({ manifests = [] }) => manifests),
    lacksManifest,
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
  };
}

/** Adds to the script what the API server can do, and gives the steps for the rest. */
function renderAction(script: Script, action: Exclude<Action, Deletion>): Rendered {
  const { cluster } = script;
  switch (action.type) {
    case 'patch':
      return renderPatch(script, action.target, action.patch, action.patchType);
    case 'create':
      return renderCreate(script, action.manifest);
    case 'recreate':
      return renderRecreate(script, action.pods, action.patch);
    case 'replace-claim':
      return renderClaimReplacement(script, action.target, action.patch);
    case 'supply-config':
      return renderConfigSupply(cluster, action);
    case 'rollback':
      return renderRollback(script, action.target, action.revision);
    case 'cordon':
    case 'uncordon':
      return renderCordon(script, action.type, action.node);
    case 'drain':
      return renderDrain(script, action.node, action.options);
    case 'add-nodes':
      return renderAddedNodes(cluster, action.like, action.count);
    case 'prune':
      return renderPrune(cluster, action.nodes, action.repositories);
    case 'repair-nodes':
      return renderRepair(cluster, action.nodes, action.part);
    case 'pin-sandbox-image':
      return renderSandboxPin(cluster, action.nodes, action.image);
    case 'grow-disk':
      return renderDiskGrowth(action.node, action.bytes);
    case 'kubelet-setting': {
      if (!cluster.snapshot.openshift) return renderKubeletFileEdit(action.nodes, action.settings);
      const { actions, pools } = planKubeletSetting(cluster, action);
      script.checks.push(sameConfigsCheck(cluster));
      // The drains that follow delete them.
      saveBarePods(script);
      return joined([...renderInto(script, actions), { warnings: [rebootWarning(cluster, pools)] }]);
    }
    case 'scheduler-setting':
      return renderSchedulerSetting(cluster, action.disabledScores);
    case 'apply':
    case 'grow-cluster':
    case 'reboot':
    case 'stop-nodes':
    case 'add-images':
    case 'describe-disk':
    case 'describe-containers':
    case 'upgrade':
      throw new Error(`a fix takes the action ${action.type}, which has no commands`);
  }
}

/** Deletions of one kind that follow each other become one command. */
function renderInto(script: Script, actions: readonly Action[]): Rendered[] {
  const deleted: ObjectRef[] = [];
  return actions.flatMap((action, index) => {
    if (action.type !== 'delete') return renderAction(script, action);
    deleted.push(action.target);
    const next = actions[index + 1];
    if (next?.type === 'delete' && next.target.kind === action.target.kind && next.force === action.force)
      return [];
    return renderDelete(script, deleted.splice(0), action.force);
  });
}

/** All that goes through the API server is one step, which comes first. `subjects` are those of the finding. */
export function renderActions(
  cluster: Cluster,
  actions: readonly Action[],
  subjects: readonly ObjectRef[] = [],
): Required<Rendered> {
  const script = new Script(cluster, subjects);
  const rest = joined(renderInto(script, actions));
  const undo = script.undoStep();
  const steps = [...(script.changes.length > 0 ? [script.step()] : []), ...rest.steps];
  // A note that one part cannot be undone would only hide that the rest can.
  const rendered = {
    ...rest,
    steps,
    undo: undo ? [undo] : [...new Map(rest.undo.map((step) => [step.text, step])).values()],
  };
  if (!holdsHidden(JSON.stringify([rendered.steps, rendered.undo, rendered.manifests]))) return rendered;
  return { ...rendered, steps: [byHand(NEEDS_HIDDEN_VALUE)], undo: [], manifests: [] };
}
