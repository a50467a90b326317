//! The `go` runtime: a binary, built here or beforehand, that takes its orders from variables.

mod packages;
mod panics;

use std::path::{Path, PathBuf};
use std::process::Command;

use plumb_diag::Diagnostic;
use plumb_host_pulumi::StackInfo;
use plumb_install::is_executable;
use plumb_process::Launch;
use serde_json::json;
use tempfile::TempDir;
use tokio::sync::OnceCell;

pub(crate) use self::packages::inventory;
pub(crate) use self::panics::Traces;
use crate::bootstrap::{self, Run, text};
use crate::manifest::Options;
use crate::site::{self, Site};
use crate::tool::{self, Progress};

const CONFIG_READER: (&str, &str) = ("config.go", include_str!("../../bootstrap/config.go"));

/// The variable that sets [`CONFIG_READER`] to work. A binary that has the reader has this text.
const READER_VARIABLE: &str = "PLUMB_CONFIG_ON_STDIN";

pub(crate) struct Go {
    binary: Option<String>,
    build_target: Option<String>,
    /// Built once, so that an update runs the very program that its preview did.
    built: OnceCell<(PathBuf, TempDir)>,
}

impl Go {
    pub(crate) fn read(options: &mut Options) -> Self {
        let (binary, build_target) = (options.text("binary"), options.text("buildTarget"));
        if binary.is_some() && build_target.is_some() {
            let problem = Diagnostic::error("`binary` and `buildTarget` exclude each other")
                .with_hint("keep `binary` to run a file, or `buildTarget` to build it first");
            options.reject("buildTarget", problem);
        }
        Go { binary, build_target, built: OnceCell::new() }
    }

    /// The program's file. `large_config` is for a configuration that fits in no variable.
    pub(crate) async fn executable(
        &self,
        site: &Site,
        large_config: bool,
    ) -> Result<PathBuf, Diagnostic> {
        match &self.binary {
            Some(name) if large_config => {
                prebuilt(site, name).ok().filter(|file| has_reader(file)).ok_or_else(lacks_reader)
            }
            Some(name) => prebuilt(site, name),
            None => {
                Ok(self.built.get_or_try_init(|| self.build(site, large_config)).await?.0.clone())
            }
        }
    }

    /// A provider's file, and the folder to remove after it.
    pub(crate) async fn build_plugin(
        &self,
        site: &Site,
    ) -> Result<(PathBuf, Option<PathBuf>), Diagnostic> {
        match &self.binary {
            Some(name) => Ok((prebuilt(site, name)?, None)),
            None => self.build(site, false).await.map(|(file, folder)| (file, Some(folder.keep()))),
        }
    }

    async fn build(
        &self,
        site: &Site,
        large_config: bool,
    ) -> Result<(PathBuf, TempDir), Diagnostic> {
        let mut go = go(site)?;
        if site.folder_with("go.mod").is_none() {
            let folder = site.directory.display();
            return Err(Diagnostic::error(format!("there is no go.mod in {folder}"))
                .with_hint(format!("run `go mod init NAME`, and then {}", site.install_hint())));
        }
        let scratch = site::scratch(&[CONFIG_READER])?;
        let target = match &self.build_target {
            Some(target) => site.directory.join(target),
            None => scratch.path().join("program"),
        };
        // Without Pulumi's -trimpath, the build shares its cache with the user's own.
        go.args(["build", "-buildvcs=false", "-ldflags", "-w -s", "-o"]).arg(&target);
        // A kept build may be run as a `binary`, on a stack with a larger configuration.
        if large_config || self.build_target.is_some() {
            let folder = site.directory.canonicalize().unwrap_or_else(|_| site.directory.clone());
            // Go runs the `init` of a package's files in the order of their names.
            let added = text(&folder.join("0_plumb_config.go"));
            let overlay = json!({"Replace": {added: text(&scratch.path().join(CONFIG_READER.0))}});
            let file = scratch.path().join("overlay.json");
            fs_err::write(&file, overlay.to_string())
                .map_err(|it| Diagnostic::error(it.to_string()))?;
            go.arg("-overlay").arg(file).env("PWD", &folder).current_dir(folder);
        }
        tool::output(go).await.map_err(|failure| {
            let advice = ["go mod tidy", "go mod download", "go get "];
            match advice.iter().any(|text| failure.message.contains(text)) {
                true => failure.with_hint(site.install_hint()),
                false => failure,
            }
        })?;
        if !is_executable(&target) {
            let folder = site.directory.display();
            return Err(Diagnostic::error(format!("the Go package in {folder} is a library"))
                .with_hint(
                    "a program is a `package main`; `main` in Pulumi.yaml names its folder",
                ));
        }
        Ok((target, scratch))
    }

