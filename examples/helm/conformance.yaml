# For `plumb provider test --examples conformance.yaml kubernetes`, run in this folder.
witness: helm list --output json --filter "test-$PLUMB_RUN"
cases:
  release:
    type: kubernetes:helm.sh/v3:Release
    inputs:
      chart: ./chart
      name: test-${run}
      values: {replicaCount: 0, greeting: one}
    update:
      values: {replicaCount: 0, greeting: two}
    identity: {name: other, namespace: elsewhere}
    waive:
      import.chart: Helm does not record where a chart came from
