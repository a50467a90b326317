//! `plumb refresh`.

use std::collections::BTreeMap;

use plumb_display::Action;
use plumb_model::Operation;
use plumb_value::Urn;

use super::deploy::{Mode, StackFlags, with_deployment};
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Save what is found without asking
    #[arg(short, long)]
    yes: bool,
    /// Refresh without a preview, and without asking
    #[arg(short = 'f', long)]
    skip_preview: bool,
    /// Show what has changed, and save nothing
    #[arg(long)]
    preview_only: bool,
    /// Exit with 7 if anything has changed
    #[arg(long)]
    expect_no_changes: bool,
    /// Adopt an interrupted create: give this twice, with its URN and then with its ID
    #[arg(long, value_name = "URN|ID")]
    import_pending_creates: Vec<String>,
    /// Forget the other interrupted creates, which made nothing
    #[arg(long, conflicts_with = "skip_pending_creates")]
    clear_pending_creates: bool,
    /// Do not ask about interrupted creates
    #[arg(long)]
    skip_pending_creates: bool,
    #[command(flatten)]
    flags: StackFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let mode = Mode::from_flags(args.yes, args.skip_preview, args.preview_only)?;
    let mut request = args.flags.into_request(context, Action::Refresh, mode)?;
    request.settings.operation = Operation::Refresh;
    request.settings.pending_creates.import = pairs(&args.import_pending_creates)?;
    request.settings.pending_creates.clear_rest = args.clear_pending_creates;
    request.ask_about_pending_creates = !args.skip_pending_creates;
    request.expect_no_changes = args.expect_no_changes;
    with_deployment(context, &request, async |deployment| deployment.carry_out().await.map(drop))
        .await
}

fn pairs(words: &[String]) -> Result<BTreeMap<Urn, String>> {
    let pair = |pair: &[String]| match (pair[0].parse::<Urn>(), pair.get(1)) {
        (Ok(urn), Some(id)) if !id.is_empty() => Ok((urn, id.clone())),
        (Ok(_), _) => Err("each URN must be followed by an ID".to_owned()),
        (Err(error), _) => Err(error.to_string()),
    };
    words.chunks(2).map(pair).collect::<std::result::Result<_, _>>().map_err(|cause| {
        Error::new(cause)
            .with_hint("write --import-pending-creates URN --import-pending-creates ID")
    })
}
