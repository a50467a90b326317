name: demo
runtime: {name: nodejs, options: {typescript: false}}
main: src
requiredPulumiVersion: ">=3.0.0"
options: {refresh: always}
config:
  aws:region: {value: north}
  size: {type: integer, default: 3}
  names: {type: array, items: {type: string}, secret: true}
packages:
  random: {source: terraform-provider, parameters: [hashicorp/random, 3.9.0]}
  other: aws@6.0.0
plugins:
  providers: [{name: own, path: ./bin, version: 1.0.0}]
plumb:
  providers: [kubernetes]
  drift:
    - type: acme:Job
      name: nightly-*
      keyed_lists: [{path: tasks, key: taskKey}]
      ignore_remote_additions: [{path: "tasks[*].cluster", when_set: policyId}]
      backend_defaults: [{path: mode, values: [1, a]}]
