//! A person's changes to what is filed, and where.

use super::Palace;
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::filing::{self, Amendment, PERSONAL, Placement, checked, label};
use crate::overview::Thread;
use crate::tunnels::{self, Place, Tunnel};

impl Palace {
    /// Edits, moves, pins or otherwise changes the drawers that these ids name: all, or none.
    pub fn amend(&self, ids: &[impl AsRef<str>], amendment: &Amendment) -> Result<Vec<Drawer>> {
        self.store.change(|writer| {
            ids.iter()
                .map(|id| filing::amend(writer, writer.find_drawer(id.as_ref())?, amendment))
                .collect()
        })
    }

    /// Takes sections out of search because their document is gone, and keeps them as history. They
    /// return if it is filed again.
    pub fn retire(&self, ids: &[impl AsRef<str>]) -> Result<()> {
        self.store.change(|writer| {
            for id in ids {
                let no = writer.find_drawer(id.as_ref())?;
                if let Some(thread) = writer.standing(no)?.and_then(|drawer| drawer.thread) {
                    writer.set_abandoned(thread, no, true)?;
                }
                writer.retire(no, true)?;
            }
            Ok(())
        })
    }

    /// Moves a thread and its subagents for good. Gives none if `id` names no thread.
    pub fn move_thread(&self, id: &str, to: &Placement) -> Result<Option<Thread>> {
        self.store.change(|writer| {
            let Some(thread) = writer.find_thread(id)? else { return Ok(None) };
            filing::move_thread(writer, thread, to)?;
            writer.summarise(thread).map(Some)
        })
    }

    /// Gives a wing a new name, which is returned. The old one still leads to it.
    pub fn rename_wing(&self, wing: &str, name: &str) -> Result<String> {
        let name = checked(name)?;
        self.store.change(|writer| {
            let wing = writer.find_wing(wing)?;
            if let Some(other) = writer.wing_named(&name)?.filter(|other| *other != wing)
                && label(&writer.wing_name(other)?) == label(&name)
            {
                return Err(Error::Invalid(format!("there is a wing called {name:?} already; choose another name, or join the two with `loci wing merge`")));
            }
            if label(&name) == PERSONAL && writer.wing_named(PERSONAL)?.is_some_and(|personal| personal != wing) {
                return Err(Error::Invalid("the personal wing still goes by that name; choose another, or use `loci wing merge`".to_owned()));
            }
            writer.rename_wing(wing, &name)?;
            Ok(name)
        })
    }

    /// Makes one wing part of another, whose name is returned. It refuses if others would so get to read
    /// a wing that is not shared with them.
    pub fn merge_wing(&self, wing: &str, into: &str) -> Result<String> {
        let (remotes, scopes): (Vec<_>, Vec<_>) = self.audiences()?.into_iter().unzip();
        self.store.change(|writer| {
            let (from, home) = (writer.find_wing(wing)?, writer.find_wing(into)?);
            if from == home {
                return Err(Error::Invalid(format!(
                    "{wing:?} and {into:?} are one wing already; a merge needs two"
                )));
            }
            if let Some((private, at)) = writer.newly_shared(&scopes, || writer.merge_wing(from, home, true))? {
                return Err(Error::Invalid(format!(
                    "that would share all of {private:?} with {}; if it should, first give that remote both wings with --wing",
                    remotes[at]
                )));
            }
            writer.wing_name(home)
        })
    }

    /// Undoes a wing's merge, and returns its name. It gets back the rooms that it brought.
    pub fn unmerge_wing(&self, wing: &str) -> Result<String> {
        self.store.change(|writer| match writer.unmerge_wing(wing)? {
            Some(wing) => writer.wing_name(wing),
            None => Err(Error::NotFound(format!(
                "no wing called {wing:?} has been merged; give the name that it had before"
            ))),
        })
    }

    /// Gives `WING/ROOM` a new name. The old one still leads to it.
    pub fn rename_room(&self, room: &str, name: &str) -> Result<Place> {
        let name = checked(name)?;
        self.store.change(|writer| {
            let room = writer.find_room(room)?;
            let wing = writer.wing_of(room)?;
            if let Some(other) = writer.room_named(wing, &name)?.filter(|other| *other != room)
                && label(&writer.room_name(other)?) == label(&name)
                && writer.is_occupied(other)?
            {
                return Err(Error::Invalid(format!("that wing has a room called {name:?} already; choose another name, or join the two with `loci room merge`")));
            }
            writer.merge_room(room, writer.claim_room(wing, &name)?)?;
            Ok(Place { wing: writer.wing_name(wing)?, room: name })
        })
    }

    /// Empties one `WING/ROOM` into another, with its threads and tunnels.
    pub fn merge_room(&self, room: &str, into: &str) -> Result<Place> {
        self.store.change(|writer| {
            let (from, home) = (writer.find_room(room)?, writer.find_room(into)?);
            if from == home {
                return Err(Error::Invalid(format!(
                    "{room:?} and {into:?} are one room already; a merge needs two"
                )));
            }
            writer.merge_room(from, home)?;
            Ok(Place {
                wing: writer.wing_name(writer.wing_of(home)?)?,
                room: writer.room_name(home)?,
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
            let is_new = !writer.was_dug([writer.find_room(from)?, writer.find_room(to)?])?;
            is_new.then(|| tunnels::add(writer, from, to, label)).transpose().map(|_| is_new)
        })
    }

    /// Removes the explicit tunnel that `id`, or a unique prefix of it, names.
    pub fn remove_tunnel(&self, id: &str) -> Result<Tunnel> {
        self.store.change(|writer| tunnels::remove(writer, id))
    }
}
