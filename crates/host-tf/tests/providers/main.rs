#![allow(clippy::unwrap_used, reason = "tests")]

mod documents;
mod fake;
mod harness;
mod launching;
mod newer_calls;
mod protocol;
mod real;
