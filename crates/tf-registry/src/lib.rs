//! Finds, verifies and caches Terraform providers.
