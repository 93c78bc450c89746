{{/* Helpers that describe one component take (dict "root" $ "component" "watch"), and read that block of the values. */}}

{{/* Cut so that a component's name still fits in the 63 characters of a Service's name. */}}
{{- define "kubedouble.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-kubedouble" .Release.Name) (contains "kubedouble" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "kubedouble.name" -}}
{{- printf "%s-%s" (include "kubedouble.fullname" .root) .component -}}
{{- end -}}

{{/* For objects outside any namespace, which releases of one name in two namespaces must not share. */}}
{{- define "kubedouble.clusterName" -}}
{{- printf "%s-%s" (include "kubedouble.name" .) .root.Release.Namespace -}}
{{- end -}}

{{- define "kubedouble.selectorLabels" -}}
app.kubernetes.io/name: kubedouble
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component | quote }}
{{- end -}}

{{- define "kubedouble.labels" -}}
{{ include "kubedouble.selectorLabels" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service | quote }}
helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" | quote }}
{{- end -}}

{{- define "kubedouble.metadata" -}}
name: {{ include "kubedouble.name" . | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "kubedouble.labels" . | nindent 2 }}
{{- end -}}

{{- define "kubedouble.clusterMetadata" -}}
name: {{ include "kubedouble.clusterName" . | quote }}
labels:
  {{- include "kubedouble.labels" . | nindent 2 }}
{{- end -}}

{{/* A ServiceAccount, and the binding to the component's ClusterRole, which the caller writes. */}}
{{- define "kubedouble.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kubedouble.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "kubedouble.clusterMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "kubedouble.clusterName" . | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "kubedouble.name" . | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}

{{- define "kubedouble.priorityClassName" -}}
{{- $own := include "kubedouble.clusterName" (dict "root" . "component" "agents") -}}
{{- .Values.priorityClass.name | default (ternary $own "" .Values.priorityClass.create) -}}
{{- end -}}

{{/* The chart's labels win, so that podLabels cannot take a pod out of its selector. */}}
{{- define "kubedouble.podMetadata" -}}
{{- $values := index .root.Values .component -}}
labels:
  {{- merge (include "kubedouble.labels" . | fromYaml) ($values.podLabels | default dict) | toYaml | nindent 2 }}
{{- with $values.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* The account, priority and placement of a pod. */}}
{{- define "kubedouble.podSettings" -}}
{{- $values := index .root.Values .component -}}
serviceAccountName: {{ include "kubedouble.name" . | quote }}
enableServiceLinks: false
{{- with $values.priorityClassName | default (include "kubedouble.priorityClassName" .root) }}
priorityClassName: {{ . | quote }}
{{- end }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" }}
{{- with index $values $field }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes the root. */}}
{{- define "kubedouble.image" -}}
{{- $image := .Values.image -}}
{{- $version := ternary (printf "@%s" $image.digest) (printf ":%s" ($image.tag | default .Chart.AppVersion)) (not (empty $image.digest)) -}}
image: {{ printf "%s%s" $image.repository $version | quote }}
imagePullPolicy: {{ $image.pullPolicy | quote }}
{{- end -}}

{{/* A container's securityContext that meets the restricted Pod Security Standard. Takes the root. */}}
{{- define "kubedouble.restricted" -}}
runAsNonRoot: true
{{- if not .Values.openshift }}
runAsUser: 1000
runAsGroup: 1000
{{- end }}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
seccompProfile: { type: RuntimeDefault }
{{- end -}}

{{/* For a container with a port named http. The timeouts allow for a throttled CPU. */}}
{{- define "kubedouble.probes" -}}
startupProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 36
livenessProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: http }
  periodSeconds: 10
  timeoutSeconds: 10
{{- end -}}
