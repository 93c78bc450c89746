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
scenario: images
outcome: stalled
summary: In 2d, node-1 removes 2 images, comes under disk pressure 19 times and evicts 23 pods. It cannot free enough of its disk. DaemonSet default/agent ends with 2 of 3 pods ready, down from 3.
availability:
  - workload:
      apiGroup: apps
      kind: DaemonSet
      namespace: default
      name: agent
    desired: 3
    before: 3
    lowest: 2
    after: 2
    secondsDown: 0
    harm: lost-pods
    reason: 'Pod agent-bwjgr is refused by the kubelet on node-1 (Evicted: The node had condition: [DiskPressure].).'
    history:
      - - 0
        - 3
      - - 79410
        - 2
      - - 79736
        - 2
      - - 80172
        - 2
      - - 80608
        - 2
      - - 81044
        - 2
      - - 81480
        - 2
      - - 81916
        - 2
      - - 82352
        - 2
      - - 82788
        - 2
      - - 83344
        - 2
      - - 84244
        - 2
      - - 85144
        - 2
      - - 86044
        - 2
      - - 86944
        - 2
      - - 87844
        - 2
      - - 88744
        - 2
      - - 89644
        - 2
      - - 90544
        - 2
      - - 91444
        - 2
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
      - - 79420
        - 2
      - - 79430
        - 3
gather: null
notChecked: []
autoscaling: null
details:
  - No image that the source shows is on it.
  - 'The disk ends 87% full: 0 of known images and 86.9Gi of other data, out of 100Gi. GC starts at 85% and aims for 80%.'
blockers:
  - subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    reason: 'Image GC fails every 5 minutes: Failed to garbage collect required amount of images. Attempted to free 5391581752 bytes, but only found 0 bytes eligible to free.'
  - subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    reason: It is under disk pressure, so it takes no new pods.
seconds: 172800
waves: null
podsPerNode:
  node-1: 22
  node-2: 1
  node-3: 0
pending: []
assumptions:
  - 'Kubelet settings that were not given have their defaults: the source does not show the node''s own. Check: kubectl get --raw /api/v1/nodes/node-1/proxy/configz'
  - 'The node has only the images that it lists, that its captured pods run, or that were given. No container outside the kubelet holds one, unless given. Check: crictl images'
  - Images share the node's 100Gi of ephemeral storage.
  - Each image takes up its reported size, less any shared layers that were given, and the order in which the captured ones were last used is unknown.
  - 'Under disk pressure, running pods are evicted by priority alone: their own disk use is not known.'
  - Where a kubelet keeps refusing the pods of a workload, one Pending pod stands for the endless retries.
  - A new pod takes as long to become Ready as the captured pods of its workload did (median).
  - An image that a node lacks can be pulled, at 50 MB/s.
assumed:
  - text: 'Kubelet settings that were not given have their defaults: the source does not show the node''s own.'
    check: kubectl get --raw /api/v1/nodes/node-1/proxy/configz
  - text: The node has only the images that it lists, that its captured pods run, or that were given. No container outside the kubelet holds one, unless given.
    check: crictl images
  - text: Images share the node's 100Gi of ephemeral storage.
  - text: Each image takes up its reported size, less any shared layers that were given, and the order in which the captured ones were last used is unknown.
  - text: 'Under disk pressure, running pods are evicted by priority alone: their own disk use is not known.'
  - text: Where a kubelet keeps refusing the pods of a workload, one Pending pod stands for the endless retries.
  - text: A new pod takes as long to become Ready as the captured pods of its workload did (median).
  - text: An image that a node lacks can be pulled, at 50 MB/s.
