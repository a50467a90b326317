//! What an unknown command or flag was likely meant to be.

use clap::Command;
use plumb_diag::nearest;

/// The words of other tools, where no spelling leads to ours.
const SYNONYMS: [(&str, &str); 9] = [
    ("--auto-approve", "--yes"),
    ("--var", "--config"),
    ("apply", "up"),
    ("deploy", "up"),
    ("diff", "preview"),
    ("init", "new"),
    ("plan", "preview"),
    ("validate", "preview"),
    ("workspace", "stack"),
];

/// Terraform's commands whose work is done under another of ours.
const ELSEWHERE: [(&str, &str); 5] = [
    ("force-unlock", "plumb cancel"),
    ("show", "plumb stack"),
    ("state list", "plumb stack --show-urns"),
    ("state pull", "plumb stack export"),
    ("state show", "plumb state get"),
];

/// Whether it is one of the flags above, with a single hyphen.
pub fn is_terraforms(flag: &str) -> bool {
    SYNONYMS.iter().any(|(theirs, _)| theirs.strip_prefix('-') == Some(flag))
}

/// `path` names the commands in front of `word`.
pub fn meant(mut root: Command, path: &[&str], word: &str) -> Option<String> {
    let typed = [path, &[word]].concat().join(" ");
    if let Some((_, ours)) = ELSEWHERE.iter().find(|(theirs, _)| *theirs == typed) {
        return Some((*ours).into());
    }
    // Hands the global flags down.
    root.build();
    let command = path.iter().try_fold(&root, |outer, name| outer.find_subcommand(name))?;
    let known: Vec<String> = if word.starts_with("--") {
        let flags = command.get_arguments().filter(|flag| !flag.is_hide_set());
        flags.filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect()
    } else if word.starts_with('-') {
        return None;
    } else {
        commands(command).flat_map(Command::get_name_and_visible_aliases).map(Into::into).collect()
    };
    let synonym = SYNONYMS.iter().find(|(theirs, _)| *theirs == word);
    let synonym = synonym.and_then(|(_, ours)| known.iter().find(|name| name == ours));
    let further_in = || {
        let outer = commands(command).find(|outer| outer.find_subcommand(word).is_some())?;
        Some(format!("{} {word}", outer.get_name()))
    };
    synonym.cloned().or_else(further_in).or_else(|| nearest(word, &known).cloned())
}

fn commands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|inner| !inner.is_hide_set() && inner.get_name() != "help")
}
