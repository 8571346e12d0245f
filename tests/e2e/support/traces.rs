//! Looking for a word in a palace's files, as someone with the disk would.

use std::fs;

use super::Home;

impl Home {
    /// The terms on disk, those of deleted documents too. They are stored in a form that hides them
    /// from a search of the bytes.
    pub(crate) fn indexed_terms(&self) -> Vec<String> {
        let Ok(index) = tantivy::Index::open_in_dir(self.path("palace/index/keywords")) else {
            return Vec::new();
        };
        let (field, mut terms) = (index.schema().get_field("text").unwrap(), Vec::new());
        for segment in index.searchable_segments().unwrap() {
            let postings =
                tantivy::SegmentReader::open(&segment).unwrap().inverted_index(field).unwrap();
            let mut stream = postings.terms().stream().unwrap();
            while stream.advance() {
                terms.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        terms
    }

    /// Where a word in lower case is: in a file's bytes, in any zstd frame among those, or in a term.
    pub(crate) fn traces(&self, word: &str) -> Vec<String> {
        let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_lowercase().contains(word);
        let mut traces = self.indexed_terms();
        traces.retain(|term| term.contains(word));
        for file in self.files("palace") {
            let bytes = fs::read(&file).unwrap_or_default();
            let frames =
                (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"\x28\xb5\x2f\xfd"));
            let mut unpacked = frames.map(|at| {
                let mut text = Vec::new();
                // A frame that is cut off by its page's end may still give its beginning.
                let _ = std::io::copy(
                    &mut zstd::Decoder::new(&bytes[at..]).unwrap().single_frame(),
                    &mut text,
                );
                text
            });
            traces.extend(
                (holds(&bytes) || unpacked.any(|text| holds(&text)))
                    .then(|| file.display().to_string()),
            );
        }
        traces
    }

    pub(crate) fn count_vectors(&self) -> u64 {
        let file = self
            .files("palace/index/vectors")
            .into_iter()
            .find(|file| file.ends_with("vectors.db"))
            .unwrap();
        rusqlite::Connection::open(file)
            .unwrap()
            .query_row("SELECT count(*) FROM vectors", [], |row| row.get(0))
            .unwrap()
    }
}
