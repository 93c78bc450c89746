schemaVersion: 1
sources:
  - src/testing/golden/inputs/changed.json
cluster:
  name: null
  id: null
  kubernetesVersion: 1.34.3
  openshiftVersion: null
  capturedAt: '2025-03-01T00:10:10Z'
  counts:
    ControllerRevision: 1
    DaemonSet: 1
    Deployment: 1
    Node: 3
    Pod: 7
    PodDisruptionBudget: 1
    ReplicaSet: 2
old:
  sources:
    - src/testing/golden/inputs/healthy.json
  capturedAt: '2025-03-01T00:00:10Z'
  isNewer: false
changes:
  - subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-3
    change: modified
    fields:
      - field: metadata.labels.disk
        old: null
        new: ssd
    workload: null
    inferred: false
  - subject:
      apiGroup: apps
      kind: Deployment
      namespace: default
      name: web
    change: modified
    fields:
      - field: spec.template.spec.containers[app].image
        old: registry.example/app:1
        new: registry.example/web:2
      - field: spec.template.spec.containers[app].resources.requests.cpu
        old: 500m
        new: '40'
      - field: spec.template.spec.containers[app].env[MOTTO]
        old: null
        new:
          name: MOTTO
          value: REDACTED
    workload:
      apiGroup: apps
      kind: Deployment
      namespace: default
      name: web
    inferred: false
autoscaled: []
rules:
  - upgrade-blocked
  - upgrade-not-ready
  - daemonset-rollout-stuck
  - deployment-rollout-stuck
  - drain-blocked
  - daemonset-rollout-slow
  - daemonset-cannot-preempt
  - placement-skewed
  - node-not-ready
  - component-down
  - pod-network-failing
  - config-drift
  - image-list-truncated
  - sandbox-image-missing
  - image-gc-failing
  - node-under-pressure
  - pods-refused
  - pod-unschedulable
  - claim-unbound
  - volume-held
  - mount-failing
  - reference-missing
  - image-pull-failing
  - container-oom-loop
  - liveness-kill-loop
  - container-crash-loop
  - dependency-broken
  - pod-evicted
  - job-failed
  - cron-job-stalled
  - autoscaler-stuck
  - deletion-stuck
  - webhook-unreachable
  - api-service-down
  - service-unreachable
  - backend-missing
  - traffic-denied
  - load-balancer-pending
  - workload-unhealthy
  - error-unexplained
