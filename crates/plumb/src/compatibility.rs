//! Keeps `docs/compatibility.md` true, against our command tree and against Pulumi's.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;
use plumb_testkit::{Json, tools};

use crate::arguments::{Cli, parse};

const PAGE: &str = include_str!("../../../docs/compatibility.md");

type Names = BTreeSet<String>;

struct Row {
    supported: Names,
    different: Names,
    absent: Names,
    only_ours: Names,
}

fn section(title: &str) -> &'static str {
    let (_, rest) = PAGE.split_once(&format!("\n## {title}\n")).unwrap();
    rest.split("\n## ").next().unwrap()
}

/// The cells of a table's rows, each as the names that it has in backticks.
fn cells(title: &str) -> Vec<Vec<Names>> {
    let quoted = |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect();
    let rows = section(title).lines().filter(|line| line.starts_with('|')).skip(2);
    rows.map(|row| row.split('|').skip(1).map(quoted).collect()).collect()
}

/// A command has the flags of every row that names it.
fn rows() -> BTreeMap<String, Row> {
    let table = cells("Commands and flags");
    let row = |command: &String| {
        let column = |index: usize| {
            let rows = table.iter().filter(|row| row[0].contains(command));
            rows.flat_map(|row| row[index].clone()).collect()
        };
        Row { supported: column(1), different: column(2), absent: column(3), only_ours: column(4) }
    };
    table.iter().flat_map(|row| &row[0]).map(|command| (path(command), row(command))).collect()
}

fn path(command: &str) -> String {
    command.trim_start_matches("plumb").trim().to_owned()
}

fn absent_commands() -> Names {
    cells("Absent commands").into_iter().flat_map(|row| row[0].clone()).collect()
}

fn our_commands() -> BTreeMap<String, clap::Command> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![(String::new(), Cli::command())]);
    while let Some((name, command)) = pending.pop() {
        let inner = command.get_subcommands();
        pending.extend(inner.map(|sub| (path(&format!("{name} {}", sub.get_name())), sub.clone())));
        found.insert(name, command);
    }
    found
}

fn longs(command: &clap::Command) -> Names {
    command.get_arguments().filter_map(clap::Arg::get_long).map(String::from).collect()
}

fn refusal(line: &str) -> String {
    match parse(format!("plumb {line}").split_whitespace().map(OsString::from).collect()) {
        Err(error) => error.diagnostics.to_string(),
        Ok(_) => panic!("`{line}` is listed as absent, but is accepted"),
    }
}

/// The commands that Pulumi lacks.
const OUR_COMMANDS: [&str; 8] = [
    "drift",
    "gen-manual",
    "policy unlock",
    "provider",
    "provider test",
    "stack restore",
    "state push",
    "why",
];

#[test]
fn the_page_lists_exactly_our_commands_and_flags() {
    let (rows, ours) = (rows(), our_commands());
    assert_eq!(Vec::from_iter(rows.keys()), Vec::from_iter(ours.keys()));
    for (name, row) in &rows {
        let listed = &(&row.supported | &row.different) | &row.only_ours;
        assert_eq!(listed, longs(&ours[name]), "the flags of `{name}`");
        for flag in &row.different {
            assert!(
                section("Differences").contains(&format!("--{flag}`")),
                "say how --{flag} differs"
            );
        }
    }
}

#[test]
fn whatever_is_absent_is_refused_with_a_reason() {
    let flags = rows().into_iter().flat_map(|(name, row)| {
        row.absent.into_iter().map(move |flag| format!("{name} --{}=x", flag.replace('*', "x")))
    });
    for line in flags.chain(absent_commands()) {
        let message = refusal(&line);
        assert!(message.contains("Pulumi") && message.contains("hint: "), "`{line}`: {message}");
    }
}

/// Hidden commands and flags appear only with these variables set.
fn pulumi(peer: &Path, line: &str) -> String {
    let home = tempfile::tempdir().unwrap();
    let switches = ["PULUMI_EXPERIMENTAL", "PULUMI_DEBUG_COMMANDS", "PULUMI_SKIP_UPDATE_CHECK"];
    let output = (std::process::Command::new(peer).args(line.split_whitespace()))
        .env("PULUMI_HOME", home.path())
        .env("PULUMI_BACKEND_URL", format!("file://{}", home.path().display()))
        .env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
        .envs(switches.map(|name| (name, "true")))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn keys(object: &Json) -> Names {
    object.as_object().into_iter().flat_map(|map| map.keys().cloned()).collect()
}

#[test]
fn the_page_lists_exactly_pulumis_commands_and_flags() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let spec: Json = pulumi(&peer, "generate-cli-spec").parse().unwrap();
    let (mut rows, mut absent) = (rows(), absent_commands());
    let mut pending = vec![(String::new(), &spec)];
    while let Some((name, command)) = pending.pop() {
        if name == "help" || absent.remove(&name) {
            continue;
        }
        let row = rows.remove(&name).unwrap_or_else(|| panic!("`{name}` is not listed"));
        let mut listed = &(&row.supported | &row.different) | &row.absent;
        let fold = |flag: String| {
            let family = listed
                .iter()
                .find(|it| it.strip_suffix('*').is_some_and(|start| flag.starts_with(start)));
            family.cloned().unwrap_or(flag)
        };
        let mut theirs: Names = keys(&command["flags"]).into_iter().map(fold).collect();
        // The specification leaves out `--version`, and repeats `--stack` on subcommands.
        if name.is_empty() {
            listed.remove("version");
        } else if name.starts_with("stack ") {
            theirs.remove("stack");
        }
        assert_eq!(listed, theirs, "the flags of `{name}`");
        let inner = keys(&command["commands"]).into_iter();
        pending
            .extend(inner.map(|sub| (path(&format!("{name} {sub}")), &command["commands"][&sub])));
    }
    rows.retain(|name, _| !OUR_COMMANDS.contains(&name.as_str()));
    assert!(rows.is_empty() && absent.is_empty(), "not Pulumi's: {:?} {absent:?}", rows.keys());
}

#[test]
fn short_flags_and_aliases_are_pulumis() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let (mut faults, mut shorts) = (Vec::new(), 0);
    for (name, command) in our_commands() {
        if OUR_COMMANDS.contains(&name.as_str()) {
            continue;
        }
        let help = pulumi(&peer, &format!("{name} --help"));
        for flag in command.get_arguments() {
            let Some(long) = flag.get_long() else { continue };
            let Some((before, _)) = help.split_once(&format!(", --{long} ")) else { continue };
            let short =
                before.rsplit_once("\n  -").map(|(_, letter)| letter).filter(|it| it.len() == 1);
            shorts += short.iter().count();
            if short.is_some() && short != flag.get_short().map(String::from).as_deref() {
                faults.push(format!("{name} --{long} lacks {short:?}"));
            }
        }
        let aliases = help.split_once("\nAliases:\n").and_then(|(_, rest)| rest.lines().next());
        let lacking = aliases.into_iter().flat_map(|line| line.trim().split(", ").skip(1));
        let lacking = lacking.filter(|alias| !command.get_all_aliases().any(|ours| ours == *alias));
        faults.extend(lacking.map(|alias| format!("{name} lacks the alias {alias}")));
    }
    assert_eq!(faults, [""; 0]);
    assert!(shorts > 50, "the help was not understood: it has only {shorts} short flags");
}
