# Inputs for `plumb provider test`. Under Terraform's protocol, leave `resources:` out of the types.
cases:
  cluster:
    type: devzero:resources:Cluster
    inputs: {name: "test-${run}"}
    update: {name: "renamed-${run}"}
    waive:
      identity: no input replaces a cluster
      import.token: it is given only once
  policy:
    type: devzero:resources:WorkloadPolicy
    inputs:
      name: "test-${run}"
      actionTriggers: [on_detection]
      cpuVerticalScaling: {enabled: true, targetPercentile: 0.7}
    update: {cooldownMinutes: 45}
    waive: {identity: no input replaces a policy}
  target:
    type: devzero:resources:WorkloadPolicyTarget
    inputs: {name: "test-${run}", policyId: "${policy.id}", clusterIds: ["${cluster.id}"]}
    update: {enabled: false}
    waive: {identity: no input replaces a target}
  rule:
    type: devzero:resources:WorkloadRule
    inputs:
      clusterId: ${cluster.id}
      namespace: shop
      kind: Deployment
      name: web
      hpaRule: {enabled: true, maxReplicas: 5, metrics: [{type: prometheus, query: up}]}
    update: {disabled: true}
    identity: {clusterId: other, namespace: other, kind: Job, name: other}
  nodes:
    type: devzero:resources:NodePolicy
    inputs: {name: "test-${run}", labels: {team: shop}, gcp: {serviceAccount: nodes}}
    update: {weight: 20}
    waive: {identity: no input replaces a policy}
  nodeTarget:
    type: devzero:resources:NodePolicyTarget
    inputs: {name: "test-${run}", policyId: "${nodes.id}", clusterIds: ["${cluster.id}"]}
    update: {description: changed}
    waive:
      identity: no input replaces a target
      gone: DevZero can only disable it
