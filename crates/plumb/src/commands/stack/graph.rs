//! `plumb stack graph`.

mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_state::{ResourceState, Snapshot};
use plumb_value::Urn;

use self::text::{Edge, Edges};
use crate::commands::many::{self, Estate, Verb};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::session::{IfMissing, Session, StackArg};

/// Of dependency edges and of parent edges.
const COLORS: (&str, &str) = ("#246C60", "#AA6639");

#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    filename: Option<PathBuf>,
    /// The language to write [default: mermaid for a .mmd or .mermaid file, else dot]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Show the order of all projects under this folder, as layers
    #[arg(long)]
    pub all: bool,
    /// With --all, report as JSON
    #[arg(short, long)]
    json: bool,
    /// Leave out the edges from children to parents
    #[arg(long)]
    ignore_parent_edges: bool,
    /// Leave out the edges from resources to those that depend on them
    #[arg(long)]
    ignore_dependency_edges: bool,
    /// The colour of dependency edges
    #[arg(long, default_value = COLORS.0, value_name = "COLOR")]
    dependency_edge_color: String,
    /// The colour of parent edges
    #[arg(long, default_value = COLORS.1, value_name = "COLOR")]
    parent_edge_color: String,
    /// Label nodes with names, not URNs
    #[arg(long)]
    short_node_name: bool,
    /// DOT text for the top of the graph, such as its style
    #[arg(long, value_name = "TEXT")]
    dot_fragment: Option<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Format {
    Dot,
    Mermaid,
}

pub async fn of_all(context: &Context, flag: &StackArg, args: &Args) -> Result {
    let shapes_dot = args.ignore_parent_edges
        || args.ignore_dependency_edges
        || args.short_node_name
        || args.format.is_some()
        || args.dot_fragment.is_some()
        || (&*args.dependency_edge_color, &*args.parent_edge_color) != COLORS;
    if shapes_dot || args.filename.is_some() {
        return Err(Error::new("--all writes layers to standard output, and no DOT file")
            .with_hint("it takes only --stack and --json"));
    }
    let estate = Estate::survey(context, flag.name(), Verb::Up).await?;
    many::show_layers(context, &estate, args.json)
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let Some(filename) = args.filename.as_ref().filter(|_| !args.json) else {
        let fault = if args.json { "--json needs --all" } else { "missing the file to write" };
        return Err(Error::new(fault)
            .with_hint("run `plumb stack graph graph.dot`, or `plumb stack graph --all --json`"));
    };
    let format = args.format_of(filename)?;
    let snapshot = session.stack(flag, IfMissing::Fail).await?.load().await?.snapshot;
    let edges = edges(&snapshot, &args);
    let label: fn(&Urn) -> &str = if args.short_node_name { Urn::name } else { Urn::as_str };
    let graph = match format {
        Format::Dot => text::dot(&edges, label, args.dot_fragment.as_deref()),
        Format::Mermaid => text::mermaid(&edges, label),
    };
    files::write_output(filename, graph.as_bytes(), Readers::Anyone)?;
    let icon = if session.context.globals.emoji { "🔍 " } else { "" };
    let path = filename.display();
    session.context.note(format!("{icon}Wrote stack dependency graph to `{path}`"));
    Ok(())
}

impl Args {
    fn format_of(&self, file: &Path) -> Result<Format> {
        let is_mermaid = file.extension().is_some_and(|it| it == "mmd" || it == "mermaid");
        if !self.format.map_or(is_mermaid, |format| format == Format::Mermaid) {
            return Ok(Format::Dot);
        }
        if self.dot_fragment.is_some() {
            return Err(Error::new("--dot-fragment is for DOT, and this graph is in Mermaid"));
        }
        let colors = [&self.dependency_edge_color, &self.parent_edge_color];
        match colors.into_iter().find(|color| !text::is_plain_color(color)) {
            Some(color) => Err(Error::new(format!("Mermaid has no colour `{color}`"))
                .with_hint("give a name such as teal, or a number such as #246C60")),
            None => Ok(Format::Mermaid),
        }
    }
}

fn edges<'a>(snapshot: &'a Snapshot, args: &'a Args) -> Edges<'a> {
    let mut edges = Edges::new();
    for resource in &snapshot.resources {
        let mut blamed = properties_by_dependency(resource);
        for dependency in resource.dependencies.iter().filter(|_| !args.ignore_dependency_edges) {
            let label = blamed.remove(dependency).unwrap_or_default().join(", ");
            let color = &args.dependency_edge_color;
            let edge = Edge { to: &resource.urn, color, label, is_to_parent: false };
            edges.entry(dependency).or_default().push(edge);
        }
        let parent = resource.parent.as_ref().filter(|_| !args.ignore_parent_edges);
        let color = &args.parent_edge_color;
        let to_parent = |to| Edge { to, color, label: String::new(), is_to_parent: true };
        edges.entry(&resource.urn).or_default().extend(parent.map(to_parent));
    }
    edges
}

fn properties_by_dependency(resource: &ResourceState) -> HashMap<&Urn, Vec<&str>> {
    let mut properties: HashMap<_, Vec<_>> = HashMap::new();
    for (property, dependencies) in &resource.property_dependencies {
        for dependency in dependencies {
            properties.entry(dependency).or_default().push(property.as_str());
        }
    }
    properties
}
