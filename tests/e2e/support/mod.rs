//! A sealed place to run `loci` in, and a way to write transcripts for it.

mod agent;
#[cfg(unix)]
mod confined;
mod git;
mod hub;
mod traces;
mod transcript;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fmt, fs};

pub(crate) use agent::{Mcp, cited, context, transcript};
#[cfg(unix)]
pub(crate) use confined::Confined;
pub(crate) use hub::{HEADER, Hub, Postgres, on_both_hubs};
use loci_models::{Model, ModelSpec};
use serde_json::Value;
use tempfile::TempDir;
pub(crate) use transcript::Transcript;

/// With it every home makes the same key, or joins, without being asked.
pub(crate) const PHRASE: &str = "zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo vote";

pub(crate) const NOW: &str = "2025-06-15T12:00:00Z";

/// Downloads a model on the first run, and returns its folder in the Hugging Face cache.
pub(crate) fn fetch_model(name: &str) -> PathBuf {
    Model::fetch(&ModelSpec::new(name, Path::new("")), &mut |_| {}).unwrap().folder().to_owned()
}

pub(crate) static MODEL: LazyLock<PathBuf> = LazyLock::new(|| fetch_model("default"));

/// Its own home folder, palace, zone and clock, and no network.
pub(crate) struct Home {
    root: TempDir,
    variables: Vec<(&'static str, String)>,
    /// Where commands are run, under the root.
    folder: &'static str,
}

impl Home {
    /// Without a model.
    pub(crate) fn new() -> Self {
        // It may lie behind a link or a short name, and Loci prints resolved paths.
        let base = dunce::canonicalize(std::env::temp_dir()).unwrap();
        Self { root: tempfile::tempdir_in(base).unwrap(), variables: Vec::new(), folder: "" }
    }

    pub(crate) fn with_model() -> Self {
        Self::new().set("HF_HUB_CACHE", MODEL.ancestors().nth(3).unwrap().to_str().unwrap())
    }

    pub(crate) fn set(mut self, variable: &'static str, value: &str) -> Self {
        self.variables.push((variable, value.to_owned()));
        self
    }

    pub(crate) fn within(self, folder: &'static str) -> Self {
        Self { folder, ..self }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    /// With forward slashes, as Loci writes it into settings.
    pub(crate) fn spelled(&self, relative: &str) -> String {
        self.path(relative).to_str().unwrap().replace('\\', "/")
    }

    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub(crate) fn append(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::File::options()
            .append(true)
            .open(self.path(relative))
            .unwrap()
            .write_all(content.as_ref())
            .unwrap();
    }

    pub(crate) fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_loci").as_ref(), args)
    }

    pub(crate) fn command_of(&self, program: &Path, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path(self.folder)).env_clear().stdin(Stdio::null());
        // Windows cannot start a program without the first, and has no default for the second.
        for variable in ["SYSTEMROOT", "PATH"].into_iter().filter(|_| cfg!(windows)) {
            command.envs(std::env::var_os(variable).map(|value| (variable, value)));
        }
        fs::create_dir_all(self.path("home")).unwrap();
        for variable in ["HOME", "USERPROFILE", "APPDATA", "TMPDIR", "TMP"] {
            command.env(variable, self.path("home"));
        }
        command.env("LOCALAPPDATA", self.path("home/Local"));
        command.env("LOCI_PALACE", self.path("palace"));
        command.envs([
            ("TZ", "UTC"),
            ("LOCI_NOW", NOW),
            ("LOCI_PHRASE", PHRASE),
            ("LOCI_NEW_PHRASE", PHRASE),
            ("COLUMNS", "100"),
            ("HF_HUB_OFFLINE", "1"),
        ]);
        command.envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Output {
        self.finish(self.command(args).output().unwrap())
    }

