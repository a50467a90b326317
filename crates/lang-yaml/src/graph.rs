//! The order in which items can be evaluated.

/// Items by index, with every cycle cut.
pub(crate) struct Graph {
    pub dependents: Vec<Vec<usize>>,
    pub dependency_counts: Vec<usize>,
    /// Each item after all that it depends on.
    pub order: Vec<usize>,
    /// Each starts at the item that its last one depends on. No two share an item.
    pub cycles: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
enum Visit {
    New,
    /// At this depth of the walk.
    Open(usize),
    Done,
}

impl Graph {
    /// Walks depth first from each of `roots` in turn, with a stack of its own so that a long
    /// chain cannot overflow the thread's.
    pub fn new(dependencies: &[Vec<usize>], roots: impl Iterator<Item = usize>) -> Graph {
        let count = dependencies.len();
        let mut graph = Graph {
            dependents: vec![Vec::new(); count],
            dependency_counts: vec![0; count],
            order: Vec::with_capacity(count),
            cycles: Vec::new(),
        };
        let mut visits = vec![Visit::New; count];
        let mut stack: Vec<(usize, std::slice::Iter<'_, usize>)> = Vec::new();
        // The open items above this depth are in no reported cycle.
        let mut unreported = 0;
        for root in roots {
            let mut entering = matches!(visits[root], Visit::New).then_some(root);
            loop {
                if let Some(item) = entering.take() {
                    visits[item] = Visit::Open(stack.len());
                    stack.push((item, dependencies[item].iter()));
                }
                let Some((item, rest)) = stack.last_mut() else { break };
                let item = *item;
                let Some(&dependency) = rest.next() else {
                    stack.pop();
                    unreported = stack.len().min(unreported);
                    visits[item] = Visit::Done;
                    graph.order.push(item);
                    continue;
                };
                match visits[dependency] {
                    Visit::Open(depth) if depth < unreported => continue,
                    Visit::Open(depth) => {
                        graph.cycles.push(stack[depth..].iter().map(|(item, _)| *item).collect());
                        unreported = stack.len();
                        continue;
                    }
                    Visit::New => entering = Some(dependency),
                    Visit::Done => {}
                }
                graph.dependents[dependency].push(item);
                graph.dependency_counts[item] += 1;
            }
        }
        graph
    }
}
