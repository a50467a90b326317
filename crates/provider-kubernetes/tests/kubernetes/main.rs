//! The provider under plumb, against a real control plane.
#![allow(dead_code)]

mod helm;
mod rig;
