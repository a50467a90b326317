//! `plumb provider test`.

use std::path::PathBuf;

use plumb_conformance::{Examples, Harness};
use plumb_limits::Limit;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::launcher;
use crate::commands::package::source::Source;
use crate::context::{Context, env};
use crate::error::{Error, Exit, Result};
use crate::{prompt, session};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The YAML file with the provider's configuration and the cases
    #[arg(long, value_name = "FILE")]
    examples: PathBuf,
    /// Print the report as JSON
    #[arg(short, long)]
    json: bool,
    /// Create and delete real objects without asking
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let folder = context.cwd()?;
    let path = folder.join(&args.examples);
    let (file, _) = session::source(context, &path, Limit::SETTINGS.read(&path)?)?;
    let examples = Examples::parse(&file, env)?;
    let declared = args.source.declaration(context, &folder)?.ok_or_else(|| {
        Error::new("a schema file is no provider to test")
            .with_hint("name a plugin or its path, and give the examples with --examples")
    })?;
    confirm(context, &examples, args.yes)?;
    let (launcher, package) = launcher::find(context, &folder, &declared).await?;
    let (cancel, abandon) = watch_signals(context)?;
    let harness = Harness::new(&*launcher, &package)
        .in_folder(&folder)
        .stopped_by(cancel.clone(), abandon)
        .with_secret_observer(|value| context.secrets().learn(value))
        .with_progress(|line| context.note(line));
    let exit = || if cancel.is_cancelled() { Exit::Cancelled } else { Exit::Failure };
    let report = harness.run(&examples).await;
    let report = report.map_err(|faults| Error::from(faults).with_exit(exit()))?;
    match args.json {
        true => context.out_json(&report)?,
        false => context.outln(format!("\n{report}")),
    }
    if report.passed() { Ok(()) } else { Err(Error::reported().with_exit(exit())) }
}

fn confirm(context: &Context, examples: &Examples, yes: bool) -> Result {
    let mut types: Vec<&str> = examples.types().collect();
    types.sort_unstable();
    types.dedup();
    context.note(format!(
        "This creates, changes and deletes real objects, which may cost money: {}.",
        types.join(", ")
    ));
    match yes || prompt::confirm(context, "Do you want to run the test?")? {
        true => Ok(()),
        false => Err(Error::new("confirmation declined")),
    }
}

/// Unlike a deployment, a test has no journal: so the second signal still leads to a report.
fn watch_signals(context: &Context) -> Result<(CancellationToken, CancellationToken)> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let tokens = (CancellationToken::new(), CancellationToken::new());
    let (context, (cancel, abandon)) = (context.clone(), tokens.clone());
    tokio::spawn(async move {
        for (token, news) in [
            (cancel, "Cleaning up. Press Ctrl-C again to stop at once and leave objects behind."),
            (abandon, "Stopped at once."),
        ] {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hangup.recv() => {}
            }
            token.cancel();
            context.note(format!("\n{news}"));
        }
    });
    Ok(tokens)
}
