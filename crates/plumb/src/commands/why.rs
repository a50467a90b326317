//! `plumb why`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use plumb_diag::Diagnostic;
use plumb_display::{Action, Report};
use plumb_value::Urn;

use super::deploy::{Mode, Origins, RunFlags, with_deployment};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::StackArg;

#[derive(clap::Args)]
pub struct Args {
    /// The resource whose step to explain
    #[arg(value_name = "NAME-OR-URN")]
    resource: String,
    #[command(flatten)]
    stack: StackArg,
    /// Use this file as the stack's configuration
    #[arg(long, value_name = "FILE")]
    config_file: Option<PathBuf>,
    /// Read the real resources first
    #[arg(short, long, num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    refresh: Option<bool>,
    /// Write JSON in place of text
    #[arg(short, long)]
    json: bool,
    /// Do not cut long values short
    #[arg(long)]
    show_full_output: bool,
    /// Show secrets in the clear
    #[arg(long)]
    show_secrets: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let mut flags = RunFlags::default();
    (flags.stack, flags.config_file, flags.json) = (args.stack, args.config_file, args.json);
    let mut request = flags.into_request(context, Action::Update, Mode::PreviewOnly)?;
    (request.refresh, request.validate_config) = (args.refresh, true);
    request.display.show_secrets = args.show_secrets;
    request.display.full_output = args.show_full_output;
    with_deployment(context, &request, async |deployment| {
        let (report, outcome) = deployment.plan_quietly().await?;
        let urn = find(&report, &args.resource)?;
        let origins = Origins::of(deployment, &outcome).await?;
        let trace = |step: &_, entry: &_| origins.trace(step, entry);
        if args.json {
            return context.out_json(&report.why_json(&urn, &trace));
        }
        context.out(report.why(&urn, &trace));
        Ok(())
    })
    .await
}

fn find(report: &Report, wanted: &str) -> Result<Urn> {
    let all: BTreeSet<&Urn> = report.steps().map(|step| &step.urn).collect();
    let found: Vec<&str> = (all.iter())
        .filter(|urn| urn.as_str() == wanted || urn.name() == wanted)
        .map(|urn| urn.as_str())
        .collect();
    match found[..] {
        [urn] => urn.parse().map_err(|_| Error::internal()),
        [] => {
            let is_urn = wanted.starts_with("urn:");
            let names = all.iter().map(|urn| if is_urn { urn.as_str() } else { urn.name() });
            Err(Diagnostic::error(format!("neither the program nor the state has `{wanted}`"))
                .with_hint("`plumb stack --show-urns` lists the resources")
                .suggesting(wanted, names)
                .into())
        }
        _ => Err(Error::new(format!(
            "several resources are named `{wanted}`:\n{}",
            found.join("\n")
        ))
        .with_hint("give the URN of one")),
    }
}
