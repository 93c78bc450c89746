schemaVersion: 1
sources:
  - src/testing/golden/inputs/healthy.json
cluster:
  name: null
  id: null
  kubernetesVersion: 1.34.3
  openshiftVersion: null
  capturedAt: '2025-03-01T00:00:10Z'
  counts:
    ControllerRevision: 1
    DaemonSet: 1
    Deployment: 1
    Node: 3
    Pod: 6
    PodDisruptionBudget: 1
    ReplicaSet: 1
scenario: drain
outcome: inconclusive
summary: node-1 drains in 2s, evicting 1 pod. That is not certain. The source holds only the pods of default. The source does not list admission webhooks or policies. The source does not list LimitRanges, which could refuse new pods or give them requests. The source does not list Namespaces, which could enforce Pod Security. The source does not list ResourceQuotas, which could refuse new pods.
availability:
  - workload:
      apiGroup: apps
      kind: Deployment
      namespace: default
      name: web
    desired: 3
    before: 3
    lowest: 2
    after: 3
    secondsDown: 0
    harm: null
    reason: null
    history:
      - - 0
        - 3
      - - 0
        - 2
      - - 10
        - 3
gather: 'for kind in po ev limits ns no pvc pv rc quota sa svc mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations apiservices controllerrevisions ds deploy rs sts hpa cj jobs nodeclaims nodepools.karpenter.sh virtualmachineinstances ing netpol runtimeclasses pdb deviceclasses pc csidrivers csinodes csistoragecapacities sc volumeattachments; do kubectl get $kind -A -o json && echo "# listed with -A: $kind"; done > gathered.json 2>&1; kubectl get cm -A --field-selector metadata.name=cluster-autoscaler-status -o json >> gathered.json; for kind in cm; do kubectl get $kind -A -o go-template="# names of $kind:"''{{range .items}} {{.metadata.namespace}}/{{.metadata.name}}{{range $k,$_ := .data}},{{$k}}{{end}}{{range $k,$_ := .binaryData}},{{$k}}{{end}}{{end}}{{println}}'' && echo "# listed with -A: $kind"; done >> gathered.json'
notChecked:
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
autoscaling: null
details:
  - 'Pods move: 1 to node-3.'
  - Every replacement is ready after 10s.
seconds: 2
waves: null
podsPerNode:
  node-1: 0
  node-2: 0
  node-3: 1
pending: []
timeline:
  - seconds: 0
    type: Normal
    reason: NodeNotSchedulable
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeNotSchedulable'
  - seconds: 0
    type: Normal
    reason: Evicting
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: web-7bc9b47d5b-f586b
    node: node-1
    message: evicting pod default/web-7bc9b47d5b-f586b
  - seconds: 0
    type: Normal
    reason: SuccessfulCreate
    subject:
      apiGroup: apps
      kind: ReplicaSet
      namespace: default
      name: web-7bc9b47d5b
    node: null
    message: 'Created pod: web-7bc9b47d5b-m49md'
  - seconds: 0
    type: Normal
    reason: Scheduled
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: web-7bc9b47d5b-m49md
    node: node-3
    message: Successfully assigned default/web-7bc9b47d5b-m49md to node-3
  - seconds: 2
    type: Normal
    reason: Drained
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node/node-1 drained
  - seconds: 10
    type: Normal
    reason: Started
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: web-7bc9b47d5b-m49md
      container: app
    node: node-3
    message: Started container app
assumptions:
  - A pod stops in 2s, plus any preStop sleep. A real one may use its whole grace period.
  - A new pod takes as long to become Ready as the captured pods of its workload did (median).
assumed:
  - text: A pod stops in 2s, plus any preStop sleep. A real one may use its whole grace period.
  - text: A new pod takes as long to become Ready as the captured pods of its workload did (median).
blockers: []
stalledOn: []
skipped: []
