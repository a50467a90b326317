//! The public parsers under mutation. None may panic, and what one accepts must survive being
//! written and read again. A parser that its crate keeps private is fuzzed there.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod names;
mod providers;
mod settings;
mod states;
mod wire;

use plumb_diag::{Diagnostic, Diagnostics};

/// Draws the errors too, since their spans come from the input.
fn valid<T>(outcome: Result<T, impl Into<Diagnostics>>) -> Option<T> {
    outcome.map_err(|problems| draw(&problems.into())).ok()
}

fn draw(problems: &[Diagnostic]) {
    for problem in problems.iter().take(3) {
        assert!(!problem.render(false).is_empty());
    }
}
