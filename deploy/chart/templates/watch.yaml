{{- if .Values.watch.enabled }}
{{- $this := dict "root" . "component" "watch" }}
{{- $watch := .Values.watch }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kubedouble.metadata" $this | nindent 2 }}
spec:
  replicas: 1
  # The old pod serves until the new one has read the cluster, so no alert starts its wait again.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "kubedouble.selectorLabels" $this | nindent 6 }}
  template:
    metadata:
      {{- include "kubedouble.podMetadata" $this | nindent 6 }}
    spec:
      {{- include "kubedouble.podSettings" $this | nindent 6 }}
      containers:
        - name: watch
          {{- include "kubedouble.image" . | nindent 10 }}
          args:
            - watch
            - {{ printf "--listen=:%d" (int $watch.port) | quote }}
            - {{ printf "--interval=%s" $watch.interval | quote }}
            - {{ printf "--debounce=%s" $watch.debounce | quote }}
            - {{ printf "--max-series=%d" (int $watch.maxSeries) | quote }}
            {{- range $watch.ignore }}
            - {{ printf "--ignore=%s" . | quote }}
            {{- end }}
          ports:
            - { name: http, containerPort: {{ int $watch.port }} }
          {{- include "kubedouble.probes" . | nindent 10 }}
          resources:
            {{- toYaml $watch.resources | nindent 12 }}
          securityContext:
            {{- include "kubedouble.restricted" . | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kubedouble.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "kubedouble.selectorLabels" $this | nindent 4 }}
  ports:
    - { name: http, port: {{ int $watch.port }}, targetPort: http }
{{- end }}
