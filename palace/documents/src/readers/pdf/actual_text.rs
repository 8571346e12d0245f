//! Where glyphs are not the letters that they stand for, as in the scripts of India or for a missing font,
//! a PDF gives those as `/ActualText`. `unpdf` passes over that, so it is smuggled in with the glyphs' codes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;
use unpdf::Result;
use unpdf::parser::TextSpan;
use unpdf::parser::backend::{
    BackendFontInfo, ContentOp, DecodedRun, DecodedText, GlyphAdvance, PageBox, PageContent,
    PageId, PaintedXObject, PdfBackend, PdfMetadataRaw, PdfValue, RawBackend, RawOutlineItem,
    RawXObject, ResourceScope, decode_text_simple,
};
use unpdf::parser::bidi::contains_rtl;

use super::maker::Maker;
use super::{layers, letter_spacing};

/// Stands between the text and the codes.
const MARK: &[u8] = b"\0ActualText\0";

/// Holds the place of glyphs whose text came before them, which would else be taken for a space.
const FILLER: char = '\u{2060}';

/// `unpdf` does not look into a dictionary, so the text is taken out of it.
static SPAN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)/Span\s*<<\s*/ActualText\s*(<[[:xdigit:]]*>)\s*>>\s*BDC")
        .expect("it is valid")
});

pub(super) struct WithActualText {
    pub(super) raw: RawBackend,
    pub(super) maker: Maker,
}

/// The first string that is drawn gets all of the text, and the others a [`FILLER`].
fn attach(operands: &mut [PdfValue], text: &mut String) {
    for operand in operands {
        match operand {
            PdfValue::Str(codes) => {
                *codes = [std::mem::replace(text, FILLER.into()).as_bytes(), MARK, codes].concat()
            }
            PdfValue::Array(pieces) => attach(pieces, text),
            _ => {}
        }
    }
}

fn detach(bytes: &[u8]) -> Option<(String, &[u8])> {
    let at = bytes.windows(MARK.len()).position(|it| it == MARK)?;
    Some((String::from_utf8_lossy(&bytes[..at]).into_owned(), &bytes[at + MARK.len()..]))
}

/// Gives the room of each filler to the text that it belongs to.
pub(super) fn join_fillers(mut spans: Vec<TextSpan>) -> Vec<TextSpan> {
    spans.dedup_by(|next, span| {
        let is_filler = next.text.starts_with(FILLER);
        if is_filler {
            // A vowel mark has no width, and lies anywhere above or below its letter.
            if span.width == 0.0 {
                (span.x, span.y) = (next.x, next.y);
            }
            span.width = span.width.max(next.x + next.width - span.x);
            span.ink_width = None;
            span.text += &next.text;
        }
        is_filler
    });
    spans.iter_mut().for_each(|span| span.text.retain(|it| it != FILLER));
    spans
}

/// A line is turned round letter by letter, which would spell a glyph such as lam-alef backwards.
fn with_ligatures_turned(mut run: DecodedRun) -> DecodedRun {
    for cluster in run.clusters.iter().flatten() {
        let text = &mut run.decoded.text;
        if let Some(letters) = text.get(cluster.text.clone()).filter(|it| contains_rtl(it)) {
            text.replace_range(cluster.text.clone(), &letters.chars().rev().collect::<String>());
        }
    }
    run
}

macro_rules! unchanged {
    ($($name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {
        $(fn $name(&self, $($argument: $type),*) -> $answer {
            self.raw.$name($($argument),*)
        })*
    };
}

impl PdfBackend for WithActualText {
    fn decode_content(&self, data: &[u8]) -> Result<Vec<ContentOp>> {
        let mut operations =
            self.raw.decode_content(&SPAN.replace_all(data, b"/ActualText $1 BDC"))?;
        layers::take_apart(&mut operations);
        if self.maker == Maker::LibreOffice {
            operations.iter_mut().for_each(letter_spacing::narrow_gaps);
        }
        let mut actual = None;
        for ContentOp { operator, operands, .. } in &mut operations {
            match (&**operator, &mut operands[..]) {
                ("BDC", [PdfValue::Name(name), PdfValue::Str(text)]) if name == b"ActualText" => {
                    let text = decode_text_simple(text);
                    // Its line is turned round later.
                    actual =
                        Some(if contains_rtl(&text) { text.chars().rev().collect() } else { text });
                }
                ("EMC", _) => actual = None,
                ("Tj" | "TJ", operands) => {
                    actual.iter_mut().for_each(|text| attach(operands, text))
                }
                _ => {}
            }
        }
        Ok(operations)
    }

    fn decode_text(&self, scope: ResourceScope, font: &[u8], bytes: &[u8]) -> DecodedText {
        self.decode_run(scope, font, bytes).decoded
    }

    fn glyph_advances(
        &self,
        scope: ResourceScope,
        font: &[u8],
        bytes: &[u8],
    ) -> Option<Vec<GlyphAdvance>> {
        self.raw.glyph_advances(scope, font, detach(bytes).map_or(bytes, |(_, codes)| codes))
    }

    fn decode_run(&self, scope: ResourceScope, font: &[u8], bytes: &[u8]) -> DecodedRun {
        let Some((text, codes)) = detach(bytes) else {
            return with_ligatures_turned(self.raw.decode_run(scope, font, bytes));
        };
        let glyphs = self.raw.glyph_advances(scope, font, codes);
        DecodedRun { decoded: DecodedText::text(text), glyphs, clusters: None }
    }

    unchanged! {
        pages() -> BTreeMap<u32, PageId>;
        page_fonts(scope: ResourceScope) -> Result<Vec<BackendFontInfo>>;
        page_content(page: PageId) -> Result<Vec<u8>>;
        page_content_with_losses(page: PageId) -> Result<PageContent>;
        is_vertical_font(scope: ResourceScope, font: &[u8]) -> bool;
        metadata() -> PdfMetadataRaw;
        page_box(page: PageId) -> PageBox;
        crop_box(page: PageId) -> PageBox;
        page_rotation(page: PageId) -> u16;
        outline() -> Result<Vec<RawOutlineItem>>;
        page_xobjects(page: PageId) -> Result<Vec<RawXObject>>;
        xobject(scope: ResourceScope, name: &[u8]) -> Option<PaintedXObject>;
    }
}
