//! Terraform providers against real servers.
