//! A Terraform registry on loopback.
