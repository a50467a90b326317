//! The flags of `--all`, and what it needs to know of its command's other flags.

use std::num::NonZeroUsize;

use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};

use super::child::Template;
use super::schedule::{self, Manner};
use super::{Estate, Verb, summary};
use crate::commands::deploy::interrupt;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;

/// Each names a resource or a file, which cannot be that of several stacks, or lets a destroy
/// succeed while resources remain that need the stacks upstream.
const FOR_ONE_STACK: [&str; 13] = [
    "client",
    "config_file",
    "event_log",
    "exclude",
    "exclude_protected",
    "html",
    "import_file",
    "output",
    "plan",
    "replace",
    "save_plan",
    "target",
    "target_replace",
];

const STACKS_AT_ONCE: usize = 4;

#[derive(clap::Args)]
struct Own {
    /// Run on every project under this folder, in the order of their stack references
    #[arg(long)]
    all: bool,
    /// With --all, work on this many stacks at once [default: 4]
    #[arg(long, value_name = "N")]
    parallel_stacks: Option<NonZeroUsize>,
}

/// It reads the command's other flags too, so it must be the first field of the command's `Args`:
/// clap takes each value away as it fills a field.
pub struct AllFlags {
    own: Own,
    given: ArgMatches,
}

impl AllFlags {
    /// `PULUMI_OPTION_ALL`, set for `stack ls`, must not widen a `destroy`.
    pub fn is_set(&self) -> bool {
        let is_typed =
            || std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"--all"));
        (self.own.all && is_typed()) || self.own.parallel_stacks.is_some()
    }

    pub async fn run(&self, context: &Context, verb: Verb) -> Result {
        self.check()?;
        let manner = self.manner(context, verb)?;
        let name = self.given.try_get_one::<String>("stack").ok().flatten();
        let estate = Estate::survey(context, name.map(String::as_str), verb).await?;
        let template = Template::new(context, verb, self.switch("json"))?;
        let cancel = interrupt::watch(context)?;
        summary::announce(context, &estate, verb);
        let outcomes = schedule::run(context, &estate, &template, manner, &cancel).await;
        summary::conclude(context, &estate, &template, &outcomes, cancel.is_cancelled())
    }

    fn check(&self) -> Result {
        if !self.own.all {
            return Err(Error::new("--parallel-stacks needs --all"));
        }
        let is_given = |id: &&str| {
            self.given.ids().any(|known| known == id)
                && self.given.value_source(id) == Some(ValueSource::CommandLine)
        };
        let Some(id) = FOR_ONE_STACK.into_iter().find(is_given) else {
            return Ok(());
        };
        Err(Error::new(format!("--{} is for one stack, not for --all", id.replace('_', "-")))
            .with_hint("run it in the folder of that stack's project"))
    }

    fn manner(&self, context: &Context, verb: Verb) -> Result<Manner> {
        let yes = ["yes", "skip_preview", "preview_only"].iter().any(|id| self.switch(id));
        if !verb.changes_resources() || prompt::is_approved(yes) {
            let limit = self.own.parallel_stacks.map_or(STACKS_AT_ONCE, usize::from);
            return Ok(Manner::Unattended { limit });
        }
        prompt::require_confirmation(context)?;
        if self.switch("json") || self.own.parallel_stacks.is_some() {
            return Err(Error::new("with --all, --json and --parallel-stacks need --yes"));
        }
        Ok(Manner::Asking)
    }

    fn switch(&self, id: &str) -> bool {
        matches!(self.given.try_get_one(id), Ok(Some(true)))
    }
}

impl FromArgMatches for AllFlags {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        Ok(AllFlags { own: Own::from_arg_matches(matches)?, given: matches.clone() })
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl clap::Args for AllFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        Own::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Own::augment_args_for_update(command)
    }
}
