//! Where a server is and who connects, read as `psql` reads it: from the address, then from `PG…`
//! variables, and for the password then from the password file. No error repeats the address.

use std::collections::HashMap;
use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use loci_core::{Error, Result, decode, word_enum};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const PORT: u16 = 5432;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Each setting, and the variable that stands in for it.
const SETTINGS: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("dbname", "PGDATABASE"),
    ("password", "PGPASSWORD"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
];

word_enum! {
    /// How much is asked of TLS, from least to most.
    pub(super) enum SslMode {
        Disable = "disable",
        Allow = "allow",
        Prefer = "prefer",
        Require = "require",
        VerifyCa = "verify-ca",
        VerifyFull = "verify-full",
    }
}

/// It has no `Debug`, and prints without its password.
#[derive(Clone)]
pub struct Server {
    /// A folder, for a Unix socket.
    pub host: String,
    pub port: u16,
    pub user: String,
    pub database: String,
    pub(super) ssl_mode: SslMode,
    pub(super) root_certificates: Option<PathBuf>,
    pub(super) connect_seconds: Option<u64>,
    pub(super) binds_channel: bool,
    password: Option<String>,
    /// Whether the address itself had the password.
    pub spells_password: bool,
}

fn invalid(fault: &str) -> Error {
    Error::invalid(format!(
        "the server's address {fault}; write postgres://USER@HOST:PORT/DATABASE, and put the password in PGPASSWORD or ~/.pgpass"
    ))
}

impl Server {
    pub fn parse(address: &str) -> Result<Self> {
        Self::parse_with(address, |name| std::env::var(name).ok())
    }

    fn parse_with(address: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut given = settings_in(address)?;
        let spells_password = given.contains_key("password");
        for (setting, name) in SETTINGS {
            if let Some(value) = variable(name).filter(|value| !value.is_empty()) {
                given.entry((*setting).to_owned()).or_insert(value);
            }
        }
        let host = given.remove("host").unwrap_or_else(|| "localhost".to_owned());
        let user =
            given.remove("user").or_else(|| variable("USER")).or_else(|| variable("USERNAME"));
        let user = user.ok_or_else(|| invalid("names no user"))?;
        let is_local = host.starts_with('/')
            || host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let ssl_mode = given.remove("sslmode").map(|mode| mode.parse()).transpose();
        let ssl_mode = ssl_mode.map_err(|_| {
            Error::invalid(format!("sslmode is not one of {}", SslMode::WORDS.join(", ")))
        })?;
        let port = given.remove("port").map(|port| port.parse()).transpose();
        Ok(Self {
            port: port.map_err(|_| invalid("has a port that is no number"))?.unwrap_or(PORT),
            database: given.remove("dbname").unwrap_or_else(|| user.clone()),
            // Unlike psql, it will not send a memory over a network to whoever answers.
            ssl_mode: ssl_mode.unwrap_or(if is_local {
                SslMode::Prefer
            } else {
                SslMode::VerifyFull
            }),
            root_certificates: given
                .remove("sslrootcert")
                .filter(|path| path != "system")
                .map(PathBuf::from),
            connect_seconds: given
                .remove("connect_timeout")
                .and_then(|seconds| seconds.parse().ok()),
            binds_channel: given.remove("channel_binding").is_some_and(|mode| mode == "require"),
            password: given.remove("password"),
            spells_password,
            host,
            user,
        })
    }

    pub(super) fn password(&self) -> Result<Option<String>> {
        let usual = if cfg!(windows) {
            std::env::var_os("APPDATA")
                .map(|data| PathBuf::from(data).join("postgresql/pgpass.conf"))
        } else {
            std::env::home_dir().map(|home| home.join(".pgpass"))
        };
        let file = std::env::var_os("PGPASSFILE").map(PathBuf::from).or(usual);
        let Some((bytes, file)) = file
            .filter(|_| self.password.is_none())
            .and_then(|file| Some((std::fs::read(&file).ok()?, file)))
        else {
            return Ok(self.password.clone());
        };
        let password = self.password_in(&decode(&bytes).unwrap_or_default());
        #[cfg(unix)]
        if password.is_some()
            && file
                .metadata()
                .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0)
        {
            return Err(Error::remote(format!(
                "others can read {0}; run `chmod 600 {0}`",
                file.display()
            )));
        }
        Ok(password)
    }

    /// From the first line `HOST:PORT:DATABASE:USER:PASSWORD` that fits.
    fn password_in(&self, file: &str) -> Option<String> {
        let host = if self.host.starts_with('/') { "localhost" } else { &self.host };
        let wanted = [host, &self.port.to_string(), &self.database, &self.user];
        file.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
            let (mut fields, mut chars) = (vec![String::new()], line.chars());
            while let Some(next) = chars.next() {
                match next {
                    ':' => fields.push(String::new()),
                    '\\' => fields.last_mut()?.extend(chars.next()),
                    other => fields.last_mut()?.push(other),
                }
            }
            let fits =
                fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
            fields.into_iter().nth(4).filter(|_| fits)
        })
    }
}

