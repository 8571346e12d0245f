//! Which wing: one for each project, however many folders it is worked on in.

use std::path::PathBuf;

use loci_core::{PERSONAL, Placement, Result, WingNo, checked_name, label};
use loci_store::{FolderKind, Locator, Store, ThreadRow, Writer, threads, wings};

use crate::project::{Project, ancestors};

/// For conversations that took place in no folder.
const CHATS: &str = "chats";

/// A way to say which wing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WingRef {
    Named(String),
    /// That of the project that this folder lies in.
    Of(PathBuf),
}

impl From<&str> for WingRef {
    fn from(name: &str) -> Self {
        Self::Named(name.to_owned())
    }
}

impl From<String> for WingRef {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

/// The wing, if there is one yet. For a folder it is the one that filing would choose.
pub(crate) fn find_wing(store: &Store, wing: &WingRef) -> Result<Option<WingNo>> {
    let project = match wing {
        WingRef::Named(name) => return wings::named(store, name),
        WingRef::Of(folder) => Project::at(&folder.to_string_lossy(), None, false),
    };
    let configured = project.config.wing.as_deref().map(|name| wings::named(store, name));
    let located = configured.transpose()?.flatten().or(located(store, &project)?.first().copied());
    located.map_or_else(|| namesake(store, project.name()), |wing| Ok(Some(wing)))
}

/// The wing, made if need be. A home folder is no project, and stands for the personal wing.
pub(crate) fn find_or_make_wing(writer: &Writer, wing: &WingRef) -> Result<WingNo> {
    match wing {
        WingRef::Named(name) => wings::find_or_create(writer, &checked_name(name)?),
        WingRef::Of(folder) => {
            let project = Project::at(&folder.to_string_lossy(), None, false);
            if ancestors(&project.root).next().is_none() && find_wing(writer, wing)?.is_none() {
                return wings::find_or_create(writer, PERSONAL);
            }
            of_project(writer, &project)
        }
    }
}

pub(super) fn of_thread(
    writer: &Writer,
    thread: &ThreadRow,
    placement: &Placement,
    project: Option<&Project>,
) -> Result<WingNo> {
    if let Some(name) = &placement.wing {
        return wings::find_or_create(writer, name);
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
    let parent = thread.parent.map(|parent| threads::get(writer, parent)).transpose()?.flatten();
    match (thread.room.or(parent.and_then(|parent| parent.room)), project) {
        (Some(room), _) => wings::of_room(writer, room),
        (None, Some(project)) => of_project(writer, project),
        (None, None) => wings::find_or_create(writer, CHATS),
    }
}

pub(super) fn of_project(writer: &Writer, project: &Project) -> Result<WingNo> {
    let name = checked_name(project.name()).unwrap_or_else(|_| "unnamed".to_owned());
    // The others merge into the first: the one named, else the one above, else the oldest.
    let mut wings = Vec::new();
    if project.config.wing.is_some() {
        wings.push(wings::find_or_create(writer, &name)?);
    }
    wings.extend(located(writer, project)?);
    if wings.is_empty() {
        wings.push(newcomer(writer, project, &name)?);
    }
    if project.footing != FolderKind::Loose {
        wings.extend(wings::inside(writer, &project.root)?);
    }

    let home = wings[0];
    wings.sort();
    wings.dedup();
    for other in wings.into_iter().filter(|wing| *wing != home) {
        wings::merge(writer, other, home, false)?;
    }
    locators(project).try_for_each(|locator| wings::add_locator(writer, home, &locator))?;
    Ok(home)
}

fn locators(project: &Project) -> impl Iterator<Item = Locator> {
    std::iter::once(Locator::Path(project.root.clone(), project.footing))
        .chain(project.config.id.clone().map(Locator::Id))
        .chain(project.remote.clone().map(Locator::Remote))
}

/// The wings that a project is already known as: the one above it, then the oldest first.
fn located(store: &Store, project: &Project) -> Result<Vec<WingNo>> {
    let mut wings = Vec::new();
    for locator in locators(project) {
        wings.extend(wings::located(store, &locator)?.map(|(wing, _)| wing));
    }
    wings.sort();
    Ok(enclosing(store, project)?.into_iter().chain(wings).collect())
}

/// The wing of a project's name, if no other project is known by it.
fn namesake(store: &Store, name: &str) -> Result<Option<WingNo>> {
    match wings::named(store, name)? {
        Some(wing) if wings::is_teammates_name(store, name, wing)? => Ok(None),
        Some(wing) if !is_reserved(name) && wings::has_only_a_name(store, wing)? => Ok(Some(wing)),
        _ => Ok(None),
    }
}

fn is_reserved(name: &str) -> bool {
    [PERSONAL, CHATS].contains(&label(name).as_str())
}

/// A folder that is gone belongs to the nearest repository known to lie above it.
fn enclosing(store: &Store, project: &Project) -> Result<Option<WingNo>> {
    if project.footing == FolderKind::Root {
        return Ok(None);
    }
    for folder in ancestors(&project.root).skip(1) {
        if let Some((wing, Some(FolderKind::Inside | FolderKind::Root))) =
            wings::located(store, &Locator::Path(folder.to_owned(), FolderKind::Loose))?
        {
            return Ok(Some(wing));
        }
    }
    Ok(None)
}

/// A wing for a project seen for the first time. It takes over a wing of its name that only
/// holds notes; another project of that name gets its parent folder's name in front.
fn newcomer(writer: &Writer, project: &Project, name: &str) -> Result<WingNo> {
    if let Some(wing) = namesake(writer, name)? {
        return Ok(wing);
    }
    if !is_reserved(name) && wings::bearer(writer, name)?.is_none() {
        return wings::create(writer, name);
    }
    let parent = project.root.rsplit('/').nth(1).and_then(|parent| checked_name(parent).ok());
    let mut name_to_try =
        parent.map_or_else(|| format!("{name}-2"), |parent| format!("{parent}-{name}"));
    for number in 2.. {
        if wings::named(writer, &name_to_try)?.is_none() {
            break;
        }
        name_to_try = format!("{name}-{number}");
    }
    wings::create(writer, &name_to_try)
}
