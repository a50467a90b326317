//! The plumb that is measured.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use plumb_testkit::Json;
use plumb_testkit::tools::repository;

use crate::Result;
use crate::layers::cargo;

#[derive(clap::Args)]
pub struct Binary {
    /// The plumb to run [default: this checkout, built as for a release archive]
    #[arg(long = "plumb", value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Binary {
    pub fn is_given(&self) -> bool {
        self.path.is_some()
    }

    pub fn path(&self) -> Result<PathBuf> {
        match &self.path {
            Some(path) => {
                Ok(path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?)
            }
            None => executable(&mut Command::new(repository().join("scripts/build-dist")), "plumb"),
        }
    }
}

/// An optimized build of the package whose binary has its name.
pub fn build(package: &str) -> Result<PathBuf> {
    executable(cargo().args(["build", "--release", "--package", package]), package)
}

/// Runs a command that takes Cargo's flags, and finds what it built.
fn executable(build: &mut Command, package: &str) -> Result<PathBuf> {
    let output =
        build.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>();
    let built = messages.flatten().filter(|message| message["target"]["name"] == package);
    let path = built.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).last();
    Ok(path.filter(|_| output.status.success()).ok_or("the release build failed")?)
}
