//! Facts as a drawing's source. Names only ever appear as quoted, escaped labels.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::Triple;

/// A language for describing graphs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// Graphviz's.
    Dot,
    /// A Mermaid flowchart.
    Mermaid,
}

/// Writes triples as they come.
pub struct Diagram<W> {
    out: W,
    notation: Notation,
    nodes: HashMap<String, usize>,
}

impl<W: Write> Diagram<W> {
    pub fn new(mut out: W, notation: Notation) -> io::Result<Self> {
        match notation {
            Notation::Dot => writeln!(
                out,
                "digraph facts {{\n    rankdir=LR;\n    node [shape=box, style=rounded];"
            )?,
            Notation::Mermaid => writeln!(out, "flowchart LR")?,
        }
        Ok(Self { out, notation, nodes: HashMap::new() })
    }

    pub fn add(&mut self, triple: &Triple) -> io::Result<()> {
        let (from, to, label) = (
            self.node(&triple.subject)?,
            self.node(&triple.object)?,
            self.escape(&triple.predicate),
        );
        match self.notation {
            Notation::Dot => writeln!(self.out, "    n{from} -> n{to} [label=\"{label}\"];"),
            Notation::Mermaid => writeln!(self.out, "    n{from} -->|\"{label}\"| n{to}"),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.notation == Notation::Dot {
            writeln!(self.out, "}}")?;
        }
        self.out.flush()
    }

    fn node(&mut self, name: &str) -> io::Result<usize> {
        if let Some(node) = self.nodes.get(name) {
            return Ok(*node);
        }
        let (node, label) = (self.nodes.len(), self.escape(name));
        self.nodes.insert(name.to_owned(), node);
        match self.notation {
            Notation::Dot => writeln!(self.out, "    n{node} [label=\"{label}\"];")?,
            Notation::Mermaid => writeln!(self.out, "    n{node}[\"{label}\"]")?,
        }
        Ok(node)
    }

    fn escape(&self, text: &str) -> String {
        match self.notation {
            Notation::Dot => text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;"),
            // Mermaid reads HTML, Markdown and directives even inside quotes.
            Notation::Mermaid => {
                let is_plain = |c: char| !c.is_ascii_punctuation() || "_.,/'-".contains(c);
                text.chars()
                    .map(
                        |c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) },
                    )
                    .collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let draw = |notation| {
            let mut text = Vec::new();
            let mut diagram = Diagram::new(&mut text, notation).unwrap();
            diagram.add(&Triple::new(r#"a"];\N"#, "uses", "<b>%%end")).unwrap();
            diagram.finish().unwrap();
            String::from_utf8(text).unwrap()
        };
        assert!(draw(Notation::Dot).contains(r#"n0 [label="a\"];\\N"];"#));
        assert_eq!(
            draw(Notation::Mermaid),
            "flowchart LR\n    n0[\"a#34;#93;#59;#92;N\"]\n    n1[\"#60;b#62;#37;#37;end\"]\n    n0 -->|\"uses\"| n1\n"
        );
    }
}
