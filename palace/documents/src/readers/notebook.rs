//! Jupyter notebooks: each cell with the text that it printed, and none of its pictures.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::html;
use crate::part::{Part, Parts, Place};
use crate::unreadable::Unreadable;

/// One that was pasted into a cell's own text.
static PICTURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(data:image/[a-z+]+;base64,)[A-Za-z0-9+/=]+").expect("it is valid")
});

pub(super) fn read(json: &str, parts: Parts) -> Result<(), Unreadable> {
    let notebook: Value = serde_json::from_str(json).map_err(Unreadable::damaged)?;
    // Before its fourth version, the format had worksheets.
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array());
    let cells = cells.ok_or_else(|| Unreadable::damaged("it has no list of cells"))?;
    for (cell, number) in cells.iter().zip(1..) {
        let outputs = cell["outputs"].as_array().into_iter().flatten().map(output);
        let mut texts: Vec<String> =
            [joined(&cell["source"]), joined(&cell["input"])].into_iter().chain(outputs).collect();
        texts.retain(|text| !text.is_empty());
        if !texts.is_empty() {
            parts(Part::new(
                Place::NotebookCell(number),
                &PICTURE.replace_all(&texts.join("\n\n"), "$1…"),
            ));
        }
    }
    Ok(())
}

fn output(output: &Value) -> String {
    if let Some(error) = output["ename"].as_str() {
        return format!("{error}: {}", joined(&output["evalue"]));
    }
    let data = &output["data"];
    let plain = data.get("text/markdown").or(data.get("text/plain")).unwrap_or(&output["text"]);
    match (joined(plain), data.get("text/html")) {
        // Such a text only names what was shown, as `<IPython.core.display.HTML object>` does.
        (plain, Some(page)) if plain.is_empty() || plain.starts_with('<') => words(&joined(page)),
        (plain, _) => plain,
    }
}

fn words(page: &str) -> String {
    let mut texts = Vec::new();
    html::read(page, &mut |part| texts.push(part.text));
    texts.join("\n\n")
}

/// A text is one string, or a list of its lines.
fn joined(text: &Value) -> String {
    let lines = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    lines.iter().filter_map(Value::as_str).collect::<String>().trim_end().to_owned()
}
