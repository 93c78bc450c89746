import { objectPath, type Manifest } from '../api-client.js';
import type { ControlPlane } from '../control-plane.js';
import { waitFor } from '../processes.js';

/** Has the API server serve a kind at v1 with any fields, in place of an operator's own CRD. */
export async function defineKind(
  { api }: ControlPlane,
  group: string,
  kind: string,
  scope: 'Cluster' | 'Namespaced',
): Promise<Manifest> {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const definition = await api.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await waitFor(`${kind} to be served`, async () => {
    const { status } = await api.get(objectPath(definition));
    return status.conditions?.some((each: Manifest) => each.type === 'Established' && each.status === 'True');
  });
  return definition;
}
