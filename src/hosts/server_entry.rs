//! Loci's MCP server in a host's settings.

use anyhow::{Result, bail};
use loci_palace::Fields;
use serde_json::{Value, json};

use super::document::{Document, at};
use super::launch::{Launch, is_loci};
use super::shell::Shell;

/// The name of the MCP server, which transcripts are read by too.
pub(super) const SERVER: &str = "loci";

/// They lead to the model.
const CACHE_VARIABLES: [&str; 3] = ["HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"];

/// These may hold secrets or change often, so they are only ever named.
const OTHER_VARIABLES: &str = "HF_ENDPOINT HF_HUB_OFFLINE XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_HOME \
    PGHOST PGPORT PGDATABASE PGUSER PGPASSWORD PGPASSFILE \
    PGSERVICE PGSERVICEFILE PGSSLMODE PGSSLROOTCERT PGSSLCERT PGSSLKEY";

/// How a host lists MCP servers.
pub(super) struct ServerForm {
    pub(super) section: &'static [&'static str],
    /// They stand in a list, each with its `name`, and not under their names.
    pub(super) is_listed: bool,
    /// The key of the program. Without one, `command` is a list of the program and its arguments.
    pub(super) program: Option<&'static str>,
    /// What else an entry needs, as JSON. The user may change it.
    pub(super) besides: &'static str,
    pub(super) variables: Variables,
}

/// How a server comes by the user's environment.
pub(super) enum Variables {
    Inherited,
    /// It gets those that this list names.
    Named(&'static str),
    /// It gets only the values in this table.
    Copied(&'static str),
}

impl ServerForm {
    pub(super) const USUAL: Self = Self {
        section: &["mcpServers"],
        is_listed: false,
        program: Some("command"),
        besides: "{}",
        variables: Variables::Inherited,
    };

    pub(super) const TYPED: Self = Self { besides: r#"{"type": "stdio"}"#, ..Self::USUAL };

    /// Of an application that is not started from a shell.
    pub(super) const DESKTOP: Self = Self { variables: Variables::Copied("env"), ..Self::USUAL };

    /// Loci's entry, and its place if they are listed.
    pub(super) fn entry<'a>(&self, settings: &'a Value) -> (&'a Value, Option<usize>) {
        let servers = at(settings, self.section);
        let nth = servers.as_array().and_then(|all| all.iter().position(|it| it["name"] == SERVER));
        (nth.map_or(&servers[SERVER], |nth| &servers[nth]), nth)
    }

    /// The program and its arguments, if that is Loci.
    pub(super) fn command<'a>(&self, entry: &'a Value) -> Option<Vec<&'a str>> {
        let words = match self.program {
            Some(key) => [&entry[key]].into_iter().chain(entry.list("args")).collect(),
            None => Vec::from_iter(entry.list("command")),
        };
        let words: Vec<&str> = words.into_iter().filter_map(Value::as_str).collect();
        is_loci(words.first()?).then_some(words)
    }

    /// An earlier entry keeps its other fields and arguments, such as `--read-only`.
    pub(super) fn add(
        &self,
        settings: &mut (dyn Document + 'static),
        launch: &Launch,
    ) -> Result<Vec<String>> {
        let all = settings.value();
        let (old, nth) = self.entry(&all);
        let words = match self.command(old) {
            None if !old.is_null() => {
                bail!("it has another MCP server called {SERVER:?}, which needs another name")
            }
            words => without_palace(words.unwrap_or_default()),
        };
        let mut new = if old.is_null() { serde_json::from_str(self.besides)? } else { old.clone() };
        let arguments = launch.arguments(&words);
        match self.program {
            Some(key) => (new[key], new["args"]) = (json!(launch.program), json!(arguments)),
            None => new["command"] = json!([vec![launch.program.as_str()], arguments].concat()),
        }
        self.variables.pass_on(&mut new);
        if new == *old {
            return Ok(Vec::new());
        }
        if self.is_listed {
            settings.append(self.section, &new)?;
            nth.into_iter().for_each(|nth| settings.remove(self.section, Some(nth)));
        } else if old.is_null() {
            settings.set(&[self.section, &[SERVER]].concat(), &new)?;
        } else {
            for (key, value) in
                new.as_object().into_iter().flatten().filter(|(key, it)| old[key] != **it)
            {
                settings.set(&[self.section, &[SERVER, key]].concat(), value)?;
            }
        }
        let verb = if old.is_null() { "add" } else { "update" };
        Ok(vec![format!("{verb} the MCP server {SERVER}: {}", launch.line(Shell::Posix, &words)?)])
    }

    pub(super) fn remove(&self, settings: &mut (dyn Document + 'static)) -> Vec<String> {
        let all = settings.value();
        match self.entry(&all) {
            (entry, _) if self.command(entry).is_none() => return Vec::new(),
            (_, Some(nth)) => settings.remove(self.section, Some(nth)),
            (_, None) => settings.remove(&[self.section, &[SERVER]].concat(), None),
        }
        vec![format!("remove the MCP server {SERVER}")]
    }
}

/// `mcp`, and the arguments that the user has added to a command.
fn without_palace(command: Vec<&str>) -> Vec<&str> {
    let (mut old, mut kept) = (command.into_iter().skip(1), vec!["mcp"]);
    while let Some(argument) = old.next() {
        match argument {
            "--palace" => drop(old.next()),
            _ if argument == "mcp" || argument.starts_with("--palace=") => {}
            _ => kept.push(argument),
        }
    }
    kept
}

impl Variables {
    fn pass_on(&self, entry: &mut Value) {
        match *self {
            Self::Inherited => {}
            Self::Named(key) => {
                let mut names = entry.list(key).to_vec();
                let wanted = CACHE_VARIABLES.into_iter().chain(OTHER_VARIABLES.split_whitespace());
                names.extend(wanted.map(Value::from).filter(|it| !entry.list(key).contains(it)));
                entry[key] = names.into();
            }
            Self::Copied(key) if entry[key].is_null() || entry[key].is_object() => {
                for (name, value) in
                    CACHE_VARIABLES.iter().filter_map(|it| Some((it, std::env::var(it).ok()?)))
                {
                    if entry[key][name].is_null() {
                        entry[key][name] = value.into();
                    }
                }
            }
            Self::Copied(_) => {}
        }
    }
}
