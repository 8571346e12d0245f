//! A document that is no plain text: PDF, an office file, a book, a page or a notebook.

use loci_documents::Kind;

use super::FileError;
use super::text::is_binary;
use super::whole::WholeFile;
use crate::discover::{Interest, Source};
use crate::document_place::{DocumentPlace, project_above};
use crate::formats::{FileContext, document};

pub(super) fn is_wanted(source: &Source, head: &[u8]) -> bool {
    let Some(kind) = Kind::of(&source.path, head) else { return false };
    let is_source_code = kind == Kind::Html
        && source.interest != Interest::Expected
        && project_above(&source.path).is_some();
    // Text may be named like a document too, as git-lfs's pointers are.
    let is_misnamed = kind.is_binary() && !head.is_empty() && !is_binary(head);
    source.place.is_some()
        && source.interest != Interest::Unasked
        && !is_source_code
        && !is_misnamed
}

pub(super) fn read(
    whole: &mut WholeFile,
    context: &FileContext,
    place: DocumentPlace,
) -> Result<(), FileError> {
    let parts = loci_documents::read(context.path).map_err(FileError::Unreadable)?;
    let sections = document::of_parts(&parts, &place, context, &mut whole.parsed);
    whole.parsed.batch.conversations.push(sections);
    whole.warnings.note("", Ok(()), &mut whole.parsed);
    whole.place = Some(place);
    Ok(())
}
