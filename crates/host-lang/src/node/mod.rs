//! The `nodejs` runtime. The SDK finds the entry and compiles TypeScript by itself.

mod packages;

use std::process::Command;

use plumb_diag::Diagnostic;
use plumb_host_pulumi::ORGANIZATION;
use plumb_process::Launch;

pub(crate) use self::packages::inventory;
use crate::bootstrap::{Orders, Role, Run, text};
use crate::manifest::Options;
use crate::site::Site;
use crate::tool::{self, Progress};

const BOOTSTRAP: (&str, &str) = ("bootstrap.cjs", include_str!("../../bootstrap/node.cjs"));
const PRODUCT: &str = "Node.js 22 or later";

/// In Pulumi's order of preference. Only pnpm reads `package.yaml`.
const MANAGERS_BY_FILE: [(&str, &str); 5] = [
    ("package.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("pnpm-lock.yaml", "pnpm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

pub(crate) struct Node {
    typescript: bool,
    tsconfig: Option<String>,
    arguments: Vec<String>,
    package_manager: Option<&'static str>,
    production: bool,
}

impl Node {
    pub(crate) fn read(options: &mut Options) -> Self {
        let arguments = shell_words::split(&options.text("nodeargs").unwrap_or_default());
        let arguments = arguments.unwrap_or_else(|cause| {
            let problem = Diagnostic::error(format!("`nodeargs` cannot be split: {cause}"));
            options.reject("nodeargs", problem.with_hint("quote it as you would in a shell"));
            Vec::new()
        });
        Node {
            typescript: options.flag("typescript").unwrap_or(true),
            tsconfig: options.text("tsconfig"),
            arguments,
            package_manager: options.choice("packagemanager", &["npm", "yarn", "pnpm", "bun"]),
            production: options.flag("production").unwrap_or(false),
        }
    }

    pub(crate) fn executable(site: &Site) -> Result<Command, Diagnostic> {
        site.tool("node", PRODUCT)
    }

    /// Node, once it is clear that it will find the SDK.
    pub(crate) fn command(&self, site: &Site) -> Result<Command, Diagnostic> {
        let mut node = Node::executable(site)?;
        // With these, Node may look anywhere: Yarn's Plug'n'Play has no `node_modules`.
        let resolves_otherwise = !self.arguments.is_empty()
            || ["NODE_PATH", "NODE_OPTIONS"].iter().any(|name| site.variable(name).is_some());
        if !resolves_otherwise && site.folder_with("node_modules/@pulumi/pulumi").is_none() {
            let folder = site.directory.display();
            return Err(Diagnostic::error(format!(
                "`@pulumi/pulumi` is not installed in {folder}"
            ))
            .with_hint(format!("list it in package.json, and {}", site.install_hint())));
        }
        node.args(&self.arguments).env("PULUMI_NODEJS_TYPESCRIPT", self.typescript.to_string());
        node.envs(self.tsconfig.iter().map(|path| ("PULUMI_NODEJS_TSCONFIG_PATH", path)));
        Ok(node)
    }

    pub(crate) fn program(&self, site: &Site, run: &Run) -> Result<Launch, Diagnostic> {
        let flags = [
            ("monitor", run.address),
            ("engine", run.address),
            ("organization", ORGANIZATION),
            ("project", &run.settings.project),
            ("stack", &run.settings.stack),
            ("root-directory", &text(&site.root)),
            ("pwd", &text(&site.directory)),
            ("parallel", &run.stack.parallel.to_string()),
        ];
        let mut orders = Orders::new(Role::Program, &site.directory, run.stack);
        orders.debug = run.debug;
        orders.arguments.extend(run.settings.preview.then(|| "--dry-run".to_owned()));
        orders.arguments.extend(flags.map(|(name, value)| format!("--{name}={value}")));
        orders.arguments.extend(["--".to_owned(), site.entry.clone()]);
        let mut node = self.command(site)?;
        // The runner only ever sets it, so an inherited one would turn an update into a preview.
        node.env_remove("PULUMI_NODEJS_DRY_RUN");
        launch(node, &orders)
    }

    pub(crate) async fn install(
        &self,
        site: &Site,
        progress: Progress<'_>,
    ) -> Result<(), Diagnostic> {
        if ["package.json", "package.yaml"].iter().all(|name| site.folder_with(name).is_none()) {
            let folder = site.directory.display();
            return Err(Diagnostic::error(format!("there is no package.json in {folder}"))
                .with_hint("run `npm install @pulumi/pulumi` there"));
        }
        let manager = self.package_manager(site);
        let mut command = site.tool(manager, if manager == "npm" { PRODUCT } else { manager })?;
        command.arg("install").args(match manager {
            "npm" => Some("--loglevel=error"),
            "pnpm" => Some("--use-stderr"),
            _ => None,
        });
        if self.production {
            command.arg(if manager == "npm" { "--omit=dev" } else { "--production" });
        }
        tool::run(command, progress).await
    }

    fn package_manager(&self, site: &Site) -> &'static str {
        let prefers_yarn = site
            .variable("PULUMI_PREFER_YARN")
            .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"));
        let suggested =
            MANAGERS_BY_FILE.iter().filter(|(file, _)| site.folder_with(file).is_some());
        let mut candidates =
            prefers_yarn.then_some("yarn").into_iter().chain(suggested.map(|(_, name)| *name));
        (self.package_manager)
            .or_else(|| candidates.find(|manager| site.find(manager).is_some()))
            .unwrap_or("npm")
    }
}

pub(crate) fn launch(node: Command, orders: &Orders) -> Result<Launch, Diagnostic> {
    orders.launch(node, BOOTSTRAP)
}