/// An address is no URL to the letter: it may have a user and no host, and a password may have an `@`.
fn settings_in(address: &str) -> Result<HashMap<String, String>> {
    let rest = address.split_once("://").map_or("", |(_, rest)| rest);
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (credentials, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    // What looks like a host or a database would be part of a password.
    if database.contains('@')
        || (query.contains('@') && credentials.is_empty() && place.contains(':'))
    {
        return Err(invalid("has a sign in its password that must be percent-encoded"));
    }
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (host, port) =
        place.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((place, ""));
    let host = host.trim_start_matches('[').trim_end_matches(']');
    let parts = [
        ("user", user),
        ("password", password),
        ("host", host),
        ("port", port),
        ("dbname", database),
    ];
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let mut settings = HashMap::new();
    for (name, value) in
        parts.into_iter().chain(pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))))
    {
        let name = name.to_lowercase();
        if SETTINGS.iter().all(|(known, _)| *known != name) {
            let known: Vec<_> = SETTINGS.iter().map(|(known, _)| *known).collect();
            return Err(invalid(&format!("has a setting other than {}", known.join(", "))));
        }
        let value = percent_decode_str(value).decode_utf8().map_err(|_| invalid("is not UTF-8"))?;
        settings.extend((!value.is_empty()).then(|| (name, value.into_owned())));
    }
    Ok(settings)
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [user, host, database] =
            [&self.user, &self.host, &self.database].map(|part| utf8_percent_encode(part, ESCAPED));
        let host =
            if self.host.contains(':') { format!("[{}]", self.host) } else { host.to_string() };
        write!(f, "postgres://{user}@{host}:{}/{database}", self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(address: &str) -> Result<Server> {
        Server::parse_with(address, |name| (name == "PGUSER").then(|| "ops".to_owned()))
    }

    #[test]
    fn an_address_prints_without_its_password() {
        for (address, shown, password) in [
            (
                "postgres://kim:p@ss%2F@db.test/team",
                "postgres://kim@db.test:5432/team",
                Some("p@ss/"),
            ),
            ("POSTGRESQL://[::1]:6543?password=x", "postgres://ops@[::1]:6543/ops", Some("x")),
            ("postgres://kim@/team?host=/run/pg", "postgres://kim@%2Frun%2Fpg:5432/team", None),
        ] {
            let server = parse(address).unwrap();
            assert_eq!(
                (server.to_string().as_str(), server.password.as_deref()),
                (shown, password)
            );
            assert_eq!(parse(shown).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn no_error_has_any_of_a_password() {
        for password in ["12/plover", "plover/1", "12?plover", "12?user=plover"] {
            let error = parse(&format!("postgres://kim:{password}@db.test/team")).err().unwrap();
            assert!(!error.to_string().contains("plover"), "{error}");
        }
    }

    #[test]
    fn only_a_server_on_this_machine_goes_unverified() {
        let mode = |address| parse(address).unwrap().ssl_mode;
        assert_eq!(mode("postgres://db.test/team"), SslMode::VerifyFull);
        assert_eq!(mode("postgres://127.0.0.1/team"), SslMode::Prefer);
        assert_eq!(mode("postgres://db.test/team?sslmode=Require"), SslMode::Require);
    }

    #[test]
    fn the_password_file_gives_its_first_line_that_fits() {
        let file =
            "# note\r\ndb.test:5432:other:*:no\r\n*:*:team:kim:a\\:b\\\\c\r\n*:*:*:*:late\r\n";
        let server = parse("postgres://kim@db.test/team").unwrap();
        assert_eq!(server.password_in(file).as_deref(), Some("a:b\\c"));
    }
}