    pub(crate) async fn program(&self, site: &Site, run: &Run<'_>) -> Result<Launch, Diagnostic> {
        let variables = run.stack.variables_if_they_fit();
        let mut command = site.command(&self.executable(site, variables.is_none()).await?);
        bootstrap::name_stack(&mut command, "PULUMI_", run.settings);
        command
            .env("PULUMI_ROOT_DIRECTORY", &site.root)
            .env("PULUMI_PARALLEL", run.stack.parallel.to_string())
            .env("PULUMI_MONITOR", run.address)
            .env("PULUMI_ENGINE", run.address);
        let Some(variables) = variables else {
            command.env(READER_VARIABLE, "1");
            return Ok(Launch::new(command).input(json!(run.stack.variables()).to_string().into()));
        };
        command.envs(variables);
        Ok(Launch::new(command))
    }

    pub(crate) async fn prepare(&self, site: &Site, stack: &StackInfo) -> Result<(), Diagnostic> {
        self.executable(site, stack.variables_if_they_fit().is_none()).await.map(drop)
    }

    /// Whether there is only a binary, so that Go may be missing.
    pub(crate) fn lacks_source(&self, site: &Site) -> bool {
        self.binary.is_some() && (site.folder_with("go.mod").is_none() || site.find("go").is_none())
    }

    pub(crate) async fn install(
        &self,
        site: &Site,
        progress: Progress<'_>,
    ) -> Result<(), Diagnostic> {
        if self.lacks_source(site) {
            return Ok(());
        }
        let mut go = go(site)?;
        go.args(["mod", "tidy"]);
        tool::run(go, progress).await
    }
}

pub(crate) fn go(site: &Site) -> Result<Command, Diagnostic> {
    site.tool("go", "Go")
}

fn has_reader(binary: &Path) -> bool {
    let name = READER_VARIABLE.as_bytes();
    fs_err::read(binary).is_ok_and(|code| code.windows(name.len()).any(|part| part == name))
}

/// The SDK reads the configuration from one variable and from nowhere else.
fn lacks_reader() -> Diagnostic {
    Diagnostic::error(
        "a Go `binary` gets its configuration in a variable, and this stack's is above the \
         128 KiB that one holds",
    )
    .with_hint(format!(
        "remove the option `binary`, so that plumb builds the program; or build the binary with \
         `buildTarget`, or with this file in its package:\n\n{}",
        CONFIG_READER.1.trim_end()
    ))
}

/// Looks in the project, in `$GOPATH/bin` and on `PATH`.
fn prebuilt(site: &Site, name: &str) -> Result<PathBuf, Diagnostic> {
    let go_path = site.variable("GOPATH").into_iter().flat_map(std::env::split_paths);
    let folders = [site.directory.clone(), site.root.clone()].into_iter();
    let mut paths = folders.chain(go_path.map(|it| it.join("bin"))).map(|it| it.join(name));
    paths.find(|path| is_executable(path)).or_else(|| site.find(name)).ok_or_else(|| {
        Diagnostic::error(format!(
            "the option `binary` names `{name}`, but there is no such executable in {}, in \
             $GOPATH/bin or on your PATH",
            site.directory.display()
        ))
        .with_hint(format!("run `go build -o {}`, or remove the option", shell_words::quote(name)))
    })
}
