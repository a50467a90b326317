//! Which entry refers to which, at one moment.
//!
//! References name URNs, and several entries can share one. An entry is taken to refer to all the
//! earlier ones, since it was written after them and before any later one moved behind it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_state::{EntryId, Ledger, Link, ResourceState};
use plumb_value::Urn;

pub(crate) struct Graph {
    /// Every entry comes after those that it refers to.
    order: Vec<EntryId>,
    /// By entry number.
    nodes: Vec<Node>,
}

#[derive(Default, Clone)]
struct Node {
    rank: usize,
    needs: Vec<(Link, EntryId)>,
    needed_by: Vec<(Link, EntryId)>,
}

impl Graph {
    pub fn new(ledger: &Ledger) -> Self {
        Graph::build(ledger, false)
    }

    /// Here, to depend on a component is also to depend on its earlier descendants. Those edges pass
    /// through joints, nodes with no entry, so that many dependents do not multiply them.
    pub fn for_deletion(ledger: &Ledger) -> Self {
        Graph::build(ledger, true)
    }

    fn build(ledger: &Ledger, expands_components: bool) -> Self {
        let entries = ledger.ordered();
        let mut graph =
            Graph { order: Vec::new(), nodes: vec![Node::default(); ledger.next_entry().0] };
        let mut components = Components::default();
        if expands_components {
            components.used = entries.iter().flat_map(|(_, state)| used_by(state)).collect();
        }
        let mut earlier: BTreeMap<&Urn, Vec<&(EntryId, Arc<ResourceState>)>> = BTreeMap::new();
        for entry @ (id, state) in &entries {
            for (link, urn) in state.links() {
                for (target, target_state) in earlier.get(urn).into_iter().flatten() {
                    if link != Link::Provider || state.provider == Some(target_state.provider_ref())
                    {
                        graph.connect(*id, link, *target);
                    }
                }
            }
            if expands_components {
                components.place(*id, state, &mut graph);
            }
            graph.append(*id);
            earlier.entry(&state.urn).or_default().push(entry);
        }
        graph
    }

    fn connect(&mut self, from: EntryId, link: Link, to: EntryId) {
        self.nodes[from.0].needs.push((link, to));
        self.nodes[to.0].needed_by.push((link, from));
    }

    fn append(&mut self, id: EntryId) {
        self.nodes[id.0].rank = self.order.len();
        self.order.push(id);
    }

    /// One node that stands for all of `members`.
    fn joint(&mut self, members: &[EntryId]) -> EntryId {
        let joint = EntryId(self.nodes.len());
        self.nodes.push(Node::default());
        members.iter().for_each(|member| self.connect(joint, Link::Dependency, *member));
        self.append(joint);
        joint
    }

    pub fn order(&self) -> &[EntryId] {
        &self.order
    }

    pub fn rank(&self, id: EntryId) -> usize {
        self.nodes.get(id.0).map_or(usize::MAX, |node| node.rank)
    }

    pub fn needs(&self, id: EntryId) -> &[(Link, EntryId)] {
        self.nodes.get(id.0).map_or(&[], |node| &node.needs)
    }

    pub fn needed_by(&self, id: EntryId) -> &[(Link, EntryId)] {
        self.nodes.get(id.0).map_or(&[], |node| &node.needed_by)
    }
}

/// What an entry depends on, as opposed to what it belongs to.
fn used_by(state: &ResourceState) -> impl Iterator<Item = &Urn> {
    state
        .links()
        .filter(|(link, _)| !matches!(link, Link::Parent | Link::Provider))
        .map(|(_, urn)| urn)
}

#[derive(Default)]
struct Components<'a> {
    /// Every URN that something depends on.
    used: BTreeSet<&'a Urn>,
    /// For each entry, the used components among itself and its ancestors.
    enclosing: BTreeMap<&'a Urn, Vec<&'a Urn>>,
    /// For each used component: its last joint, and the descendants that came since.
    members: BTreeMap<&'a Urn, (Option<EntryId>, Vec<EntryId>)>,
}

impl<'a> Components<'a> {
    fn place(&mut self, id: EntryId, state: &'a ResourceState, graph: &mut Graph) {
        for component in used_by(state) {
            let Some((joint, newcomers)) = self.members.get_mut(component) else { continue };
            if !newcomers.is_empty() {
                newcomers.extend(*joint);
                *joint = Some(graph.joint(&std::mem::take(newcomers)));
            }
            joint.iter().for_each(|joint| graph.connect(id, Link::Dependency, *joint));
        }
        let mut enclosing = state
            .parent
            .as_ref()
            .and_then(|parent| self.enclosing.get(parent))
            .cloned()
            .unwrap_or_default();
        for component in &enclosing {
            self.members.entry(component).or_default().1.push(id);
        }
        if !state.custom && self.used.contains(&state.urn) {
            enclosing.push(&state.urn);
        }
        if !enclosing.is_empty() {
            self.enclosing.insert(&state.urn, enclosing);
        }
    }
}
