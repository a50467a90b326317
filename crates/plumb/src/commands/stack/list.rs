//! `plumb stack ls`.

use jiff::Timestamp;
use plumb_diag::Severity;
use plumb_store::{ORGANIZATION, StackFilter, StackSummary};
use serde::Serialize;

use crate::error::Result;
use crate::format::FormatArgs;
use crate::session::Session;
use crate::table::Table;
use crate::times;

#[derive(clap::Args)]
pub struct Args {
    /// List the stacks of every project
    #[arg(short, long)]
    all: bool,
    /// List the stacks of this project, not of the current one
    #[arg(short, long, value_name = "NAME")]
    project: Option<String>,
    /// List only stacks with this tag, or with this value for it
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    tag: Option<String>,
    /// Filters nothing: a self-managed backend has one organization
    #[arg(short, long, value_name = "NAME")]
    organization: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    name: String,
    current: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_update: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_count: Option<usize>,
}

pub async fn run(session: &Session, args: Args) -> Result {
    let context = &session.context;
    if args.organization.as_ref().is_some_and(|name| name != ORGANIZATION) {
        context.warn("--organization filters nothing on a self-managed backend");
    }
    let as_json = args.format.is_json();
    let show_time = |time| {
        if as_json { times::for_json(time) } else { times::relative(time, Timestamp::now()) }
    };
    let (selected, mut rows) = (session.selected()?, Vec::new());
    for stack in session.backend.list(&filter(session, &args)?).await? {
        // One damaged state must not hide the other stacks.
        let summary = session.backend.summary(&stack).await.unwrap_or_else(|mut error| {
            error.diagnostic.severity = Severity::Warning;
            context.report(&error.diagnostic);
            StackSummary::default()
        });
        rows.push(Row {
            name: session.label(&stack),
            current: selected.as_ref() == Some(&stack),
            last_update: summary.last_update.as_deref().and_then(times::parse).map(show_time),
            resource_count: summary.resource_count,
        });
    }
    rows.sort_by(|a, b| a.name.cmp(&b.name));
    if as_json {
        return context.out_json(&rows);
    }
    let mut table = Table::new(["NAME", "LAST UPDATE", "RESOURCE COUNT"]);
    for Row { name, current, last_update, resource_count } in rows {
        let count = resource_count.map(|count| count.to_string());
        let name = if current { name + "*" } else { name };
        table.row([
            &name,
            last_update.as_deref().unwrap_or("n/a"),
            count.as_deref().unwrap_or("n/a"),
        ]);
    }
    context.out(table.to_string());
    Ok(())
}

fn filter(session: &Session, args: &Args) -> Result<StackFilter> {
    let project = match args.project.clone().filter(|name| !name.is_empty()) {
        None if !args.all => Some(session.project()?.name().to_owned()),
        given => given,
    };
    let tag =
        args.tag.as_deref().filter(|tag| !tag.is_empty()).map(|tag| match tag.split_once('=') {
            Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
            None => (tag.to_owned(), None),
        });
    Ok(StackFilter { project, tag })
}
