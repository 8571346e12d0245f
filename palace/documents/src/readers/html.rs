//! The words of a web page, or of a book's chapter.

use std::convert::Infallible;

use html5gum::{DefaultEmitter, Token, Tokenizer};

use crate::flow::{Element, Flow};
use crate::part::Parts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Page,
    /// It is XML, and its title is often only its file's name.
    Chapter,
}

pub(super) fn read(page: &str, parts: Parts) {
    let Ok(()) = Flow::write(parts, |flow| {
        walk(page, Dialect::Page, flow);
        Ok::<_, Infallible>(())
    });
}

pub(super) fn walk(html: &str, dialect: Dialect, flow: &mut Flow) {
    let is_unseen = |name: &[u8]| match name {
        b"script" | b"style" | b"template" | b"noscript" | b"noframes" | b"iframe" => true,
        b"title" => dialect == Dialect::Chapter,
        _ => false,
    };
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(dialect == Dialect::Page);
    let (mut unseen, mut preformatted) = (0_usize, 0_usize);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) if is_unseen(&tag.name) => {
                unseen += usize::from(!tag.self_closing)
            }
            Token::EndTag(tag) if is_unseen(&tag.name) => unseen = unseen.saturating_sub(1),
            _ if unseen > 0 => {}
            // They must reach the filing, which drops what lies between them.
            Token::StartTag(tag) if *tag.name == b"private" => flow.verbatim("<private>"),
            Token::EndTag(tag) if *tag.name == b"private" => flow.verbatim("</private>"),
            Token::StartTag(tag) if *tag.name == b"sup" => flow.raise(!tag.self_closing),
            Token::EndTag(tag) if *tag.name == b"sup" => flow.raise(false),
            Token::StartTag(tag) => {
                preformatted += usize::from(*tag.name == b"pre");
                element(&tag.name).into_iter().for_each(|it| flow.open(it));
                if let Some(description) = tag.attributes.get(&b"alt"[..]) {
                    flow.words(&format!(" {} ", String::from_utf8_lossy(description)));
                }
            }
            Token::EndTag(tag) => {
                preformatted = preformatted.saturating_sub(usize::from(*tag.name == b"pre"));
                element(&tag.name).into_iter().for_each(|it| flow.close(it));
            }
            Token::String(text) if preformatted > 0 => {
                flow.verbatim(&String::from_utf8_lossy(&text))
            }
            Token::String(text) => flow.words(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
}

fn element(name: &[u8]) -> Option<Element> {
    Some(match name {
        b"title" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" => Element::Heading,
        b"p" | b"pre" | b"blockquote" | b"table" | b"ul" | b"ol" | b"dl" | b"hr" | b"figure"
        | b"section" | b"article" | b"aside" | b"header" | b"footer" | b"nav" | b"main"
        | b"body" | b"details" | b"form" => Element::Paragraph,
        b"br" | b"div" | b"dt" | b"dd" | b"caption" | b"figcaption" | b"summary" | b"address"
        | b"option" | b"button" | b"legend" | b"center" | b"text" => Element::Line,
        b"li" => Element::ListItem,
        // The last of each is from the XML of Excel 2003.
        b"tr" | b"row" => Element::Row,
        b"td" | b"th" | b"cell" => Element::Cell,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::part::{Part, Place};

    #[test]
    fn a_page_keeps_its_words_and_their_shape() {
        let page = "<title>Port</title><script>if (a<b) x('</p>')</script><h1>Tides &amp;\n times</h1>\
            <p>High at s<b>i</b>x.<br>Low <img alt=later> <table><tr><td><td><p>4 m</p><tr><th>N<td>7</table>\
            <h2>Code</h2><pre>a\n  b</pre><ul><li><p>one<li>two</ul>";
        let mut parts = Vec::new();
        read(page, &mut |part| parts.push(part));
        let part = |heading: &str, text| Part::new(Place::Under { heading: heading.into() }, text);
        assert_eq!(
            parts,
            [
                part(
                    "Tides & times",
                    "Port\n\nTides & times\n\nHigh at six.\nLow later\n\t4 m\nN\t7"
                ),
                part("Code", "Code\n\na\n  b\n- one\n- two"),
            ]
        );
    }
}
