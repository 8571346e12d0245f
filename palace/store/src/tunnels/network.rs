//! Tunnels: implicit between rooms of one name in different wings, or dug on purpose.

use std::collections::HashMap;

use loci_core::{
    Error, Hint, Place, Result, RoomNo, Tunnel, TunnelId, TunnelKind, WingNo, checked_name,
    is_topic, message,
};
use petgraph::algo::dijkstra;
use petgraph::graph::{EdgeReference, NodeIndex, UnGraph};
use petgraph::visit::EdgeRef;

use super::{RoomRow, TunnelRow};
use crate::db::{Store, Writer};
use crate::{rooms, tunnels};

/// Every room and tunnel. Merged wings may each bring a room of one name, and those are one node.
pub struct Network {
    graph: UnGraph<Vec<RoomRow>, Option<TunnelRow>>,
    nodes: HashMap<RoomNo, NodeIndex>,
}

impl Network {
    pub fn read(store: &Store) -> Result<Self> {
        let mut network = Self::dug(store)?;
        for namesakes in network.namesakes() {
            for (at, one) in namesakes.iter().enumerate() {
                for other in &namesakes[at + 1..] {
                    network.graph.add_edge(*one, *other, None);
                }
            }
        }
        Ok(network)
    }

    /// Without the implicit tunnels, whose number is the square of a name's rooms.
    pub fn dug(store: &Store) -> Result<Self> {
        let mut graph: UnGraph<Vec<RoomRow>, Option<TunnelRow>> = UnGraph::default();
        let mut nodes = HashMap::new();
        for site in tunnels::room_rows(store)? {
            let is_same = |node: &NodeIndex| {
                (graph[*node][0].wing, &graph[*node][0].label) == (site.wing, &site.label)
            };
            let node = graph
                .node_indices()
                .next_back()
                .filter(is_same)
                .unwrap_or_else(|| graph.add_node(Vec::new()));
            nodes.insert(site.room, node);
            graph[node].push(site);
        }
        for dug in tunnels::explicit(store)? {
            // Its ends meet if their rooms have since been merged.
            if let [Some(&one), Some(&other)] = dug.ends.map(|end| nodes.get(&end))
                && one != other
            {
                graph.add_edge(one, other, Some(dug));
            }
        }
        Ok(Self { graph, nodes })
    }

    fn namesakes(&self) -> Vec<Vec<NodeIndex>> {
        let is_joined = |node: &NodeIndex| {
            self.graph[*node].iter().any(|site| site.is_occupied && is_topic(&site.label))
        };
        let topics: Vec<NodeIndex> = self.graph.node_indices().filter(is_joined).collect();
        let sets = topics.chunk_by(|a, b| self.graph[*a][0].label == self.graph[*b][0].label);
        sets.filter(|set| set.len() > 1).map(<[_]>::to_vec).collect()
    }

    /// Each set of rooms that their name joins.
    pub fn places_by_name(&self) -> Vec<Vec<Place>> {
        let place = |node: NodeIndex| self.graph[node][0].place.clone();
        self.namesakes().into_iter().map(|set| set.into_iter().map(place).collect()).collect()
    }

    fn tunnel(&self, edge: EdgeReference<Option<TunnelRow>>) -> Tunnel {
        let dug = edge.weight().as_ref();
        Tunnel {
            id: dug.map(|dug| dug.id),
            kind: if dug.is_some() { TunnelKind::Explicit } else { TunnelKind::Implicit },
            from: self.graph[edge.source()][0].place.clone(),
            to: self.graph[edge.target()][0].place.clone(),
            label: dug.and_then(|dug| dug.label.clone()),
            hops: None,
        }
    }

    /// The explicit first.
    pub fn list(&self, wing: Option<WingNo>) -> Vec<Tunnel> {
        let is_in_wing = |node: NodeIndex| wing.is_none_or(|wing| self.graph[node][0].wing == wing);
        let edges = self
            .graph
            .edge_references()
            .filter(|edge| is_in_wing(edge.source()) || is_in_wing(edge.target()));
        edges.map(|edge| self.tunnel(edge)).collect()
    }

    pub fn walk(&self, start: RoomNo, hops: u32) -> Vec<Tunnel> {
        let Some(start) = self.nodes.get(&start) else { return Vec::new() };
        let distances = dijkstra(&self.graph, *start, None, |_| 1_u32);
        let mut tunnels = Vec::new();
        for (node, distance) in distances.iter().filter(|(_, distance)| **distance < hops) {
            let onward =
                self.graph.edges(*node).filter(|edge| distances[&edge.target()] > *distance);
            tunnels.extend(
                onward.map(|edge| Tunnel { hops: Some(distance + 1), ..self.tunnel(edge) }),
            );
        }
        tunnels.sort_by(|a, b| {
            (a.hops, &a.from, &a.to, a.kind).cmp(&(b.hops, &b.from, &b.to, b.kind))
        });
        tunnels
    }

    /// These rooms, and those one tunnel away.
    pub fn widen(&self, rooms: &[RoomNo]) -> Vec<RoomNo> {
        let nodes = rooms.iter().filter_map(|room| self.nodes.get(room));
        let reached =
            nodes.flat_map(|node| self.graph.neighbors(*node)).flat_map(|node| &self.graph[node]);
        rooms.iter().copied().chain(reached.map(|site| site.room)).collect()
    }

    fn explicit(&self) -> impl Iterator<Item = (TunnelId, EdgeReference<'_, Option<TunnelRow>>)> {
        self.graph.edge_references().filter_map(|edge| Some((edge.weight().as_ref()?.id, edge)))
    }
}

/// Joins two rooms, or gives the tunnel between them a new label.
pub fn add(writer: &Writer, from: &str, to: &str, label: Option<&str>) -> Result<Tunnel> {
    let ends = [rooms::find(writer, from)?, rooms::find(writer, to)?];
    if ends[0] == ends[1] {
        return Err(Error::invalid(format!(
            "{from:?} and {to:?} are one room; a tunnel needs two"
        )));
    }
    let network = Network::dug(writer)?;
    let [one, other] = ends.map(|end| network.nodes.get(&end).copied());
    let joins = |a, b| (Some(a), Some(b)) == (one, other);
    let existing = network.explicit().find(|(_, edge)| {
        joins(edge.source(), edge.target()) || joins(edge.target(), edge.source())
    });
    let id = existing.map_or_else(|| tunnels::create(writer, ends), |(id, _)| Ok(id))?;
    if let Some(label) = label {
        tunnels::set_label(writer, id, &checked_name(label)?)?;
    }
    find(writer, &id.to_string()).map(|(_, tunnel)| tunnel)
}

pub fn remove(writer: &Writer, prefix: &str) -> Result<Tunnel> {
    let (id, tunnel) = find(writer, prefix)?;
    tunnels::mark_removed(writer, id)?;
    Ok(tunnel)
}

fn find(store: &Store, prefix: &str) -> Result<(TunnelId, Tunnel)> {
    let (network, wanted) = (Network::dug(store)?, prefix.trim().to_lowercase());
    let mut found = network
        .explicit()
        .filter(|(id, _)| !wanted.is_empty() && id.to_string().starts_with(&wanted));
    match (found.next(), found.next()) {
        (Some((id, edge)), None) => Ok((id, network.tunnel(edge))),
        (Some((first, _)), Some((second, _))) => Err(Error::ambiguous(prefix, first, second)),
        (None, _) => Err(Error::not_found(message!(
            "no tunnel has the id {prefix:?}; ",
            Hint::ListTunnels,
            " prints ids. An implicit tunnel has none, and goes when one of its rooms is renamed"
        ))),
    }
}
