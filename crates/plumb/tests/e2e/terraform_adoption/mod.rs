//! Adopting a Terraform state.
