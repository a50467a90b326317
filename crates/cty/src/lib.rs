//! Terraform types, values, plan rules and their mapping to property values.
