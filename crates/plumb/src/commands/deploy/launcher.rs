//! Sends each package to the host that can run it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use plumb_builtin::{HOST_PACKAGE, HostProvider, PULUMI_PACKAGE, PulumiProvider};
use plumb_diag::Diagnostic;
use plumb_host_pulumi::{HostSettings, PulumiLauncher};
use plumb_host_tf::TerraformLauncher;
use plumb_model::{Config, PackageDeclaration, PackageSpec, TERRAFORM_PLUGIN};
use plumb_ports::{Launcher, Log, Provider};

use super::calls::OpenCalls;
use super::other_stacks::OtherStacks;
use super::plugin_news::PluginNews;
use crate::commands::plugin::{code, first_party, setup};
use crate::context::Context;
use crate::error::Result;
use crate::session::Stack;

pub struct Router {
    /// The folder of `Pulumi.yaml`, if there is one.
    root: Option<PathBuf>,
    stacks: Arc<OtherStacks>,
    terraform: TerraformLauncher,
    pulumi: PulumiLauncher,
    calls: OpenCalls,
}

impl Router {
    /// `folder` is the program's, in which providers run.
    pub fn new(
        stack: &Stack,
        folder: &Path,
        config: Arc<Config>,
        news: &PluginNews,
    ) -> Result<Self> {
        let (context, project) = (&stack.session.context, stack.session.project().ok());
        let root = project.map_or(folder, |project| &project.dir).to_owned();
        let name = stack.name.project().to_owned();
        let installer = setup::terraform(context, project.map(|_| &*root), news.observer())?;
        let terraform = super::terraform::launcher(context, &root)?.with_installer(installer);
        let mut packages = first_party::declarations(project)?;
        packages.extend(project.iter().flat_map(|project| project.settings.packages.clone()));
        let pulumi = HostSettings {
            project: name.clone(),
            root: root.clone(),
            directory: folder.to_owned(),
            packages,
            environment: std::env::vars_os().collect(),
            log_flags: log_flags(context),
        };
        let plugins = setup::observed_plugins(context, project, news.observer())?;
        let source_plugins = code::source_plugins(&plugins, project);
        Ok(Router {
            root: project.map(|_| root),
            stacks: Arc::new(OtherStacks { session: stack.session.clone(), project: name }),
            terraform,
            pulumi: PulumiLauncher::new(plugins, pulumi)
                .with_config(config)
                .with_source_plugins(source_plugins),
            calls: news.calls.clone(),
        })
    }

    async fn start(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> std::result::Result<Arc<dyn Provider>, Diagnostic> {
        match package.plugin.as_str() {
            HOST_PACKAGE => {
                // From any other folder, every file with a relative path would seem to be gone.
                let root = self.root.clone().ok_or_else(|| {
                    Diagnostic::error(
                        "the paths of `host` resources start at their project's folder",
                    )
                    .with_hint("run this in that folder, or name it with --cwd")
                })?;
                Ok(Arc::new(HostProvider::new(root, log.clone())))
            }
            PULUMI_PACKAGE => Ok(Arc::new(PulumiProvider::new(self.stacks.clone()))),
            TERRAFORM_PLUGIN => self.terraform.launch(package, log).await,
            _ => self.pulumi.launch(package, log).await,
        }
    }
}

#[async_trait]
impl Launcher for Router {
    async fn resolve(
        &self,
        declaration: &PackageDeclaration,
        log: &Log,
    ) -> std::result::Result<PackageSpec, Diagnostic> {
        let _open = self.calls.open(declaration.name.as_str(), "be found", "");
        match declaration.source.as_str() {
            source @ (HOST_PACKAGE | PULUMI_PACKAGE) => Ok(PackageSpec::named(source)),
            TERRAFORM_PLUGIN => self.terraform.resolve(declaration, log).await,
            _ => self.pulumi.resolve(declaration, log).await,
        }
    }

    async fn launch(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> std::result::Result<Arc<dyn Provider>, Diagnostic> {
        tracing::debug!(
            package = package.package(),
            plugin = package.plugin,
            "starting a provider"
        );
        let _open = self.calls.open(package.package(), "start", "");
        Ok(self.calls.watch(package.package(), self.start(package, log).await?))
    }

    fn is_at_hand(&self, package: &PackageSpec) -> bool {
        match package.plugin.as_str() {
            HOST_PACKAGE | PULUMI_PACKAGE => false,
            TERRAFORM_PLUGIN => self.terraform.is_at_hand(package),
            _ => self.pulumi.is_at_hand(package),
        }
    }
}

fn log_flags(context: &Context) -> Vec<String> {
    let globals = &context.globals;
    let to_stderr = globals.logtostderr.then(|| "--logtostderr".to_owned());
    let level = (globals.verbose > 0).then(|| format!("-v={}", globals.verbose));
    to_stderr.into_iter().chain(level).filter(|_| globals.logflow).collect()
}
