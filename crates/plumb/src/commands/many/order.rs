//! Layers of a graph whose nodes are numbers.

/// The same graph with each edge turned round.
pub fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|to| reversed[*to].push(from));
    }
    reversed
}

/// Puts each node in the first layer after all that it has edges to. The error is a cycle, with its
/// first node again at the end.
pub fn layers(edges: &[Vec<usize>]) -> Result<Vec<Vec<usize>>, Vec<usize>> {
    let dependents = reversed(edges);
    let mut waiting: Vec<_> = edges.iter().map(Vec::len).collect();
    let mut layer: Vec<_> = (0..edges.len()).filter(|node| waiting[*node] == 0).collect();
    let mut layers = Vec::new();
    while !layer.is_empty() {
        let mut next = Vec::new();
        for dependent in layer.iter().flat_map(|node| &dependents[*node]) {
            waiting[*dependent] -= 1;
            next.extend((waiting[*dependent] == 0).then_some(*dependent));
        }
        next.sort_unstable();
        layers.push(std::mem::replace(&mut layer, next));
    }
    // Every node that still waits has an edge to another such, so a walk among them comes round.
    let mut stuck = (0..edges.len()).find(|node| waiting[*node] > 0);
    let mut walk = Vec::new();
    while let Some(node) = stuck {
        let seen = walk.iter().position(|earlier| *earlier == node);
        walk.push(node);
        if let Some(start) = seen {
            return Err(walk.split_off(start));
        }
        stuck = edges[node].iter().copied().find(|to| waiting[*to] > 0);
    }
    Ok(layers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_comes_after_the_longest_chain_below_it() {
        let edges = [vec![1, 2], vec![2], vec![], vec![]];
        assert_eq!(layers(&edges), Ok(vec![vec![2, 3], vec![1], vec![0]]));
    }

    #[test]
    fn a_cycle_is_given_without_the_nodes_that_only_lead_to_it() {
        let edges = [vec![1], vec![4, 2], vec![3], vec![1], vec![]];
        assert_eq!(layers(&edges), Err(vec![1, 2, 3, 1]));
    }
}
