//! TOML.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table};

use super::{Document, with_line_ends};

pub(super) struct Toml {
    document: DocumentMut,
    has_crlf: bool,
}

impl Toml {
    pub(super) fn parse(text: &str) -> Result<Self> {
        Ok(Self { document: text.parse()?, has_crlf: text.contains("\r\n") })
    }

    fn item(&mut self, path: &[&str]) -> Option<&mut Item> {
        path.iter()
            .try_fold(self.document.as_item_mut(), |it, key| it.as_table_like_mut()?.get_mut(key))
    }
}

impl Document for Toml {
    fn value(&self) -> Value {
        toml_edit::de::from_document(self.document.clone()).unwrap_or_default()
    }

    fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let (mut place, mut is_inline) = (self.document.as_item_mut(), false);
        for (nth, key) in path.iter().enumerate() {
            is_inline = place.is_inline_table();
            let mut headless = Table::new();
            headless.set_implicit(true);
            let empty = if is_inline {
                toml_edit::value(headless.into_inline_table())
            } else {
                headless.into()
            };
            let table = place
                .as_table_like_mut()
                .with_context(|| format!("its {} is not a table", path[..nth].join(".")))?;
            place = table.entry(key).or_insert(empty);
        }
        let is_tables = |list: &toml_edit::Array| list.iter().all(|it| it.is_inline_table());
        *place = match value.serialize(ValueSerializer::new())? {
            toml_edit::Value::InlineTable(table) if !is_inline => table.into_table().into(),
            toml_edit::Value::Array(list) if !is_inline && is_tables(&list) => {
                Item::from(list).into_array_of_tables().unwrap_or_default().into()
            }
            value => value.into(),
        };
        Ok(())
    }

    fn push(&mut self, path: &[&str], item: &Value) {
        match (self.item(path), item.serialize(ValueSerializer::new())) {
            (Some(Item::ArrayOfTables(list)), Ok(toml_edit::Value::InlineTable(it))) => {
                list.push(it.into_table())
            }
            (Some(Item::Value(toml_edit::Value::Array(list))), Ok(it)) => list.push(it),
            _ => {}
        }
    }

    fn take_out(&mut self, path: &[&str], item: Option<usize>) {
        match (self.item(path), item) {
            (Some(Item::ArrayOfTables(list)), Some(nth)) => drop(list.remove(nth)),
            (Some(Item::Value(toml_edit::Value::Array(list))), Some(nth)) => drop(list.remove(nth)),
            _ => {
                let Some((key, above)) = path.split_last() else { return };
                let removed = self.item(above).and_then(|it| it.as_table_like_mut()?.remove(key));
                // Comments above a table count as part of it, but Loci wrote none.
                let above =
                    removed.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str());
                if let Some(comments) = above.filter(|above| above.contains('#')) {
                    let trailing = self.document.trailing().as_str().unwrap_or_default();
                    self.document.set_trailing(format!("{comments}{trailing}"));
                }
            }
        }
    }

    fn text(&self) -> Result<String> {
        Ok(with_line_ends(self.document.to_string(), self.has_crlf))
    }
}
