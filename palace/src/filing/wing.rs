//! Which wing: one for each project, however many folders it is worked on in.

use super::batch::Placement;
use super::names::{self, label};
use super::project::{Project, ancestors};
use crate::error::Result;
use crate::id::WingNo;
use crate::store::{Footing, Locator, ThreadRow, Writer};

/// For conversations that took place in no folder.
const CHATS: &str = "chats";

/// Holds what applies everywhere, so no project may take its name.
const PERSONAL: &str = "personal";

pub(super) fn of_thread(
    writer: &Writer,
    thread: &ThreadRow,
    placement: &Placement,
    project: Option<&Project>,
) -> Result<WingNo> {
    if let Some(name) = &placement.wing {
        return named(writer, name);
    }
    // Settings may have been written since the thread was placed.
    let is_configured =
        |project: &&Project| project.config.wing.is_some() || project.config.id.is_some();
    if let Some(project) = project
        .filter(is_configured)
        .filter(|_| thread.parent.is_none() && !thread.facts.wing_chosen)
    {
        return of_project(writer, project);
    }
    let parent = thread.parent.map(|parent| writer.thread(parent)).transpose()?.flatten();
    match (thread.room.or(parent.and_then(|parent| parent.room)), project) {
        (Some(room), _) => writer.wing_of(room),
        (None, Some(project)) => of_project(writer, project),
        (None, None) => named(writer, CHATS),
    }
}

/// The wing that the user calls `name`, made if need be.
pub(super) fn named(writer: &Writer, name: &str) -> Result<WingNo> {
    if let Some(wing) = writer.wing_named(name)? {
        return Ok(wing);
    }
    let wing = writer.create_wing(name)?;
    writer.add_locator(wing, &Locator::Name(label(name)))?;
    Ok(wing)
}

fn of_project(writer: &Writer, project: &Project) -> Result<WingNo> {
    let name = names::checked(project.name()).unwrap_or_else(|_| "unnamed".to_owned());
    let mut locators = vec![Locator::Path(project.root.clone(), project.footing)];
    locators.extend(project.config.id.clone().map(Locator::Id));
    locators.extend(project.remote.clone().map(Locator::Remote));

    // The others merge into the first: the one named, else the one above, else the oldest.
    let mut wings = Vec::new();
    if project.config.wing.is_some() {
        wings.push(named(writer, &name)?);
    }
    wings.extend(enclosing(writer, project)?);
    let mut located = Vec::new();
    for locator in &locators {
        located.extend(writer.wing_at(locator)?.map(|(wing, _)| wing));
    }
    located.sort();
    wings.extend(located);
    if wings.is_empty() {
        wings.push(newcomer(writer, project, &name)?);
    }
    if project.footing != Footing::Loose {
        wings.extend(writer.wings_inside(&project.root)?);
    }

    let home = wings[0];
    wings.sort();
    wings.dedup();
    for other in wings.into_iter().filter(|wing| *wing != home) {
        writer.merge_wing(other, home)?;
    }
    locators.iter().try_for_each(|locator| writer.add_locator(home, locator))?;
    Ok(home)
}

/// A folder that is gone belongs to the nearest repository known to lie above it.
fn enclosing(writer: &Writer, project: &Project) -> Result<Option<WingNo>> {
    if project.footing == Footing::Root {
        return Ok(None);
    }
    for folder in ancestors(&project.root).skip(1) {
        if let Some((wing, Some(Footing::Inside | Footing::Root))) =
            writer.wing_at(&Locator::Path(folder.to_owned(), Footing::Loose))?
        {
            return Ok(Some(wing));
        }
    }
    Ok(None)
}

/// A wing for a project seen for the first time. It takes over a wing of its name that only
/// holds notes; another project of that name gets its parent folder's name in front.
fn newcomer(writer: &Writer, project: &Project, name: &str) -> Result<WingNo> {
    let is_reserved = [PERSONAL, CHATS].contains(&label(name).as_str());
    match writer.wing_named(name)? {
        None if !is_reserved => return writer.create_wing(name),
        Some(wing) if !is_reserved && writer.has_only_a_name(wing)? => return Ok(wing),
        _ => {}
    }
    let parent = project.root.rsplit('/').nth(1).and_then(|parent| names::checked(parent).ok());
    let mut name_to_try =
        parent.map_or_else(|| format!("{name}-2"), |parent| format!("{parent}-{name}"));
    for number in 2.. {
        if writer.wing_named(&name_to_try)?.is_none() {
            break;
        }
        name_to_try = format!("{name}-{number}");
    }
    writer.create_wing(&name_to_try)
}
