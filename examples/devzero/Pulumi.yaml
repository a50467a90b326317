name: devzero
runtime: yaml
description: Registers a cluster with DevZero, right-sizes its workloads and lets it use spot nodes

plumb:
  providers: [devzero]

resources:
  cluster:
    type: devzero:resources:Cluster
    properties:
      name: production

  rightSizing:
    type: devzero:resources:WorkloadPolicy
    properties:
      name: right-sizing
      actionTriggers: [on_detection]
      detectionTriggers: [pod_creation, pod_update]
      cpuVerticalScaling: {enabled: true, targetPercentile: 0.7}
      memoryVerticalScaling: {enabled: true, targetPercentile: 0.99}

  deployments:
    type: devzero:resources:WorkloadPolicyTarget
    properties:
      name: deployments
      policyId: ${rightSizing.id}
      clusterIds: ["${cluster.id}"]
      kindFilter: [Deployment]
      namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}

  checkout:
    type: devzero:resources:WorkloadRule
    properties:
      clusterId: ${cluster.id}
      namespace: shop
      kind: Deployment
      name: checkout
      hpaRule:
        enabled: true
        minReplicas: 2
        maxReplicas: 20
        metrics: [{type: CPU, targetUtilization: "0.7"}]

  spotNodes:
    type: devzero:resources:NodePolicy
    properties:
      name: spot
      capacityTypes:
        matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]
      limits: {cpu: "200"}

  spotTarget:
    type: devzero:resources:NodePolicyTarget
    properties:
      name: spot
      policyId: ${spotNodes.id}
      clusterIds: ["${cluster.id}"]

outputs:
  agentToken: ${cluster.token}
