{{- if .Values.priorityClass.create }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "kubedouble.priorityClassName" . | quote }}
  labels:
    {{- include "kubedouble.labels" (dict "root" . "component" "agents") | nindent 4 }}
value: {{ int .Values.priorityClass.value }}
description: Lets kubedouble's pods start on a node that ordinary workloads have filled.
{{- end }}
