# plumb provider test --examples conformance.yaml PATH/TO/plumb-provider-kubernetes
config:
  enableConfigMapMutable: true
  enableSecretMutable: true
cases:
  settings:
    type: kubernetes:core/v1:ConfigMap
    inputs:
      metadata: {name: "settings-${run}", labels: {tier: one}}
      data: {colour: red}
    update:
      data: {colour: blue, size: large}
    identity:
      metadata: {name: "other-${run}"}
  login:
    type: kubernetes:core/v1:Secret
    inputs:
      metadata: {name: "login-${run}"}
      stringData: {password: first-password}
    update:
      stringData: {password: second-password}
    identity:
      type: example.com/other
  server:
    type: kubernetes:apps/v1:Deployment
    inputs:
      metadata: {name: "server-${run}"}
      spec:
        replicas: 0
        selector: {matchLabels: {app: "server-${run}"}}
        template:
          metadata: {labels: {app: "server-${run}"}}
          spec:
            containers:
              - {name: main, image: "nginx:1.29", resources: {limits: {cpu: 0.5}}}
    update:
      metadata: {name: "server-${run}", labels: {tier: two}}
    identity:
      metadata: {name: "other-${run}"}
  role:
    type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
    inputs:
      metadata: {name: "role-${run}"}
      rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
    update:
      rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
    identity:
      metadata: {name: "other-${run}"}
  patch:
    type: kubernetes:core/v1:ConfigMapPatch
    inputs:
      metadata: {name: "${settings.metadata.name}"}
      data: {extra: one}
    update:
      data: {extra: two}
    identity:
      metadata: {name: "other-${run}"}
    waive:
      gone: deleting a patch releases its fields and keeps the object
