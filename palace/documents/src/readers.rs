//! A reader for each kind of document.

mod epub;
mod html;
mod notebook;
mod office;
mod open_document;
mod pdf;
mod workbook;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use loci_core::decode;
use zip::ZipArchive;

use crate::kind::Kind;
use crate::part::Parts;
use crate::unreadable::{FILE_MB, UNPACKED_MB, Unreadable};

pub(crate) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let (file, mut head) = (File::open(path).map_err(Unreadable::damaged)?, Vec::new());
    if file.metadata().is_ok_and(|file| file.len() > FILE_MB << 20) {
        return Err(Unreadable::TooLarge);
    }
    (&file).take(8).read_to_end(&mut head).map_err(Unreadable::damaged)?;
    if head.is_empty() {
        return Err(Unreadable::damaged("the file is empty"));
    }
    if head.starts_with(b"PK") {
        check_zip(file)?;
    }
    let bytes = || fs::read(path).map_err(Unreadable::damaged);
    match Kind::of(path, &head).ok_or(Unreadable::Blank)? {
        Kind::Pdf => pdf::read(path, parts),
        Kind::Word | Kind::PowerPoint => office::read(path, parts),
        Kind::Workbook => workbook::read(path, parts),
        Kind::OpenDocument => open_document::read(path, parts),
        Kind::Epub => epub::read(path, parts),
        Kind::Html => {
            html::read(&decode(&bytes()?)?, parts);
            Ok(())
        }
        Kind::Notebook => notebook::read(&decode(&bytes()?)?, parts),
    }
}

/// By its directory alone. One that lies about its sizes meets the limit on memory.
fn check_zip(file: File) -> Result<(), Unreadable> {
    let (mut zip, mut bytes) = (ZipArchive::new(file).map_err(Unreadable::damaged)?, 0_u64);
    for index in 0..zip.len() {
        let member = zip.by_index_raw(index).map_err(Unreadable::damaged)?;
        // The second is how LibreOffice packs a file with a password.
        if member.encrypted() || member.name_raw() == b"encrypted-package" {
            return Err(Unreadable::Encrypted);
        }
        bytes = bytes.saturating_add(member.size());
    }
    if bytes > UNPACKED_MB << 20 { Err(Unreadable::UnpacksTo(bytes >> 20)) } else { Ok(()) }
}
