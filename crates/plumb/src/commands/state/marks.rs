//! `protect`, `unprotect`, `taint` and `untaint`.

use std::sync::Arc;

use plumb_state::ResourceState;

use super::{EditArgs, locate};
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct NamedArgs {
    /// The resources, each by its URN in single quotes
    #[arg(value_name = "RESOURCE_URN")]
    urns: Vec<String>,
    #[command(flatten)]
    edit: EditArgs,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    named: NamedArgs,
    /// Every resource of the stack
    #[arg(long, conflicts_with = "urns")]
    all: bool,
}

impl From<NamedArgs> for Args {
    fn from(named: NamedArgs) -> Self {
        Args { named, all: false }
    }
}

pub struct Mark {
    done: &'static str,
    set: fn(&mut ResourceState),
}

pub const PROTECT: Mark = Mark { done: "protected", set: |state| state.protect = true };
pub const UNPROTECT: Mark = Mark { done: "unprotected", set: |state| state.protect = false };
pub const TAINT: Mark = Mark { done: "tainted", set: |state| state.taint = true };
pub const UNTAINT: Mark = Mark { done: "untainted", set: |state| state.taint = false };

pub async fn run(context: &Context, args: Args, mark: Mark) -> Result {
    let Args { named: NamedArgs { urns, edit }, all } = args;
    locate::require_argument(context, all || !urns.is_empty(), "<resource URN>")?;
    let stack = edit.stack(context).await?;
    let count = stack
        .edit(async |snapshot| {
            let named = (!all)
                .then(|| locate::urns(context, snapshot, &urns, |state| !state.delete))
                .transpose()?;
            edit.confirm(context)?;
            for state in &mut snapshot.resources {
                if !state.delete && named.as_ref().is_none_or(|named| named.contains(&state.urn)) {
                    (mark.set)(Arc::make_mut(state));
                }
            }
            Ok(named.map_or("All".into(), |named| named.len().to_string()))
        })
        .await?;
    context.outln(format!("{count} resources {}", mark.done));
    Ok(())
}
