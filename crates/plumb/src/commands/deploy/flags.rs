//! The flags that the deploying commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use plumb_display::{Action, Detail};
use plumb_model::{Selection, parse_duration};

use super::{Mode, Request};
use crate::commands::policy::PolicyFlags;
use crate::context::{Context, env, env_flag};
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::StackArg;

/// Taken by all five commands.
#[derive(clap::Args, Default)]
pub struct RunFlags {
    #[command(flatten)]
    pub stack: StackArg,
    /// Use this file as the stack's configuration
    #[arg(long, value_name = "FILE")]
    pub config_file: Option<PathBuf>,
    /// A message for the stack's history
    #[arg(short, long, value_name = "TEXT")]
    pub message: Option<String>,
    /// Work on this many resources at once [default: 4 per CPU]
    #[arg(short, long, value_name = "N")]
    parallel: Option<i32>,
    /// Wait this long, such as 30s or 5m, for another run to release the stack
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub lock_timeout: Option<Duration>,
    /// Show IDs, URNs and all inputs along with the changes
    #[arg(long)]
    diff: bool,
    /// Write JSON in place of text
    #[arg(short, long, conflicts_with = "output")]
    pub json: bool,
    /// With `json`, write only a one-line summary
    #[arg(long, value_parser = ["default", "json"], value_name = "FORMAT", hide = true)]
    pub output: Option<String>,
    /// Write each engine event to this file as a line of JSON, or send it to tcp://HOST:PORT
    #[arg(long, value_name = "FILE")]
    pub event_log: Option<PathBuf>,
    /// Show the debug messages of providers
    #[arg(short, long)]
    debug: bool,
    /// Show URNs in place of names
    #[arg(long)]
    urns: bool,
    /// Leave out the stack's outputs
    #[arg(long)]
    suppress_outputs: bool,
    /// Leave out the live display, and the reminders in a log
    #[arg(long)]
    pub suppress_progress: bool,
    /// Always so: there is no link to show
    #[arg(long, hide = true)]
    suppress_permalink: bool,
    /// Always so: a plugin is installed when it is first needed
    #[arg(long, hide = true)]
    skip_plugin_pre_install: bool,
    /// What started the run, for the history
    #[arg(long, hide = true)]
    pub exec_kind: Option<String>,
    /// Which tool started the run, for the history
    #[arg(long, hide = true)]
    pub exec_agent: Option<String>,
}

/// Taken by all but `import`.
#[derive(clap::Args)]
pub struct StackFlags {
    #[command(flatten)]
    run: RunFlags,
    /// Set a configuration value, and save it in the stack's file
    #[arg(short, long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Read each key of --config as a path into a map or list
    #[arg(long)]
    config_path: bool,
    /// Do not check the configuration against the project's declarations
    #[arg(long)]
    skip_config_validation: bool,
    /// Act only on this resource; `*` and `**` are wildcards
    #[arg(short, long, value_name = "URN")]
    target: Vec<String>,
    /// Act also on whatever depends on a target
    #[arg(long)]
    target_dependents: bool,
    /// Leave this resource alone; `*` and `**` are wildcards
    #[arg(short = 'x', long, value_name = "URN", conflicts_with = "target")]
    exclude: Vec<String>,
    /// Leave alone also whatever depends on an excluded resource
    #[arg(long)]
    exclude_dependents: bool,
    /// Show unchanged resources too
    #[arg(long)]
    show_sames: bool,
    /// Show the create and the delete of each replacement
    #[arg(long)]
    show_replacement_steps: bool,
    /// Before a refresh or a destroy, run the program to configure the providers anew
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    run_program: Option<bool>,
    /// Where the Automation API serves an inline program, which replaces the project's
    #[arg(long, value_name = "HOST:PORT", hide = true)]
    client: Option<String>,
}

/// Taken by `up`, `preview` and `destroy`.
#[derive(clap::Args)]
pub struct PlanFlags {
    #[command(flatten)]
    stack: StackFlags,
    /// Read the real resources first
    #[arg(short, long, num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    refresh: Option<bool>,
    /// Delete and replace protected resources too
    #[arg(long)]
    ignore_protect: bool,
    /// Show the configuration
    #[arg(long)]
    show_config: bool,
    /// Do not cut long values short
    #[arg(long)]
    show_full_output: bool,
}

/// Taken by `up` and `preview`.
#[derive(clap::Args)]
pub struct ProgramFlags {
    #[command(flatten)]
    plan: PlanFlags,
    #[command(flatten)]
    policies: PolicyFlags,
    /// Replace this resource even if it has not changed
    #[arg(long, value_name = "URN")]
    replace: Vec<String>,
    /// Short for --target URN --replace URN
    #[arg(long, value_name = "URN", conflicts_with = "exclude")]
    target_replace: Vec<String>,
    /// Exit with 7 if there is anything to change
    #[arg(long)]
    expect_no_changes: bool,
    /// Also show the fields that differ and are skipped, and why
    #[arg(long)]
    explain: bool,
    /// Show the resources that are only read
    #[arg(long)]
    show_reads: bool,
    /// Show secrets in the clear
    #[arg(long)]
    show_secrets: bool,
}

