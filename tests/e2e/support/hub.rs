//! What palaces sync through: a folder, or a PostgreSQL server of the test's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::Home;

/// Makes a test of each function for a folder, and an ignored one for PostgreSQL.
macro_rules! on_both_hubs {
    ($($test:ident),* $(,)?) => {
        mod folder {
            $(#[test]
            fn $test() {
                super::$test(&crate::support::Hub::folder());
            })*
        }
        mod postgres {
            $(#[test]
            #[ignore = "needs LOCI_POSTGRES"]
            fn $test() {
                super::$test(&crate::support::Hub::Server(crate::support::Postgres::start()));
            })*
        }
    };
}
pub(crate) use on_both_hubs;

/// Of a batch.
pub(crate) const HEADER: usize = 9 + 1 + 32;

/// Every role's.
const PASSWORD: &str = "throwaway";

pub(crate) struct Postgres {
    folder: TempDir,
    pub(crate) port: String,
}

fn script(verb: &str, folder: &Path) -> std::process::Output {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/postgres.sh");
    Command::new(path).arg(verb).arg(folder).output().unwrap()
}

impl Postgres {
    /// With the database `team`, which the role `ops` owns. That is no superuser.
    pub(crate) fn start() -> Self {
        let mut server = Self { folder: tempfile::tempdir().unwrap(), port: String::new() };
        server.port = server.resume();
        server.add_role("ops");
        server.psql("postgres", "postgres", "CREATE DATABASE team OWNER ops").unwrap();
        server.sql("postgres", "CREATE EXTENSION vector").unwrap();
        server
    }

    pub(crate) fn resume(&self) -> String {
        let output = script("start", self.folder.path());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(crate) fn crash(&self) {
        assert!(script("crash", self.folder.path()).status.success());
    }

    pub(crate) fn add_role(&self, role: &str) {
        let sql = format!("CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'");
        self.psql("postgres", "postgres", &sql).unwrap();
    }

    pub(crate) fn address(&self, role: &str) -> String {
        format!("postgres://{role}@127.0.0.1:{}/team", self.port)
    }

    /// In the folder that holds its `data`.
    #[cfg(unix)]
    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub(crate) fn client(&self, role: &str, database: &str) -> Command {
        let mut psql =
            Command::new(Path::new(&std::env::var("LOCI_POSTGRES").unwrap()).join("bin/psql"));
        psql.env_clear().env("PGPASSWORD", PASSWORD).env("HOME", self.folder.path());
        psql.args([
            "-XqAt",
            "-v",
            "ON_ERROR_STOP=1",
            "-h",
            "127.0.0.1",
            "-p",
            &self.port,
            database,
            role,
        ]);
        psql
    }

    /// Its rows, or its error.
    pub(crate) fn psql(&self, role: &str, database: &str, sql: &str) -> Result<String, String> {
        let output = self.client(role, database).args(["-c", sql]).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    pub(crate) fn sql(&self, role: &str, sql: &str) -> Result<String, String> {
        self.psql(role, "team", sql)
    }

    /// A palace whose remote `hub` is this server.
    pub(crate) fn member(&self, home: Home, role: &str, flags: &[&str]) -> Home {
        let home = home.set("PGPASSWORD", PASSWORD);
        home.json(&[&["remote", "add", "hub", &self.address(role)], flags].concat());
        home
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        script("crash", self.folder.path());
    }
}

pub(crate) enum Hub {
    Folder(TempDir),
    Server(Postgres),
}

impl Hub {
    pub(crate) fn folder() -> Self {
        let around = tempfile::tempdir().unwrap();
        fs::create_dir(around.path().join("hub")).unwrap();
        Self::Folder(around)
    }

    pub(crate) fn address(&self) -> String {
        match self {
            Self::Folder(folder) => folder.path().join("hub").to_str().unwrap().to_owned(),
            Self::Server(server) => server.address("ops"),
        }
    }

    /// Names it `hub` in a palace.
    pub(crate) fn join(&self, home: Home, flags: &[&str]) -> Home {
        let home = home.set("PGPASSWORD", PASSWORD);
        home.json(&[&["remote", "add", "hub", &self.address()], flags].concat());
        home
    }

    /// Palaces with no model.
    pub(crate) fn members<const N: usize>(&self, flags: &[&str]) -> [Home; N] {
        std::array::from_fn(|_| self.join(Home::new(), flags))
    }

    pub(crate) fn empty(&self) {
        match self {
            Self::Folder(_) => {
                fs::remove_dir_all(self.address())
                    .and_then(|()| fs::create_dir(self.address()))
                    .unwrap();
            }
            Self::Server(server) => _ = server.sql("ops", "DROP SCHEMA loci CASCADE").unwrap(),
        }
    }

    /// A folder's batches.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.address()).sort_by_file_name().into_iter();
        let paths = entries.map(|entry| entry.unwrap().into_path());
        paths.filter(|path| path.extension().is_some_and(|kind| kind == "batch")).collect()
    }

    /// Those of a folder's batches, as anyone gets them who has the phrase and age.
    fn keys(&self) -> Vec<age::pq::Identity> {
        let seed = bech32::encode_upper::<bech32::Bech32>(
            bech32::Hrp::parse_unchecked("age-secret-key-pq-"),
            &[0xff; 32],
        );
        let identity: age::pq::Identity = seed.unwrap().parse().unwrap();
        let rings = fs::read_dir(Path::new(&self.address()).join("keys")).into_iter().flatten();
        let rings = rings
            .filter_map(|ring| age::decrypt(&identity, &fs::read(ring.unwrap().path()).ok()?).ok());
        let keys = rings.flat_map(|ring| {
            serde_json::from_slice::<Value>(&ring).unwrap()["keys"].as_array().unwrap().clone()
        });
        keys.map(|key| super::string(&key).parse().unwrap()).collect()
    }

    /// All that it keeps, decrypted and unpacked.
    pub(crate) fn contents(&self) -> String {
        let (batches, tables): (Vec<Vec<u8>>, _) = match self {
            Self::Folder(_) => {
                let keys = self.keys();
                let open = |path: &PathBuf| {
                    let bytes = fs::read(path).unwrap();
                    let opened =
                        keys.iter().find_map(|key| age::decrypt(key, &bytes[HEADER..]).ok());
                    [&bytes[..HEADER], opened.as_deref().unwrap_or(&bytes[HEADER..])].concat()
                };
                (self.files().iter().map(open).collect(), String::new())
            }
            Self::Server(server) => {
                let bodies =
                    server.sql("ops", "SELECT encode(body, 'hex') FROM loci.batches").unwrap();
                let bytes = |hex: &str| {
                    (0..hex.len())
                        .step_by(2)
                        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
                        .collect()
                };
                let tables = "SELECT convert_from(record, 'UTF8') FROM loci.records UNION ALL SELECT d::text FROM loci.drawers d
                              UNION ALL SELECT terms::text FROM loci.words UNION ALL SELECT term FROM loci.vocabulary
                              UNION ALL SELECT w::text FROM loci.wings w";
                (bodies.lines().map(bytes).collect(), server.sql("ops", tables).unwrap())
            }
        };
        let unpacked = batches.iter().map(|batch| zstd::decode_all(&batch[HEADER..]).unwrap());
        unpacked.map(|json| String::from_utf8(json).unwrap() + "\n").collect::<String>() + &tables
    }
}

impl Home {
    /// With the remote `hub`.
    #[track_caller]
    pub(crate) fn sync(&self) -> Value {
        self.json(&["sync", "hub", "--no-embed"])["synced"][0].take()
    }

