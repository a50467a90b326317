//! Runs a page's `$ commands` in one shell, with nothing set up, and compares what they print.

use plumb_testkit::Sandbox;

const SEPARATOR: &str = "--- the next command";

pub fn check(lines: &[&str]) {
    let mut steps: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in lines {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command, Vec::new())),
            None => steps.last_mut().expect("a block starts with a command").1.push(line),
        }
    }
    assert!(!steps.is_empty());
    let mut sandbox = Sandbox::new(super::PLUMB);
    for name in ["PULUMI_HOME", "PULUMI_BACKEND_URL", "PULUMI_CONFIG_PASSPHRASE"] {
        sandbox.unset_env(name);
    }
    std::os::unix::fs::symlink(super::PLUMB, sandbox.bin().join("plumb")).unwrap();
    let commands = steps.iter().map(|(command, _)| format!("{command}\necho '{SEPARATOR}'\n"));
    let script = format!("exec 2>&1\n{}", String::from_iter(commands));
    let output = sandbox.command("bash", &["-ec", &script]).run().succeeds().stdout;
    for ((command, shown), printed) in steps.iter().zip(output.split(SEPARATOR)) {
        let printed = Vec::from_iter(printed.lines().map(str::trim_end)).join("\n");
        let holds = matches(shown.join("\n").trim(), printed.trim());
        assert!(holds, "`{command}` does not print what the page shows, but:\n{printed}");
    }
}

/// `...` stands for any text, and on a line of its own for any lines or none.
fn matches(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == printed };
    let Some(printed) = printed.strip_prefix(start.strip_suffix('\n').unwrap_or(start)) else {
        return false;
    };
    (0..=printed.len()).filter_map(|at| printed.get(at..)).any(|tail| matches(rest, tail))
}

#[test]
fn only_an_ellipsis_lets_the_output_differ() {
    assert!(matches("a\n...\nd in ...s", "a\nb\nc\nd in 12s"));
    assert!(!matches("a\n...\nd", "a\nb\ne") && !matches("a", "a\nb"));
}
