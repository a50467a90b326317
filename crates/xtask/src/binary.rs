//! The plumb that is measured.

use std::path::PathBuf;
use std::process::Stdio;

use plumb_testkit::Json;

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
            None => build("plumb"),
        }
    }
}

/// An optimized build of the package whose binary has its name.
pub fn build(package: &str) -> Result<PathBuf> {
    let profile = if package == "plumb" { "dist" } else { "release" };
    let output = cargo()
        .args(["build", "--profile", profile, "--package", package])
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>();
    let built = messages.flatten().filter(|message| message["target"]["name"] == package);
    let path = built.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).last();
    Ok(path.filter(|_| output.status.success()).ok_or("the release build failed")?)
}
