//! A connection's settings, found as libpq finds them: in the address, then in the service that it
//! names, then in `PG…` variables. No error repeats a value, which may be part of a password.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use loci_core::{Error, Result, decode};
use percent_encoding::percent_decode_str;
use regex::Regex;

/// Each of libpq's settings, and the variable that stands in for it.
const KNOWN: &[(&str, &str)] = &[
    ("service", "PGSERVICE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("dbname", "PGDATABASE"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("fallback_application_name", ""),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("tcp_user_timeout", ""),
    ("keepalives", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("keepalives_count", ""),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslpassword", ""),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslsni", "PGSSLSNI"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    // These change nothing here.
    ("client_encoding", ""),
    ("sslcompression", ""),
    ("krbsrvname", ""),
    ("gsslib", ""),
    ("gssdelegation", ""),
    ("max_protocol_version", ""),
];

static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^\s*(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s'\\])(?:\\.|[^\s\\])*)|$)")
        .expect("it is valid")
});

/// It has no `Debug`, since it may hold a password.
#[derive(Clone)]
pub(super) struct Settings {
    values: HashMap<String, String>,
    /// Whether the address itself had a password.
    pub(super) spells_password: bool,
}

pub(super) fn invalid(fault: &str) -> Error {
    Error::invalid(format!(
        "the server's address {fault}; write postgres://USER@HOST:PORT/DATABASE, and put the password in PGPASSWORD or ~/.pgpass"
    ))
}

fn is_known(name: &str) -> bool {
    KNOWN.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
}

fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    ["postgres", "postgresql"]
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known))
        .then_some(rest)
}

/// Whether this is a URI of a server, or begins as `host=… dbname=…` does.
pub(crate) fn is_connection_string(text: &str) -> bool {
    after_scheme(text).is_some()
        || text.split_once('=').is_some_and(|(name, _)| is_known(name.trim()))
}

/// One of the user's files, which lie together on Windows.
pub(super) fn usual_file(in_home: &str, on_windows: &str) -> Option<PathBuf> {
    match cfg!(windows) {
        true => {
            Some(PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql").join(on_windows))
        }
        false => Some(std::env::home_dir()?.join(in_home)),
    }
}

impl Settings {
    pub(super) fn read(address: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut values =
            checked(after_scheme(address).map_or_else(|| pairs_in(address), parts_of_uri)?)?;
        let spells_password = ["password", "sslpassword"]
            .iter()
            .any(|name| values.get(*name).is_some_and(|it| !it.is_empty()));
        let service = values
            .get("service")
            .cloned()
            .or_else(|| variable("PGSERVICE"))
            .filter(|it| !it.is_empty());
        let of_service =
            service.map_or(Ok(HashMap::new()), |name| checked(service_named(&name, &variable)?))?;
        let of_variables = KNOWN.iter().filter(|(_, name)| !name.is_empty());
        let of_variables = of_variables
            .filter_map(|(setting, name)| Some(((*setting).to_owned(), variable(name)?)));
        of_service
            .into_iter()
            .chain(of_variables)
            .for_each(|(name, value)| _ = values.entry(name).or_insert(value));
        values.retain(|_, value| !value.is_empty());
        Ok(Self { values, spells_password })
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub(super) fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let number = self.get(name).map(|text| text.trim().parse()).transpose();
        number.map_err(|_| invalid(&format!("has a {name} that is no number")))
    }

    /// What the word stands for that a setting is set to.
    pub(super) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(given) = self.get(name) else { return Ok(None) };
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(given));
        found.map(|(_, value)| Some(*value)).ok_or_else(|| {
            let words = Vec::from_iter(choices.iter().map(|(word, _)| *word)).join(", ");
            Error::invalid(format!("{name} is not one of {words}; Loci can use no other"))
        })
    }

    /// The file that a setting names, or else the usual one in `~/.postgresql`.
    pub(super) fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        self.get(name)
            .map(PathBuf::from)
            .or_else(|| usual_file(&format!(".postgresql/{usual}"), usual))
    }
}

