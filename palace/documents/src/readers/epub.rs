//! EPUB: its chapters in the order of reading.

use std::path::Path;

use rbook::Epub;

use super::html::{self, Dialect};
use crate::flow::Flow;
use crate::unreadable::Unreadable;

pub(super) fn read(path: &Path, flow: &mut Flow) -> Result<(), Unreadable> {
    let book = Epub::options().skip_toc(true).open(path).map_err(Unreadable::damaged)?;
    for chapter in book.reader() {
        let chapter = chapter.map_err(|cause| {
            // A book that can be read may have this file too, for its fonts.
            match book.contains_resource("/META-INF/encryption.xml") {
                true => Unreadable::Encrypted,
                false => Unreadable::damaged(cause),
            }
        })?;
        html::walk(chapter.content(), Dialect::Chapter, flow);
    }
    Ok(())
}
