//! Shared backends.
