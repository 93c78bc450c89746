{{- if .Values.pruner.enabled }}
{{- $this := dict "root" . "component" "pruner" }}
{{- $pruner := .Values.pruner }}
{{- if and $pruner.confirm (not $pruner.repositories) (not $pruner.allRepositories) }}
{{- fail "pruner.confirm needs pruner.repositories or pruner.allRepositories, to say what may be removed" }}
{{- end }}
{{- if and $pruner.repositories $pruner.allRepositories }}
{{- fail "set pruner.repositories or pruner.allRepositories, not both" }}
{{- end }}
{{- $socket := $pruner.socket | default (ternary "/run/crio/crio.sock" "/run/containerd/containerd.sock" .Values.openshift) }}
{{- $images := $pruner.imageFilesystem | default (ternary "/var/lib/containers/storage" "/var/lib/containerd" .Values.openshift) }}
{{- $measuresDisk := not (kindIs "invalid" $pruner.maxDiskPercent) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "kubedouble.metadata" $this | nindent 2 }}
spec:
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ toJson $pruner.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "kubedouble.selectorLabels" $this | nindent 6 }}
  template:
    metadata:
      {{- include "kubedouble.podMetadata" $this | nindent 6 }}
    spec:
      {{- include "kubedouble.podSettings" $this | nindent 6 }}
      containers:
        - name: pruner
          {{- include "kubedouble.image" . | nindent 10 }}
          args:
            - images
            - prune
            - {{ printf "--runtime-endpoint=unix:///host/runtime/%s" (base $socket) | quote }}
            - --node-name=$(NODE_NAME)
            - --state-dir=/host/state
            - {{ printf "--listen=:%d" (int $pruner.port) | quote }}
            - {{ printf "--interval=%s" $pruner.interval | quote }}
            - {{ printf "--min-age=%s" $pruner.minAge | quote }}
            {{- range $flag, $count := dict "max-images" $pruner.maxImages "keep-newest" $pruner.keepNewest "max-disk-percent" $pruner.maxDiskPercent }}
            {{- if not (kindIs "invalid" $count) }}
            - {{ printf "--%s=%d" $flag (int $count) | quote }}
            {{- end }}
            {{- end }}
            {{- with $pruner.maxUnused }}
            - {{ printf "--max-unused=%s" . | quote }}
            {{- end }}
            {{- range $pruner.repositories }}
            - {{ printf "--repository=%s" . | quote }}
            {{- end }}
            {{- range $pruner.keep }}
            - {{ printf "--keep=%s" . | quote }}
            {{- end }}
            {{- range $pruner.sandboxImages }}
            - {{ printf "--sandbox-image=%s" . | quote }}
            {{- end }}
            {{- if $pruner.allRepositories }}
            - --all-repositories
            {{- end }}
            {{- if $pruner.includeLocal }}
            - --include-local
            {{- end }}
            {{- if $pruner.confirm }}
            - --confirm
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          ports:
            - { name: http, containerPort: {{ int $pruner.port }} }
          {{- include "kubedouble.probes" . | nindent 10 }}
          resources:
            {{- toYaml $pruner.resources | nindent 12 }}
          # Root owns the socket and the state folder, so no capability is needed.
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
            # Where SELinux enforces, an ordinary container may not connect to the runtime. Elsewhere this is ignored.
            seLinuxOptions: { type: spc_t }
          volumeMounts:
            # The folder, since a runtime that restarts makes a new socket. Read-only does not stop a connection.
            - { name: runtime, mountPath: /host/runtime, readOnly: true, mountPropagation: HostToContainer }
            - { name: state, mountPath: /host/state }
            {{- if $measuresDisk }}
            # At its own path, which is the one that the runtime reports.
            - { name: images, mountPath: {{ quote $images }}, readOnly: true, mountPropagation: HostToContainer }
            {{- end }}
      volumes:
        - name: runtime
          hostPath: { path: {{ dir $socket | quote }}, type: Directory }
        - name: state
          hostPath: { path: {{ quote $pruner.stateDir }}, type: DirectoryOrCreate }
        {{- if $measuresDisk }}
        - name: images
          hostPath: { path: {{ quote $images }}, type: Directory }
        {{- end }}
{{- end }}
