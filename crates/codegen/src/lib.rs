//! Typed SDKs and reference docs from a package schema.
