//! Giving a browser the link. Anyone on the machine can read a command's arguments, so the browser is
//! given a page that only the user can read, and that sends it on.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempPath;

/// Ends the query of the link on that page.
const MARK: &str = "&opened";

/// The page is removed after this long even if no browser has come.
const LIFE: Duration = Duration::from_secs(120);

#[derive(Default, Clone)]
pub(super) struct Opener(Arc<Mutex<Option<TempPath>>>);

impl Opener {
    pub(super) fn open(&self, link: &str) -> io::Result<()> {
        let mut page =
            tempfile::Builder::new().prefix("loci-").suffix(".html").tempfile_in(folder())?;
        write!(
            page,
            "<!doctype html><title>Loci</title>\n<meta http-equiv=\"refresh\" content=\"0;url={link}{MARK}\">\n\
             <a href=\"{link}{MARK}\">Open Loci</a>\n"
        )?;
        let page = page.into_temp_path();
        open::that_detached(&page)?;
        self.keep(Some(page));
        let opener = self.clone();
        let expire = move || {
            std::thread::sleep(LIFE);
            opener.keep(None);
        };
        std::thread::Builder::new().spawn(expire).map(drop)
    }

    /// Removes the page, if a request with this query has come from it.
    pub(super) fn notice(&self, query: &str) {
        if query.ends_with(MARK) {
            self.keep(None);
        }
    }

    fn keep(&self, page: Option<TempPath>) {
        if let Ok(mut kept) = self.0.lock() {
            *kept = page;
        }
    }
}

/// A browser that is a snap, as on Ubuntu, has a temporary folder of its own, and reads only what is
/// in the home folder and not hidden.
fn folder() -> PathBuf {
    std::env::home_dir()
        .filter(|home| home.join("snap").is_dir())
        .unwrap_or_else(std::env::temp_dir)
}