    pub(crate) fn run_with_input(&self, args: &[&str], input: &[u8]) -> Output {
        let mut child = self
            .command(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        self.finish(child.wait_with_output().unwrap())
    }

    /// With the scratch folder written as `$ROOT`.
    pub(crate) fn portable(&self, text: &str) -> String {
        let root = self.root.path().to_str().unwrap();
        if cfg!(windows) { with_forward_slashes(text, root) } else { text.replace(root, "$ROOT") }
    }

    fn finish(&self, output: std::process::Output) -> Output {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (raw, stderr) = (text(output.stdout), text(output.stderr));
        Output {
            code: output.status.code().unwrap(),
            stdout: self.portable(&raw),
            stderr: self.portable(&stderr),
            raw,
        }
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        let output = self.run(&[&["--json"], args].concat());
        assert_eq!(output.code, 0, "{args:?}\n{output}");
        output.json()
    }

    /// Writes a file and files it, without embedding.
    #[track_caller]
    pub(crate) fn mine(&self, relative: &str, content: impl AsRef<[u8]>) -> Value {
        self.write(relative, content);
        self.json(&["mine", self.path(relative).to_str().unwrap(), "--no-embed"])
    }

    /// Adds a note to the wing `w`, and returns its id.
    #[track_caller]
    pub(crate) fn note(&self, text: &str) -> String {
        self.json(&["add", text, "--wing", "w"])["id"].as_str().unwrap().to_owned()
    }

    /// With its secrets.
    pub(crate) fn export(&self) -> String {
        self.run(&["export", "--reveal"]).raw
    }

    /// The checks of `doctor` that fail.
    #[track_caller]
    pub(crate) fn failures(&self, flags: &[&str]) -> Vec<String> {
        let output = self.run(&[&["doctor", "--json"], flags].concat());
        let checks =
            output.json()["checks"].as_array().unwrap_or_else(|| panic!("{output}")).clone();
        let failed: Vec<Value> =
            checks.into_iter().filter(|check| check["verdict"] == "failed").collect();
        assert_eq!(output.code, i32::from(!failed.is_empty()), "{output}");
        column(&failed.into(), "name")
    }

    #[track_caller]
    pub(crate) fn assert_healthy(&self) {
        assert!(self.failures(&[]).is_empty(), "{}", self.run(&["doctor"]));
    }

    /// Every drawer, in the order of filing.
    pub(crate) fn drawers(&self) -> Vec<Value> {
        let lines = self
            .export()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect::<Vec<Value>>();
        lines.into_iter().filter(|line| line["type"] == "drawer").collect()
    }

    /// Every drawer as `voice: text`.
    pub(crate) fn said(&self) -> Vec<String> {
        self.drawers()
            .iter()
            .map(|drawer| format!("{}: {}", string(&drawer["voice"]), string(&drawer["text"])))
            .collect()
    }

    /// A thread's drawers in its order, as `voice: text`. It is the one that has a text which opens so.
    #[track_caller]
    pub(crate) fn thread_with(&self, opening: &str) -> Vec<String> {
        let thread = string(&self.drawer(opening)["thread"]).to_owned();
        let drawers = &self.json(&["list", "--thread", &thread])["drawers"];
        let said = column(drawers, "voice").into_iter().zip(column(drawers, "text"));
        said.map(|(voice, text)| format!("{voice}: {text}")).collect()
    }

    /// The first drawer whose text opens so.
    #[track_caller]
    pub(crate) fn drawer(&self, opening: &str) -> Value {
        let found = self.drawers().into_iter().find(|it| string(&it["text"]).starts_with(opening));
        found.unwrap_or_else(|| panic!("no {opening:?} in {:#?}", self.said()))
    }

    /// One field of every drawer.
    pub(crate) fn each(&self, field: &str) -> Vec<String> {
        column(&self.drawers().into(), field)
    }

    /// The facts that `kg query` gives, as `predicate object version`.
    #[track_caller]
    pub(crate) fn facts(&self, query: &[&str]) -> Vec<String> {
        let answer = self.json(&[&["kg", "query"], query].concat());
        let words = |fact: &Value| {
            ["predicate", "object", "version"]
                .iter()
                .filter_map(|it| fact[it].as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        sorted(answer["facts"].as_array().unwrap().iter().map(words).collect())
    }

    /// Every room as `wing/room`, sorted.
    pub(crate) fn rooms(&self) -> Vec<String> {
        let map = self.json(&["map"]);
        let rooms = |wing: &Value| {
            column(&wing["rooms"], "name")
                .iter()
                .map(|room| format!("{}/{room}", string(&wing["name"])))
                .collect::<Vec<_>>()
        };
        sorted(map["wings"].as_array().unwrap().iter().flat_map(rooms).collect())
    }

    /// The passages that a search finds, best first.
    #[track_caller]
    pub(crate) fn search(&self, args: &[&str]) -> Vec<String> {
        column(&self.json(&[&["search"], args].concat())["hits"], "text")
    }

    /// The texts that `list` gives.
    #[track_caller]
    pub(crate) fn list(&self, filters: &[&str]) -> Vec<String> {
        column(&self.json(&[&["list"], filters].concat())["drawers"], "text")
    }

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("palace/palace.db")).unwrap()
    }

    /// Every file under a folder.
    pub(crate) fn files(&self, relative: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path(relative))
            .sort_by_file_name()
            .into_iter()
            .map(Result::unwrap);
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
            .collect()
    }
}

/// Only in whole paths under the root, however those are spelled or escaped.
fn with_forward_slashes(text: &str, root: &str) -> String {
    let root = root.split('\\').map(regex::escape).collect::<Vec<_>>().join(r"[\\/]+");
    let path = regex::Regex::new(&format!(r"{root}((?:[\\/]+[\w.~-]+)*)")).unwrap();
    let spell = |found: &regex::Captures| {
        format!("$ROOT{}", found[1].replace("\\\\", "/").replace('\\', "/"))
    };
    path.replace_all(text, spell).into_owned()
}

#[must_use]
pub(crate) struct Output {
    pub(crate) code: i32,
    /// With the scratch folder written as `$ROOT`.
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    raw: String,
}

impl Output {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.raw).unwrap()
    }

    /// Checks that it succeeded, and that standard output has these words.
    #[track_caller]
    pub(crate) fn prints(&self, words: &[&str]) {
        assert!(
            self.code == 0 && words.iter().all(|word| self.stdout.contains(word)),
            "wanted {words:?}\n{self}"
        );
    }

    /// Checks the exit code, and that standard error has these words.
    #[track_caller]
    pub(crate) fn says(&self, code: i32, words: &[&str]) {
        assert!(
            self.code == code && words.iter().all(|word| self.stderr.contains(word)),
            "wanted {code} and {words:?}\n{self}"
        );
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        write!(f, "[exit {}]", self.code)
    }
}

#[track_caller]
pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// One field of each object in a list, with `-` for null.
#[track_caller]
pub(crate) fn column(objects: &Value, field: &str) -> Vec<String> {
    let cell = |object: &Value| match &object[field] {
        Value::String(text) => text.clone(),
        Value::Null => "-".to_owned(),
        other => other.to_string(),
    };
    objects.as_array().unwrap().iter().map(cell).collect()
}

pub(crate) fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

/// A file in the plain chat format, of the user's messages.
pub(crate) fn chat(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line = |text: &str| serde_json::json!({ "role": "user", "content": text, "timestamp": "2025-03-01T10:00:00Z" });
    texts.into_iter().map(|text| format!("{}\n", line(text.as_ref()))).collect()
}

/// JSON Lines.
pub(crate) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub(crate) fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The same numbers on every run.
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        self.0 += 1;
        u64::from_le_bytes(blake3::hash(&self.0.to_le_bytes()).as_bytes()[..8].try_into().unwrap())
            % bound
    }
}
