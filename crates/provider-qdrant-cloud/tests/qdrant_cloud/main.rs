//! The provider's binary against the stand-in, under plumb and under OpenTofu.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

/// Makes a test for each host out of a function that takes a `Stack`.
macro_rules! under_both_hosts {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use crate::stack::{Host, Stack};

            #[test]
            fn plumb() {
                super::$name(Stack::start(Host::Plumb));
            }

            #[test]
            fn opentofu() {
                super::$name(Stack::start(Host::OpenTofu));
            }
        }
    )*};
}

mod access;
mod clusters;
mod examples;
mod lifecycle;
mod package;
mod random;
mod stack;
mod vendor;
