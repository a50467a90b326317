//! Secrets providers.
