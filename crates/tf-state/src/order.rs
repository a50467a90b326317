//! Puts `resource` blocks after those that they depend on.

use std::collections::BTreeSet;

/// The position of each node. An edge that would close a cycle ends up pointing forward.
pub(crate) fn ranks(edges: &[BTreeSet<usize>]) -> Vec<usize> {
    let (mut ranks, mut is_seen, mut next) = (vec![0; edges.len()], vec![false; edges.len()], 0);
    for root in 0..edges.len() {
        if std::mem::replace(&mut is_seen[root], true) {
            continue;
        }
        let mut path = vec![(root, edges[root].iter())];
        while let Some((node, targets)) = path.last_mut() {
            match targets.find(|target| !std::mem::replace(&mut is_seen[**target], true)) {
                Some(target) => path.push((*target, edges[*target].iter())),
                None => {
                    ranks[*node] = next;
                    next += 1;
                    path.pop();
                }
            }
        }
    }
    ranks
}
