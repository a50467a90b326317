//! Node, Python and Go programs and plugins.
