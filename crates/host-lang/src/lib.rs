//! Starts Node, Python and Go programs and source plugins.
