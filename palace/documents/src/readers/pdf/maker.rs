//! The program that wrote a PDF, where its habits tell what the page does not.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    /// Also Google Docs.
    Chromium,
    LibreOffice,
    Word,
    Other,
}

impl Maker {
    pub(super) fn named(producer: &str) -> Self {
        [("Skia", Self::Chromium), ("LibreOffice", Self::LibreOffice), ("® Word", Self::Word)]
            .into_iter()
            .find_map(|(name, maker)| producer.contains(name).then_some(maker))
            .unwrap_or(Self::Other)
    }
}
