//! A spanned YAML tree and edits that keep formatting.