/// Taken by `up` and `destroy`.
#[derive(clap::Args)]
pub struct FailureFlag {
    /// After a failure, go on with the steps that it does not affect
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    continue_on_error: Option<bool>,
}

impl FailureFlag {
    pub fn continues(&self) -> bool {
        self.continue_on_error.unwrap_or_else(|| env_flag("PULUMI_CONTINUE_ON_ERROR"))
    }
}

impl RunFlags {
    pub fn into_request(self, context: &Context, action: Action, mode: Mode) -> Result<Request> {
        if mode == Mode::Ask {
            prompt::require_confirmation(context)?;
        }
        let mut request = Request::new(self, mode);
        let flags = &request.flags;
        request.settings.parallel = flags.parallelism()?;
        request.settings.legacy_diff = env_flag("PULUMI_ENABLE_LEGACY_DIFF");
        request.display = plumb_display::Options {
            action,
            detail: if flags.diff { Detail::Full } else { Detail::Changes },
            color: context.color(),
            debug: flags.debug,
            urns: flags.urns,
            suppress_outputs: flags.suppress_outputs,
            ..Default::default()
        };
        Ok(request)
    }

    /// Zero is no limit. To Pulumi, anything up to one means one at a time.
    fn parallelism(&self) -> Result<usize> {
        let from_environment =
            || env("PULUMI_PARALLEL").map(|text| text.parse::<i32>().map_err(|_| text)).transpose();
        let chosen = match self.parallel {
            Some(parallel) => Some(parallel),
            None => from_environment()
                .map_err(|text| Error::new(format!("PULUMI_PARALLEL is `{text}`, not a number")))?
                .filter(|parallel| *parallel > 0),
        };
        let by_default = || 4 * std::thread::available_parallelism().map_or(1, usize::from);
        Ok(chosen.map_or_else(by_default, |parallel| parallel.max(1).unsigned_abs() as usize))
    }
}

impl StackFlags {
    pub fn into_request(self, context: &Context, action: Action, mode: Mode) -> Result<Request> {
        let mut request = self.run.into_request(context, action, mode)?;
        request.config = self.config;
        request.client = self.client;
        request.config_paths = self.config_path;
        request.settings.run_program =
            self.run_program.unwrap_or_else(|| env_flag("PULUMI_RUN_PROGRAM"));
        request.validate_config = request.runs_program() && !self.skip_config_validation;
        request.settings.selection = Selection {
            targets: self.target,
            target_dependents: self.target_dependents,
            excludes: self.exclude,
            exclude_dependents: self.exclude_dependents,
            replace: Vec::new(),
        };
        request.display.show_sames = self.show_sames;
        request.display.show_replacement_steps = self.show_replacement_steps;
        Ok(request)
    }
}

impl PlanFlags {
    pub fn into_request(self, context: &Context, action: Action, mode: Mode) -> Result<Request> {
        let mut request = self.stack.into_request(context, action, mode)?;
        request.refresh = self.refresh;
        request.settings.ignore_protect = self.ignore_protect;
        request.show_config = self.show_config;
        request.display.full_output = self.show_full_output;
        Ok(request)
    }
}

impl ProgramFlags {
    pub fn into_request(self, context: &Context, mode: Mode) -> Result<Request> {
        let mut request = self.plan.into_request(context, Action::Update, mode)?;
        let selection = &mut request.settings.selection;
        selection.targets.extend(self.target_replace.iter().cloned());
        selection.replace = [self.replace, self.target_replace].concat();
        request.policies = self.policies;
        request.expect_no_changes = self.expect_no_changes;
        request.display.explain = self.explain;
        request.display.show_reads = self.show_reads;
        request.display.show_secrets = self.show_secrets;
        Ok(request)
    }
}

impl Mode {
    pub fn from_flags(yes: bool, skip_preview: bool, preview_only: bool) -> Result<Mode> {
        match (yes, skip_preview, preview_only) {
            (_, true, true) => {
                Err(Error::new("--skip-preview and --preview-only exclude each other"))
            }
            (true, _, true) => Err(Error::new("--yes and --preview-only exclude each other")),
            (_, _, true) => Ok(Mode::PreviewOnly),
            (_, true, _) => Ok(Mode::SkipPreview),
            _ if prompt::is_approved(yes) => Ok(Mode::Approved),
            _ => Ok(Mode::Ask),
        }
    }
}

pub fn duration(text: &str) -> std::result::Result<Duration, String> {
    Duration::try_from_secs_f64(parse_duration(text)?).map_err(|error| error.to_string())
}
