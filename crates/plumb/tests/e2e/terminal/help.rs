use super::*;

/// The indented lines under a heading of the help.
fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| !line.starts_with(heading)).skip(1);
    lines.map_while(|line| line.strip_prefix("  ")).filter(|line| !line.starts_with(' '))
}

#[test]
fn every_command_has_an_example_that_plumb_accepts() {
    let sandbox = project("");
    let (mut pending, mut seen) = (vec!["plumb".to_owned()], 0);
    while let Some(command) = pending.pop() {
        let words: Vec<&str> = command.split(' ').skip(1).chain(["--help"]).collect();
        let help = sandbox.ok(&words).stdout;
        let inner = section(&help, "Commands:").filter_map(|line| line.split(' ').next());
        pending
            .extend(inner.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        let examples: Vec<&str> = section(&help, "Example").collect();
        assert!(
            examples.iter().any(|example| example.starts_with(&command)),
            "`{command}` needs an example in src/arguments/examples.txt\n{help}"
        );
        for example in examples {
            // A line that parses gets as far as changing its folder, and does nothing.
            let line = example.split(['>', '|']).next().unwrap().replace('\'', "");
            let mut words: Vec<&str> = line.split_whitespace().skip(1).collect();
            if words[0] == "help" {
                sandbox.ok(&words);
                continue;
            }
            words.insert(words.iter().take_while(|word| **word != "--").count(), "--cwd=nowhere");
            sandbox.run(&words).fails().says("cannot change to the folder nowhere");
        }
        seen += 1;
    }
    assert!(seen > 70, "the help was not understood: it has only {seen} commands");
}

#[test]
fn a_mistyped_word_gets_a_suggestion() {
    let sandbox = project(
        "config:\n  greeting: {default: hi}\nresources:\n  \
         a: {type: host:Fiel}\n  \
         b: {type: hots:File}\n  \
         c: {type: host:File, properties: {path: c, contnet: '${greting}'}}\n",
    );
    sandbox.ok(&["config", "set", "--path", "servers[0].port", "80"]);
    sandbox.ok(&["config", "set", "region", "north"]);
    sandbox.ok(&["stack", "init", "production", "--no-select"]);
    for (line, meant) in [
        ("prevew", "'preview'"),
        ("help stak", "'stack'"),
        ("stack -s dev histroy", "'history'"),
        ("apply", "'up'"),
        ("output", "'stack output'"),
        ("up --yse", "'--yes'"),
        ("stack ls --colour never", "'--color'"),
        ("preview -s dve", "`dev`"),
        ("stack select prodution", "`production`"),
        ("config get greting", "`greeting`"),
        ("config get --path servers[0].prot", "`servers[0].port`"),
        ("config rm regoin", "`region`"),
        ("config cp regoin -d production", "`region`"),
        ("preview", "`host:File`"),
        ("preview", "the package `host`"),
        ("preview", "`content`"),
        ("preview", "`greeting`"),
    ] {
        sandbox.run(&Vec::from_iter(line.split(' '))).says(&format!("did you mean {meant}?"));
    }
    for line in ["zzzzzz", "up --zzzzzz", "preview -s zzzzzz", "config get zzzzzz"] {
        sandbox.run(&Vec::from_iter(line.split(' '))).fails().never_says("did you mean");
    }
}

#[test]
fn a_stack_elsewhere_a_tag_and_terraforms_commands_get_a_suggestion_too() {
    let sandbox = project("");
    sandbox.ok(&["stack", "tag", "set", "owner", "ann"]);
    for (line, meant) in [
        ("preview --all -s dve", "`dev`"),
        ("stack migrate file://../backend dve", "`dev`"),
        ("stack tag get ownr", "`owner`"),
        ("state show a", "'plumb state get'"),
        ("up -auto-approve", "'--yes'"),
        ("force-unlock", "'plumb cancel'"),
    ] {
        let output = sandbox.run(&Vec::from_iter(line.split(' ')));
        output.fails().says(&format!("did you mean {meant}?"));
    }
}
