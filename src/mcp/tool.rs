//! What a tool is: a type that holds its arguments. Its documentation is what the agent reads.

use anyhow::{Context, Result};
use loci_palace::brief;
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::schemars::{JsonSchema, schema_for};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::page::Answer;
use super::session::Session;

/// What a tool does to the palace, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Reads,
    Adds,
    Removes,
}

pub(super) trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;

    fn run(self, cx: &Session) -> Result<Answer>;
}

/// A tool, whatever its type.
pub(super) struct Entry {
    pub(super) name: &'static str,
    pub(super) effect: Effect,
    schema: JsonObject,
    description: String,
    run: Run,
}

type Run = fn(JsonObject, &Session) -> Result<String>;

/// Arguments that do not fit a tool's schema.
#[derive(Debug)]
pub(super) struct BadArguments(String);

impl std::fmt::Display for BadArguments {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadArguments {}

pub(super) fn arguments<T: DeserializeOwned>(
    tool: &str,
    given: JsonObject,
) -> Result<T, BadArguments> {
    serde_json::from_value(given.into()).map_err(|error| {
        BadArguments(format!("{error}; correct the arguments and call {tool} again"))
    })
}

impl Entry {
    pub(super) fn of<T: Tool>() -> Self {
        let mut entry = Self::new::<T>(T::NAME, T::EFFECT, |mut given, cx| {
            let page =
                given.remove("page").map_or(Ok(1), serde_json::from_value).context("page")?;
            arguments::<T>(T::NAME, given)?.run(cx)?.page(page)
        });
        if T::EFFECT == Effect::Reads {
            entry.schema["properties"]["page"] = json!({ "type": "integer" });
        }
        entry
    }

    pub(super) fn new<T: JsonSchema>(name: &'static str, effect: Effect, run: Run) -> Self {
        let derived = schema_for!(T).to_value();
        let fields = derived["properties"].as_object().into_iter().flatten();
        let properties: JsonObject =
            fields.map(|(name, field)| (name.clone(), plain(field))).collect();
        let mut schema = JsonObject::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), properties.into()),
        ]);
        schema.extend(
            derived.get("required").map(|required| ("required".to_owned(), required.clone())),
        );
        Self { name, effect, schema, description: one_line(&derived["description"]), run }
    }

    pub(super) fn describe(&self) -> rmcp::model::Tool {
        let annotations =
            ToolAnnotations::new().read_only(self.effect == Effect::Reads).open_world(false);
        let annotations = match self.effect {
            Effect::Reads => annotations,
            effect => annotations.destructive(effect == Effect::Removes),
        };
        rmcp::model::Tool::new(self.name, self.description.clone(), self.schema.clone())
            .annotate(annotations)
    }

    pub(super) fn call(&self, cx: &Session, mut arguments: JsonObject) -> Result<String> {
        // Models fill in what they mean to leave out.
        let is_required = |name: &str| {
            self.schema
                .get("required")
                .and_then(Value::as_array)
                .is_some_and(|names| names.iter().any(|required| required == name))
        };
        arguments.retain(|name, value| !value.is_null() && (value != "" || is_required(name)));
        for (name, value) in &mut arguments {
            conform(name, value, &self.schema["properties"])?;
        }
        (self.run)(arguments, cx)
    }
}

/// Takes a number in quotes, or one item for a list, and names an argument that is of no use.
fn conform(name: &str, value: &mut Value, properties: &Value) -> Result<(), BadArguments> {
    let Some(wanted) = properties[name]["type"].as_str() else {
        let known: Vec<&str> =
            properties.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
        return Err(BadArguments(match known.is_empty() {
            true => format!("there is no argument {name:?}; give none"),
            false => format!("there is no argument {name:?}; use {}", known.join(", ")),
        }));
    };
    match (wanted, &*value) {
        ("array", Value::String(_)) => *value = json!([value.take()]),
        ("integer" | "number" | "boolean", Value::String(text)) => {
            *value = text.parse().unwrap_or_default()
        }
        ("integer", Value::Number(number))
            if let Some(whole) =
                number.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0) =>
        {
            *value = (whole as u64).into()
        }
        ("string", Value::Number(number)) => *value = number.to_string().into(),
        _ => {}
    }
    let (fits, kind) = match wanted {
        "array" if properties[name]["items"]["type"] == "object" => {
            (value.is_array(), "a list of objects")
        }
        "object" => (value.is_object(), "an object"),
        "array" => (
            value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            "a list of strings",
        ),
        "integer" => (value.is_u64(), "a whole number"),
        "number" => (value.is_number(), "a number"),
        "boolean" => (value.is_boolean(), "true or false"),
        _ => (value.is_string(), "a string"),
    };
    if fits {
        Ok(())
    } else {
        Err(BadArguments(format!("{name} is of the wrong kind; give {kind}")))
    }
}

/// A field's schema, less what costs the agent tokens and tells it nothing.
fn plain(field: &Value) -> Value {
    let kind = field["type"].as_array().and_then(|kinds| kinds.first()).unwrap_or(&field["type"]);
    let mut plain = json!({ "type": kind });
    if let Some(fields) = field["properties"].as_object() {
        plain["properties"] =
            fields.iter().map(|(name, field)| (name, self::plain(field))).collect();
    }
    for key in ["items", "enum"].into_iter().filter(|key| field.get(key).is_some()) {
        plain[key] = field[key].clone();
    }
    if field.get("description").is_some() {
        plain["description"] = one_line(&field["description"]).into();
    }
    plain
}

fn one_line(documentation: &Value) -> String {
    brief(documentation.as_str().unwrap_or_default(), usize::MAX)
}
