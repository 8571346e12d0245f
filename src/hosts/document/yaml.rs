//! YAML. What is added is written as JSON, which is YAML too, and needs no indentation.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use yaml_edit::{Mapping, YamlFile, YamlNode};

use super::{Document, with_line_ends};

pub(super) struct Yaml {
    file: YamlFile,
    root: Mapping,
    has_crlf: bool,
}

impl Yaml {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut plain = text.replace("\r\n", "\n");
        plain.extend((!plain.is_empty() && !plain.ends_with('\n')).then_some('\n'));
        let file: YamlFile = plain.parse()?;
        let root = file.ensure_document().as_mapping().context("it is not a mapping")?;
        Ok(Self { file, root, has_crlf: text.contains("\r\n") })
    }

    /// The mapping that has a path's last key, and that key.
    fn holder<'a>(&self, path: &[&'a str]) -> Option<(Mapping, &'a str)> {
        let (key, above) = path.split_last()?;
        Some((above.iter().try_fold(self.root.clone(), |it, key| it.get_mapping(*key))?, key))
    }
}

fn node(value: &Value) -> Option<YamlNode> {
    // With a space after each colon and comma, as not every reader can do without.
    let lines = format!("{value:#}");
    let line = lines.lines().map(str::trim_start).collect::<Vec<_>>().join(" ");
    format!("it: {line}\n").parse::<yaml_edit::Document>().ok()?.get("it")
}

fn value(node: &YamlNode) -> Value {
    match (node.as_mapping(), node.as_sequence(), node.as_scalar()) {
        (Some(mapping), ..) => fields(mapping),
        (_, Some(list), _) => list.values().map(|item| value(&item)).collect(),
        (.., Some(scalar)) if scalar.is_null() => Value::Null,
        (.., Some(scalar)) => scalar.as_string().into(),
        // An alias or a tagged value, which is not to be added to.
        _ => node.to_string().into(),
    }
}

fn fields(mapping: &Mapping) -> Value {
    mapping
        .iter()
        .map(|(key, it)| (value(&key).as_str().unwrap_or_default().to_owned(), value(&it)))
        .collect()
}

impl Document for Yaml {
    fn value(&self) -> Value {
        fields(&self.root)
    }

    fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let (key, above) = path.split_last().context("no setting was named")?;
        match self.holder(path) {
            Some((holder, _)) => {
                holder.set(*key, node(value).context("it cannot be written as YAML")?)
            }
            None if super::at(&self.value(), above).is_null() => {
                self.set(above, &json!({ *key: value }))?
            }
            None => anyhow::bail!("its {} is not a mapping", above.join(".")),
        }
        Ok(())
    }

    fn push(&mut self, path: &[&str], item: &Value) {
        let list = self.holder(path).and_then(|(holder, key)| holder.get_sequence(key));
        list.zip(node(item)).into_iter().for_each(|(list, item)| list.push(item));
    }

    fn take_out(&mut self, path: &[&str], item: Option<usize>) {
        let Some((holder, key)) = self.holder(path) else { return };
        match item.zip(holder.get_sequence(key)) {
            Some((nth, list)) => drop(list.remove(nth)),
            None => drop(holder.remove(key)),
        }
    }

    fn text(&self) -> Result<String> {
        let text = self.file.to_string();
        let is_sound = Self::parse(&text).is_ok_and(|again| again.value() == self.value());
        anyhow::ensure!(is_sound, "Loci cannot change YAML that is laid out like this");
        Ok(with_line_ends(text, self.has_crlf))
    }
}
