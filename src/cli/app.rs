//! What every command works with: a palace's location, a calendar and the terminal.

use anyhow::{Context, Result, ensure};
use loci_palace::{Calendar, Palace, Time, WingRef, is_mempalace};

use super::progress;
use super::terminal::Terminal;
use crate::location::Location;

const UPGRADING: &str = "Upgrading the palace. That happens once, and is safe to interrupt.";

pub(super) struct App {
    pub(crate) location: Location,
    pub(crate) calendar: Calendar,
    terminal: Terminal,
    /// Hooks and servers open the palace by its address, and so never do.
    reveals: bool,
}

impl App {
    pub(super) fn new(location: Location, terminal: Terminal, reveals: bool) -> Result<Self> {
        let folder = location.folder.display();
        ensure!(
            !is_mempalace(&location.folder) || location.folder.join("palace.db").exists(),
            "{folder} is MemPalace's; leave --palace out, and take it over with `loci import mempalace {folder}`"
        );
        Ok(Self { calendar: location.calendar(), location, terminal, reveals })
    }

    pub(crate) fn open(&self) -> Result<Palace> {
        let palace = self.upgraded()?;
        Ok(if self.reveals { palace.revealing() } else { palace })
    }

    pub(crate) fn create(&self) -> Result<Palace> {
        let palace = self.upgraded()?;
        Ok(if palace.exists() { palace } else { self.location.create()? })
    }

    fn upgraded(&self) -> Result<Palace> {
        let (mut notice, mut bars) = (Some(UPGRADING), progress::bars());
        let palace = Palace::open_with(&self.location.folder, &mut |step| {
            notice.take().into_iter().for_each(|notice| self.remark(notice));
            bars(step);
        })?;
        Ok(self.location.clocked(palace))
    }

    pub(crate) fn now(&self) -> Time {
        self.location.now()
    }
}

/// The wing that `--wing` names, else that of the current folder.
pub(super) fn wing_or_here(name: Option<String>) -> Result<WingRef> {
    let here =
        || std::env::current_dir().context("the current folder is gone; name a wing with --wing");
    name.map_or_else(|| here().map(WingRef::Of), |name| Ok(name.into()))
}

impl std::ops::Deref for App {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.terminal
    }
}
