//! Finding a host that will do, and a way to it, in the order in which libpq tries them.

use std::time::Duration;

use loci_core::{Error, Result, id};
use tokio_postgres::config::{ChannelBinding, SslMode as Tls, SslNegotiation};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};

use super::fault::Fault;
use super::server::{Host, Server, SslMode};
use super::settings::Settings;
use super::tls;

/// Each value of `target_session_attrs`, with what a server must satisfy, in the order of preference.
const TARGETS: &[(&str, &[&str])] = &[
    ("any", &[""]),
    ("read-write", &["NOT current_setting('transaction_read_only')::boolean"]),
    ("read-only", &["current_setting('transaction_read_only')::boolean"]),
    ("primary", &["NOT pg_catalog.pg_is_in_recovery()"]),
    ("standby", &["pg_catalog.pg_is_in_recovery()"]),
    ("prefer-standby", &["pg_catalog.pg_is_in_recovery()", ""]),
];

/// Each host gets `patience`, unless the settings say otherwise.
pub(super) async fn connect(server: &Server, patience: Duration) -> Result<Client, Fault> {
    let (settings, mut hosts) = (&server.settings, Vec::from_iter(&server.hosts));
    let config = config(server)?;
    let patience = seconds(settings, "connect_timeout")?.unwrap_or(patience);
    if settings.choice("load_balance_hosts", &[("disable", false), ("random", true)])? == Some(true)
    {
        hosts.sort_by_cached_key(|_| id::random());
    }
    let unfit = || {
        Error::remote(format!(
            "{server} is not what target_session_attrs asks for; name a host that is"
        ))
        .into()
    };
    let mut last = None;
    for condition in settings.choice("target_session_attrs", TARGETS)?.unwrap_or(&[""]) {
        for host in &hosts {
            let attempt = async {
                let client = reach(server, host, config.clone()).await?;
                let fits = condition.is_empty()
                    || client
                        .query_typed_one(&format!("SELECT {condition}"), &[])
                        .await?
                        .try_get(0)?;
                Ok::<_, Fault>(fits.then_some(client))
            };
            match tokio::time::timeout(patience, attempt)
                .await
                .unwrap_or(Err(Fault::Silence(patience)))
            {
                Ok(Some(client)) => return Ok(client),
                Ok(None) => last = Some(unfit()),
                Err(fault) if is_away(&fault) => last = Some(fault),
                Err(fault) => return Err(fault),
            }
        }
    }
    Err(last.unwrap_or_else(unfit))
}

/// Only then is the next host tried. One that turns the user away has the last word.
fn is_away(fault: &Fault) -> bool {
    // The client keeps the kinds of its own errors private.
    let is_unreachable = matches!(fault, Fault::Postgres(error) if error.to_string().starts_with("error connecting"));
    is_unreachable || fault.is(&SqlState::CANNOT_CONNECT_NOW) || matches!(fault, Fault::Silence(_))
}

async fn reach(server: &Server, host: &Host, mut config: Config) -> Result<Client, Fault> {
    config.host(host.socket().map_or_else(|| host.name(), str::to_owned)).port(host.port);
    host.address.into_iter().for_each(|address| _ = config.hostaddr(address));
    let (password, mode) = (server.password(host), server.ssl_mode_for(host));
    password.iter().flatten().for_each(|password| _ = config.password(password));
    let ways: &[Tls] = match mode {
        SslMode::Disable => &[Tls::Disable],
        SslMode::Allow => &[Tls::Disable, Tls::Require],
        SslMode::Prefer => &[Tls::Prefer, Tls::Disable],
        _ => &[Tls::Require],
    };
    if mode < SslMode::Require && config.get_ssl_negotiation() == SslNegotiation::Direct {
        return Err(Error::invalid("sslnegotiation=direct needs TLS; add sslmode=require").into());
    }
    let mut outcome = by_way(server, mode, config.ssl_mode(ways[0])).await;
    if let (Err(fault), Some(way)) = (&outcome, ways.get(1))
        && !is_away(fault)
    {
        // What went wrong the way that was asked for tells more.
        outcome = by_way(server, mode, config.ssl_mode(*way)).await.or(outcome);
    }
    outcome.map_err(|fault| password.err().filter(|_| !is_away(&fault)).map_or(fault, Fault::Other))
}

async fn by_way(server: &Server, mode: SslMode, config: &Config) -> Result<Client, Fault> {
    let mode = if config.get_ssl_mode() == Tls::Disable { SslMode::Disable } else { mode };
    let (client, connection) = config.connect(tls::connector(server, mode)?).await?;
    if let Some(encoding) = connection.parameter("server_encoding").filter(|it| *it != "UTF8") {
        return Err(Error::remote(format!(
            "{server} is encoded as {encoding}, which cannot hold every text; make a database with `createdb --encoding UTF8 --template template0`"
        ))
        .into());
    }
    tokio::spawn(connection);
    Ok(client)
}

/// None for 0 too, which leaves it to the default.
fn seconds(settings: &Settings, name: &str) -> Result<Option<Duration>> {
    Ok(settings
        .number::<i64>(name)?
        .filter(|it| *it > 0)
        .map(|it| Duration::from_secs(it.unsigned_abs().min(1 << 30))))
}

/// What is the same for every host.
fn config(server: &Server) -> Result<Config> {
    let (settings, mut config) = (&server.settings, Config::new());
    // To pass over a demand for safety would be worse than to fail.
    if let Some(name) =
        ["require_auth", "requirepeer"].into_iter().find(|name| settings.get(name).is_some())
    {
        return Err(Error::invalid(format!(
            "Loci cannot honour {name}; leave it out, and use channel_binding=require or sslmode=verify-full"
        )));
    }
    settings.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
    config.user(&server.user).dbname(&server.database);
    config.application_name(
        settings
            .get("application_name")
            .or(settings.get("fallback_application_name"))
            .unwrap_or("loci"),
    );
    settings.get("options").into_iter().for_each(|options| _ = config.options(options));
    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    config.channel_binding(
        settings.choice("channel_binding", &bindings)?.unwrap_or(ChannelBinding::Prefer),
    );
    let negotiations = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
    config.ssl_negotiation(
        settings.choice("sslnegotiation", &negotiations)?.unwrap_or(SslNegotiation::Postgres),
    );
    config.keepalives(settings.number::<i64>("keepalives")? != Some(0));
    config
        .keepalives_idle(seconds(settings, "keepalives_idle")?.unwrap_or(Duration::from_secs(30)));
    seconds(settings, "keepalives_interval")?
        .into_iter()
        .for_each(|it| _ = config.keepalives_interval(it));
    settings
        .number("keepalives_count")?
        .filter(|it| *it > 0)
        .into_iter()
        .for_each(|it| _ = config.keepalives_retries(it));
    settings
        .number("tcp_user_timeout")?
        .into_iter()
        .for_each(|it| _ = config.tcp_user_timeout(Duration::from_millis(it)));
    Ok(config)
}
