//! Sandboxes and tool look-up for end-to-end tests.
