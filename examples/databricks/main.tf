# Pulumi.yaml, for OpenTofu and Terraform.

terraform {
  required_providers {
    databricks-native = { source = "example.com/plumb/databricks-native" }
  }
}

resource "databricks-native_cluster_policy" "policy" {
  name = "analytics"
  definition = {
    spark_version           = { type = "fixed", value = "16.4.x-scala2.12" }
    "custom_tags.Team"      = { type = "fixed", value = "analytics" }
    autotermination_minutes = { type = "range", maxValue = 120, defaultValue = 30, isOptional = true }
  }
}

resource "databricks-native_instance_pool" "pool" {
  instance_pool_name = "analytics"
  node_type_id       = "m5d.large"
  max_capacity       = 10
}

resource "databricks-native_cluster" "cluster" {
  cluster_name                = "exploration"
  policy_id                   = databricks-native_cluster_policy.policy.id
  apply_policy_default_values = true
  instance_pool_id            = databricks-native_instance_pool.pool.id
  autoscale                   = { min_workers = 1, max_workers = 4 }
}

resource "databricks-native_pipeline" "pipeline" {
  name       = "orders"
  catalog    = "main"
  schema     = "orders"
  serverless = true
  libraries  = [{ notebook = { path = "/Shared/orders" } }]
}

resource "databricks-native_job" "job" {
  name     = "nightly"
  schedule = { quartz_cron_expression = "0 0 2 * * ?", timezone_id = "UTC", pause_status = "PAUSED" }
  tasks = [
    {
      task_key      = "ingest"
      pipeline_task = { pipeline_id = databricks-native_pipeline.pipeline.id }
    },
    {
      task_key      = "publish"
      depends_on    = [{ task_key = "ingest" }]
      notebook_task = { notebook_path = "/Shared/publish" }
      new_cluster = {
        policy_id        = databricks-native_cluster_policy.policy.id
        instance_pool_id = databricks-native_instance_pool.pool.id
        num_workers      = 2
      }
    },
  ]
}
