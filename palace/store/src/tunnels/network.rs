//! Tunnels: implicit between rooms of one name in different wings, or dug on purpose.

use std::collections::{HashMap, HashSet};

use loci_core::{
    Error, Hint, Place, Result, RoomNo, Tunnel, TunnelId, TunnelKind, WingNo, checked_name,
    is_topic, message,
};

use super::{RoomRow, TunnelRow};
use crate::db::{Store, Writer};
use crate::{rooms, tunnels};

/// A list of all tunnels has every pair of up to this many rooms of one name.
const MOST_PAIRED: usize = 20;

/// An index into [`Network::nodes`].
type Node = usize;

/// Every room and tunnel. The implicit ones are never all made, since their number is the square of a name's rooms.
pub struct Network {
    /// Merged wings may each bring a room of one name, and those are one node.
    nodes: Vec<Vec<RoomRow>>,
    node_of: HashMap<RoomNo, Node>,
    dug: Vec<([Node; 2], TunnelRow)>,
    /// The sets of rooms that their name joins.
    namesakes: Vec<Vec<Node>>,
}

impl Network {
    pub fn read(store: &Store) -> Result<Self> {
        let (mut nodes, mut node_of) = (Vec::<Vec<RoomRow>>::new(), HashMap::new());
        for site in tunnels::room_rows(store)? {
            if nodes
                .last()
                .is_none_or(|last| (last[0].wing, &last[0].label) != (site.wing, &site.label))
            {
                nodes.push(Vec::new());
            }
            let node = nodes.len() - 1;
            node_of.insert(site.room, node);
            nodes[node].push(site);
        }
        let located = |row: TunnelRow| {
            Some(([*node_of.get(&row.ends[0])?, *node_of.get(&row.ends[1])?], row))
        };
        // Its ends meet if their rooms have since been merged.
        let dug = tunnels::explicit(store)?
            .into_iter()
            .filter_map(located)
            .filter(|([one, other], _)| one != other)
            .collect();
        let is_joined =
            |node: &Node| nodes[*node].iter().any(|site| site.is_occupied && is_topic(&site.label));
        let topics: Vec<Node> = (0..nodes.len()).filter(is_joined).collect();
        let sets = topics.chunk_by(|a, b| nodes[*a][0].label == nodes[*b][0].label);
        let namesakes = sets.filter(|set| set.len() > 1).map(<[_]>::to_vec).collect();
        Ok(Self { nodes, node_of, dug, namesakes })
    }

    fn place(&self, node: Node) -> Place {
        self.nodes[node][0].place.clone()
    }

    /// Each set of rooms that their name joins.
    pub fn places_by_name(&self) -> Vec<Vec<Place>> {
        self.namesakes
            .iter()
            .map(|set| set.iter().map(|node| self.place(*node)).collect())
            .collect()
    }

    fn tunnel(&self, [from, to]: [Node; 2], dug: Option<&TunnelRow>) -> Tunnel {
        Tunnel {
            id: dug.map(|dug| dug.id),
            kind: if dug.is_some() { TunnelKind::Explicit } else { TunnelKind::Implicit },
            from: self.place(from),
            to: self.place(to),
            label: dug.and_then(|dug| dug.label.clone()),
            hops: None,
        }
    }

    fn is_in(&self, wing: Option<WingNo>, node: Node) -> bool {
        wing.is_none_or(|wing| self.nodes[node][0].wing == wing)
    }

    pub fn explicit(&self, wing: Option<WingNo>) -> Vec<Tunnel> {
        let dug = self.dug.iter().filter(|(ends, _)| ends.iter().any(|end| self.is_in(wing, *end)));
        dug.map(|(ends, row)| self.tunnel(*ends, Some(row))).collect()
    }

