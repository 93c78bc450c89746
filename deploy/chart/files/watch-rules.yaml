# Written from src/kube/kinds by: npm test -- watch/rbac --update
- apiGroups:
    - ''
  resources:
    - configmaps
    - events
    - limitranges
    - namespaces
    - nodes
    - persistentvolumeclaims
    - persistentvolumes
    - pods
    - replicationcontrollers
    - resourcequotas
    - serviceaccounts
    - services
  verbs:
    - list
    - watch
- apiGroups:
    - admissionregistration.k8s.io
  resources:
    - mutatingadmissionpolicies
    - mutatingadmissionpolicybindings
    - mutatingwebhookconfigurations
    - validatingadmissionpolicies
    - validatingadmissionpolicybindings
    - validatingwebhookconfigurations
  verbs:
    - list
    - watch
- apiGroups:
    - apiregistration.k8s.io
  resources:
    - apiservices
  verbs:
    - list
    - watch
- apiGroups:
    - apps
  resources:
    - controllerrevisions
    - daemonsets
    - deployments
    - replicasets
    - statefulsets
  verbs:
    - list
    - watch
- apiGroups:
    - autoscaling
  resources:
    - horizontalpodautoscalers
  verbs:
    - list
    - watch
- apiGroups:
    - autoscaling.openshift.io
  resources:
    - clusterautoscalers
    - machineautoscalers
  verbs:
    - list
    - watch
- apiGroups:
    - batch
  resources:
    - cronjobs
    - jobs
  verbs:
    - list
    - watch
- apiGroups:
    - config.openshift.io
  resources:
    - clusteroperators
    - clusterversions
    - infrastructures
    - schedulers
  verbs:
    - list
    - watch
- apiGroups:
    - karpenter.sh
  resources:
    - nodeclaims
    - nodepools
  verbs:
    - list
    - watch
- apiGroups:
    - kubevirt.io
  resources:
    - virtualmachineinstances
  verbs:
    - list
    - watch
- apiGroups:
    - machine.openshift.io
  resources:
    - machinesets
  verbs:
    - list
    - watch
- apiGroups:
    - machineconfiguration.openshift.io
  resources:
    - kubeletconfigs
    - machineconfigpools
  verbs:
    - list
    - watch
- apiGroups:
    - networking.k8s.io
  resources:
    - ingresses
    - networkpolicies
  verbs:
    - list
    - watch
- apiGroups:
    - node.k8s.io
  resources:
    - runtimeclasses
  verbs:
    - list
    - watch
- apiGroups:
    - policy
  resources:
    - poddisruptionbudgets
  verbs:
    - list
    - watch
- apiGroups:
    - resource.k8s.io
  resources:
    - deviceclasses
  verbs:
    - list
    - watch
- apiGroups:
    - route.openshift.io
  resources:
    - routes
  verbs:
    - list
    - watch
- apiGroups:
    - scheduling.k8s.io
  resources:
    - priorityclasses
  verbs:
    - list
    - watch
- apiGroups:
    - storage.k8s.io
  resources:
    - csidrivers
    - csinodes
    - csistoragecapacities
    - storageclasses
    - volumeattachments
  verbs:
    - list
    - watch
