//! An infrastructure-as-code engine for Pulumi projects and Terraform providers.

mod absent;
mod allocator;
mod arguments;
mod commands;
#[cfg(test)]
mod compatibility;
mod context;
mod error;
mod export_file;
mod files;
mod format;
mod logging;
mod machine;
mod prompt;
mod session;
mod table;
mod times;
mod undo;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use crate::arguments::{Cli, Parsed};
use crate::commands::version;
use crate::context::Context;
use crate::error::{Error, Result};

fn main() -> ExitCode {
    allocator::start();
    let exit = execute();
    allocator::finish();
    exit
}

fn execute() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    // The Automation API asks for this before all else, and building the grammar takes longer.
    let parsed = match words.get(1..) {
        Some([only]) if only == "version" => Ok(Parsed::Print(format!("{}\n", version::text()))),
        _ => arguments::parse(words),
    };
    let (context, result) = match parsed {
        Ok(Parsed::Run(cli)) => {
            let context = Context::new(&cli.globals);
            let result = catch_unwind(AssertUnwindSafe(|| run(&context, *cli)));
            (context, result.unwrap_or_else(|_| Err(Error::internal())))
        }
        Ok(Parsed::Print(text)) => {
            let context = Context::new(&Default::default());
            context.out(text);
            (context, Ok(()))
        }
        Err(error) => (Context::new(&Default::default()), Err(error)),
    };
    let Err(error) = result.and_then(|()| context.check_output()) else {
        return ExitCode::SUCCESS;
    };
    context.report_all(&error.diagnostics);
    ExitCode::from(error.exit as u8)
}

fn run(context: &Context, cli: Cli) -> Result {
    cli.globals.apply()?;
    let _log = logging::start(context)?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), command = cli.name, "started");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        // With a handler, a limit on file sizes fails the write instead of killing the process.
        let _file_too_large = signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?;
        let result = cli.command.run(context).await;
        plumb_store_remote::finish_releases().await;
        result
    });
    // A blocking task that waits on the terminal must not hold up the exit.
    runtime.shutdown_background();
    result
}