    /// The explicit first. Without a wing, very many rooms of one name are listed as joined to the first of them.
    pub fn list(&self, wing: Option<WingNo>) -> Vec<Tunnel> {
        let mut tunnels = self.explicit(wing);
        for set in &self.namesakes {
            let most = if set.len() > MOST_PAIRED { 1 } else { set.len() };
            for &one in set.iter().filter(|node| self.is_in(wing, **node)).take(most) {
                let others = set.iter().filter(|other| **other > one || !self.is_in(wing, **other));
                tunnels.extend(
                    others.map(|&other| self.tunnel([one.min(other), one.max(other)], None)),
                );
            }
        }
        tunnels
    }

    /// Of all tunnels, listed or not.
    pub fn count(&self) -> usize {
        self.dug.len()
            + self.namesakes.iter().map(|set| set.len() * (set.len() - 1) / 2).sum::<usize>()
    }

    /// Both ways.
    fn dug_from(&self, nodes: &HashSet<Node>) -> impl Iterator<Item = ([Node; 2], &TunnelRow)> {
        let ways = self
            .dug
            .iter()
            .flat_map(|&([one, other], ref row)| [([one, other], row), ([other, one], row)]);
        ways.filter(|([from, _], _)| nodes.contains(from))
    }

    pub fn walk(&self, start: RoomNo, hops: u32) -> Vec<Tunnel> {
        let mut frontier = HashSet::from_iter(self.node_of.get(&start).copied());
        let (mut seen, mut tunnels) = (frontier.clone(), Vec::new());
        for hop in 1..=hops {
            let mut ways =
                Vec::from_iter(self.dug_from(&frontier).map(|(ends, row)| (ends, Some(row))));
            for set in &self.namesakes {
                let onward = Vec::from_iter(set.iter().filter(|node| !seen.contains(node)));
                for &from in set.iter().filter(|node| frontier.contains(node)) {
                    ways.extend(onward.iter().map(|to| ([from, **to], None)));
                }
            }
            ways.retain(|([_, to], _)| !seen.contains(to));
            if ways.is_empty() {
                break;
            }
            frontier = ways.iter().map(|([_, to], _)| *to).collect();
            seen.extend(&frontier);
            tunnels.extend(
                ways.into_iter()
                    .map(|(ends, row)| Tunnel { hops: Some(hop), ..self.tunnel(ends, row) }),
            );
        }
        tunnels.sort_by(|a, b| {
            (a.hops, &a.from, &a.to, a.kind).cmp(&(b.hops, &b.from, &b.to, b.kind))
        });
        tunnels
    }

    /// These rooms, and those one tunnel away.
    pub fn widen(&self, rooms: &[RoomNo]) -> Vec<RoomNo> {
        let own =
            HashSet::from_iter(rooms.iter().filter_map(|room| self.node_of.get(room).copied()));
        let by_name = self
            .namesakes
            .iter()
            .filter(|set| set.iter().any(|node| own.contains(node)))
            .flatten()
            .copied();
        let reached = self
            .dug_from(&own)
            .map(|([_, to], _)| to)
            .chain(by_name)
            .flat_map(|node| &self.nodes[node]);
        rooms.iter().copied().chain(reached.map(|site| site.room)).collect()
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
    let network = Network::read(writer)?;
    let [one, other] = ends.map(|end| network.node_of.get(&end).copied());
    let existing =
        network.dug.iter().find(|(ends, _)| [[one, other], [other, one]].contains(&ends.map(Some)));
    let id = existing.map_or_else(|| tunnels::create(writer, ends), |(_, row)| Ok(row.id))?;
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
    let (network, wanted) = (Network::read(store)?, prefix.trim().to_lowercase());
    let mut found = network
        .dug
        .iter()
        .filter(|(_, row)| !wanted.is_empty() && row.id.to_string().starts_with(&wanted));
    match (found.next(), found.next()) {
        (Some((ends, row)), None) => Ok((row.id, network.tunnel(*ends, Some(row)))),
        (Some((_, first)), Some((_, second))) => Err(Error::ambiguous(prefix, first.id, second.id)),
        (None, _) => Err(Error::not_found(message!(
            "no tunnel has the id {prefix:?}; ",
            Hint::ListTunnels,
            " prints ids. An implicit tunnel has none, and goes when one of its rooms is renamed"
        ))),
    }
}
