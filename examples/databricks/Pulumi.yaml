name: databricks
runtime: yaml
description: A cluster policy and a pool, with a cluster, a pipeline and a nightly job that use them

plumb:
  providers: [databricks-native]

resources:
  policy:
    type: databricks-native:ClusterPolicy
    properties:
      name: analytics
      definition:
        spark_version: {type: fixed, value: 16.4.x-scala2.12}
        custom_tags.Team: {type: fixed, value: analytics}
        autotermination_minutes: {type: range, maxValue: 120, defaultValue: 30, isOptional: true}

  pool:
    type: databricks-native:InstancePool
    properties:
      instancePoolName: analytics
      nodeTypeId: m5d.large
      maxCapacity: 10

  # The policy supplies its runtime, its tag and its idle time. No plan takes them for a change.
  cluster:
    type: databricks-native:Cluster
    properties:
      clusterName: exploration
      policyId: ${policy.id}
      applyPolicyDefaultValues: true
      instancePoolId: ${pool.id}
      autoscale: {minWorkers: 1, maxWorkers: 4}

  pipeline:
    type: databricks-native:Pipeline
    properties:
      name: orders
      catalog: main
      schema: orders
      serverless: true
      libraries: [{notebook: {path: /Shared/orders}}]

  job:
    type: databricks-native:Job
    properties:
      name: nightly
      schedule: {quartzCronExpression: "0 0 2 * * ?", timezoneId: UTC, pauseStatus: PAUSED}
      tasks:
        - taskKey: ingest
          pipelineTask: {pipelineId: "${pipeline.id}"}
        - taskKey: publish
          dependsOn: [{taskKey: ingest}]
          notebookTask: {notebookPath: /Shared/publish}
          newCluster: {policyId: "${policy.id}", instancePoolId: "${pool.id}", numWorkers: 2}

outputs:
  runtime: ${cluster.sparkVersion}
  jobId: ${job.id}
