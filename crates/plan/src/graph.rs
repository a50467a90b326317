//! Which entry refers to which, at one moment.
//!
//! References name URNs, and several entries can share one. An entry is taken to refer to all the
//! earlier ones, since it was written after them and before any later one moved behind it.

use std::collections::BTreeMap;

use plumb_state::{EntryId, Ledger, Link};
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
        let entries = ledger.ordered();
        let mut nodes = vec![Node::default(); ledger.next_entry().0];
        let mut earlier: BTreeMap<&Urn, Vec<usize>> = BTreeMap::new();
        for (rank, (id, state)) in entries.iter().enumerate() {
            nodes[id.0].rank = rank;
            for (link, urn) in state.links() {
                for (target, target_state) in
                    earlier.get(urn).into_iter().flatten().map(|rank| &entries[*rank])
                {
                    if link != Link::Provider || state.provider == Some(target_state.provider_ref())
                    {
                        nodes[id.0].needs.push((link, *target));
                        nodes[target.0].needed_by.push((link, *id));
                    }
                }
            }
            earlier.entry(&state.urn).or_default().push(rank);
        }
        Graph { order: entries.iter().map(|(id, _)| *id).collect(), nodes }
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
