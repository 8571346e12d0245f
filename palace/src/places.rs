//! The map of wings, rooms and tunnels, and a person's changes to it.

use std::path::Path;

use loci_core::{Error, PERSONAL, PalaceMap, Place, Result, Tunnel, Wing, checked_name, label};
use loci_store::{Network, newly_shared, overview, rooms, tunnels, wings};

use crate::context::part;
use crate::filing::{WingRef, find_wing};
use crate::remotes::Remotes;

part! {
    /// Wings, rooms and tunnels.
    Places
}

impl Places<'_> {
    pub fn map_with_tunnels(&self) -> Result<PalaceMap> {
        let _moment = self.store.snapshot()?;
        let network = Network::read(&self.store)?;
        Ok(PalaceMap {
            wings: overview::map(&self.store)?,
            tunnels: network.explicit(None),
            namesakes: network.places_by_name(),
        })
    }

    /// Every tunnel, or those with an end in one wing.
    pub fn tunnels(&self, wing: Option<&str>) -> Result<Vec<Tunnel>> {
        let _moment = self.store.snapshot()?;
        let wing = wing.map(|name| wings::find(&self.store, name)).transpose()?;
        Ok(Network::read(&self.store)?.list(wing))
    }

    /// Only those that were added.
    pub fn explicit_tunnels(&self, wing: Option<&str>) -> Result<Vec<Tunnel>> {
        let _moment = self.store.snapshot()?;
        let wing = wing.map(|name| wings::find(&self.store, name)).transpose()?;
        Ok(Network::read(&self.store)?.explicit(wing))
    }

    /// With those that a list of all leaves out.
    pub fn count_tunnels(&self) -> Result<usize> {
        let _moment = self.store.snapshot()?;
        Ok(Network::read(&self.store)?.count())
    }

    /// The tunnels that lead away from `WING/ROOM`, up to `hops` deep, the nearest first.
    pub fn walk(&self, room: &str, hops: u32) -> Result<Vec<Tunnel>> {
        let _moment = self.store.snapshot()?;
        Ok(Network::read(&self.store)?.walk(rooms::find(&self.store, room)?, hops))
    }

    /// The name of the wing that work in `folder` is filed in, if any has been.
    pub fn wing_of(&self, folder: &Path) -> Result<Option<String>> {
        let wing = find_wing(&self.store, &WingRef::Of(folder.to_owned()))?;
        wing.map(|wing| wings::name(&self.store, wing)).transpose()
    }

    /// The present name of the wing that goes or went by `name`, however it is spelled.
    pub fn wing_named(&self, name: &str) -> Result<String> {
        wings::name(&self.store, wings::find(&self.store, name)?)
    }

    pub fn map(&self) -> Result<Vec<Wing>> {
        overview::map(&self.store)
    }

    /// Gives a wing a new name, which is returned. The old one still leads to it.
    pub fn rename_wing(&self, wing: &str, name: &str) -> Result<String> {
        let name = checked_name(name)?;
        self.store.change(|writer| {
            let wing = wings::find(writer, wing)?;
            if let Some(other) = wings::named(writer, &name)?.filter(|other| *other != wing)
                && label(&wings::name(writer, other)?) == label(&name)
            {
                return Err(Error::invalid(format!("there is a wing called {name:?} already; choose another name, or join the two with `loci wing merge`")));
            }
            if label(&name) == PERSONAL && wings::named(writer, PERSONAL)?.is_some_and(|personal| personal != wing) {
                return Err(Error::invalid("the personal wing still goes by that name; choose another, or use `loci wing merge`"));
            }
            wings::rename(writer, wing, &name)?;
            Ok(name)
        })
    }

    /// Makes one wing part of another, whose name is returned. It refuses if others would so get to read
    /// a wing that is not shared with them.
    pub fn merge_wing(&self, wing: &str, into: &str) -> Result<String> {
        let (remotes, scopes): (Vec<_>, Vec<_>) = Remotes(self).audiences()?.into_iter().unzip();
        self.store.change(|writer| {
            let (from, home) = (wings::find(writer, wing)?, wings::find(writer, into)?);
            if from == home {
                return Err(Error::invalid(format!(
                    "{wing:?} and {into:?} are one wing already; a merge needs two"
                )));
            }
            if let Some((private, at)) = newly_shared(writer, &scopes, || wings::merge(writer, from, home, true))? {
                return Err(Error::invalid(format!(
                    "that would share all of {private:?} with {}; if it should, first give that remote both wings with --wing",
                    remotes[at]
                )));
            }
            wings::name(writer, home)
        })
    }

    /// Undoes a wing's merge, and returns its name. It gets back the rooms that it brought.
    pub fn unmerge_wing(&self, wing: &str) -> Result<String> {
        self.store.change(|writer| match wings::unmerge(writer, wing)? {
            Some(wing) => wings::name(writer, wing),
            None => Err(Error::not_found(format!(
                "no wing called {wing:?} has been merged; give the name that it had before"
            ))),
        })
    }

    /// Gives `WING/ROOM` a new name. The old one still leads to it.
    pub fn rename_room(&self, room: &str, name: &str) -> Result<Place> {
        let name = checked_name(name)?;
        self.store.change(|writer| {
            let room = rooms::find(writer, room)?;
            let wing = wings::of_room(writer, room)?;
            if let Some(other) = rooms::named(writer, wing, &name)?.filter(|other| *other != room)
                && label(&rooms::name(writer, other)?) == label(&name)
                && rooms::is_occupied(writer, other)?
            {
                return Err(Error::invalid(format!("that wing has a room called {name:?} already; choose another name, or join the two with `loci room merge`")));
            }
            rooms::merge(writer, room, rooms::claim(writer, wing, &name)?)?;
            Ok(Place { wing: wings::name(writer, wing)?, room: name })
        })
    }

    /// Empties one `WING/ROOM` into another, with its threads and tunnels.
    pub fn merge_room(&self, room: &str, into: &str) -> Result<Place> {
        self.store.change(|writer| {
            let (from, home) = (rooms::find(writer, room)?, rooms::find(writer, into)?);
            if from == home {
                return Err(Error::invalid(format!(
                    "{room:?} and {into:?} are one room already; a merge needs two"
                )));
            }
            rooms::merge(writer, from, home)?;
            Ok(Place {
                wing: wings::name(writer, wings::of_room(writer, home)?)?,
                room: rooms::name(writer, home)?,
            })
        })
    }

    /// Joins two rooms, each given as `WING/ROOM`. If a tunnel was added between them before, that
    /// one is returned, with the new label.
    pub fn add_tunnel(&self, from: &str, to: &str, label: Option<&str>) -> Result<Tunnel> {
        self.store.change(|writer| tunnels::add(writer, from, to, label))
    }

    /// Takes over another tool's tunnel. Returns false if those rooms have had one before, which
    /// stays as it is, or removed.
    pub fn adopt_tunnel(&self, from: &str, to: &str, label: Option<&str>) -> Result<bool> {
        self.store.change(|writer| {
            let is_new = !tunnels::ever_joined(
                writer,
                [rooms::find(writer, from)?, rooms::find(writer, to)?],
            )?;
            is_new.then(|| tunnels::add(writer, from, to, label)).transpose().map(|_| is_new)
        })
    }

    /// Removes the explicit tunnel that `id`, or a unique prefix of it, names.
    pub fn remove_tunnel(&self, id: &str) -> Result<Tunnel> {
        self.store.change(|writer| tunnels::remove(writer, id))
    }
}
