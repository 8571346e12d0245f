//! A chat whose messages were edited or answered again is a tree, and a thread is a line.

use std::collections::{HashMap, HashSet};

use loci_core::Entry;

use crate::parsed::Parsed;

pub(crate) struct Node<'a> {
    pub(crate) id: &'a str,
    pub(crate) parent: Option<&'a str>,
}

/// What `read` makes of the node at each index, in the order of a thread.
pub(crate) fn entries(
    nodes: &[Node],
    leaf: Option<&str>,
    parsed: &mut Parsed,
    mut read: impl FnMut(usize, &mut Parsed) -> Vec<Entry>,
) -> Vec<Entry> {
    let mut all = Vec::new();
    for (index, is_abandoned) in in_order(nodes, leaf) {
        let mut entries = read(index, parsed);
        parsed.carry_private_spans(0, &mut entries);
        entries.iter_mut().for_each(|entry| entry.is_abandoned = Some(is_abandoned));
        all.extend(entries);
    }
    all
}

/// Each node's index, with whether it lies off the way to `leaf`. A branch that was left comes
/// before the one that was kept. `nodes` are oldest first, and the last serves for a missing leaf.
fn in_order(nodes: &[Node], leaf: Option<&str>) -> Vec<(usize, bool)> {
    let indexes: HashMap<&str, usize> =
        nodes.iter().zip(0..).map(|(node, at)| (node.id, at)).collect();
    let parent = |at: usize| indexes.get(nodes[at].parent?).copied();
    let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    (0..nodes.len()).for_each(|at| children.entry(parent(at)).or_default().push(at));

    let latest = || (0..nodes.len()).rfind(|at| !children.contains_key(&Some(*at)));
    let (mut kept, mut next) =
        (HashSet::new(), leaf.and_then(|leaf| indexes.get(leaf).copied()).or_else(latest));
    while let Some(at) = next.filter(|at| kept.insert(*at)) {
        next = parent(at);
    }

    let (mut order, mut waiting) = (Vec::new(), vec![None]);
    while let Some(at) = waiting.pop() {
        order.extend(at);
        let mut below = children.remove(&at).unwrap_or_default();
        below.sort_by_key(|at| kept.contains(at));
        waiting.extend(below.into_iter().rev().map(Some));
    }
    // Those that are their own ancestors are reached from no root.
    let mut looped: Vec<usize> = children.into_values().flatten().collect();
    looped.sort_unstable();
    order.into_iter().chain(looped).map(|at| (at, !kept.contains(&at))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(edges: &[(&str, &str)], leaf: Option<&str>) -> String {
        let nodes: Vec<Node> =
            edges.iter().map(|&(id, parent)| Node { id, parent: Some(parent) }).collect();
        let shown = |(at, is_left): (usize, bool)| {
            format!("{}{}", nodes[at].id, if is_left { "-" } else { "" })
        };
        in_order(&nodes, leaf).into_iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_node_comes_once_and_the_kept_branch_last() {
        let tree = [("a", ""), ("b", "a"), ("c", "b"), ("d", "a"), ("e", "d")];
        assert_eq!(order(&tree, None), "a b- c- d e");
        assert_eq!(order(&tree, Some("c")), "a d- e- b c");
        assert_eq!(order(&[("a", "b"), ("b", "a"), ("c", "")], Some("a")), "c- a b");
    }
}
