//! The classifier and its rules.

mod acme;
mod real;
mod reasons;
mod rules;
mod skips;
mod state;
