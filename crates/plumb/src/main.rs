//! An infrastructure-as-code engine for Pulumi projects and Terraform providers.

fn main() {}
