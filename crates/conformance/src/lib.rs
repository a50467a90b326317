//! Takes a provider of either protocol through the lifecycles of example resources, and reports
//! where it would mislead an engine. It needs no stack, and keeps no state on disk.
//!
//! ```ignore
//! let examples = Examples::parse(&file, |name| std::env::var(name).ok())?;
//! let report = Harness::new(&launcher, &package).run(&examples).await?;
//! assert!(report.passed(), "{report}");
//! ```

mod check;
mod checks;
mod cleanup;
mod client;
mod examples;
mod harness;
mod report;
mod secrets;
mod shell;
mod template;
mod trial;
mod types;

pub use check::Check;
pub use examples::Examples;
pub use harness::Harness;
pub use report::{CaseReport, CheckReport, Leftover, Report, Status, Waiver};
