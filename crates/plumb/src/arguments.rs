//! The command line, read by Pulumi's rules.
//!
//! Commands declare plain clap arguments. This module gives all of them what Pulumi's have:
//! `--switch=false`, values that start with a hyphen, repeats, flags in front of their command, and
//! `PULUMI_OPTION_*` variables.

mod examples;
mod suggestion;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches};

use crate::absent;
use crate::commands::{Command, stack, version};
use crate::error::{Error, Result};

const OPTION_PREFIX: &str = "PULUMI_OPTION_";

/// Infrastructure as code, for Pulumi projects and Terraform providers
#[derive(clap::Parser)]
#[command(name = "plumb", version = version::text(), args_override_self = true)]
#[command(disable_version_flag = true, max_term_width = 100)]
#[command(arg = Arg::new("version").long("version").action(ArgAction::Version).help("Print the version"))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
    /// The command's words without its arguments, which may be secret.
    #[arg(skip)]
    pub name: String,
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Run as if started in this folder
    #[arg(short = 'C', long, global = true, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// When to colour the output
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub color: Color,
    /// Allow emojis in the output
    #[arg(short, long, global = true, hide = true)]
    pub emoji: bool,
    /// Show stack names as organization/project/stack
    #[arg(short = 'Q', long, global = true)]
    pub fully_qualify_stack_names: bool,
    /// Read a state even though it fails the integrity rules
    #[arg(long, global = true)]
    pub disable_integrity_checking: bool,
    /// Never ask a question or redraw the screen
    #[arg(long, global = true)]
    pub non_interactive: bool,
    /// Write a log: 1 for the outline, 3 for detail, 9 for everything
    #[arg(short, long, global = true, default_value_t, value_name = "LEVEL")]
    pub verbose: u32,
    /// Log to standard error, not to a file
    #[arg(long, global = true)]
    pub logtostderr: bool,
    /// Pass the log settings on to providers
    #[arg(long, global = true)]
    pub logflow: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Default, PartialEq, Eq)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
    Raw,
}

impl Globals {
    /// Does what the flags ask of the process as a whole.
    pub fn apply(&self) -> Result {
        let Some(folder) = &self.cwd else { return Ok(()) };
        std::env::set_current_dir(folder).map_err(|error| {
            Error::new(format!("cannot change to the folder {}: {error}", folder.display()))
        })
    }
}

pub enum Parsed {
    Run(Box<Cli>),
    /// Help or the version.
    Print(String),
}

pub fn parse(mut words: Vec<OsString>) -> Result<Parsed> {
    // Scripts ask for outputs one by one, and the whole grammar takes longer than the answer.
    if words.get(1).is_some_and(|word| word == "stack")
        && let Ok(cli) = read(stack_grammar(), &mut words.clone())
    {
        return Ok(Parsed::Run(cli));
    }
    let error = match read(grammar(), &mut words) {
        Ok(cli) => return Ok(Parsed::Run(cli)),
        Err(error) => error,
    };
    match error.kind() {
        ErrorKind::DisplayVersion => Ok(Parsed::Print(format!("{}\n", version::text()))),
        ErrorKind::DisplayHelp => Ok(Parsed::Print(plain(&words, error))),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            Err(Error::new(format!("a command is needed\n\n{}", plain(&words, error).trim_end())))
        }
        _ => Err(explain(&words, &error)),
    }
}

/// Leaves `words` as they were parsed.
fn read(root: clap::Command, words: &mut Vec<OsString>) -> clap::error::Result<Box<Cli>> {
    move_commands_first(&root, words);
    add_options_from_environment(words);
    let mut matches = root.try_get_matches_from(&*words)?;
    let name = command_path(&matches).0.join(" ");
    let mut cli = Cli::from_arg_matches_mut(&mut matches)?;
    // There a bare `-v` asks for detail, and not for a log.
    if name == "whoami" && cli.globals.verbose == 1 {
        cli.globals.verbose = 0;
    }
    Ok(Box::new(Cli { name, ..cli }))
}

/// The commands as their help shows them.
pub fn documented() -> clap::Command {
    examples::add(Cli::command(), "")
}

fn grammar() -> clap::Command {
    loosen(Cli::command())
}

