//! The plumb that is measured.

use std::path::PathBuf;
use std::process::Stdio;

use plumb_testkit::Json;

use crate::Result;
use crate::layers::cargo;

#[derive(clap::Args)]
pub struct Binary {
    /// The plumb to run [default: a release build of this checkout]
    #[arg(long = "plumb", value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Binary {
    pub fn path(&self) -> Result<PathBuf> {
        match &self.path {
            Some(path) => {
                Ok(path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?)
            }
            None => build(),
        }
    }
}

fn build() -> Result<PathBuf> {
    let output = cargo()
        .args([
            "build",
            "--release",
            "--package",
            "plumb",
            "--message-format=json-render-diagnostics",
        ])
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>();
    let built = messages.flatten().filter(|message| message["target"]["name"] == "plumb");
    let path = built.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).last();
    Ok(path.filter(|_| output.status.success()).ok_or("the release build failed")?)
}
