//! Reasons, renames, saved plans and verification.
