//! The resource monitor, as programs on Pulumi's published libraries use it. The programs are in
//! `tests/programs/monitor`.

mod deletes;
mod extensions;
mod features;
mod hooks;
mod masking;
mod reads;

use plumb_testkit::{Output, tools};

use crate::pulumi_providers::cloud::{Cloud, UP};

fn source(file: &str) -> String {
    std::fs::read_to_string(tools::repository().join("tests/programs/monitor").join(file)).unwrap()
}

fn in_node(mut cloud: Cloud) -> Cloud {
    cloud.node_project(&source("index.js"));
    cloud
}

fn in_python(mut cloud: Cloud) -> Cloud {
    cloud.python_project(&source("__main__.py"));
    cloud
}

/// Runs `up` on one of the programs.
fn up(cloud: &Cloud, scenario: &str, flags: &[&str]) -> Output {
    cloud.plumb(&[UP, flags].concat()).env("SCENARIO", scenario).run()
}

/// What the program's hooks have written since the last look.
fn take_notes(cloud: &Cloud) -> Vec<String> {
    let notes = std::fs::read_to_string(cloud.path("notes.txt")).unwrap_or_default();
    cloud.write("notes.txt", "");
    notes.lines().map(str::to_owned).collect()
}
