//! `state rename`.

use std::collections::BTreeMap;

use plumb_checkpoint::rewrite_urns;
use plumb_value::Urn;

use super::{EditArgs, locate};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// The resource, by its URN in single quotes
    #[arg(value_name = "RESOURCE_URN")]
    urn: Option<String>,
    /// The name that it has in the program from now on
    new_name: Option<String>,
    #[command(flatten)]
    edit: EditArgs,
}

pub async fn run(context: &Context, args: Args) -> Result {
    locate::require_argument(context, args.new_name.is_some(), "<resource URN> and <new name>")?;
    let stack = args.edit.stack(context).await?;
    stack
        .edit(async |snapshot| {
            let mut names = BTreeMap::new();
            for old in locate::urns(context, snapshot, args.urn.as_slice(), |_| true)? {
                let name = args.new_name.clone().map_or_else(|| prompt::text(context, "Choose a new resource name", None), Ok)?;
                if name.is_empty() {
                    return Err(Error::new("a resource name may not be empty"));
                }
                let new = Urn::new(old.stack(), old.project(), None, old.qualified_type(), &name);
                let pending = snapshot.pending_operations.iter().map(|operation| &operation.resource);
                if new != old && snapshot.resources.iter().chain(pending).any(|state| state.urn == new) {
                    return Err(Error::new(format!(
                        "The chosen new urn for the state corresponds to an already existing resource: {new}"
                    )));
                }
                names.insert(old, new);
            }
            args.edit.confirm(context)?;
            rewrite_urns(snapshot, &names);
            Ok(())
        })
        .await?;
    context.outln("Resource renamed");
    Ok(())
}
