//! Where a server is, and who connects to it.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use loci_core::{Error, Result, decode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::settings::{Settings, invalid, usual_file};

const PORT: u16 = 5432;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Where libpq's builds look for a server when no host is named.
const SOCKETS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// How much is asked of TLS, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const SSL_MODES: &[(&str, SslMode)] = &[
    ("disable", SslMode::Disable),
    ("allow", SslMode::Allow),
    ("prefer", SslMode::Prefer),
    ("require", SslMode::Require),
    ("verify-ca", SslMode::VerifyCa),
    ("verify-full", SslMode::VerifyFull),
];

/// It has no `Debug`, and prints without its password.
#[derive(Clone)]
pub struct Server {
    /// Tried in turn.
    pub(super) hosts: Vec<Host>,
    pub user: String,
    pub(super) database: String,
    /// None if nothing states it.
    pub(super) ssl_mode: Option<SslMode>,
    pub(super) settings: Settings,
}

#[derive(Clone)]
pub(super) struct Host {
    /// A folder, for a Unix socket.
    name: Option<String>,
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

impl Host {
    pub(super) fn name(&self) -> String {
        self.name
            .clone()
            .or(self.address.map(|it| it.to_string()))
            .unwrap_or_else(|| "localhost".to_owned())
    }

    pub(super) fn socket(&self) -> Option<&str> {
        let has_socket =
            |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{}", self.port)).exists();
        match &self.name {
            _ if self.address.is_some() || cfg!(not(unix)) => None,
            Some(name) => name.starts_with('/').then_some(name),
            None => SOCKETS.into_iter().find(has_socket),
        }
    }

    fn is_this_machine(&self) -> bool {
        let name = self.name();
        let address = self.address.or(name.parse().ok());
        address.map_or(name.eq_ignore_ascii_case("localhost"), |it| it.is_loopback())
    }
}

impl Server {
    pub fn parse(address: &str) -> Result<Self> {
        Self::with(Settings::read(address, |name| std::env::var(name).ok())?)
    }

    fn with(settings: Settings) -> Result<Self> {
        let user = settings.get("user").map(str::to_owned).or_else(|| whoami::username().ok());
        let user = user.ok_or_else(|| invalid("names no user"))?;
        let ssl_mode = settings.choice("sslmode", SSL_MODES)?;
        let is_systems = settings.get("sslrootcert") == Some("system");
        if is_systems && ssl_mode.is_some_and(|mode| mode < SslMode::VerifyFull) {
            return Err(Error::invalid(
                "sslrootcert=system proves nothing unless the name is checked too; use sslmode=verify-full",
            ));
        }
        Ok(Self {
            hosts: hosts(&settings)?,
            database: settings.get("dbname").unwrap_or(&user).to_owned(),
            ssl_mode: ssl_mode.or(is_systems.then_some(SslMode::VerifyFull)),
            user,
            settings,
        })
    }

    pub fn spells_password(&self) -> bool {
        self.settings.spells_password
    }

    pub(super) fn ssl_mode_for(&self, host: &Host) -> SslMode {
        match self.ssl_mode {
            _ if host.socket().is_some() => SslMode::Disable,
            Some(stated) => stated,
            None if host.is_this_machine() => SslMode::Prefer,
            // Unlike psql, it will not send a memory over a network to whoever answers.
            None => SslMode::VerifyFull,
        }
    }

    /// Fails if the password file has it, and is passed over because others can read that.
    pub(super) fn password(&self, host: &Host) -> Result<Option<String>> {
        let given = self.settings.get("password").map(str::to_owned);
        let file = self
            .settings
            .get("passfile")
            .map(PathBuf::from)
            .or_else(|| usual_file(".pgpass", "pgpass.conf"));
        let Some((bytes, file)) = file
            .filter(|_| given.is_none())
            .and_then(|file| Some((std::fs::read(&file).ok()?, file)))
        else {
            return Ok(given);
        };
        let password = self.password_in(&decode(&bytes).unwrap_or_default(), host);
        password.map(|password| ensure_private(&file, 0).map(|()| password)).transpose()
    }

