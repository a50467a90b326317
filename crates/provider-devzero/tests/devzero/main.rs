//! The DevZero provider against its stand-in: in this process, and as a binary under both tools.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod client;
mod inputs;
mod policies;
mod rig;
mod round_trips;
mod rules;
mod tools;
mod vendor;
