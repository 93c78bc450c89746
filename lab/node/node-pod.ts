import type { Json, Manifest } from '../api-client.js';
import { NODE_NAME } from './real-node.js';

/** A pod that the lab's node can run, with no scheduler, network or registry. */
export function nodePod(name: string, image: string, container: Json = {}, spec: Json = {}): Manifest {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: 'default' },
    spec: {
      nodeName: NODE_NAME,
      hostNetwork: true,
      automountServiceAccountToken: false,
      containers: [{ name: 'app', image, imagePullPolicy: 'Never', ...container }],
      ...spec,
    },
  };
}
