//! Generated gRPC code for the Pulumi and Terraform plugin protocols.
