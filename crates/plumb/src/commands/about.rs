//! `plumb about`: what a bug report needs. It reports what it can, and never fails on the rest.

use std::sync::Arc;

use plumb_state::ResourceState;
use serde::Serialize;

use crate::commands::plugin::code;
use crate::commands::version;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::format::FormatArgs;
use crate::machine;
use crate::session::{ProjectFile, Session, StackArg};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stack: StackArg,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct About {
    cli_about: Cli,
    host: Host,
    runtime: Option<Runtime>,
    dependencies: Vec<Dependency>,
    plugins: Vec<Plugin>,
    backend: Option<Backend>,
    current_stack: Option<CurrentStack>,
    errors: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Cli {
    version: &'static str,
    plumb_version: &'static str,
    pulumi_version: &'static str,
}

#[derive(Default, Serialize)]
struct Host {
    os: &'static str,
    version: String,
    arch: &'static str,
}

#[derive(Default, Serialize)]
struct Runtime {
    language: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    executable: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    version: String,
}

#[derive(Serialize)]
struct Dependency {
    name: String,
    version: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Plugin {
    name: String,
    version: Option<String>,
    kind: &'static str,
}

#[derive(Serialize)]
struct Backend {
    name: String,
    url: String,
    user: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CurrentStack {
    name: String,
    fully_qualified_name: String,
    resources: Vec<Entry>,
    pending_ops: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    r#type: String,
    urn: String,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let cli_about = Cli {
        version: version::text().trim_start_matches('v'),
        plumb_version: env!("CARGO_PKG_VERSION"),
        pulumi_version: version::PULUMI_VERSION.trim_start_matches('v'),
    };
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    let host = Host { os, version: machine::kernel_release(), arch };
    let mut about = About { cli_about, host, ..About::default() };
    if let Err(error) = about.look_around(context, &args.stack).await {
        about.note(&error);
    }
    if args.format.is_json() {
        return context.out_json(&about);
    }
    context.out(about.sections().join("\n"));
    about.errors.into_iter().for_each(|error| context.warn(error));
    Ok(())
}

impl About {
    fn note(&mut self, error: &Error) {
        self.errors.extend(error.diagnostics.iter().map(ToString::to_string));
    }

    async fn look_at_code(&mut self, context: &Context, project: &ProjectFile) -> Result {
        let Some(runtime) = &project.settings.runtime else { return Ok(()) };
        let language = runtime.name.clone();
        let runtime = self.runtime.insert(Runtime { language, ..Runtime::default() });
        let Some(workspace) = code::of_project(context, project)? else { return Ok(()) };
        (runtime.executable, runtime.version) = workspace.about().await?;
        let installed = workspace.inventory().await?.dependencies.into_iter();
        self.dependencies =
            installed.map(|it| Dependency { name: it.name, version: it.version }).collect();
        Ok(())
    }

    async fn look_around(&mut self, context: &Context, flag: &StackArg) -> Result {
        let session = Session::open(context).await?;
        let (name, user) = (machine::host_name(), machine::user_name());
        self.backend = Some(Backend { name, url: session.url.to_string(), user });
        if let Ok(project) = session.project()
            && let Err(error) = self.look_at_code(context, project).await
        {
            self.note(&error);
        }
        let selected = session.selected()?.map(|stack| stack.qualified());
        let Some(name) = flag.name().or(selected.as_deref()) else { return Ok(()) };

        let stack = session.existing_stack(name).await?;
        let snapshot = stack.load().await?.snapshot;
        let entry = |kind: &str, resource: &ResourceState| Entry {
            r#type: kind.into(),
            urn: resource.urn.to_string(),
        };
        let (resources, pending) = (snapshot.resources.iter(), snapshot.pending_operations.iter());
        self.current_stack = Some(CurrentStack {
            name: stack.label(),
            fully_qualified_name: stack.name.qualified(),
            resources: resources.map(|state| entry(state.type_token.as_str(), state)).collect(),
            pending_ops: pending.map(|begun| entry(begun.kind.as_str(), &begun.resource)).collect(),
        });
        self.plugins = snapshot.resources.iter().filter_map(plugin).collect();
        self.plugins.sort();
        self.plugins.dedup();
        Ok(())
    }

    fn sections(&self) -> Vec<String> {
        let (cli, host) = (&self.cli_about, &self.host);
        let mut sections = vec![
            table(
                ["CLI", ""],
                [["Version", cli.plumb_version], ["Matches Pulumi", cli.pulumi_version]],
            ),
            table(["Host", ""], [["OS", host.os], ["Version", &host.version], ["Arch", host.arch]]),
        ];
        sections.extend(
            self.runtime.iter().map(|it| format!("This project is written in {}\n", it.language)),
        );
        if let Some(it) = self.runtime.as_ref().filter(|it| !it.executable.is_empty()) {
            let rows = [["Executable", it.executable.as_str()], ["Version", &it.version]];
            sections.push(table(["Runtime", ""], rows));
        }
        if !self.dependencies.is_empty() {
            let rows = self.dependencies.iter().map(|it| [it.name.as_str(), &it.version]);
            sections.push(table(["LIBRARY", "VERSION"], rows));
        }
        if !self.plugins.is_empty() {
            let rows = (self.plugins.iter())
                .map(|it| [&it.name, it.version.as_deref().unwrap_or("unknown")]);
            sections.push(table(["PLUGIN", "VERSION"], rows));
        }
        if let Some(stack) = &self.current_stack {
            sections.push(format!("Current Stack: {}\n", stack.fully_qualified_name));
            for (heading, entries) in [("TYPE", &stack.resources), ("PENDING", &stack.pending_ops)]
            {
                let rows = entries.iter().map(|entry| [entry.r#type.as_str(), &entry.urn]);
                sections.extend((!entries.is_empty()).then(|| table([heading, "URN"], rows)));
            }
        }
        if let Some(Backend { name, url, user }) = &self.backend {
            sections.push(table(["Backend", ""], [["Name", name], ["URL", url], ["User", user]]));
        }
        sections
    }
}

fn plugin(resource: &Arc<ResourceState>) -> Option<Plugin> {
    let name = resource.type_token.provided_package()?.to_owned();
    let version = resource.inputs.get("version").and_then(|version| version.as_str());
    Some(Plugin { name, version: version.map(str::to_owned), kind: "resource" })
}

fn table<'a>(headers: [&str; 2], rows: impl IntoIterator<Item = [&'a str; 2]>) -> String {
    let mut table = Table::new(headers);
    rows.into_iter().for_each(|row| table.row(row));
    table.to_string()
}
