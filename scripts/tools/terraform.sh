# shellcheck shell=bash disable=SC2154
# The Terraform providers that manage real services.
# crates/testkit/src/terraform.rs knows the same layout.

terraform_specs=(
  terraform-provider-aws=6.46.0
  terraform-provider-kubernetes=3.1.0
  terraform-provider-postgresql=1.26.0
  terraform-provider-vault=5.9.0
)

once terraform "${terraform_specs[*]}" conda_environment "$cache/terraform" "${terraform_specs[@]}"
