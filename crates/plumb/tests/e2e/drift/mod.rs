//! The classifier and its rules.

pub mod acme;
mod real;
mod reasons;
mod rules;
mod skips;
mod state;
