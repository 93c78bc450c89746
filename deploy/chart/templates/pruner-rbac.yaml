{{- if .Values.pruner.enabled }}
{{- $this := dict "root" . "component" "pruner" }}
{{ include "kubedouble.account" $this }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kubedouble.clusterMetadata" $this | nindent 2 }}
rules:
  # To keep the images of pods that are bound to the node and have no container yet.
  - apiGroups: ['']
    resources: [pods]
    verbs: [list]
  {{- if .Values.openshift }}
  # No narrower built-in SCC allows both host paths and the SELinux type that reaches CRI-O.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [privileged]
    verbs: [use]
  {{- end }}
{{- end }}
