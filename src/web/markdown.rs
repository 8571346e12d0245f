//! Markdown as a tree of a few harmless elements. The page builds nodes from it, and never parses
//! markup, so stored text cannot become any.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};
use serde::Serialize;

/// What lies deeper is flattened, so that no text can overflow a stack.
const DEEPEST: usize = 24;

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub(super) struct Element {
    tag: &'static str,
    /// A link's address, a code block's language, or a list's first number.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    children: Vec<Node>,
}

/// An element that has begun, with the words that are to follow it.
struct Open(Element, Option<String>);

fn element(tag: &'static str, children: Vec<Node>) -> Node {
    Node::Element(Element { tag, detail: None, children })
}

fn is_followable(address: &str) -> bool {
    let address = address.to_ascii_lowercase();
    ["http://", "https://", "mailto:"].iter().any(|scheme| address.starts_with(scheme))
}

fn open(tag: Tag) -> Open {
    let plain = |tag| (tag, None, None);
    let (tag, detail, after) = match tag {
        Tag::Paragraph | Tag::HtmlBlock => plain("p"),
        // The page has the larger headings.
        Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => plain("h3"),
        Tag::Heading { .. } => plain("h4"),
        Tag::BlockQuote(_) => plain("blockquote"),
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => {
            ("pre", Some(language.into_string()), None)
        }
        Tag::CodeBlock(CodeBlockKind::Indented) => plain("pre"),
        Tag::List(Some(first)) => ("ol", Some(first.to_string()), None),
        Tag::List(None) => plain("ul"),
        Tag::Item => plain("li"),
        Tag::Table(_) => plain("table"),
        Tag::TableHead | Tag::TableRow => plain("tr"),
        Tag::TableCell => plain("td"),
        Tag::Emphasis => plain("em"),
        Tag::Strong => plain("strong"),
        Tag::Strikethrough => plain("del"),
        Tag::Link { dest_url, .. } if is_followable(&dest_url) => {
            ("a", Some(dest_url.into_string()), None)
        }
        Tag::Link { dest_url, .. } => ("span", None, Some(format!(" ({dest_url})"))),
        Tag::Image { dest_url, .. } => ("span", None, Some(format!(" (image: {dest_url})"))),
        _ => plain("span"),
    };
    Open(Element { tag, detail, children: Vec::new() }, after)
}

pub(super) fn render(text: &str) -> Vec<Node> {
    let (mut root, mut stack, mut flattened) = (Vec::new(), Vec::<Open>::new(), 0_usize);
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for event in Parser::new_ext(text, options) {
        let node = match event {
            Event::Start(_) if stack.len() == DEEPEST => {
                flattened += 1;
                continue;
            }
            Event::End(_) if flattened > 0 => {
                flattened -= 1;
                continue;
            }
            Event::Start(tag) => {
                stack.push(open(tag));
                continue;
            }
            Event::End(_) => {
                let Some(Open(mut element, after)) = stack.pop() else { continue };
                element.children.extend(after.map(Node::Text));
                Node::Element(element)
            }
            Event::Code(code) => element("code", vec![Node::Text(code.into_string())]),
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => Node::Text(text.into_string()),
            Event::SoftBreak | Event::HardBreak => Node::Text("\n".to_owned()),
            Event::Rule => element("hr", Vec::new()),
            Event::TaskListMarker(is_done) => {
                Node::Text(if is_done { "☑ " } else { "☐ " }.to_owned())
            }
        };
        let siblings = stack.last_mut().map_or(&mut root, |Open(parent, _)| &mut parent.children);
        match (siblings.last_mut(), node) {
            (Some(Node::Text(before)), Node::Text(text)) => before.push_str(&text),
            (_, node) => siblings.push(node),
        }
    }
    root
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn markup_links_to_scripts_and_images_are_only_words() {
        let text = "<b onclick=x>hi</b> [a](JavaScript:x) ![b](https://example.org/b.png) [c](https://example.org)";
        assert_eq!(
            json!(render(text))[0]["children"],
            json!([
                "<b onclick=x>hi</b> ",
                { "tag": "span", "children": ["a", " (JavaScript:x)"] },
                " ",
                { "tag": "span", "children": ["b", " (image: https://example.org/b.png)"] },
                " ",
                { "tag": "a", "detail": "https://example.org", "children": ["c"] },
            ])
        );
    }

    #[test]
    fn deep_nesting_keeps_its_words() {
        let tree = json!(render(&format!("{} deep", ">".repeat(50_000)))).to_string();
        assert!(tree.contains("deep") && tree.matches("blockquote").count() == DEEPEST);
    }
}
