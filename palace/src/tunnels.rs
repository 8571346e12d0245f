//! Tunnels: implicit between rooms of one name in different wings, or dug on purpose.

use std::collections::HashMap;
use std::fmt;

use petgraph::algo::dijkstra;
use petgraph::graph::{EdgeReference, NodeIndex, UnGraph};
use petgraph::visit::EdgeRef;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::filing::{checked, is_topic};
use crate::id::{RoomNo, TunnelId, WingNo};
use crate::store::{Dug, Site, Store, Writer};
use crate::vocabulary::words;

/// A room, by its name and its wing's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The project or person.
    pub wing: String,
    /// The topic.
    pub room: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.wing, self.room)
    }
}

words! {
    /// How a tunnel came to be.
    pub enum TunnelKind {
        /// Someone added it.
        Explicit = "explicit",
        /// Its rooms share a name.
        Implicit = "implicit",
    }
}

/// A way between two rooms, in both directions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tunnel {
    /// Only an explicit tunnel has one.
    pub id: Option<TunnelId>,
    /// How it came to be.
    pub kind: TunnelKind,
    /// In a walk, the end nearer to the start.
    pub from: Place,
    /// The other end.
    pub to: Place,
    /// Why it was added.
    pub label: Option<String>,
    /// In a walk, how many tunnels lie between the start and its far end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hops: Option<u32>,
}

/// Every room and tunnel. Merged wings may each bring a room of one name, and those are one node.
pub(crate) struct Network {
    graph: UnGraph<Vec<Site>, Option<Dug>>,
    nodes: HashMap<RoomNo, NodeIndex>,
}

impl Network {
    pub(crate) fn read(store: &Store) -> Result<Self> {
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
    pub(crate) fn dug(store: &Store) -> Result<Self> {
        let mut graph: UnGraph<Vec<Site>, Option<Dug>> = UnGraph::default();
        let mut nodes = HashMap::new();
        for site in store.sites()? {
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
        for dug in store.dug()? {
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
    pub(crate) fn places_by_name(&self) -> Vec<Vec<Place>> {
        let place = |node: NodeIndex| self.graph[node][0].place.clone();
        self.namesakes().into_iter().map(|set| set.into_iter().map(place).collect()).collect()
    }

    fn tunnel(&self, edge: EdgeReference<Option<Dug>>) -> Tunnel {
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
    pub(crate) fn list(&self, wing: Option<WingNo>) -> Vec<Tunnel> {
        let is_in_wing = |node: NodeIndex| wing.is_none_or(|wing| self.graph[node][0].wing == wing);
        let edges = self
            .graph
            .edge_references()
            .filter(|edge| is_in_wing(edge.source()) || is_in_wing(edge.target()));
        edges.map(|edge| self.tunnel(edge)).collect()
    }

    pub(crate) fn walk(&self, start: RoomNo, hops: u32) -> Vec<Tunnel> {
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
    pub(crate) fn widen(&self, rooms: &[RoomNo]) -> Vec<RoomNo> {
        let nodes = rooms.iter().filter_map(|room| self.nodes.get(room));
        let reached =
            nodes.flat_map(|node| self.graph.neighbors(*node)).flat_map(|node| &self.graph[node]);
        rooms.iter().copied().chain(reached.map(|site| site.room)).collect()
    }

    fn explicit(&self) -> impl Iterator<Item = (TunnelId, EdgeReference<'_, Option<Dug>>)> {
        self.graph.edge_references().filter_map(|edge| Some((edge.weight().as_ref()?.id, edge)))
    }
}

/// Joins two rooms, or gives the tunnel between them a new label.
pub(crate) fn add(writer: &Writer, from: &str, to: &str, label: Option<&str>) -> Result<Tunnel> {
    let ends = [writer.find_room(from)?, writer.find_room(to)?];
    if ends[0] == ends[1] {
        return Err(Error::Invalid(format!(
            "{from:?} and {to:?} are one room; a tunnel needs two"
        )));
    }
    let network = Network::dug(writer)?;
    let [one, other] = ends.map(|end| network.nodes.get(&end).copied());
    let joins = |a, b| (Some(a), Some(b)) == (one, other);
    let existing = network.explicit().find(|(_, edge)| {
        joins(edge.source(), edge.target()) || joins(edge.target(), edge.source())
    });
    let id = existing.map_or_else(|| writer.dig(ends), |(id, _)| Ok(id))?;
    if let Some(label) = label {
        writer.label_tunnel(id, &checked(label)?)?;
    }
    find(writer, &id.to_string()).map(|(_, tunnel)| tunnel)
}

pub(crate) fn remove(writer: &Writer, prefix: &str) -> Result<Tunnel> {
    let (id, tunnel) = find(writer, prefix)?;
    writer.remove_tunnel(id)?;
    Ok(tunnel)
}

fn find(store: &Store, prefix: &str) -> Result<(TunnelId, Tunnel)> {
    let (network, wanted) = (Network::dug(store)?, prefix.trim().to_lowercase());
    let mut found = network
        .explicit()
        .filter(|(id, _)| !wanted.is_empty() && id.to_string().starts_with(&wanted));
    match (found.next(), found.next()) {
        (Some((id, edge)), None) => Ok((id, network.tunnel(edge))),
        (Some((first, _)), Some((second, _))) => Err(Error::AmbiguousId {
            prefix: prefix.to_owned(),
            first: first.to_string(),
            second: second.to_string(),
        }),
        (None, _) => Err(Error::NotFound(format!(
            "no tunnel has the id {prefix:?}; `loci tunnel list` prints ids. An implicit tunnel has none, and goes when one of its rooms is renamed"
        ))),
    }
}
