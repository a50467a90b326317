//! Reads Terraform states.
