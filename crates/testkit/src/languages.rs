//! Projects on the published Node, Python and Go SDKs.