/// The part of [`grammar`] that reads `plumb stack …`. Help and errors are left to the whole.
fn stack_grammar() -> clap::Command {
    let root = clap::Command::new("plumb").args_override_self(true);
    let stack = stack::Args::augment_args(clap::Command::new("stack"));
    loosen(Globals::augment_args(root).subcommand(stack))
}

fn loosen(command: clap::Command) -> clap::Command {
    command.mut_args(loosen_flag).mut_subcommands(loosen)
}

fn loosen_flag(flag: Arg) -> Arg {
    if flag.is_positional() || flag.get_num_args().is_some() {
        return flag;
    }
    match flag.get_action() {
        ArgAction::SetTrue => flag
            .action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_parser(BoolishValueParser::new())
            .default_value("false")
            .default_missing_value("true"),
        ArgAction::Set | ArgAction::Append => flag.allow_hyphen_values(true),
        _ => flag,
    }
}

/// Turns `-s dev stack output` into `stack output -s dev`. As for Pulumi, a flag in front takes the
/// next word for its value unless it is known by then to be a switch.
fn move_commands_first(root: &clap::Command, words: &mut [OsString]) {
    let (mut command, mut flags) = (root, Vec::from_iter(root.get_arguments()));
    let (mut front, mut next) = (1, 1);
    while let Some(word) =
        words.get(next).and_then(|word| word.to_str()).filter(|word| *word != "--")
    {
        if word.starts_with('-') {
            next += if takes_next_word(word, &flags) { 2 } else { 1 };
            continue;
        }
        let Some(inner) = command.find_subcommand(word) else { return };
        words[front..=next].rotate_right(1);
        flags.extend(inner.get_arguments());
        (command, front, next) = (inner, front + 1, next + 1);
    }
}

fn takes_next_word(word: &str, flags: &[&Arg]) -> bool {
    let is_named = |flag: &&&Arg| match word.strip_prefix("--") {
        Some(long) => flag.get_long() == Some(long),
        None => flag.get_short().is_some_and(|short| word.ends_with(short)),
    };
    let is_switch = flags.iter().find(is_named).is_some_and(|flag| flag.is_require_equals_set());
    let has_value = word.contains('=') || (!word.starts_with("--") && word.len() != 2);
    !(is_switch || has_value || matches!(word, "-h" | "--help" | "--version"))
}

/// Help as the commands declare it, in which a switch takes no value.
fn plain(words: &[OsString], loosened: clap::Error) -> String {
    let declared = documented().try_get_matches_from(words).err();
    declared.filter(|help| help.kind() == loosened.kind()).unwrap_or(loosened).to_string()
}

fn explain(words: &[OsString], error: &clap::Error) -> Error {
    let unknown = [ContextKind::InvalidSubcommand, ContextKind::InvalidArg]
        .into_iter()
        .find_map(|kind| error.get(kind))
        .filter(|_| {
            matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument)
        });
    // Terraform's long flags have one hyphen, so clap knows only their first letter.
    let in_full = |short: String| {
        let mut given = words.iter().filter_map(|word| word.to_str()?.split('=').next());
        let long = given.find(|word| suggestion::is_terraforms(word) && word.starts_with(&short));
        long.map_or(short, |long| format!("-{long}"))
    };
    let unknown = unknown.map(ToString::to_string).map(in_full);
    let path = commands_in(words);
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    if let Some(reason) = unknown.as_ref().and_then(|word| absent::explain(&path.join(" "), word)) {
        return reason.into();
    }
    if may_quote_a_secret(words, error) {
        return Error::new("unexpected argument, not shown as it may be the secret").with_hint(
            "quote the value and put `--` before it, or pipe it to `plumb config set --secret <key>`",
        );
    }
    let text = error.to_string();
    let text = text.trim_start_matches("error: ").trim_end();
    match unknown.and_then(|word| suggestion::meant(Cli::command(), &path, &word)) {
        Some(meant) => Error::new(text.lines().next().unwrap_or(text))
            .with_hint(format!("did you mean '{meant}'?")),
        None => Error::new(text),
    }
}

/// The nested commands that a line starts with, once they have been moved to its front.
fn commands_in(words: &[OsString]) -> Vec<String> {
    let root = Cli::command();
    let words = words.iter().skip(1).filter(|word| *word != "help");
    let path = words.scan(&root, |command, word| {
        *command = command.find_subcommand(word)?;
        Some(command.get_name().to_owned())
    });
    path.collect()
}

