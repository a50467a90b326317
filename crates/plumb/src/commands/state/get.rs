//! `state get`: shows one resource.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_state::{ResourceState, Snapshot};
use plumb_value::{PropertyMap, Urn, Value};
use serde::Serialize;
use serde_json::value::RawValue;

use super::locate;
use crate::commands::stack::output::mask;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::format::Format;
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// Its name, or its URN in single quotes
    resource: Option<String>,
    /// The form of the report
    #[arg(long, value_enum, value_name = "FORMAT")]
    output: Option<Format>,
    /// Show secret values, which takes the passphrase
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    stack: StackArg,
}

/// Values as JSON text, so that numbers keep every digit.
type Properties = BTreeMap<String, Box<RawValue>>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    id: &'a str,
    inputs: Properties,
    outputs: Properties,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pending_deletion: bool,
    r#type: &'a str,
    urn: &'a str,
}

pub async fn run(context: &Context, args: Args) -> Result {
    locate::require_argument(context, args.resource.is_some(), "<resource>")?;
    let stack = Session::open(context).await?.stack(&args.stack, IfMissing::Fail).await?;
    let snapshot = stack.load().await?.snapshot;
    let resources = vec![find(context, &snapshot, args.resource)?];
    let mut shown = Snapshot { resources, pending_operations: Vec::new(), ..snapshot };
    if args.show_secrets {
        stack.unseal(&mut shown).await?;
    }
    let state = &shown.resources[0];
    let report = Report {
        id: state.id.as_deref().unwrap_or_default(),
        inputs: properties(&state.inputs, args.show_secrets)?,
        outputs: properties(&state.outputs, args.show_secrets)?,
        pending_deletion: state.delete,
        r#type: state.type_token.as_str(),
        urn: state.urn.as_str(),
    };
    if args.output == Some(Format::Json) {
        return context.out_json(&report);
    }
    context.out(text(&report));
    Ok(())
}

fn find(
    context: &Context,
    snapshot: &Snapshot,
    resource: Option<String>,
) -> Result<Arc<ResourceState>> {
    let urns = match resource {
        Some(name) if !name.starts_with("urn:") => named(snapshot, &name)?,
        urn => locate::urns(context, snapshot, urn.as_slice(), |_| true)?,
    };
    let entries = || snapshot.resources.iter().filter(|state| urns.contains(&state.urn));
    let state = entries().min_by_key(|state| state.delete).ok_or_else(Error::internal)?;
    if let others @ 1.. = entries().count() - 1 {
        context.warn(format!("{others} more copy(ies) of this resource are pending deletion; `plumb stack export` lists them all"));
    }
    Ok(Arc::clone(state))
}

fn named(snapshot: &Snapshot, name: &str) -> Result<BTreeSet<Urn>> {
    let all = || snapshot.resources.iter().map(|state| &state.urn);
    let urns: BTreeSet<Urn> = all().filter(|urn| urn.name() == name).cloned().collect();
    match urns.len() {
        1 => Ok(urns),
        0 => Err(plumb_diag::Diagnostic::error(format!(
            "no resource identified by \"{name}\" found in the stack"
        ))
        .with_hint(locate::LIST_URNS)
        .suggesting(name, all().map(Urn::name))
        .into()),
        count => {
            let list: String = urns.iter().map(|urn| format!("\n  {urn}")).collect();
            Err(Error::new(format!("{count} resources in the stack are named \"{name}\":{list}"))
                .with_hint("specify one by URN"))
        }
    }
}

fn properties(map: &PropertyMap, show_secrets: bool) -> Result<Properties> {
    let encode = |(key, value): (&String, &Value)| {
        let mut value = value.clone();
        if show_secrets {
            value.reveal_all();
        }
        mask(&mut value);
        let json = RawValue::from_string(plumb_checkpoint::encode_value(&value)?)
            .map_err(std::io::Error::from)?;
        Ok((key.clone(), json))
    };
    map.iter().filter(|(key, _)| !key.starts_with("__")).map(encode).collect()
}

fn text(report: &Report) -> String {
    let mut text = format!("Type: {}\nURN:  {}\n", report.r#type, report.urn);
    if !report.id.is_empty() {
        text += &format!("ID:   {}\n", report.id);
    }
    if report.pending_deletion {
        text += "Pending deletion: yes\n";
    }
    for (title, properties) in [("Inputs", &report.inputs), ("Outputs", &report.outputs)] {
        let Some(width) = properties.keys().map(|key| key.chars().count()).max() else { continue };
        text += &format!("{title}:\n");
        text.extend(properties.iter().map(|(key, json)| format!("    {key:width$}: {json}\n")));
        text.push('\n');
    }
    text
}
