//! `plumb stack graph`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use plumb_state::{ResourceState, Snapshot};
use plumb_value::Urn;

use crate::error::Result;
use crate::files::{self, Readers};
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    filename: PathBuf,
    /// Leave out the edges from children to parents
    #[arg(long)]
    ignore_parent_edges: bool,
    /// Leave out the edges from resources to those that depend on them
    #[arg(long)]
    ignore_dependency_edges: bool,
    /// The colour of dependency edges
    #[arg(long, default_value = "#246C60", value_name = "COLOR")]
    dependency_edge_color: String,
    /// The colour of parent edges
    #[arg(long, default_value = "#AA6639", value_name = "COLOR")]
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

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let snapshot = session.stack(flag, IfMissing::Fail).await?.load().await?.snapshot;
    files::write_output(&args.filename, dot(&snapshot, &args).as_bytes(), Readers::Anyone)?;
    let icon = if session.context.globals.emoji { "🔍 " } else { "" };
    let path = args.filename.display();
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
