import type { Action } from '../../engine/actions.js';
import type { Cluster } from '../../engine/cluster.js';
import type { Json } from '../../kube/json.js';
import { countOf } from '../../kube/wording.js';
import { renderDiskGrowth, renderRepair, renderSandboxPin } from './host-commands.js';
import { renderDrain, renderKubeletSetting, renderSchedulerSetting } from './node-commands.js';
import {
  renderCreate,
  renderDelete,
  renderPatch,
  renderRecreate,
  renderRollback,
} from './object-commands.js';
import { renderPrune } from './prune-commands.js';
import { adminCommand, comment } from './shell.js';

/** Actions as a user would carry them out. */
export interface Rendered {
  readonly commands: readonly string[];
  readonly undo: readonly string[];
  readonly manifests: readonly Json[];
  /** The reboots, evictions and data loss that come with such a step. */
  readonly warnings: readonly string[];
}

function renderAction(cluster: Cluster, action: Action): Partial<Rendered> {
  switch (action.type) {
    case 'patch':
      return renderPatch(cluster, action.target, action.patch, action.patchType);
    case 'create':
      return renderCreate(cluster, action.manifest);
    case 'delete':
      return renderDelete(cluster, action.target);
    case 'recreate':
      return renderRecreate(cluster, action.pods, action.patch);
    case 'rollback':
      return renderRollback(cluster, action.target, action.revision);
    case 'cordon':
    case 'uncordon':
      return {
        commands: [adminCommand(cluster, action.type, '--', action.node)],
        undo: [adminCommand(cluster, action.type === 'cordon' ? 'uncordon' : 'cordon', '--', action.node)],
      };
    case 'drain':
      return renderDrain(cluster, action.node, action.options);
    case 'add-nodes':
      return {
        commands: [
          comment(
            `Scale the ${cluster.snapshot.openshift ? 'MachineSet' : 'node group'} of ${action.like} up by ${action.count}.`,
          ),
        ],
        undo: [comment(`Drain the ${countOf(action.count, 'new node')}, and scale it down again.`)],
      };
    case 'prune':
      return renderPrune(cluster, action.nodes, action.repositories);
    case 'repair-nodes':
      return renderRepair(cluster, action.nodes, action.part);
    case 'pin-sandbox-image':
      return renderSandboxPin(cluster, action.nodes, action.image);
    case 'grow-disk':
      return renderDiskGrowth(action.node, action.bytes);
    case 'kubelet-setting':
      return renderKubeletSetting(cluster, action.nodes, action.settings);
    case 'scheduler-setting':
      return renderSchedulerSetting(cluster, action.disabledScores);
  }
}

/** The undo steps come in reverse order. */
export function renderActions(cluster: Cluster, actions: readonly Action[]): Rendered {
  const parts = actions.map((action) => renderAction(cluster, action));
  return {
    commands: parts.flatMap(({ commands = [] }) => commands),
    undo: parts.toReversed().flatMap(({ undo = [] }) => undo),
    manifests: parts.flatMap(({ manifests = [] }) => manifests),
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
  };
}
