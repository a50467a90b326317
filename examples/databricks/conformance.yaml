# Inputs for `plumb provider test`. On a real workspace, use a node type of its cloud.
# Under Terraform's protocol, plumb spells `dependsOn` as `dependsOns`, like Pulumi's bridge.
cases:
  policy:
    type: databricks-native:ClusterPolicy
    inputs:
      name: "test-${run}"
      definition:
        spark_version: {type: fixed, value: 16.4.x-scala2.12}
        custom_tags.Team: {type: fixed, value: analytics}
    update: {description: changed}
    waive: {identity: no input replaces a policy}
  pool:
    type: databricks-native:InstancePool
    inputs: {instancePoolName: "test-${run}", nodeTypeId: m5d.large, customTags: {Use: test}}
    update: {customTags: null, idleInstanceAutoterminationMinutes: 0}
    identity: {nodeTypeId: m5d.xlarge, enableElasticDisk: false}
  cluster:
    type: databricks-native:Cluster
    inputs:
      clusterName: "test-${run}"
      policyId: ${policy.id}
      nodeTypeId: m5d.large
      numWorkers: 1
      sparkConf: {spark.speculation: "true"}
    update: {autoterminationMinutes: 20}
    identity: {cloneFrom: {sourceClusterId: other}}
  pipeline:
    type: databricks-native:Pipeline
    inputs:
      name: "test-${run}"
      storage: "dbfs:/test-${run}"
      libraries: [{notebook: {path: /Shared/test}}]
    update: {development: true}
    identity: {storage: "dbfs:/other"}
  job:
    type: databricks-native:Job
    inputs:
      name: "test-${run}"
      jobClusters:
        - jobClusterKey: main
          newCluster: {policyId: "${policy.id}", nodeTypeId: m5d.large, numWorkers: 1}
      tasks:
        - {taskKey: refresh, pipelineTask: {pipelineId: "${pipeline.id}"}}
        - taskKey: publish
          jobClusterKey: main
          dependsOn: [{taskKey: refresh}]
          notebookTask: {notebookPath: /Shared/test}
    update: {maxConcurrentRuns: 2}
    waive: {identity: no input replaces a job}
