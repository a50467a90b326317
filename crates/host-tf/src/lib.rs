//! Hosts Terraform providers over protocols 5 and 6.