newFindings:
  - id: deployment-rollout-stuck-47565f1e
    rank: 1
    rule: deployment-rollout-stuck
    severity: critical
    summary: 'The rollout of Deployment default/web is stuck at 1 of 3 pods updated: pod web-97f5dd48-dzrdp is Pending, as no node fits, and the nearest, node-1, is 36500m short of cpu (the pod requests 40; the node has 3500m of 4 free).'
    rootCause:
      code: insufficient-resource
      subject:
        apiGroup: apps
        kind: Deployment
        namespace: default
        name: web
      detail: cpu
    impact:
      level: stuck
      affected:
        - workload:
            apiGroup: apps
            kind: Deployment
            namespace: default
            name: web
          ready: 3
          desired: 3
    subjects:
      - apiGroup: apps
        kind: Deployment
        namespace: default
        name: web
      - apiGroup: ''
        kind: Pod
        namespace: default
        name: web-97f5dd48-dzrdp
    cause:
      - text: node-1 is 36500m short of cpu (the pod requests 40; the node has 3500m of 4 free).
        basis: derived
      - text: node-2 is 36500m short of cpu (the pod requests 40; the node has 3500m of 4 free).
        basis: derived
      - text: node-3 is 36500m short of cpu (the pod requests 40; the node has 3500m of 4 free).
        basis: derived
      - text: Its priority is 0, and evicting pods of lower priority would not make room.
        basis: derived
      - text: 'The scheduler leaves web-97f5dd48-dzrdp Pending: 0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
        basis: observed
      - text: 'Revision 2, made 10m before the capture (2025-03-01T00:00:10Z), differs from revision 1: containers[app].image went from registry.example/app:1 to registry.example/web:2, containers[app].resources.requests.cpu went from 500m to 40 and containers[app].env[MOTTO] was added.'
        basis: observed
      - text: With maxUnavailable 0 (25% of 3 replicas, rounded down), no old pod stops until a new one is available.
        basis: derived
    evidence:
      - source: src/testing/golden/inputs/changed.json
        line: 5
        text: 'Deployment web: 1 of 3 pods updated, 3 available'
      - source: src/testing/golden/inputs/changed.json
        line: 17
        text: 'Pod web-97f5dd48-dzrdp: 0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
      - source: src/testing/golden/inputs/changed.json
        line: 2
        text: 'Node node-1: allocatable cpu 4, of which its pods request 500m'
    fixes:
      - id: deployment-rollout-stuck-47565f1e-lower-cpu-request
        title: Lower the cpu request of container app from 40 to 3500m
        kind: fix
        actions:
          - type: patch
            target:
              apiGroup: apps
              kind: Deployment
              namespace: default
              name: web
            patch:
              spec:
                template:
                  spec:
                    containers:
                      - name: app
                        resources:
                          requests:
                            cpu: 3500m
        steps:
          - text: null
            command: |-
              (
              patch='{"spec":{"template":{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"3500m"}}}]}}}}'
              saved=${KUBEDOUBLE_SAVE_DIR:-.}/kubedouble-cf9d05e1
              refuse() { echo "Stopped: $*" >&2; exit 1; }
              test -e "$saved" && refuse 'it has run before: see' "$saved"
              expect() { kubectl patch --dry-run=client "$@" | grep -qF 'no change' ||
                refuse "$1 is not as it was diagnosed"; }
              expect deployment/web -n default -p '{"metadata":{"uid":"971e9964-96a0-496b-812b-839079adc7e7"},"spec":{"template":{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"40"}}}]}}}}'
              umask 077 && mkdir -p "$saved" || exit
              kubectl get deployment/web -n default -o json >"$saved/deployment-web.json" &&
              cp "$saved/deployment-web.json" "$saved/result.json" &&
              kubectl patch deployment/web -n default -p "$patch" --dry-run=server >/dev/null ||
                { rm -rf "$saved"; refuse 'nothing was changed'; }
              echo "The originals are in $saved"
              kubectl patch deployment/web -n default -p "$patch" &&
              kubectl get deployment/web -n default -o json >|"$saved/result.json"
              )
            runOn: client
            file: null
        undoSteps:
          - text: null
            command: |-
              (
              fields='jsonpath=
              spec:
                template:
                  spec:
                    containers:
                    {range .spec.template.spec.containers[?(@.name=="app")]}
                    - name: "app"
                      resources:
                        requests:
                          cpu: {.resources.requests.cpu}{end}
              metadata:
                uid: {.metadata.uid}
              '
              saved=${KUBEDOUBLE_SAVE_DIR:-.}/kubedouble-cf9d05e1
              refuse() { echo "Stopped: $*" >&2; exit 1; }
              test -d "$saved" || refuse 'the fix has saved nothing in' "$saved"
              left=$(kubectl patch --local --type=merge -p '{}' -f "$saved/result.json" -o "$fields") &&
                now=$(kubectl get deployment/web -n default -o "$fields") && test "$now" = "$left" ||
                refuse 'deployment/web is not as the fix left it'
              umask 077 &&
              kubectl patch --local --type=merge -p '{}' -f "$saved/deployment-web.json" -o "$fields" >|"$saved/undo.yaml" &&
              kubectl patch deployment/web -n default --patch-file "$saved/undo.yaml" &&
              mv "$saved" "$saved-undone-$(date +%s)-$$"
              )
            runOn: client
            file: null
        commands:
          - |-
            (
            patch='{"spec":{"template":{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"3500m"}}}]}}}}'
            saved=${KUBEDOUBLE_SAVE_DIR:-.}/kubedouble-cf9d05e1
            refuse() { echo "Stopped: $*" >&2; exit 1; }
            test -e "$saved" && refuse 'it has run before: see' "$saved"
            expect() { kubectl patch --dry-run=client "$@" | grep -qF 'no change' ||
              refuse "$1 is not as it was diagnosed"; }
            expect deployment/web -n default -p '{"metadata":{"uid":"971e9964-96a0-496b-812b-839079adc7e7"},"spec":{"template":{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"40"}}}]}}}}'
            umask 077 && mkdir -p "$saved" || exit
            kubectl get deployment/web -n default -o json >"$saved/deployment-web.json" &&
            cp "$saved/deployment-web.json" "$saved/result.json" &&
            kubectl patch deployment/web -n default -p "$patch" --dry-run=server >/dev/null ||
              { rm -rf "$saved"; refuse 'nothing was changed'; }
            echo "The originals are in $saved"
            kubectl patch deployment/web -n default -p "$patch" &&
            kubectl get deployment/web -n default -o json >|"$saved/result.json"
            )
        undo:
          - |-
            (
            fields='jsonpath=
            spec:
              template:
                spec:
                  containers:
                  {range .spec.template.spec.containers[?(@.name=="app")]}
                  - name: "app"
                    resources:
                      requests:
                        cpu: {.resources.requests.cpu}{end}
            metadata:
              uid: {.metadata.uid}
            '
            saved=${KUBEDOUBLE_SAVE_DIR:-.}/kubedouble-cf9d05e1
            refuse() { echo "Stopped: $*" >&2; exit 1; }
            test -d "$saved" || refuse 'the fix has saved nothing in' "$saved"
            left=$(kubectl patch --local --type=merge -p '{}' -f "$saved/result.json" -o "$fields") &&
              now=$(kubectl get deployment/web -n default -o "$fields") && test "$now" = "$left" ||
              refuse 'deployment/web is not as the fix left it'
            umask 077 &&
            kubectl patch --local --type=merge -p '{}' -f "$saved/deployment-web.json" -o "$fields" >|"$saved/undo.yaml" &&
            kubectl patch deployment/web -n default --patch-file "$saved/undo.yaml" &&
            mv "$saved" "$saved-undone-$(date +%s)-$$"
            )
        manifests:
          - apiVersion: apps/v1
            kind: Deployment
            spec:
              template:
                spec:
                  containers:
                    - name: app
                      resources:
                        requests:
                          cpu: 3500m
            metadata:
              name: web
              namespace: default
        costs:
          - Replaces every pod of Deployment web, by its update strategy.
          - It gets less cpu when the node is busy.
        managedBy: null
        toLast: null
        proof:
          verdict: resolves
          metric: pods not yet updated and ready
          before: 3
          after: 0
          condition: if nothing that the source lacks stands in the way (pods, admission webhooks, admission policies, LimitRanges, Namespaces, ResourceQuotas)
          reason: null
          worse: []
          availability:
            - workload:
                apiGroup: apps
                kind: Deployment
                namespace: default
                name: web
              desired: 3
              before: 3
              lowest: 3
              after: 3
              secondsDown: 0
              harm: null
              reason: null
              history:
                - - 0
                  - 3
                - - 12
                  - 3
                - - 24
                  - 3
                - - 36
                  - 3
          assumptions:
            - A new pod takes as long to become Ready as the captured pods of its workload did (median).
            - 'An image whose size no node reports counts as 100 MB, and stays out of the nodes'' image lists. Check: crictl images'
            - An image that a node lacks can be pulled, at 50 MB/s.
            - A pod stops in 2s, plus any preStop sleep. A real one may use its whole grace period.
          assumed:
            - text: A new pod takes as long to become Ready as the captured pods of its workload did (median).
            - text: An image whose size no node reports counts as 100 MB, and stays out of the nodes' image lists.
              check: crictl images
            - text: An image that a node lacks can be pulled, at 50 MB/s.
            - text: A pod stops in 2s, plus any preStop sleep. A real one may use its whole grace period.
    undo: any
    explainedBy:
      - subject:
          apiGroup: apps
          kind: Deployment
          namespace: default
          name: web
        change: modified
        fields:
          - field: spec.template.spec.containers[app].resources.requests.cpu
            old: 500m
            new: '40'
        workload:
          apiGroup: apps
          kind: Deployment
          namespace: default
          name: web
        inferred: false
goneFindings: []
remainingFindings: []
notChecked:
  - what: 'Changes to kinds that the sources do not list: ConfigMaps, LimitRanges, Namespaces, PersistentVolumeClaims, PersistentVolumes, ResourceQuotas, ServiceAccounts, Services and 12 more'
    needs: two sources that list them
  - what: The source holds only the pods of default
    needs: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
    isCommand: true
  - what: The source does not list admission webhooks or policies
    needs: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
    isCommand: true
  - what: The source does not list LimitRanges, which could refuse new pods or give them requests
    needs: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
    isCommand: true
  - what: The source does not list Namespaces, which could enforce Pod Security
    needs: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
    isCommand: true
  - what: The source does not list ResourceQuotas, which could refuse new pods
    needs: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
    isCommand: true
  - what: 'Image GC and probe kills: the source does not list Events'
    needs: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
    isCommand: true
    isRoutine: true
skipped: []
