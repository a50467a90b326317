//! A folder of code in some language.

use std::path::Path;

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_host_pulumi::{EngineService, StackInfo};
use plumb_install::Plugins;
use plumb_model::Settings;
use plumb_ports::Log;
use plumb_process::Launch;

use crate::bootstrap::{self, Orders, Role, text};
use crate::go::{self, Go};
use crate::language_plugin::{Host, LanguagePlugin};
use crate::manifest::{self, Options};
use crate::node::{self, Node};
use crate::python::{self, Python};
use crate::site::Site;
use crate::{Environment, Inventory, tool};

/// The code that a project, a plugin or a policy pack consists of, and its runtime.
pub struct Workspace {
    pub(crate) site: Site,
    pub(crate) language: Language,
    runtime: String,
    span: Option<Span>,
    warnings: Diagnostics,
}

pub(crate) enum Language {
    Node(Node),
    Python(Python),
    Go(Go),
    Other(LanguagePlugin),
}

impl Language {
    fn read(runtime: &str, span: Option<Span>, options: &mut Options) -> Self {
        match runtime {
            "nodejs" => Language::Node(Node::read(options)),
            "python" => Language::Python(Python::read(options)),
            "go" => Language::Go(Go::read(options)),
            _ => Language::Other(LanguagePlugin::read(runtime, span, options)),
        }
    }
}

impl Workspace {
    /// Takes `runtime` and `main` from the manifest of the folder `root`. It runs nothing.
    pub fn read(
        manifest: &plumb_yaml::Node,
        root: &Path,
        environment: Environment,
    ) -> Result<Self, Diagnostics> {
        let (runtime, span, mut options) = manifest::runtime(manifest)?;
        let language = Language::read(&runtime, Some(span.clone()), &mut options);
        let mut problems = options.finish(&runtime);
        let main = manifest::main(manifest, root).map_err(|problem| problems.push(problem));
        let Some((directory, entry)) = main.ok().filter(|_| !problems.has_errors()) else {
            return Err(problems);
        };
        let site = Site { root: root.to_owned(), directory, entry, environment, is_plugin: false };
        Ok(Workspace { site, language, runtime, span: Some(span), warnings: problems })
    }

    /// Reads a `PulumiPlugin.yaml` or a `PulumiPolicy.yaml`.
    pub fn open(manifest: &Path, environment: Environment) -> Result<Self, Diagnostics> {
        let root = manifest.parent().unwrap_or(manifest);
        let mut workspace = Workspace::read(&manifest::parse_file(manifest)?, root, environment)?;
        workspace.site.is_plugin = manifest.file_stem().is_some_and(|it| it == "PulumiPlugin");
        Ok(workspace)
    }

    /// A folder that has no manifest for this runtime.
    pub(crate) fn bare(runtime: &str, folder: &Path, environment: Environment) -> Self {
        let (root, directory) = (folder.to_owned(), folder.to_owned());
        Workspace {
            site: Site { root, directory, entry: ".".into(), environment, is_plugin: false },
            language: Language::read(runtime, None, &mut Options::default()),
            runtime: runtime.to_owned(),
            span: None,
            warnings: Diagnostics::default(),
        }
    }

    /// Finds the `pulumi-language-*` plugin of a runtime that is not built in.
    pub fn with_plugins(mut self, plugins: &Plugins) -> Result<Self, Diagnostic> {
        if let Language::Other(plugin) = &mut self.language {
            plugin.locate(plugins)?;
        }
        Ok(self)
    }

    pub fn runtime(&self) -> &str {
        &self.runtime
    }

    /// The code's folder.
    pub fn directory(&self) -> &Path {
        &self.site.directory
    }

    /// About options that have no effect.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// The policy pack in this folder, ready to start.
    pub async fn policy_pack(
        &self,
        engine: &str,
        settings: &Settings,
    ) -> Result<Launch, Diagnostic> {
        let (site, stack) = (&self.site, StackInfo::of(settings));
        let mut orders = Orders::new(Role::Policy, &site.directory, &stack);
        orders.arguments = vec![engine.to_owned(), text(&site.entry_path())];
        match &self.language {
            Language::Node(node) => {
                let mut command = node.command(site)?;
                bootstrap::name_stack(&mut command, "PULUMI_NODEJS_", settings);
                node::launch(command, &orders)
            }
            Language::Python(python) => {
                let mut command = python.command(site).await?;
                bootstrap::name_stack(&mut command, "PULUMI_", settings);
                orders.arguments.splice(..0, ["-m".to_owned(), "pulumi.policy".to_owned()]);
                python::launch(command, &orders)
            }
            Language::Go(_) | Language::Other(_) => {
                let message = format!("plumb cannot run a policy pack in `{}`", self.runtime);
                let problem = Diagnostic::error(message).at(self.span.clone());
                Err(problem.with_hint("it runs `nodejs` and `python` ones"))
            }
        }
    }

    /// Installs the code's dependencies. A failure holds the tool's error output.
    pub async fn install(&self, progress: &(dyn Fn(&str) + Sync)) -> Result<(), Diagnostic> {
        let site = &self.site;
        match &self.language {
            Language::Node(node) => node.install(site, progress).await,
            Language::Python(python) => python.install(site, progress).await,
            Language::Go(go) => go.install(site, progress).await,
            Language::Other(plugin) => {
                self.ask(plugin, async |it| it.install(progress).await).await
            }
        }
    }

    /// The installed libraries of Pulumi and of providers, and the plugins that they need.
    pub async fn inventory(&self) -> Result<Inventory, Diagnostic> {
        let site = &self.site;
        match &self.language {
            Language::Node(_) => Ok(node::inventory(site)),
            Language::Python(python) => python.inventory(site).await,
            Language::Go(go) if go.lacks_source(site) => Ok(Inventory::default()),
            Language::Go(_) => go::inventory(site).await,
            Language::Other(plugin) => self.ask(plugin, async |it| it.inventory().await).await,
        }
    }

    /// The runtime's executable, and its version.
    pub async fn about(&self) -> Result<(String, String), Diagnostic> {
        let (mut command, flag) = match &self.language {
            Language::Node(_) => (Node::executable(&self.site)?, "--version"),
            Language::Python(python) => (python.command(&self.site).await?, "--version"),
            Language::Go(_) => (go::go(&self.site)?, "version"),
            Language::Other(plugin) => return self.ask(plugin, async |it| it.about().await).await,
        };
        let executable = text(command.get_program().as_ref());
        command.arg(flag);
        Ok((executable, tool::output(command).await?))
    }

    /// Starts a language plugin outside any run, where its log has no reader.
    async fn ask<T>(
        &self,
        plugin: &LanguagePlugin,
        question: impl AsyncFnOnce(&Host) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (log, _unread) = Log::channel();
        let engine = EngineService::start(log.clone())?;
        let host = plugin.start(&self.site, engine.address(), &log).await?;
        let answer = question(&host).await;
        host.stop().await;
        answer
    }
}
