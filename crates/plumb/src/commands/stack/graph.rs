//! `plumb stack graph`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use plumb_state::{ResourceState, Snapshot};
use plumb_value::Urn;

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

struct Edge<'a> {
    to: &'a Urn,
    color: &'a str,
    label: String,
}

pub async fn of_all(context: &Context, flag: &StackArg, args: &Args) -> Result {
    let shapes_dot = args.ignore_parent_edges
        || args.ignore_dependency_edges
        || args.short_node_name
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
    let snapshot = session.stack(flag, IfMissing::Fail).await?.load().await?.snapshot;
    files::write_output(filename, dot(&snapshot, &args).as_bytes(), Readers::Anyone)?;
    let icon = if session.context.globals.emoji { "🔍 " } else { "" };
    let path = filename.display();
    session.context.note(format!("{icon}Wrote stack dependency graph to `{path}`"));
    Ok(())
}

/// Nodes are in the order of their URNs, and numbered as they are first mentioned.
fn dot(snapshot: &Snapshot, args: &Args) -> String {
    let mut numbers = HashMap::new();
    let mut node = |urn| {
        let next = numbers.len();
        format!("Resource{}", numbers.entry(urn).or_insert(next))
    };
    let mut text = String::from("strict digraph {\n");
    text.extend(args.dot_fragment.iter().map(|fragment| format!("{fragment}\n")));
    for (urn, edges) in edges(snapshot, args) {
        let (from, label) =
            (node(urn), if args.short_node_name { urn.name() } else { urn.as_str() });
        text += &format!("    {from} [label={}];\n", quoted(label));
        for edge in edges {
            let attributes = [("color", edge.color), ("label", &edge.label)];
            let attributes: Vec<_> = (attributes.iter().filter(|(_, value)| !value.is_empty()))
                .map(|(name, value)| format!("{name} = {}", quoted(value)))
                .collect();
            text += &format!("    {from} -> {} [{}];\n", node(edge.to), attributes.join(", "));
        }
    }
    text + "}\n"
}

fn edges<'a>(snapshot: &'a Snapshot, args: &'a Args) -> BTreeMap<&'a Urn, Vec<Edge<'a>>> {
    let mut edges: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for resource in &snapshot.resources {
        let mut blamed = properties_by_dependency(resource);
        for dependency in resource.dependencies.iter().filter(|_| !args.ignore_dependency_edges) {
            let label = blamed.remove(dependency).unwrap_or_default().join(", ");
            let edge = Edge { to: &resource.urn, color: &args.dependency_edge_color, label };
            edges.entry(dependency).or_default().push(edge);
        }
        let parent = resource.parent.as_ref().filter(|_| !args.ignore_parent_edges);
        let to_parent = |to| Edge { to, color: &args.parent_edge_color, label: String::new() };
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

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
