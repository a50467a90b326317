//! Ends each command's help with its examples.

const TABLE: &str = include_str!("examples.txt");

/// `path` holds the names that lead to `command`, each after a space.
pub fn add(command: clap::Command, path: &str) -> clap::Command {
    let heading = format!("[{}]", path.trim_start());
    let lines = TABLE.lines().skip_while(|line| *line != heading).skip(1);
    let examples: Vec<&str> = lines.take_while(|line| !line.is_empty()).collect();
    let command = command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        add(inner, &path)
    });
    let title = match examples.len() {
        0 => return command,
        1 => "Example",
        _ => "Examples",
    };
    let notes = command.get_after_help().map(|notes| format!("{notes}\n\n")).unwrap_or_default();
    command.after_help(format!("{notes}{title}:\n  {}", examples.join("\n  ")))
}
