//! `plumb stack` by itself.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use plumb_checkpoint::{Document, Manifest};
use plumb_state::{ResourceState, Snapshot};
use plumb_value::{PropertyMap, Value};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::output::{self, AsJson};
use crate::error::Result;
use crate::format::Format;
use crate::session::{IfMissing, Session, Stack, StackArg};
use crate::table::Table;
use crate::{machine, times};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Show each resource's ID
    #[arg(short = 'i', long)]
    show_ids: bool,
    /// Show each resource's URN
    #[arg(short = 'u', long)]
    show_urns: bool,
    /// Decrypt secret outputs
    #[arg(long)]
    show_secrets: bool,
    /// Show only the stack's name
    #[arg(long)]
    show_name: bool,
    /// The form of the report
    #[arg(long, value_enum, value_name = "FORMAT")]
    output: Option<Format>,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let context = &session.context;
    let stack = session.stack(flag, IfMissing::Offer).await?;
    if args.show_name {
        let qualify = context.globals.fully_qualify_stack_names;
        context.outln(if qualify { stack.name.qualified() } else { stack.name.name().into() });
        return Ok(());
    }
    let document = stack.load().await?;
    let snapshot = &document.snapshot;
    let outputs = output::stored(snapshot);
    let outputs = output::readable(session, snapshot, outputs, args.show_secrets).await?;
    if args.output == Some(Format::Json) {
        return write_json(&stack, &document, outputs).await;
    }
    context.outln(format!("Current stack is {}:", stack.label()));
    context.outln(format!("    Managed by {}", machine::host_name()));
    context.out(document.manifest.as_ref().map_or(NO_UPDATES.into(), last_update));
    context.outln(format!("Current stack resources ({}):", snapshot.resources.len()));
    if snapshot.resources.is_empty() {
        context.outln("    No resources currently in this stack");
    } else {
        context.out(format!("{}\n{}", tree(snapshot, &args), output::table(&outputs)?));
    }
    context.note("\nUse `plumb stack select` to change stack; `plumb stack ls` lists known ones");
    Ok(())
}

const NO_UPDATES: &str = "    No updates yet; run `plumb up`\n";

fn last_update(manifest: &Manifest) -> String {
    let mut lines = String::new();
    if let Some(time) = times::parse(&manifest.time) {
        let (ago, exact) = (times::relative(time, Timestamp::now()), times::in_full(time));
        lines += &format!("    Last updated: {ago} ({exact})\n");
    }
    if !manifest.version.is_empty() {
        lines += &format!("    Pulumi version used: {}\n", manifest.version);
    }
    lines
}

/// Each resource below its parent. One without a parent goes below the stack, after its children.
fn tree(snapshot: &Snapshot, args: &Args) -> Table<2> {
    let resources = &snapshot.resources;
    let mut children = vec![Vec::new(); resources.len()];
    let (mut earlier, mut tops) = (HashMap::new(), Vec::new());
    for (index, resource) in resources.iter().enumerate() {
        let parent = resource.parent.as_ref().and_then(|parent| earlier.get(parent).copied());
        parent.map_or(&mut tops, |parent: usize| &mut children[parent]).push(index);
        earlier.entry(&resource.urn).or_insert(index);
    }
    if let Some(position) = tops.iter().position(|index| resources[*index].urn.is_root_stack()) {
        let root = tops.remove(position);
        children[root].append(&mut tops);
        tops.push(root);
    }

    let mut table = Table::new(["TYPE", "NAME"]).indented();
    let mut pending: Vec<_> =
        tops.iter().rev().map(|top| (*top, String::new(), String::new())).collect();
    while let Some((index, branch, trunk)) = pending.pop() {
        let (resource, below) = (&resources[index], &children[index]);
        table.row([&format!("{branch}{}", resource.type_token), resource.urn.name()]);
        let margin = if below.is_empty() { "   " } else { "│  " };
        if args.show_urns {
            table.note(&format!("{trunk}{margin}URN: {}", resource.urn));
        }
        if let Some(id) = resource.id.as_ref().filter(|_| args.show_ids) {
            table.note(&format!("{trunk}{margin}ID: {id}"));
        }
        for (from_end, child) in below.iter().rev().enumerate() {
            let (fork, onward) =
                if from_end == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            pending.push((*child, format!("{trunk}{fork}"), format!("{trunk}{onward}")));
        }
    }
    table
}

#[derive(Serialize)]
struct Report<'a> {
    project: &'a str,
    stack: &'a str,
    backend: String,
    tags: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest: Option<Json>,
    resources: Vec<Json>,
    outputs: AsJson<'a>,
}

async fn write_json(stack: &Stack, document: &Document, outputs: PropertyMap) -> Result {
    let manifest = |manifest: &Manifest| {
        let time = times::parse(&manifest.time).map(times::for_json);
        without_blanks(json!({"time": time, "pulumiVersion": manifest.version}))
    };
    let resource = |resource: &Arc<ResourceState>| {
        without_blanks(json!({
            "urn": resource.urn.as_str(),
            "type": resource.type_token.as_str(),
            "name": resource.urn.name(),
            "id": resource.id,
            "parent": resource.parent.as_ref().map(|parent| parent.as_str()),
        }))
    };
    stack.session.context.out_json(&Report {
        project: stack.name.project(),
        stack: stack.name.name(),
        backend: machine::host_name(),
        tags: json!(stack.session.backend.tags(&stack.name).await?),
        manifest: document.manifest.as_ref().map(manifest),
        resources: document.snapshot.resources.iter().map(resource).collect(),
        outputs: AsJson(&Value::Object(outputs)),
    })
}

fn without_blanks(mut object: Json) -> Json {
    if let Json::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null() && field != "");
    }
    object
}
