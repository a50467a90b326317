data "qdrant-cloud_booking_packages" "all" {
  cloud_provider = "aws"
  cloud_region   = "us-west-2"
}
data "qdrant-cloud_accounts_clusters" "all" {}
data "qdrant-cloud_accounts_cluster" "one" {
  id = qdrant-cloud_accounts_cluster.a.id
}
data "qdrant-cloud_accounts_backup_schedules" "all" {
  cluster_id = qdrant-cloud_accounts_cluster.a.id
}
data "qdrant-cloud_accounts_backup_schedule" "one" {
  cluster_id = qdrant-cloud_accounts_cluster.a.id
  id         = qdrant-cloud_accounts_backup_schedule.c.id
}
data "qdrant-cloud_accounts_database_api_keys_v2" "all" {
  cluster_id = qdrant-cloud_accounts_cluster.a.id
}
data "qdrant-cloud_accounts_auth_keys" "all" {}
data "qdrant-cloud_accounts_roles" "all" {}
data "qdrant-cloud_accounts_members" "all" {}

locals {
  key = data.qdrant-cloud_accounts_database_api_keys_v2.all.keys[0]
  one = data.qdrant-cloud_accounts_cluster.one
}

output "found" {
  value = {
    package    = one([for it in data.qdrant-cloud_booking_packages.all.packages : it.name if it.resource_configuration[0].ram == "64Gi"])
    clusters   = length(data.qdrant-cloud_accounts_clusters.all.clusters)
    package_id = local.one.configuration[0].node_configuration[0].package_id
    phase      = local.one.status[0].phase
    schedules  = length(data.qdrant-cloud_accounts_backup_schedules.all.schedules)
    retention  = data.qdrant-cloud_accounts_backup_schedule.one.retention_period
    secrets    = [local.key.key, data.qdrant-cloud_accounts_auth_keys.all.keys[0].token]
    access     = local.key.global_access_rule[0].access_type
    admin      = [for it in data.qdrant-cloud_accounts_roles.all.roles : it.permissions if it.name == "Admin"]
    owner      = [for it in data.qdrant-cloud_accounts_members.all.members : it.email if it.is_owner]
  }
}
