//! A deterministic simulator for the planning core.
