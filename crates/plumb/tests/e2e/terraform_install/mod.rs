//! Installing Terraform providers.
