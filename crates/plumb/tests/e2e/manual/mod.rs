//! The manual is true: its commands run, its reference is current and its links lead somewhere.

mod archive;
mod transcript;

use plumb_testkit::{Sandbox, tools};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

fn page(path: impl AsRef<std::path::Path>) -> String {
    std::fs::read_to_string(tools::repository().join(path)).unwrap()
}

/// The lines of a page's code blocks in that language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fence = format!("```{language}\n");
    let blocks = page.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.flat_map(str::lines).collect()
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    let readme = page("README.md");
    transcript::check(&blocks(&readme, "console"));
    // The rest build plumb or run these tests, so they are left to the scripts that CI calls.
    let scripts = page(".ci/run") + &page("scripts/check-install");
    for command in blocks(&readme, "sh") {
        assert!(scripts.lines().any(|line| line.ends_with(command)), "nothing runs `{command}`");
    }
}

#[test]
fn getting_started_shows_what_its_commands_print() {
    let guide = page("docs/getting-started.md");
    transcript::check(&blocks(&guide, "console"));
    assert_eq!(blocks(&guide, "sh"), [""; 0], "only `console` blocks are run");
}

#[test]
fn the_command_reference_is_current() {
    let sandbox = Sandbox::new(PLUMB);
    sandbox.ok(&["gen-manual", "markdown", "."]);
    let is_current = sandbox.read("commands.md") == page("docs/commands.md");
    assert!(is_current, "run `cargo run -p plumb -- gen-manual markdown docs`");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_the_readme_lists_every_page() {
    let (root, readme) = (tools::repository(), page("README.md"));
    let mut pages = Sandbox::new(PLUMB).files(root.join("docs"));
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    let unlisted = pages.iter().map(|path| path.strip_prefix(&root).unwrap().to_str().unwrap());
    let unlisted = unlisted.filter(|it| !it.ends_with("-reference.md") && !readme.contains(it));
    let mut faults: Vec<_> = unlisted.map(|path| format!("the README lacks {path}")).collect();

    pages.extend(["README.md", "CONTRIBUTING.md", "ARCHITECTURE.md"].map(|name| root.join(name)));
    for path in pages.iter().filter(|path| !path.to_string_lossy().ends_with("-reference.md")) {
        let text = page(path);
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            if !target.exists() || !(heading.is_empty() || has_heading(&page(&target), heading)) {
                faults.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

fn has_heading(page: &str, anchor: &str) -> bool {
    page.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "") == anchor
    })
}
