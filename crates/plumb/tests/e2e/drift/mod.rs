//! The classifier and its rules.
