//! Pulumi providers, written on Pulumi's own libraries; see `tests/providers`.

mod capabilities;
pub mod cloud;
mod components;
mod diffs;
mod faults;
mod imports;
mod launching;
mod lifecycle;
mod peer;
mod values;
