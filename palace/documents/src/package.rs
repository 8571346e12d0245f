//! The zip of XML files that an office file is.

use std::fs::File;
use std::io::Read;

use loci_core::decode;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};
use zip::ZipArchive;

use crate::unreadable::{UNPACKED_MB, Unreadable};

pub(crate) struct Package(ZipArchive<File>);

/// Another file of the package that one refers to.
pub(crate) struct Link {
    pub(crate) id: String,
    /// The last word of its type, such as `slide`.
    pub(crate) kind: String,
    pub(crate) path: String,
}

impl Package {
    /// It is judged by its directory alone. One that lies about its sizes meets the limit on memory.
    pub(crate) fn open(file: File) -> Result<Self, Unreadable> {
        let (mut zip, mut bytes) = (ZipArchive::new(file).map_err(Unreadable::damaged)?, 0_u64);
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).map_err(Unreadable::damaged)?;
            // The second is how LibreOffice packs a file with a password.
            if member.encrypted() || member.name_raw() == b"encrypted-package" {
                return Err(Unreadable::Encrypted);
            }
            bytes = bytes.saturating_add(member.size());
        }
        if bytes > UNPACKED_MB << 20 {
            Err(Unreadable::UnpacksTo(bytes >> 20))
        } else {
            Ok(Self(zip))
        }
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.0.index_for_name(path).is_some()
    }

    pub(crate) fn text(&mut self, path: &str) -> Result<String, Unreadable> {
        let missing = |_| Unreadable::damaged(format!("it lacks {path}"));
        let mut bytes = Vec::new();
        self.0
            .by_name(path)
            .map_err(missing)?
            .read_to_end(&mut bytes)
            .map_err(Unreadable::damaged)?;
        Ok(decode(&bytes)
            .map_err(|_| Unreadable::damaged(format!("{path} is garbled")))?
            .into_owned())
    }

    /// Those of a file of Office Open XML, or with an empty path, of the package itself.
    pub(crate) fn links(&mut self, path: &str) -> Result<Vec<Link>, Unreadable> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let list = resolve(folder, &format!("_rels/{name}.rels"));
        let xml = if self.has(&list) { self.text(&list)? } else { String::new() };
        let link = |(tag, _): &(BytesStart, _)| {
            let (id, kind) = (attribute(tag, "Id")?, attribute(tag, "Type")?);
            let path = resolve(folder, &attribute(tag, "Target")?);
            self.has(&path).then_some(Link { id, kind: kind.rsplit('/').next()?.to_owned(), path })
        };
        Ok(elements(&xml, &["Relationship"])?.iter().filter_map(link).collect())
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let (start, mut steps) = (if target.starts_with('/') { "" } else { folder }, Vec::new());
    for step in start.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

pub(crate) fn reader(xml: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader
}

/// Those that have one of these names, in any namespace, each with the XML inside it.
pub(crate) fn elements<'a>(
    xml: &'a str,
    names: &[&str],
) -> Result<Vec<(BytesStart<'a>, String)>, Unreadable> {
    let (mut reader, mut found) = (Reader::from_str(xml), Vec::new());
    let is_wanted = |tag: &BytesStart| names.contains(&tag.local_name().into_inner());
    loop {
        match reader.read_event()? {
            Event::Empty(tag) if is_wanted(&tag) => found.push((tag, String::new())),
            Event::Start(tag) if is_wanted(&tag) => {
                let inside = reader.read_text(tag.name())?.to_string();
                found.push((tag, inside));
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

/// In any namespace. Of a slide's two ids, that in a namespace is the one that links.
pub(crate) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let named = tag.attributes().flatten().filter(|it| it.key.local_name().into_inner() == name);
    let found = named.max_by_key(|it| it.key.prefix().is_some())?;
    Some(found.normalized_value(XmlVersion::Explicit1_0).ok()?.into_owned())
}

/// What `&amp;` or `&#233;` stands for.
pub(crate) fn character(reference: &BytesRef) -> Result<String, Unreadable> {
    let written = format!("&{};", &**reference);
    Ok(escape::unescape(&written).map_err(Unreadable::damaged)?.into_owned())
}