    /// From the first line `HOST:PORT:DATABASE:USER:PASSWORD` that fits.
    fn password_in(&self, file: &str, host: &Host) -> Option<String> {
        let name = host.name();
        let is_usual_socket = SOCKETS.contains(&name.as_str());
        let wanted = [&name, &host.port.to_string(), &self.database, &self.user];
        file.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
            let (mut fields, mut chars) = (vec![String::new()], line.chars());
            while let Some(next) = chars.next() {
                match next {
                    ':' => fields.push(String::new()),
                    '\\' => fields.last_mut()?.extend(chars.next()),
                    other => fields.last_mut()?.push(other),
                }
            }
            if is_usual_socket && fields[0] == "localhost" {
                fields[0].clone_from(&name);
            }
            let fits =
                fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
            fields.into_iter().nth(4).filter(|_| fits)
        })
    }
}

/// `for_root` are the permissions that others may have all the same, if root owns the file.
pub(super) fn ensure_private(file: &Path, for_root: u32) -> Result<()> {
    #[cfg(unix)]
    let is_open = file.metadata().is_ok_and(|it| {
        use std::os::unix::fs::MetadataExt;
        it.mode() & 0o077 & !(if it.uid() == 0 { for_root } else { 0 }) != 0
    });
    #[cfg(not(unix))]
    let (is_open, _) = (false, for_root);
    if is_open {
        Err(Error::remote(format!("others can read {0}; run `chmod 600 {0}`", file.display())))
    } else {
        Ok(())
    }
}

fn hosts(settings: &Settings) -> Result<Vec<Host>> {
    let [names, addresses, ports] = ["host", "hostaddr", "port"]
        .map(|name| Vec::from_iter(settings.get(name).into_iter().flat_map(|it| it.split(','))));
    let count = names.len().max(addresses.len()).max(1);
    if ![0, count].contains(&names.len())
        || ![0, count].contains(&addresses.len())
        || ![0, 1, count].contains(&ports.len())
    {
        return Err(invalid("has lists of hosts and ports that differ in length"));
    }
    let host = |at: usize| {
        let [name, address, port] =
            [names.get(at), addresses.get(at), ports.get(at).or(ports.first())]
                .map(|it| it.map(|it| it.trim()).filter(|it| !it.is_empty()));
        Ok(Host {
            name: name.map(str::to_owned),
            address: address
                .map(str::parse)
                .transpose()
                .map_err(|_| invalid("has a hostaddr that is no IP address"))?,
            port: port
                .map_or(Ok(PORT), str::parse)
                .map_err(|_| invalid("has a port that is no number"))?,
        })
    };
    (0..count).map(host).collect()
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |host: &Host| match host.name() {
            name if name.contains(':') => format!("[{name}]:{}", host.port),
            name => format!("{}:{}", utf8_percent_encode(&name, ESCAPED), host.port),
        };
        let [user, database] =
            [&self.user, &self.database].map(|part| utf8_percent_encode(part, ESCAPED));
        write!(
            f,
            "postgres://{user}@{}/{database}",
            Vec::from_iter(self.hosts.iter().map(place)).join(",")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(address: &str) -> Result<Server> {
        Server::with(Settings::read(address, |name| (name == "PGUSER").then(|| "ops".to_owned()))?)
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
            (
                r"host=a,b port = 1,2 password='it\'s so' dbname=x\ y",
                "postgres://ops@a:1,b:2/x%20y",
                Some("it's so"),
            ),
        ] {
            let server = parse(address).unwrap();
            assert_eq!(
                (server.to_string().as_str(), server.settings.get("password")),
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
        let mode = |address| parse(address).map(|it| it.ssl_mode_for(&it.hosts[0])).unwrap();
        assert_eq!(mode("postgres://db.test/team"), SslMode::VerifyFull);
        assert_eq!(mode("host=localhost hostaddr=192.0.2.1"), SslMode::VerifyFull);
        assert_eq!(mode("postgres://127.0.0.1/team"), SslMode::Prefer);
        assert_eq!(mode("postgres://db.test/team?sslmode=Require"), SslMode::Require);
    }

    #[test]
    fn the_password_file_gives_its_first_line_that_fits() {
        let file =
            "# note\r\ndb.test:5432:other:*:no\r\n*:*:team:kim:a\\:b\\\\c\r\n*:*:*:*:late\r\n";
        let server = parse("postgres://kim@db.test/team").unwrap();
        assert_eq!(server.password_in(file, &server.hosts[0]).as_deref(), Some("a:b\\c"));
    }
}