/// A secret that has spaces or starts with a hyphen, as a PEM key does, is taken for more arguments.
fn may_quote_a_secret(words: &[OsString], error: &clap::Error) -> bool {
    let is_secret_flag = |word: &str| word.split('=').next() == Some("--secret");
    let is_misspelt_flag = error.get(ContextKind::SuggestedArg).is_some();
    matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::ValueValidation)
        && !is_misspelt_flag
        && words.iter().filter_map(|word| word.to_str()).any(is_secret_flag)
}

/// The names of the nested commands, and the arguments of the innermost.
fn command_path(mut matches: &ArgMatches) -> (Vec<&str>, &ArgMatches) {
    let mut path = Vec::new();
    while let Some((name, inner)) = matches.subcommand() {
        path.push(name);
        matches = inner;
    }
    (path, matches)
}

/// `PULUMI_OPTION_SKIP_PREVIEW=true` stands for `--skip-preview` on each command that has it.
fn add_options_from_environment(words: &mut Vec<OsString>) {
    let is_option = |name: OsString| name.as_encoded_bytes().starts_with(OPTION_PREFIX.as_bytes());
    if !std::env::vars_os().any(|(name, _)| is_option(name)) {
        return;
    }
    let mut root = grammar().ignore_errors(true);
    root.build();
    let Ok(matches) = root.try_get_matches_from_mut(&*words) else { return };
    let (path, given) = command_path(&matches);
    let Some(command) = path.iter().try_fold(&root, |outer, name| outer.find_subcommand(name))
    else {
        return;
    };
    let mut added = Vec::new();
    for flag in command.get_arguments().filter(|flag| flag.get_action().takes_values()) {
        let Some(long) = flag.get_long() else { continue };
        let variable = format!("{OPTION_PREFIX}{}", long.to_uppercase().replace('-', "_"));
        let Some(value) = crate::context::env(&variable) else { continue };
        let values = match flag.get_action() {
            ArgAction::Append => comma_separated(&value),
            _ if given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine) => {
                continue;
            }
            _ => vec![value],
        };
        added.extend(values.iter().map(|value| OsString::from(format!("--{long}={value}"))));
    }
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end..end, added);
}

/// One record of CSV: a field in double quotes may hold commas and doubled quotes.
fn comma_separated(text: &str) -> Vec<String> {
    let mut quoted = false;
    let fields = text.split(|character| {
        quoted ^= character == '"';
        character == ',' && !quoted
    });
    let unquote = |field: &str| match field.strip_prefix('"').and_then(|f| f.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => field.to_owned(),
    };
    fields.map(unquote).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed() {
        Cli::command().debug_assert();
        grammar().debug_assert();
    }

    #[test]
    fn the_grammar_for_stack_reads_a_line_as_the_whole_does() {
        for line in ["stack", "stack output a -j=false -s b -s -c -Qv3", "stack tag set -- a -b"] {
            let words = format!("plumb {line}");
            let read = |root: clap::Command| {
                let mut matches = root.try_get_matches_from(words.split(' ')).unwrap();
                (matches.remove_one::<u32>("verbose"), matches.remove_subcommand())
            };
            assert_eq!(read(stack_grammar()), read(grammar()), "{line}");
        }
    }

    #[test]
    fn flags_may_come_before_their_command() {
        for (given, expected) in [
            ("-s stack up -y", "up -s stack -y"),
            (
                "-Q --stack=a stack --show-secrets output ls",
                "stack output -Q --stack=a --show-secrets ls",
            ),
            ("--non-interactive -v9 config set -- rm", "config set --non-interactive -v9 -- rm"),
            ("config -- get", "config -- get"),
            ("-C", "-C"),
        ] {
            let split = |line| format!("plumb {line}").split(' ').map(OsString::from).collect();
            let (mut words, expected): (Vec<_>, Vec<_>) = (split(given), split(expected));
            move_commands_first(&grammar(), &mut words);
            assert_eq!(words, expected);
        }
    }

    #[test]
    fn a_list_in_the_environment_is_split_as_csv() {
        assert_eq!(comma_separated(r#"a,"b,""c""",d"#), ["a", "b,\"c\"", "d"]);
    }
}
