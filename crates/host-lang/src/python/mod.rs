//! The `python` runtime.

mod packages;
mod toolchain;

use std::process::Command;

use plumb_diag::Diagnostic;
use plumb_host_pulumi::ORGANIZATION;
use plumb_process::Launch;
use serde_json::json;
use tokio::sync::OnceCell;

use self::toolchain::{Interpreter, Toolchain};
use crate::bootstrap::{Orders, Role, Run, text};
use crate::manifest::Options;
use crate::packages::Inventory;
use crate::site::Site;
use crate::tool::{self, Progress};

const BOOTSTRAP: (&str, &str) = ("bootstrap.py", include_str!("../../bootstrap/python.py"));

pub(crate) struct Python {
    toolchain: Toolchain,
    typechecker: Option<&'static str>,
    /// Finding it may take a tool, and seconds.
    interpreter: OnceCell<Interpreter>,
    checked: OnceCell<()>,
}

impl Python {
    pub(crate) fn read(options: &mut Options) -> Self {
        Python {
            toolchain: Toolchain::read(options),
            typechecker: options.choice("typechecker", &["mypy", "pyright"]),
            interpreter: OnceCell::new(),
            checked: OnceCell::new(),
        }
    }

    async fn interpreter(&self, site: &Site) -> Result<&Interpreter, Diagnostic> {
        self.interpreter.get_or_try_init(|| self.toolchain.interpreter(site)).await
    }

    /// The interpreter, with its virtual environment activated.
    pub(crate) async fn command(&self, site: &Site) -> Result<Command, Diagnostic> {
        Ok(self.interpreter(site).await?.command(site))
    }

    /// Finds the interpreter, and runs the type checker.
    pub(crate) async fn prepare(&self, site: &Site) -> Result<(), Diagnostic> {
        let interpreter = self.interpreter(site).await?;
        let Some(checker) = self.typechecker else { return Ok(()) };
        let check = || async {
            let mut command = interpreter.command(site);
            command.args(["-m", checker]);
            let inside = interpreter.venv.iter().filter(|_| checker == "mypy");
            for venv in inside.filter_map(|venv| venv.strip_prefix(&site.directory).ok()) {
                command.arg("--exclude").arg(format!("^{}/", literal_pattern(&text(venv))));
            }
            command.arg(&site.directory);
            tool::output(command).await.map(drop).map_err(|failure| {
                let missing = failure.message.contains(&format!("No module named {checker}"));
                failure.with_hint(match missing {
                    true => {
                        format!("add {checker} to the dependencies, and {}", site.install_hint())
                    }
                    false => "the option `typechecker` has it pass before the program runs".into(),
                })
            })
        };
        self.checked.get_or_try_init(check).await.copied()
    }

    pub(crate) async fn program(&self, site: &Site, run: &Run<'_>) -> Result<Launch, Diagnostic> {
        if site.entry == "." && !site.directory.join("__main__.py").exists() {
            let folder = site.directory.display();
            return Err(Diagnostic::error(format!("there is no `__main__.py` in {folder}"))
                .with_hint("put the program there, or name its file with `main` in Pulumi.yaml"));
        }
        let mut orders = Orders::new(Role::Program, &site.directory, run.stack);
        orders.debug = run.debug;
        orders.arguments.push(site.entry.clone());
        orders.settings = json!({
            "monitor": run.address,
            "engine": run.address,
            "organization": ORGANIZATION,
            "project": run.settings.project,
            "stack": run.settings.stack,
            "root_directory": text(&site.root),
            "parallel": run.stack.parallel,
            "dry_run": run.settings.preview,
        });
        launch(self.command(site).await?, &orders)
    }

    pub(crate) async fn install(
        &self,
        site: &Site,
        progress: Progress<'_>,
    ) -> Result<(), Diagnostic> {
        self.toolchain.install(site, progress).await
    }

    pub(crate) async fn inventory(&self, site: &Site) -> Result<Inventory, Diagnostic> {
        packages::inventory(self.command(site).await?).await
    }
}

pub(crate) fn launch(mut python: Command, orders: &Orders) -> Result<Launch, Diagnostic> {
    // A plugin's port would otherwise stay in a buffer.
    python.arg("-u");
    orders.launch(python, BOOTSTRAP)
}

/// What Python is to run for a provider: the folder, or else the package that it builds.
pub(crate) fn plugin_entry(site: &Site) -> Result<Vec<String>, Diagnostic> {
    if site.entry != "." || site.directory.join("__main__.py").exists() {
        return Ok(vec![text(&site.entry_path())]);
    }
    let name = toolchain::buildable_name(site)?.ok_or_else(|| {
        Diagnostic::error(format!("the plugin in {} has nothing to run", site.directory.display()))
            .with_hint("add `__main__.py`, or a pyproject.toml with [project] and [build-system]")
    })?;
    Ok(vec!["-m".into(), "pulumi.run.plugin".into(), name])
}

fn literal_pattern(text: &str) -> String {
    let escape = |c: char| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}
