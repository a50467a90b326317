//! The command reference, as one Markdown page.

use clap::{Arg, Command};

const HEAD: &str = "# Commands

`plumb gen-manual markdown docs` writes this page from the help texts. A command also takes the global
flags of those above it. [Compatibility](compatibility.md) compares the commands with Pulumi's.
";

pub fn page(root: &Command) -> String {
    let mut page = HEAD.to_owned();
    section(&mut page, root, root.get_name());
    page
}

fn section(page: &mut String, command: &Command, path: &str) {
    let about = command.get_long_about().or(command.get_about());
    *page += &format!("\n## {path}\n\n{}\n", about.map(ToString::to_string).unwrap_or_default());
    let aliases: Vec<_> = command.get_all_aliases().map(|alias| format!("`{alias}`")).collect();
    if !aliases.is_empty() {
        *page += &format!("\nAlso called {}.\n", aliases.join(", "));
    }
    let inner: Vec<_> = command.get_subcommands().filter(|inner| !inner.is_hide_set()).collect();
    let link = |inner: &&Command| {
        let (name, about) = (inner.get_name(), inner.get_about().map(ToString::to_string));
        let anchor = format!("{path} {name}").replace(' ', "-");
        (format!("[`{name}`](#{anchor})"), about.unwrap_or_default())
    };
    table(page, "Command", inner.iter().map(link).collect());
    let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
    table(page, "Argument", arguments.map(|it| (spelling(it), meaning(it))).collect());
    if let Some(examples) = command.get_after_help() {
        *page += &format!("\n```\n{}\n```\n", examples.to_string().trim_end());
    }
    for inner in inner {
        section(page, inner, &format!("{path} {}", inner.get_name()));
    }
}

fn table(page: &mut String, heading: &str, rows: Vec<(String, String)>) {
    if !rows.is_empty() {
        *page += &format!("\n| {heading} | Meaning |\n|---|---|\n");
    }
    for (name, text) in rows {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
        *page += &format!("| {} | {text} |\n", name.replace('|', "\\|"));
    }
}

fn spelling(argument: &Arg) -> String {
    let value = match argument.get_value_names() {
        Some(names) => names.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(" "),
        None => argument.get_id().as_str().to_uppercase(),
    };
    let short = argument.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
    match argument.get_long() {
        None if argument.is_required_set() => format!("`{value}`"),
        None => format!("`[{value}]`"),
        Some(long) if !argument.get_action().takes_values() => format!("{short}`--{long}`"),
        Some(long) if argument.is_require_equals_set() => format!("{short}`--{long}[={value}]`"),
        Some(long) => format!("{short}`--{long} {value}`"),
    }
}

fn meaning(argument: &Arg) -> String {
    let mut text = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if !argument.get_action().takes_values() {
        return text;
    }
    let choices = argument.get_possible_values();
    let choices =
        choices.iter().filter(|it| !it.is_hide_set() && !argument.is_require_equals_set());
    let choices: Vec<_> = choices.map(|choice| format!("`{}`", choice.get_name())).collect();
    if !choices.is_empty() {
        text += &format!(" ({})", choices.join(", "));
    }
    if let [default] = argument.get_default_values()
        && !default.is_empty()
    {
        text += &format!(" [default: {}]", default.to_string_lossy());
    }
    text
}
