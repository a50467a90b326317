//! pip, uv and Poetry: where each keeps the virtual environment, and how it fills it.

use std::path::{Path, PathBuf};
use std::process::Command;

use plumb_diag::{Diagnostic, SourceFile};
use plumb_install::is_executable;

use crate::manifest::Options;
use crate::site::{Site, read_text};
use crate::tool::{self, Progress};

const REQUIREMENTS: &str = "requirements.txt";
const PYPROJECT: &str = "pyproject.toml";

pub(super) struct Toolchain {
    name: Option<&'static str>,
    virtualenv: Option<String>,
}

pub(super) struct Interpreter {
    path: PathBuf,
    pub venv: Option<PathBuf>,
}

impl Toolchain {
    pub(super) fn read(options: &mut Options) -> Self {
        let name = options.choice("toolchain", &["pip", "uv", "poetry"]);
        let virtualenv = options.text("virtualenv");
        if name == Some("poetry") && virtualenv.is_some() {
            let warning =
                Diagnostic::warning("`virtualenv` has no effect: Poetry picks the folder");
            options.reject("virtualenv", warning);
        }
        Toolchain { name, virtualenv }
    }

    fn name(&self, site: &Site) -> &'static str {
        let has_lock = |name: &&str| site.folder_with(&format!("{name}.lock")).is_some();
        self.name.or_else(|| ["uv", "poetry"].into_iter().find(has_lock)).unwrap_or("pip")
    }

    pub(super) async fn interpreter(&self, site: &Site) -> Result<Interpreter, Diagnostic> {
        match self.name(site) {
            "uv" => {
                if site.folder_with(PYPROJECT).is_some() {
                    tool::output(self.uv(site, &["sync", "--inexact"])?).await?;
                }
                Interpreter::inside(self.uv_venv(site), site)
            }
            "poetry" => {
                let asking = tool::output(poetry(site, &["env", "info", "--path"])?);
                let venv = asking.await.map_err(|mut failure| {
                    failure
                        .message
                        .insert_str(0, "Poetry has no virtual environment for the code: ");
                    failure.with_hint(site.install_hint())
                })?;
                Interpreter::inside(venv.into(), site)
            }
            _ => match self.pip_venv(site) {
                Some(venv) => Interpreter::inside(venv, site),
                None => Interpreter::of_system(site),
            },
        }
    }

    pub(super) async fn install(
        &self,
        site: &Site,
        progress: Progress<'_>,
    ) -> Result<(), Diagnostic> {
        match self.name(site) {
            "uv" => self.install_with_uv(site, progress).await,
            "poetry" => tool::run(poetry(site, &["install", "--no-ansi"])?, progress).await,
            _ => self.install_with_pip(site, progress).await,
        }
    }

    async fn install_with_pip(
        &self,
        site: &Site,
        progress: Progress<'_>,
    ) -> Result<(), Diagnostic> {
        if let Some(venv) = self.pip_venv(site).filter(|venv| !is_venv(venv)) {
            progress(&format!("Creating the virtual environment {}", venv.display()));
            let mut create = Interpreter::of_system(site)?.command(site);
            create.args(["-m", "venv"]).arg(venv);
            tool::run(create, progress).await?;
        }
        let mut wanted = Vec::new();
        if site.directory.join(REQUIREMENTS).exists() {
            wanted.extend(["--requirement", REQUIREMENTS]);
        }
        if site.is_plugin && buildable_name(site)?.is_some() {
            wanted.push(".");
        }
        if wanted.is_empty() {
            progress(&format!("There is no {REQUIREMENTS} in {}", site.directory.display()));
            return Ok(());
        }
        let mut pip = self.interpreter(site).await?.command(site);
        pip.args(["-m", "pip", "install"]).args(wanted);
        tool::run(pip, progress).await
    }

    async fn install_with_uv(&self, site: &Site, progress: Progress<'_>) -> Result<(), Diagnostic> {
        let requirements = site.folder_with(REQUIREMENTS);
        let Some(folder) = requirements.filter(|_| site.folder_with(PYPROJECT).is_none()) else {
            return tool::run(self.uv(site, &["sync"])?, progress).await;
        };
        let venv = self.uv_venv(site);
        let mut create = self.uv(site, &["venv", "--allow-existing"])?;
        create.arg(&venv);
        tool::run(create, progress).await?;
        let mut install = self.uv(site, &["pip", "install", "--requirement", REQUIREMENTS])?;
        install.current_dir(folder).env("VIRTUAL_ENV", venv);
        tool::run(install, progress).await
    }

    fn pip_venv(&self, site: &Site) -> Option<PathBuf> {
        let folder = self.virtualenv.as_deref().or(site.is_plugin.then_some("venv"))?;
        Some(site.root.join(folder))
    }

    fn uv_venv(&self, site: &Site) -> PathBuf {
        if let Some(folder) = &self.virtualenv {
            return site.root.join(folder);
        }
        let project = site.folder_with("uv.lock").or_else(|| site.folder_with(PYPROJECT));
        let folder = site.variable("UV_PROJECT_ENVIRONMENT").unwrap_or(".venv".as_ref());
        project.unwrap_or(&site.directory).join(folder)
    }

    fn uv(&self, site: &Site, arguments: &[&str]) -> Result<Command, Diagnostic> {
        let mut uv = site.tool("uv", "uv")?;
        uv.args(arguments).env("UV_PROJECT_ENVIRONMENT", self.uv_venv(site));
        Ok(uv)
    }
}

