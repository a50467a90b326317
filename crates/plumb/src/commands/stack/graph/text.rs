//! A graph in the DOT and Mermaid languages. Every label stays text in both.

use std::collections::{BTreeMap, HashMap};

use plumb_value::Urn;

/// Each resource with the edges that leave it.
pub type Edges<'a> = BTreeMap<&'a Urn, Vec<Edge<'a>>>;

pub struct Edge<'a> {
    pub to: &'a Urn,
    pub color: &'a str,
    pub label: String,
    pub is_to_parent: bool,
}

/// Nodes are in the order of their URNs, and numbered as they are first mentioned.
pub fn dot(edges: &Edges, label: fn(&Urn) -> &str, fragment: Option<&str>) -> String {
    let mut node = numbering();
    let mut text = String::from("strict digraph {\n");
    text.extend(fragment.map(|fragment| format!("{fragment}\n")));
    for (urn, edges) in edges {
        let from = node(urn);
        text += &format!("    {from} [label={}];\n", dot_string(label(urn)));
        for edge in edges {
            let attributes = [("color", edge.color), ("label", &edge.label)];
            let attributes: Vec<_> = (attributes.iter().filter(|(_, value)| !value.is_empty()))
                .map(|(name, value)| format!("{name} = {}", dot_string(value)))
                .collect();
            text += &format!("    {from} -> {} [{}];\n", node(edge.to), attributes.join(", "));
        }
    }
    text + "}\n"
}

/// The colours must be [plain](is_plain_color).
pub fn mermaid(edges: &Edges, label: fn(&Urn) -> &str) -> String {
    let mut node = numbering();
    let mut text = String::from("flowchart LR\n");
    for urn in edges.keys() {
        text += &format!("    {}[{}]\n", node(urn), mermaid_string(label(urn)));
    }
    let mut by_color = BTreeMap::<&str, Vec<String>>::new();
    let all = edges.iter().flat_map(|(from, edges)| edges.iter().map(move |edge| (from, edge)));
    for (number, (from, edge)) in all.enumerate() {
        let arrow = match edge.label.as_str() {
            _ if edge.is_to_parent => "-.->".into(),
            "" => "-->".into(),
            label => format!("-->|{}|", mermaid_string(label)),
        };
        text += &format!("    {} {arrow} {}\n", node(from), node(edge.to));
        by_color.entry(edge.color).or_default().push(number.to_string());
    }
    for (color, numbers) in by_color.into_iter().filter(|(color, _)| !color.is_empty()) {
        text += &format!("    linkStyle {} stroke:{color}\n", numbers.join(","));
    }
    text
}

/// A name or `#rrggbb`. Mermaid has no way to quote a colour.
pub fn is_plain_color(color: &str) -> bool {
    color.strip_prefix('#').unwrap_or(color).chars().all(|c| c.is_ascii_alphanumeric())
}

fn numbering<'a>() -> impl FnMut(&'a Urn) -> String {
    let mut numbers = HashMap::new();
    move |urn| {
        let next = numbers.len();
        format!("Resource{}", numbers.entry(urn).or_insert(next))
    }
}

/// Graphviz reads HTML entities even in a plain string.
fn dot_string(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("\"{}\"", text.replace('&', "&amp;"))
}

/// Mermaid reads HTML, Markdown, formulas, icons and its own directives inside a label, so all
/// but the plainest characters are written by their numbers.
fn mermaid_string(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut previous = ' ';
    for c in text.chars() {
        match c {
            '-' | '.' | '/' | ',' if previous.is_alphanumeric() => quoted.push(c),
            _ if c.is_alphanumeric() || c == ' ' => quoted.push(c),
            _ => quoted += &format!("#{};", u32::from(c)),
        }
        previous = c;
    }
    quoted + "\""
}
