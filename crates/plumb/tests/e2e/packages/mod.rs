//! Generated SDKs.
