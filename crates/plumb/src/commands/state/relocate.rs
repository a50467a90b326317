//! `state move`: hands resources over to another stack of the same backend.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_checkpoint::{Sealer, has_open_secrets};
use plumb_state::Snapshot;
use plumb_store::{Integrity, StackWriter};
use plumb_value::Urn;

use super::{locate, remove, transfer};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::{IfMissing, Session, Stack, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// The resources, each by its URN in single quotes; their children go with them
    #[arg(value_name = "URN", required = true)]
    urns: Vec<String>,
    /// The stack to move them from, in place of the selected one
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// The stack to move them to, in place of the selected one
    #[arg(long, value_name = "NAME")]
    dest: Option<String>,
    /// Move their parents too
    #[arg(long)]
    include_parents: bool,
    /// Skip the confirmation
    #[arg(short, long)]
    yes: bool,
}

/// One of the two stacks, locked and loaded.
struct Side<'a> {
    stack: &'a Stack,
    writer: &'a StackWriter,
    snapshot: Snapshot,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.source.is_none() && args.dest.is_none() {
        return Err(Error::new("at least one of --source or --dest must be provided"));
    }
    let session = Session::open(context).await?;
    let source = session.stack(&StackArg { stack: args.source.clone() }, IfMissing::Fail).await?;
    let dest = session.stack(&StackArg { stack: args.dest.clone() }, IfMissing::Fail).await?;
    if source.name == dest.name {
        return Err(Error::new(format!("the source and the destination are both {}", source.name)));
    }
    source
        .locked(async |from| {
            dest.locked(async |to| {
                relocate(
                    context,
                    &args,
                    Side::load(&source, from).await?,
                    Side::load(&dest, to).await?,
                )
                .await
            })
            .await
        })
        .await
}

async fn relocate(
    context: &Context,
    args: &Args,
    mut source: Side<'_>,
    mut dest: Side<'_>,
) -> Result {
    let (from, to) = (&source.stack.name, &dest.stack.name);
    let moving = transfer::selection(
        &source.snapshot,
        &named(context, &source.snapshot, args)?,
        args.include_parents,
    );
    if moving.is_empty() {
        return Err(Error::new("no resources found to move").with_hint(locate::LIST_URNS));
    }
    let mut cargo = transfer::cargo(&source.snapshot, &moving)?;
    let plan = describe(&source, &dest, &cargo, &moving);
    source.stack.unseal(&mut cargo).await?;
    let dest_sealer = if has_open_secrets(&cargo) {
        Some(dest.open_key().await?)
    } else {
        super::sealer(dest.stack, &dest.snapshot).await?
    };
    transfer::deliver(cargo, &mut dest.snapshot, to)?;
    let positions = (source.snapshot.resources.iter().enumerate())
        .filter(|(_, state)| moving.contains(&state.urn));
    let positions = positions.map(|(position, _)| position).collect();
    remove::forget(&mut source.snapshot, &positions)?;
    let source_sealer = super::sealer(source.stack, &source.snapshot).await?;

    context.out(plan);
    let approved = prompt::is_approved(args.yes);
    if !approved && !prompt::confirm(context, "Do you want to perform this move?")? {
        context.outln("Confirmation denied, not proceeding with the state move");
        return Ok(());
    }
    // In this order a failure leaves the resources in both stacks, and never in neither.
    dest.writer.save(&dest.snapshot, dest_sealer).await?;
    if let Err(error) = source.writer.save(&source.snapshot, source_sealer).await {
        context.report(&error.diagnostic);
        return Err(Error::new(format!("the resources are in {to} now, but may still be in {from} too")).with_hint(format!(
            "before you update either stack, remove them from the source with `plumb state delete --stack {from}`"
        )));
    }
    context.outln(format!("Successfully moved resources from {from} to {to}"));
    Ok(())
}

impl<'a> Side<'a> {
    async fn load(stack: &'a Stack, writer: &'a StackWriter) -> Result<Self> {
        let snapshot = stack.load_locked(writer, Integrity::Check).await?.snapshot;
        Ok(Side { stack, writer, snapshot })
    }

    /// Opens the destination's own secrets too, since providers are compared by their inputs.
    async fn open_key(&mut self) -> Result<Arc<Sealer>> {
        if self.snapshot.secrets_provider.is_none() {
            if !self.stack.has_file() {
                return Err(Error::new(
                    "the destination stack has no secrets provider for the secrets that move",
                )
                .with_hint("run this in the folder of the destination's project"));
            }
            return self.stack.open_for_update(&mut self.stack.file()?, &mut self.snapshot).await;
        }
        self.stack.unseal(&mut self.snapshot).await?;
        Ok(self.stack.session.keys.of_snapshot(&self.snapshot).await?.sealer)
    }
}

fn named(context: &Context, source: &Snapshot, args: &Args) -> Result<BTreeSet<Urn>> {
    let known: BTreeSet<&Urn> = source.resources.iter().map(|state| &state.urn).collect();
    let mut urns = BTreeSet::new();
    for text in &args.urns {
        match text.parse::<Urn>().ok().filter(|urn| known.contains(urn)) {
            Some(urn) if urn.is_provider() => {
                return Err(Error::new("cannot move providers")
                    .with_hint("move their resources; each takes a copy of its provider along"));
            }
            Some(urn) => _ = urns.insert(urn),
            None => context.warn(format!("Resource {text} not found in source stack")),
        }
    }
    Ok(urns)
}

fn describe(source: &Side, dest: &Side, cargo: &Snapshot, moving: &BTreeSet<Urn>) -> String {
    let (from, to) = (&source.stack.name, &dest.stack.name);
    let mut text = format!("Planning to move the following resources from {from} to {to}:\n\n");
    let (moved, staying): (Vec<_>, Vec<_>) =
        source.snapshot.resources.iter().partition(|state| moving.contains(&state.urn));
    text.extend(moved.iter().map(|state| format!("  - {}\n", state.urn)));
    let left = transfer::broken_links(staying.into_iter(), |urn| moving.contains(urn));
    if !left.is_empty() {
        text += &format!(
            "\nThe following resources remaining in {from} have dependencies on resources moved to {to}:\n\n{left}"
        );
    }
    let travelling: BTreeSet<&Urn> = cargo.resources.iter().map(|state| &state.urn).collect();
    let taken = transfer::broken_links(cargo.resources.iter(), |urn| !travelling.contains(urn));
    if !taken.is_empty() {
        text += &format!(
            "\nThe following resources being moved to {to} have dependencies on resources in {from}:\n\n{taken}"
        );
    }
    if !left.is_empty() || !taken.is_empty() {
        text += "\nThe move drops these dependencies. Pass what they carried between the programs as stack outputs.\n";
    }
    text + "\n"
}
