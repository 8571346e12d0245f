//! The remotes that a palace has names for, or has synced with.

use std::path::Path;

use loci_core::{
    Error, Reach, Remote, Result, Scope, Standpoint, Teller, Time, checked_name, join, label,
    no_such,
};
use loci_sources::git;
use loci_store::{Folder, Ledger, LedgerState, Store, ledger};
use loci_sync::{Address, Grant, Keys, Members, Reader, Server, Session, Timeouts, count_unsent};
use serde::Serialize;

use crate::config::Config;
use crate::context::part;

/// Between syncs during a conversation, and at most between those that fail.
const PAUSE_MINUTES: i64 = 5;
const LONGEST_PAUSE_MINUTES: i64 = 60;

/// The remotes that are set to `auto`, each with how it has fared.
pub(crate) fn automatic(store: &Store, folder: &Folder) -> Result<Vec<(String, LedgerState)>> {
    let ledgers = ledger::all(store)?;
    let with_state = |(name, remote): (String, Remote)| {
        let address = Address::parse(&remote.address, folder.path()).map(|it| it.to_string()).ok();
        let ledger = ledgers.iter().find(|(known, _)| Some(known) == address.as_ref());
        (name, ledger.map(|(_, it)| it.state.clone()).unwrap_or_default())
    };
    Ok(Config::read(folder)?
        .remotes
        .into_iter()
        .filter(|(_, it)| it.auto)
        .map(with_state)
        .collect())
}

/// A remote that the user has asked for.
pub(crate) struct Resolved {
    /// Its name, or else its address.
    pub(super) name: String,
    pub(super) address: Address,
    pub(super) remote: Remote,
}

pub(crate) struct NamedServer {
    /// The remote's name, or else its address.
    pub(crate) name: String,
    pub(crate) server: Server,
    pub(crate) standpoint: Standpoint,
}

fn ask_on<T>(
    kept: Option<Reader>,
    server: &Server,
    question: impl Fn(&Reader) -> Result<T>,
) -> Result<(Reader, T)> {
    match kept.map(|reader| (question(&reader), reader)) {
        Some((answer, reader)) if answer.is_ok() || !reader.is_closed() => Ok((reader, answer?)),
        _ => {
            let reader = Reader::open(server)?;
            question(&reader).map(|answer| (reader, answer))
        }
    }
}

/// How far behind a remote is, as far as can be told without asking it.
#[derive(Debug, Clone, Serialize)]
pub struct RemoteStatus {
    /// None for one that has been synced with, but not named.
    pub name: Option<String>,
    /// Its settings. One without a name has the wings that it has been sent.
    #[serde(flatten)]
    pub remote: Remote,
    /// When a sync last ran to its end.
    pub synced_at: Option<Time>,
    /// Changes that it is to get, and has not got.
    pub unsent: u64,
    /// Why the last sync failed, or left something undone.
    pub fault: Option<String>,
}

part! {
    /// The folders and servers that a palace syncs with.
    Remotes
}