timeline:
  - seconds: 300
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 900 MB: registry.example/old'
  - seconds: 300
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 4302423836 bytes, but only found 900000000 bytes eligible to free.
  - seconds: 36300
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 4297208689 bytes, but only found 0 bytes eligible to free.
  - seconds: 36600
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 4304665230 bytes, but only found 0 bytes eligible to free.
  - seconds: 36600
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 4304665230 bytes, but only found 0 bytes eligible to free.
  - seconds: 79410
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 79410
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 79410
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-7vtw4
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16106122929. '
  - seconds: 79410
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-m49md
    node: node-1
    message: 'The node had condition: [DiskPressure]. '
  - seconds: 79411
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-5ddk8
    node: node-1
    message: 'The node had condition: [DiskPressure]. '
  - seconds: 79413
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-727vt
    node: node-1
    message: 'The node had condition: [DiskPressure]. '
  - seconds: 79420
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: web-7bc9b47d5b-f586b
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16105874378. '
  - seconds: 79420
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 79500
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5070950513 bytes, but only found 0 bytes eligible to free.
  - seconds: 79500
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5070950513 bytes, but only found 0 bytes eligible to free.
  - seconds: 79720
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 79730
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-shgwh
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 79736
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 79736
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 79736
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-shgwh
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16098020155. '
  - seconds: 79736
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 79800
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5378407054 bytes, but only found 0 bytes eligible to free.
  - seconds: 79800
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5378407054 bytes, but only found 0 bytes eligible to free.
  - seconds: 79856
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 80100
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5085863594 bytes, but only found 0 bytes eligible to free.
  - seconds: 80100
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5085863594 bytes, but only found 0 bytes eligible to free.
  - seconds: 80156
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 80166
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-sgvjq
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 80172
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 80172
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 80172
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-sgvjq
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16087183316. '
  - seconds: 80172
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 80292
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 80400
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5093320135 bytes, but only found 0 bytes eligible to free.
  - seconds: 80400
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5093320135 bytes, but only found 0 bytes eligible to free.
  - seconds: 80592
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 80602
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-tf586
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 80608
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 80608
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 80608
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-tf586
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16076346477. '
  - seconds: 80608
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 80700
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5400776675 bytes, but only found 0 bytes eligible to free.
  - seconds: 80700
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5400776675 bytes, but only found 0 bytes eligible to free.
  - seconds: 80728
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 81000
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5108233216 bytes, but only found 0 bytes eligible to free.
  - seconds: 81000
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5108233216 bytes, but only found 0 bytes eligible to free.
  - seconds: 81028
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 81038
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-j9mrv
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 81044
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 81044
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 81044
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-j9mrv
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16065509639. '
  - seconds: 81044
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 81164
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 81300
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5115689756 bytes, but only found 0 bytes eligible to free.
  - seconds: 81300
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5115689756 bytes, but only found 0 bytes eligible to free.
  - seconds: 81464
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 81474
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-w9cbn
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 81480
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 81480
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 81480
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-w9cbn
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16054672800. '
  - seconds: 81480
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 81600
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 81600
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5123146296 bytes, but only found 0 bytes eligible to free.
  - seconds: 81600
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5123146296 bytes, but only found 0 bytes eligible to free.
  - seconds: 81900
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 81910
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-kjlkd
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 81916
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 81916
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 81916
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-kjlkd
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16043835961. '
  - seconds: 81916
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 82036
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 82200
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5138059377 bytes, but only found 0 bytes eligible to free.
  - seconds: 82200
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5138059377 bytes, but only found 0 bytes eligible to free.
  - seconds: 82336
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 82346
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-qn4lq
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 82352
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 82352
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 82352
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-qn4lq
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16032999122. '
  - seconds: 82352
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 82472
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 82500
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5145515918 bytes, but only found 0 bytes eligible to free.
  - seconds: 82500
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5145515918 bytes, but only found 0 bytes eligible to free.
  - seconds: 82772
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 82782
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-xpf94
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 82788
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 82788
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 82788
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-xpf94
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16022162283. '
  - seconds: 82788
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 82800
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5452972458 bytes, but only found 0 bytes eligible to free.
  - seconds: 82800
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5452972458 bytes, but only found 0 bytes eligible to free.
  - seconds: 82908
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 83100
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5160428999 bytes, but only found 0 bytes eligible to free.
  - seconds: 83100
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5160428999 bytes, but only found 0 bytes eligible to free.
  - seconds: 83208
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 83338
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-z7rfz
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 83344
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 83344
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 83344
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-z7rfz
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 16008342828. '
  - seconds: 83344
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 83400
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5467885539 bytes, but only found 0 bytes eligible to free.
  - seconds: 83400
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5467885539 bytes, but only found 0 bytes eligible to free.
  - seconds: 83464
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 83700
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5175342080 bytes, but only found 0 bytes eligible to free.
  - seconds: 83700
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5175342080 bytes, but only found 0 bytes eligible to free.
  - seconds: 83764
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 84238
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-s4c6n
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 84244
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 84244
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 84244
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-s4c6n
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15985973207. '
  - seconds: 84244
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 84300
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5490255160 bytes, but only found 0 bytes eligible to free.
  - seconds: 84300
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5490255160 bytes, but only found 0 bytes eligible to free.
  - seconds: 84364
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 84600
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5197711701 bytes, but only found 0 bytes eligible to free.
  - seconds: 84600
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5197711701 bytes, but only found 0 bytes eligible to free.
  - seconds: 84664
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 85138
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-sfcmz
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 85144
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 85144
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 85144
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-sfcmz
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15963603586. '
  - seconds: 85144
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 85200
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5512624782 bytes, but only found 0 bytes eligible to free.
  - seconds: 85200
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5512624782 bytes, but only found 0 bytes eligible to free.
  - seconds: 85264
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 85500
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5220081322 bytes, but only found 0 bytes eligible to free.
  - seconds: 85500
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5220081322 bytes, but only found 0 bytes eligible to free.
  - seconds: 85564
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 86038
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-cxvzz
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 86044
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 86044
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 86044
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-cxvzz
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15941233964. '
  - seconds: 86044
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 86100
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5534994403 bytes, but only found 0 bytes eligible to free.
  - seconds: 86100
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5534994403 bytes, but only found 0 bytes eligible to free.
  - seconds: 86164
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 86400
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5242450944 bytes, but only found 0 bytes eligible to free.
  - seconds: 86400
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5242450944 bytes, but only found 0 bytes eligible to free.
  - seconds: 86464
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 86938
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-jb5wt
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 86944
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 86944
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 86944
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-jb5wt
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15918864343. '
  - seconds: 86944
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 87000
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5557364024 bytes, but only found 0 bytes eligible to free.
  - seconds: 87000
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5557364024 bytes, but only found 0 bytes eligible to free.
  - seconds: 87064
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 87300
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5264820565 bytes, but only found 0 bytes eligible to free.
  - seconds: 87300
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5264820565 bytes, but only found 0 bytes eligible to free.
  - seconds: 87364
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 87838
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-ck6qf
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 87844
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 87844
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 87844
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-ck6qf
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15896494722. '
  - seconds: 87844
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 87900
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5579733646 bytes, but only found 0 bytes eligible to free.
  - seconds: 87900
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5579733646 bytes, but only found 0 bytes eligible to free.
  - seconds: 87964
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 88200
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5287190186 bytes, but only found 0 bytes eligible to free.
  - seconds: 88200
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5287190186 bytes, but only found 0 bytes eligible to free.
  - seconds: 88264
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 88738
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-kvpn6
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 88744
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 88744
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 88744
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-kvpn6
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15874125100. '
  - seconds: 88744
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 88800
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5602103267 bytes, but only found 0 bytes eligible to free.
  - seconds: 88800
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5602103267 bytes, but only found 0 bytes eligible to free.
  - seconds: 88864
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 89100
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5309559808 bytes, but only found 0 bytes eligible to free.
  - seconds: 89100
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5309559808 bytes, but only found 0 bytes eligible to free.
  - seconds: 89164
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 89638
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-b4mvg
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 89644
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 89644
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 89644
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-b4mvg
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15851755479. '
  - seconds: 89644
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 89700
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5624472888 bytes, but only found 0 bytes eligible to free.
  - seconds: 89700
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5624472888 bytes, but only found 0 bytes eligible to free.
  - seconds: 89764
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 90000
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5331929429 bytes, but only found 0 bytes eligible to free.
  - seconds: 90000
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5331929429 bytes, but only found 0 bytes eligible to free.
  - seconds: 90064
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 90538
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-2xvrw
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 90544
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 90544
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 90544
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-2xvrw
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15829385858. '
  - seconds: 90544
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 90600
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5646842510 bytes, but only found 0 bytes eligible to free.
  - seconds: 90600
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5646842510 bytes, but only found 0 bytes eligible to free.
  - seconds: 90664
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 90900
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5354299050 bytes, but only found 0 bytes eligible to free.
  - seconds: 90900
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5354299050 bytes, but only found 0 bytes eligible to free.
  - seconds: 90964
    type: Normal
    reason: NodeHasNoDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasNoDiskPressure'
  - seconds: 91438
    type: Normal
    reason: Pulling
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-xjrhb
      container: app
    node: node-1
    message: Pulling image "registry.example/app:1"
  - seconds: 91444
    type: Warning
    reason: EvictionThresholdMet
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Attempting to reclaim ephemeral-storage
  - seconds: 91444
    type: Normal
    reason: NodeHasDiskPressure
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Node node-1 status is now: NodeHasDiskPressure'
  - seconds: 91444
    type: Warning
    reason: Evicted
    subject:
      apiGroup: ''
      kind: Pod
      namespace: default
      name: agent-xjrhb
    node: node-1
    message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 15Gi, available: 15807016236. '
  - seconds: 91444
    type: Normal
    reason: ImageListed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: node-1 now lists registry.example/app:1
  - seconds: 91500
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5669212131 bytes, but only found 0 bytes eligible to free.
  - seconds: 91500
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5669212131 bytes, but only found 0 bytes eligible to free.
  - seconds: 91564
    type: Normal
    reason: ImagesRemoved
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: 'Removed 1 image, which freed 300 MB: registry.example/app'
  - seconds: 91800
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5376668672 bytes, but only found 0 bytes eligible to free.
  - seconds: 91800
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5376668672 bytes, but only found 0 bytes eligible to free.
  - seconds: 92400
    type: Warning
    reason: FreeDiskSpaceFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5391581752 bytes, but only found 0 bytes eligible to free.
  - seconds: 92400
    type: Warning
    reason: ImageGCFailed
    subject:
      apiGroup: ''
      kind: Node
      namespace: null
      name: node-1
    node: node-1
    message: Failed to garbage collect required amount of images. Attempted to free 5391581752 bytes, but only found 0 bytes eligible to free.
skipped: []
