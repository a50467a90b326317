//! The providers inside the binary: `host` and `pulumi`.