impl Remotes<'_> {
    /// Who the user is to others. A login names them, but too many share one to tell them apart.
    pub(crate) fn user(&self, login: Option<String>) -> Result<Teller> {
        let [name, mail] =
            match Config::read(&self.folder)?.name.filter(|name| !name.trim().is_empty()) {
                Some(name) => [Some(name.clone()), Some(name)],
                None => self.git_user.get_or_init(git::user).clone(),
            };
        let name = name.or(login).or_else(|| whoami::username().ok());
        Ok(Teller::user(
            name.as_deref().unwrap_or(Teller::UNKNOWN),
            mail.as_deref().filter(|it| !it.is_empty()),
        ))
    }

    pub(crate) fn standpoint(&self, address: &Address, is_own: bool) -> Result<Standpoint> {
        let role =
            if let Address::Postgres(server) = address { Some(server.user.clone()) } else { None };
        Ok(Standpoint { user: self.user(role)?, is_own })
    }

    pub(crate) fn server(&self, remote: &str) -> Result<NamedServer> {
        let resolved = self.resolve(remote)?;
        let standpoint = self.standpoint(&resolved.address, resolved.remote.own)?;
        match resolved {
            Resolved { name, address: Address::Postgres(server), .. } => {
                Ok(NamedServer { name, server, standpoint })
            }
            Resolved { name, .. } => Err(Error::invalid(format!(
                "{name} is a folder, which cannot be searched; `loci sync` copies what it has into this palace"
            ))),
        }
    }

    /// On the connection that it has kept, unless that has been closed since.
    pub(crate) fn ask<T>(
        &self,
        server: &Server,
        question: impl Fn(&Reader) -> Result<T>,
    ) -> Result<T> {
        let kept = self.readers.borrow_mut().remove(&server.to_string());
        self.keep(server, ask_on(kept, server, question))
    }

    /// The same of several at once, so that those which are down cost one wait between them.
    pub(crate) fn ask_all<T: Send>(
        &self,
        servers: &[NamedServer],
        question: impl Fn(&Reader) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let question = &question;
        std::thread::scope(|scope| {
            let asked = Vec::from_iter(servers.iter().map(|NamedServer { server, .. }| {
                let kept = self.readers.borrow_mut().remove(&server.to_string());
                (server, scope.spawn(move || ask_on(kept, server, question)))
            }));
            asked.into_iter().map(|(server, answer)| self.keep(server, join(answer))).collect()
        })
    }

    fn keep<T>(&self, server: &Server, answer: Result<(Reader, T)>) -> Result<T> {
        let (reader, answer) = answer?;
        self.readers.borrow_mut().insert(server.to_string(), reader);
        Ok(answer)
    }

    /// Each with its address, unless that is faulty.
    pub(crate) fn named(&self) -> Result<Vec<(String, Remote, Result<Address>)>> {
        let located = |(name, remote): (String, Remote)| {
            let address = Address::parse(&remote.address, self.folder.path());
            (name, remote, address)
        };
        Ok(Config::read(&self.folder)?.remotes.into_iter().map(located).collect())
    }

    /// By its name or its address. One that has no name receives nothing.
    pub(crate) fn resolve(&self, text: &str) -> Result<Resolved> {
        let mut named = self.named()?;
        if let Some(at) = named.iter().position(|(name, ..)| label(name) == label(text)) {
            let (name, remote, address) = named.swap_remove(at);
            return Ok(Resolved { name, address: address?, remote });
        }
        let address = Address::parse(text, Path::new(""))?;
        // A mistyped name must not become a folder.
        if let Address::Folder(path) = &address
            && !text.contains(['/', '\\'])
            && !path.exists()
        {
            let names: Vec<String> = named.into_iter().map(|(name, ..)| name).collect();
            return Err(Error::not_found(format!(
                "{} `loci remote list` lists them; to sync with a new folder, write ./{text}",
                no_such("remote", text, &names)
            )));
        }
        let shown = address.to_string();
        let same = named
            .into_iter()
            .find(|(.., own)| own.as_ref().is_ok_and(|own| own.to_string() == shown));
        let (name, remote) = same.map_or_else(
            || (shown.clone(), Remote::new(shown)),
            |(name, remote, _)| (name, remote),
        );
        Ok(Resolved { name, address, remote })
    }

    /// Every remote, the named ones first, and how far behind each is. It asks none of them.
    pub fn list(&self) -> Result<Vec<RemoteStatus>> {
        let (_moment, mut ledgers, mut statuses) =
            (self.store.snapshot()?, ledger::all(&self.store)?, Vec::new());
        let status_of = |name, remote: Remote, ledger: Option<Ledger>| -> Result<RemoteStatus> {
            let unsent = count_unsent(&self.store, ledger.as_ref(), &remote)?;
            let state = ledger.map(|ledger| ledger.state).unwrap_or_default();
            Ok(RemoteStatus {
                name,
                remote,
                synced_at: state.synced_at,
                unsent,
                fault: state.fault,
            })
        };
        for (name, remote, address) in self.named()? {
            let shown = address.as_ref().map(Address::to_string).unwrap_or_default();
            let ledger = ledgers
                .iter()
                .position(|(known, _)| *known == shown)
                .map(|at| ledgers.remove(at).1);
            let status = status_of(Some(name), Remote { address: shown, ..remote }, ledger)?;
            statuses.push(RemoteStatus {
                fault: address.err().map(|fault| fault.to_string()).or(status.fault),
                ..status
            });
        }
        for (address, ledger) in ledgers {
            statuses.push(status_of(None, ledger.state.as_remote(address), Some(ledger))?);
        }
        Ok(statuses)
    }

    /// The remotes that others may read, each with what it may receive.
    pub(crate) fn audiences(&self) -> Result<Vec<(String, Scope)>> {
        let shared = self.list()?.into_iter().filter(|status| !status.remote.own);
        let audience = |RemoteStatus { name, remote, .. }| {
            (name.unwrap_or_else(|| remote.address.clone()), remote.scope())
        };
        Ok(shared.map(audience).collect())
    }

    /// The names of the automatic remotes that should be synced with now. One that fails is tried ever more seldom.
    pub(crate) fn due(&self, is_urgent: bool) -> Result<Vec<String>> {
        let is_due = |state: &LedgerState| {
            let back_off = state
                .failures
                .checked_sub(1)
                .map_or(0, |earlier| (1 << earlier.min(6)).min(LONGEST_PAUSE_MINUTES));
            let pause = back_off.max(if is_urgent { 0 } else { PAUSE_MINUTES }) * 60_000;
            state
                .tried_at
                .is_none_or(|at| !(0..pause).contains(&(self.store.now().millis() - at.millis())))
        };
        Ok(automatic(&self.store, &self.folder)?
            .into_iter()
            .filter(|(_, state)| is_due(state))
            .map(|(name, _)| name)
            .collect())
    }

    /// Lets `work` at the members of a folder.
    pub fn members<T>(&self, remote: &str, work: impl FnOnce(Members) -> Result<T>) -> Result<T> {
        match self.resolve(remote)? {
            Resolved { address: Address::Folder(folder), .. } => {
                work(Members { palace: &self.folder, folder: &folder })
            }
            Resolved { name, .. } => Err(Error::invalid(format!(
                "{name} is a server, which reads what it is sent and has no key; `loci remote grant` gives access there"
            ))),
        }
    }

    /// All are the servers that have names, or else those that it has synced with.
    pub fn servers(&self, reach: &Reach) -> Result<Vec<String>> {
        match reach {
            Reach::None => return Ok(Vec::new()),
            Reach::One(remote) => return Ok(vec![remote.clone()]),
            Reach::All => {}
        }
        let named = self.named()?.into_iter();
        let mut servers: Vec<String> = named
            .filter(|(.., address)| matches!(address, Ok(Address::Postgres(_))))
            .map(|(name, ..)| name)
            .collect();
        if servers.is_empty() {
            servers.extend(ledger::all(&self.store)?.into_iter().map(|(address, _)| address));
            servers.retain(|address| address.starts_with("postgres://"));
        }
        Ok(servers)
    }

    /// Names a remote, in place of any that has that name. Returns it as it was stored.
    pub fn add(&self, name: &str, remote: &Remote) -> Result<Remote> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(Error::invalid(
                "a remote's name has only letters, digits, - and _; give the name first, then the address",
            ));
        }
        let address = match Address::parse(&remote.address, Path::new(""))? {
            Address::Postgres(server) if server.spells_password() => {
                return Err(Error::invalid(
                    "a password is never stored; leave it out of the address, and put it in PGPASSWORD or ~/.pgpass",
                ));
            }
            // As it was given, since it may have settings.
            Address::Postgres(_) => remote.address.trim().to_owned(),
            folder @ Address::Folder(_) => folder.to_string(),
        };
        let wings = remote.wings.iter().map(|wing| checked_name(wing)).collect::<Result<_>>()?;
        let remote = Remote { address, wings, ..remote.clone() };
        let known = self
            .named()?
            .into_iter()
            .map(|(name, ..)| name)
            .find(|known| label(known) == label(name));
        Config::set_remote(&self.folder, known.as_deref().unwrap_or(name), Some(&remote))?;
        Ok(remote)
    }

    /// Stops syncing with a remote. What it has stays there, and what came from it stays here.
    pub fn remove(&self, remote: &str) -> Result<String> {
        let named = self.named()?.into_iter().find(|(name, ..)| label(name) == label(remote));
        let (name, address) = match named {
            Some((name, _, address)) => (name, address.ok()),
            None => self.resolve(remote).map(|resolved| (resolved.name, Some(resolved.address)))?,
        };
        let is_named = Config::read(&self.folder)?.remotes.contains_key(&name);
        let address = address.map(|address| address.to_string());
        let ledger = ledger::all(&self.store)?
            .into_iter()
            .find(|(known, _)| Some(known) == address.as_ref());
        if !is_named && ledger.is_none() {
            return Err(Error::not_found(format!(
                "{name} is no remote of this palace; `loci remote list` lists them"
            )));
        }
        if let Some(address) = &address {
            Keys::change(&self.folder, |keys| {
                keys.leave(address);
                Ok(())
            })?;
        }
        if is_named {
            Config::set_remote(&self.folder, &name, None)?;
        }
        ledger
            .map(|(_, ledger)| self.store.change(|writer| ledger::remove(writer, ledger.no)))
            .transpose()?;
        Ok(name)
    }

    fn session(&self, remote: &str) -> Result<Session> {
        match self.resolve(remote)? {
            Resolved { address: Address::Postgres(server), .. } => {
                Session::open(&server, Timeouts::Long)
            }
            Resolved { name, .. } => Err(Error::invalid(format!(
                "{name} is a folder, which has members and no roles; see `loci remote members`"
            ))),
        }
    }

    /// Who may read and write which wing on a server: all for its owner, and for another role its own.
    pub fn grants(&self, remote: &str) -> Result<Vec<Grant>> {
        self.session(remote)?.grants()
    }

    /// Lets a role read a wing on a server, and perhaps write to it. Only the server's owner may.
    pub fn grant(&self, remote: &str, role: &str, wing: &str, can_write: bool) -> Result<Grant> {
        let wing = self.session(remote)?.set_access(role, wing, Some(can_write))?;
        Ok(Grant { role: role.to_owned(), wing, can_write })
    }

    /// Takes a grant back, and returns the wing's name there. What the role has copied, it keeps.
    pub fn revoke(&self, remote: &str, role: &str, wing: &str) -> Result<String> {
        self.session(remote)?.set_access(role, wing, None)
    }
}