fn poetry(site: &Site, arguments: &[&str]) -> Result<Command, Diagnostic> {
    let mut poetry = site.tool("poetry", "Poetry")?;
    poetry.args(arguments);
    Ok(poetry)
}

fn is_venv(folder: &Path) -> bool {
    is_executable(&folder.join("bin/python"))
}

impl Interpreter {
    fn inside(venv: PathBuf, site: &Site) -> Result<Self, Diagnostic> {
        if !is_venv(&venv) {
            let fault = if venv.exists() { "has no working bin/python" } else { "does not exist" };
            let message = format!("the virtual environment {} {fault}", venv.display());
            return Err(Diagnostic::error(message).with_hint(site.install_hint()));
        }
        Ok(Interpreter { path: venv.join("bin/python"), venv: Some(venv) })
    }

    fn of_system(site: &Site) -> Result<Self, Diagnostic> {
        let path = match site.variable("PULUMI_PYTHON_CMD") {
            Some(name) => site.find(name).ok_or_else(|| {
                let name = name.display();
                Diagnostic::error(format!("PULUMI_PYTHON_CMD names `{name}`, which is no command"))
                    .with_hint("set it to a Python 3 interpreter, or unset it")
            })?,
            None => match site.find("python3").or_else(|| site.find("python")) {
                Some(path) => path,
                None => site.tool("python3", "Python 3.10 or later")?.get_program().into(),
            },
        };
        Ok(Interpreter { path, venv: None })
    }

    pub(super) fn command(&self, site: &Site) -> Command {
        let mut command = site.command(&self.path);
        if let Some(venv) = &self.venv {
            command.env("VIRTUAL_ENV", venv).env_remove("PYTHONHOME");
            // A folder with a colon in its name cannot be on the path.
            let path =
                std::env::join_paths([venv.join("bin")].into_iter().chain(site.search_path()));
            command.envs(path.map(|path| ("PATH", path)));
        }
        command
    }
}

/// The name of the package that the code's folder builds, if it builds one.
pub(super) fn buildable_name(site: &Site) -> Result<Option<String>, Diagnostic> {
    let path = site.directory.join(PYPROJECT);
    if !path.exists() {
        return Ok(None);
    }
    let text = read_text(&path)?;
    let file: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let file = SourceFile::new(path.display().to_string(), text.as_str());
        Diagnostic::error(format!("the file is not TOML: {}", error.message()))
            .at(error.span().map(|range| file.span(range)))
    })?;
    let name = file.get("project").and_then(|project| project.get("name")?.as_str());
    Ok(name.filter(|_| file.contains_key("build-system")).map(str::to_owned))
}
