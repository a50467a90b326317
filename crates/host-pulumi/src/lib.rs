//! Hosts Pulumi providers over gRPC.
