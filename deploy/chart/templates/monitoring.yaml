{{- define "kubedouble.monitoringMetadata" -}}
name: {{ include "kubedouble.name" . | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (dict) .root.Values.monitoring.labels (include "kubedouble.labels" . | fromYaml) | toYaml | nindent 2 }}
{{- end -}}

{{- $monitoring := .Values.monitoring }}
{{- $watch := dict "root" . "component" "watch" }}
{{- if and $monitoring.scrape .Values.watch.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "kubedouble.monitoringMetadata" $watch | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "kubedouble.selectorLabels" $watch | nindent 6 }}
  endpoints:
    - { port: http, interval: {{ quote $monitoring.interval }} }
{{- end }}

{{- if and $monitoring.scrape .Values.pruner.enabled }}
{{- $pruner := dict "root" . "component" "pruner" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "kubedouble.monitoringMetadata" $pruner | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "kubedouble.selectorLabels" $pruner | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ quote $monitoring.interval }}
      relabelings:
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node }
{{- end }}

{{- if and $monitoring.alerts .Values.watch.enabled }}
{{- $alerts := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- range $alerts.groups }}
{{- range .rules }}
{{- $page := trimPrefix "docs/" .annotations.runbook_url }}
{{- $_ := set .annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" $monitoring.runbookBase) $page) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kubedouble.monitoringMetadata" $watch | nindent 2 }}
spec:
  {{- toYaml $alerts | nindent 2 }}
{{- end }}
