//! `plumb whoami`.

use serde_json::json;

use crate::context::Context;
use crate::error::Result;
use crate::format::FormatArgs;
use crate::machine;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Show the backend too. A level above 1 writes a log, as on other commands
    #[arg(short, long, num_args = 0..=1, default_value_t, default_missing_value = "1", value_name = "LEVEL")]
    verbose: u32,
    #[command(flatten)]
    format: FormatArgs,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let (user, url) = (machine::user_name(), Session::open(context).await?.url.to_string());
    if args.format.is_json() {
        return context.out_json(&json!({"user": user, "url": url}));
    }
    if args.verbose == 0 {
        context.outln(user);
    } else {
        context.outln(format!(
            "User: {user}\nOrganizations: \nBackend URL: {url}\nToken type: personal"
        ));
    }
    Ok(())
}
