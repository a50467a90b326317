//! Finds, downloads and caches Pulumi plugins.
