//! A reader for each kind of document.

mod epub;
mod html;
mod notebook;
mod old_office;
mod open_document;
mod open_xml;
mod pdf;
mod workbook;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use loci_core::decode;

use self::workbook::Workbook;
use crate::flow::Flow;
use crate::kind::Kind;
use crate::package::Package;
use crate::part::Parts;
use crate::unreadable::{FILE_MB, Unreadable};

const ZIP: &[u8] = b"PK";

/// Office's files before 2007, and later ones that have a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(crate) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let (file, mut head) = (File::open(path).map_err(Unreadable::damaged)?, Vec::new());
    if file.metadata().is_ok_and(|file| file.len() > FILE_MB << 20) {
        return Err(Unreadable::TooLarge);
    }
    (&file).take(8192).read_to_end(&mut head).map_err(Unreadable::damaged)?;
    let bytes = || fs::read(path).map_err(Unreadable::damaged);
    match Kind::of(path, &head) {
        _ if head.is_empty() => Err(Unreadable::damaged("the file is empty")),
        _ if head.starts_with(ZIP) => packed(path, &mut Package::open(file)?, parts),
        _ if head.starts_with(COMPOUND_FILE) => old_office::read(path, parts),
        Some(Kind::Pdf) => pdf::read(path, parts),
        Some(Kind::Notebook) => notebook::read(&decode(&bytes()?)?, parts),
        Some(Kind::Foreign) => Err(Unreadable::Foreign),
        Some(Kind::Html | Kind::Exported) => {
            html::read(&decode(&bytes()?)?, parts);
            Ok(())
        }
        Some(Kind::Packed) | None => {
            Err(Unreadable::damaged("it does not begin as such a file does"))
        }
    }
}

fn packed(path: &Path, package: &mut Package, parts: Parts) -> Result<(), Unreadable> {
    if package.has("META-INF/container.xml") {
        return Flow::write(parts, |flow| epub::read(path, flow));
    }
    if package.has("content.xml") {
        return match package.text("mimetype").is_ok_and(|it| it.contains("spreadsheet")) {
            true => Workbook::Ods.read(path, parts),
            false => Flow::write(parts, |flow| open_document::read(package, flow)),
        };
    }
    let main = package.links("")?.into_iter().find(|link| link.kind == "officeDocument");
    let main = main.ok_or_else(|| Unreadable::damaged("it is a zip with no document in it"))?.path;
    match main.split('/').next() {
        Some("xl") if main.ends_with(".bin") => Workbook::Xlsb.read(path, parts),
        Some("xl") => Workbook::Xlsx.read(path, parts),
        Some("ppt") => Flow::write(parts, |flow| open_xml::read_slides(package, &main, flow)),
        _ => Flow::write(parts, |flow| open_xml::read_text(package, &main, flow)),
    }
}
