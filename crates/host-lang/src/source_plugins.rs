//! Starts dynamic providers, and providers that are source code.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_host_pulumi::{SourcePlugins, SourceRequest, SourceStart};
use plumb_install::Plugins;
use plumb_process::Launch;

use crate::bootstrap::{Orders, Role, text};
use crate::workspace::Language;
use crate::{Workspace, manifest, node, python};

/// What lets a [`PulumiLauncher`](plumb_host_pulumi::PulumiLauncher) run source code.
pub struct SourceRunner {
    plugins: Plugins,
    project: Option<(plumb_yaml::Node, PathBuf)>,
}

impl SourceRunner {
    /// `plugins` has the language plugins.
    pub fn new(plugins: Plugins) -> Self {
        SourceRunner { plugins, project: None }
    }

    /// The project in whose environment dynamic providers run: its file's content, and its folder.
    #[must_use]
    pub fn with_project(mut self, manifest: &plumb_yaml::Node, root: &Path) -> Self {
        self.project = Some((manifest.clone(), root.to_owned()));
        self
    }

    /// The project, unless it is in another language: a component may have made the resource.
    fn home_of(&self, runtime: &str, request: &SourceRequest) -> Result<Workspace, Diagnostic> {
        let environment = request.environment.clone();
        match &self.project {
            Some((manifest, root))
                if manifest::runtime(manifest).is_ok_and(|it| it.0 == runtime) =>
            {
                Workspace::read(manifest, root, environment)
                    .map_err(|all| first_error(all, request))
            }
            _ => Ok(Workspace::bare(runtime, request.directory, environment)),
        }
    }
}

#[async_trait]
impl SourcePlugins for SourceRunner {
    async fn dynamic(
        &self,
        runtime: &str,
        request: SourceRequest<'_>,
    ) -> Result<Launch, Diagnostic> {
        let Workspace { site, language, .. } = &self.home_of(runtime, &request)?;
        let mut orders = Orders::new(Role::Dynamic, &site.directory, request.stack);
        match language {
            Language::Node(node) => {
                let mut command = node.command(site)?;
                command
                    .envs(site.variable("PULUMI_PROJECT").map(|it| ("PULUMI_NODEJS_PROJECT", it)));
                orders.arguments.push(request.engine.to_owned());
                node::launch(command, &orders)
            }
            Language::Python(python) => {
                orders.arguments = ["-m", "pulumi.dynamic", request.engine].map(Into::into).into();
                python::launch(python.command(site).await?, &orders)
            }
            _ => Err(Diagnostic::error(format!("`{runtime}` has no dynamic providers"))),
        }
    }

    async fn described_by(
        &self,
        manifest: &Path,
        request: SourceRequest<'_>,
    ) -> Result<SourceStart, Diagnostic> {
        let workspace = Workspace::open(manifest, request.environment.clone());
        let workspace = workspace.map_err(|all| first_error(all, &request))?;
        let workspace = workspace.with_plugins(&self.plugins)?;
        workspace.warnings().iter().for_each(|warning| request.log.report(warning.clone()));
        match start(&workspace, &request).await {
            Err(_) if request.is_cached => {
                let log = request.log;
                let notice =
                    format!("installing the dependencies of the provider `{}`", request.name);
                log.report(Diagnostic::info(notice));
                workspace
                    .install(&|line| log.report(Diagnostic::new(Severity::Debug, line)))
                    .await?;
                start(&workspace, &request).await
            }
            started => started,
        }
    }
}

async fn start(
    workspace: &Workspace,
    request: &SourceRequest<'_>,
) -> Result<SourceStart, Diagnostic> {
    let Workspace { site, language, .. } = workspace;
    let mut orders = Orders::new(Role::Component, &site.directory, request.stack);
    let launch = match language {
        Language::Node(node) => {
            let mut command = node.command(site)?;
            command.current_dir(request.directory);
            orders.arguments = vec![text(&site.entry_path()), request.engine.to_owned()];
            node::launch(command, &orders)?
        }
        Language::Python(python) => {
            orders.arguments = python::plugin_entry(site)?;
            orders.arguments.push(request.engine.to_owned());
            let mut command = python.command(site).await?;
            command.current_dir(request.directory);
            python::launch(command, &orders)?
        }
        Language::Go(go) => {
            let (executable, scratch) = go.build_plugin(site).await?;
            let mut command = site.command(&executable);
            command.arg(request.engine).current_dir(request.directory);
            request.stack.offer_to(&mut command);
            scratch.into_iter().fold(Launch::new(command), Launch::remove_on_exit)
        }
        Language::Other(plugin) => {
            let host = plugin.start(site, request.engine, request.log).await?;
            return Ok(SourceStart::Hosted(host.run_plugin(request).await?, Box::new(host)));
        }
    };
    Ok(SourceStart::Process(Box::new(launch)))
}

/// For a place where only one fits. The others are logged.
fn first_error(mut all: Diagnostics, request: &SourceRequest) -> Diagnostic {
    let first = all.iter().position(Diagnostic::is_error).map(|index| all.remove(index));
    all.into_iter().for_each(|other| request.log.report(other));
    first.unwrap_or_else(|| {
        Diagnostic::error(format!("cannot read the provider `{}`", request.name))
    })
}