/// The last value of each, with the older spellings of `sslmode`.
fn checked(pairs: Vec<(String, String)>) -> Result<HashMap<String, String>> {
    let check = |(name, value): (String, String)| match (&*name.to_lowercase(), &*value) {
        ("ssl", "true") | ("requiressl", "1") => Ok(("sslmode".to_owned(), "require".to_owned())),
        ("requiressl", _) => Ok(("sslmode".to_owned(), "prefer".to_owned())),
        (name, _) if is_known(name) => Ok((name.to_owned(), value)),
        _ => Err(invalid("has a setting that libpq lacks, or one for OAuth or replication")),
    };
    pairs.into_iter().map(check).collect()
}

fn pairs_in(mut text: &str) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    while !text.trim().is_empty() {
        let found = PAIR
            .captures(text)
            .ok_or_else(|| invalid("has a word without a value, or an open quote"))?;
        let mut chars = found.get(2).or(found.get(3)).map_or("", |it| it.as_str()).chars();
        let unescaped = std::iter::from_fn(|| {
            chars.next().and_then(|next| if next == '\\' { chars.next() } else { Some(next) })
        });
        pairs.push((found[1].to_owned(), unescaped.collect()));
        text = &text[found[0].len()..];
    }
    Ok(pairs)
}

/// It is no URL to the letter: it may have several hosts or none, and a password may have an `@`.
fn parts_of_uri(rest: &str) -> Result<Vec<(String, String)>> {
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (credentials, places) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = places
        .split(',')
        .map(|place| {
            place.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((place, ""))
        })
        .map(|(host, port)| (host.trim_start_matches('[').trim_end_matches(']'), port))
        .unzip();
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    // What looks like a host or a database would be part of a password. Some providers' users have an `@`.
    let is_cut_password = credentials.is_empty()
        && places.contains(':')
        && query.contains('@')
        && database.is_empty();
    if database.contains('@') || is_cut_password {
        return Err(invalid("has a sign in its password that must be percent-encoded"));
    }
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", database),
    ];
    let decoded = |(name, value): (&str, &str)| {
        let value = percent_decode_str(value).decode_utf8().map_err(|_| invalid("is not UTF-8"))?;
        Ok((name.to_owned(), value.into_owned()))
    };
    parts.into_iter().filter(|(_, value)| !value.is_empty()).chain(pairs).map(decoded).collect()
}

/// From the user's service file, or else the system's. Within one, the first value counts.
fn service_named(
    name: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Vec<(String, String)>> {
    let own = variable("PGSERVICEFILE")
        .map(PathBuf::from)
        .or_else(|| usual_file(".pg_service.conf", ".pg_service.conf"));
    let folders = variable("PGSYSCONFDIR").map_or_else(
        || vec!["/etc/postgresql-common".to_owned(), "/etc".to_owned()],
        |it| vec![it],
    );
    for file in
        own.into_iter().chain(folders.iter().map(|it| PathBuf::from(it).join("pg_service.conf")))
    {
        let bytes = std::fs::read(&file).unwrap_or_default();
        let (text, heading) = (decode(&bytes).unwrap_or_default(), format!("[{name}]"));
        let mut lines =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        if lines.any(|line| line.starts_with(&heading)) {
            let pair = |line: &str| {
                line.split_once('=')
                    .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
            };
            let pairs: Option<Vec<_>> =
                lines.take_while(|line| !line.starts_with('[')).map(pair).collect();
            let fault = || {
                Error::invalid(format!(
                    "{} has a line under {heading} that is not NAME=VALUE; mend it",
                    file.display()
                ))
            };
            return Ok(pairs.ok_or_else(fault)?.into_iter().rev().collect());
        }
    }
    Err(Error::invalid(
        "no service file has the service that is named; add it to ~/.pg_service.conf",
    ))
}