    /// Until the worker, which syncs last and without its lock, has tried to.
    pub(crate) fn await_sync(&self) {
        self.settle();
        let has_tried = || {
            let remote = self.json(&["remote", "list"])["remotes"][0].take();
            !remote["fault"].is_null() || (!remote["synced_at"].is_null() && remote["unsent"] == 0)
        };
        assert!((0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            has_tried()
        }));
    }

    /// All that a person can see of it, a thing to a line, less what only says how it got here.
    pub(crate) fn picture(&self) -> Vec<String> {
        let mut things = self.drawers();
        let mut list = |args: &[&str], field: &str| {
            let found =
                self.json(args)[field].as_array().unwrap_or_else(|| panic!("{args:?}")).clone();
            things.extend(found.iter().map(|thing| serde_json::json!({ "of": args, "it": thing })));
            found
        };
        let threads = list(&["threads"], "threads");
        list(&["kg", "timeline", "--limit", "1000"], "facts");
        list(&["kg", "timeline", "--limit", "1000", "--known-at", "2025-06-15T11:30:00Z"], "facts");
        list(&["tunnel", "list"], "tunnels");
        for id in super::column(&threads.into(), "id") {
            let order =
                super::column(&self.json(&["timeline", &id, "--around", "500"])["drawers"], "id");
            things.push(serde_json::json!({ "thread": id, "order": order }));
        }
        things.iter_mut().for_each(drop_local);
        super::sorted(things.iter().map(Value::to_string).collect())
    }
}

fn drop_local(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| {
                !["filed_at", "source", "folder", "teammate"].contains(&name.as_str())
            });
            fields.values_mut().for_each(drop_local);
        }
        Value::Array(values) => values.iter_mut().for_each(drop_local),
        _ => {}
    }
}
