//! The Hugging Face cache, which Loci shares with other tools, and downloads into it.
//!
//! A model is a handful of requests, which is too little to be worth the hub's own client and the
//! hundred crates that it brings.

use std::error::Error;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ureq::Agent;
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{Certificate, TlsConfig};

use crate::error::{ModelError, Result};
use crate::spec::ModelSpec;
use crate::{pins, recipe};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const REQUIRED_FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

/// A network that drops packets must not hang an import, and a slow one must be let finish.
const STALL: Duration = Duration::from_secs(60);

/// How far the download of one of a model's files has come.
#[derive(Debug, Clone, Copy)]
pub struct Download {
    pub done: u64,
    pub total: u64,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn caches() -> PathBuf {
    let usual = || std::env::home_dir().unwrap_or_default().join(".cache");
    variable("XDG_CACHE_HOME").map_or_else(usual, PathBuf::from)
}

fn home() -> PathBuf {
    variable("HF_HOME").map_or_else(|| caches().join("huggingface"), PathBuf::from)
}

fn cache() -> PathBuf {
    let named = variable("HF_HUB_CACHE").or_else(|| variable("HUGGINGFACE_HUB_CACHE"));
    named.map_or_else(|| home().join("hub"), PathBuf::from)
}

fn repository(name: &str) -> PathBuf {
    cache().join(format!("models--{}", name.replace('/', "--")))
}

/// Names the commit that Loci downloaded whole. `main` moves whenever another tool updates the model.
const OWN_REF: &str = "loci";

/// The folder of a model that is wholly downloaded. Other tools fetch only the files that they need,
/// and without the rest a model would run, and give poor vectors.
pub(crate) fn cached(name: &str) -> Option<PathBuf> {
    let (pins, snapshots) = (pins::of(name), repository(name).join("snapshots"));
    let named = |reference| {
        let commit = fs::read_to_string(repository(name).join("refs").join(reference)).ok()?;
        Some(snapshots.join(commit.trim()))
    };
    let has = |folder: &Path, files: &[&str]| files.iter().all(|file| folder.join(file).exists());
    let Some(pin) = pins.first() else {
        let shared = || named("main").filter(|folder| has(folder, &recipe::ESSENTIAL_FILES));
        return named(OWN_REF).or_else(shared).filter(|folder| has(folder, &REQUIRED_FILES));
    };
    // A later commit often changes only the model's card.
    let same = || named("main").filter(|folder| pins.iter().all(|pin| pin.has_its_length(folder)));
    let files: Vec<&str> = pins.iter().map(|pin| pin.file).collect();
    Some(snapshots.join(pin.commit)).filter(|folder| has(folder, &files)).or_else(same)
}

/// Where a model's prepared files may lie. With a downloaded one, they are deleted along with it.
pub(crate) fn prepared(spec: &ModelSpec) -> Vec<PathBuf> {
    let (name, own) = (spec.name(), caches().join("loci").join("models"));
    let shared = spec.is_on_hub().then(|| repository(&name).join("loci"));
    shared.into_iter().chain([own.join(&blake3::hash(name.as_bytes()).to_hex()[..16])]).collect()
}

pub(crate) fn is_offline() -> bool {
    variable("HF_HUB_OFFLINE")
        .is_some_and(|value| matches!(&*value.to_lowercase(), "1" | "true" | "yes" | "on"))
}

/// Keeps other processes from downloading the same model until the file is dropped.
pub(crate) fn lock(name: &str) -> Result<File> {
    let locked = || {
        let folder = cache().join(".locks");
        fs::create_dir_all(&folder)?;
        let file = File::create(folder.join(format!("loci--{}.lock", name.replace('/', "--"))))?;
        file.lock().map(|()| file)
    };
    locked().map_err(|cause| ModelError::Download {
        name: name.to_owned(),
        cause: format!("{} is not writable ({cause})", cache().display()),
    })
}

/// Downloads a model; `again` replaces files that the cache already has.
pub(crate) fn download(name: &str, again: bool, progress: &mut dyn FnMut(Download)) -> Result<()> {
    // On a thread that can be left behind, since the client has no limit on a pause within a body.
    let (model, (sender, receiver)) = (name.to_owned(), mpsc::channel());
    let work =
        std::thread::spawn(move || fetch_files(&model, again, &|done| _ = sender.send(done)));
    let outcome = loop {
        match receiver.recv_timeout(STALL) {
            Ok(done) => progress(done),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                break Err(format!("no answer in {} seconds", STALL.as_secs()).into());
            }
            Err(_) => break work.join().unwrap_or_else(|_| Err("the download stopped".into())),
        }
    };
    match outcome {
        Ok(None) => Ok(()),
        Ok(Some(file)) => Err(ModelError::Unsupported {
            name: name.to_owned(),
            cause: format!("the hub has no such model, or it lacks {file}"),
        }),
        Err(cause) => Err(ModelError::Download { name: name.to_owned(), cause: cause.to_string() }),
    }
}

/// It trusts the certificates that the system does.
pub(crate) fn tls() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    TlsConfig::builder()
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .build()
}

fn agent() -> Agent {
    // The weights lie on another host, which must not get the token.
    Agent::config_builder()
        .tls_config(tls())
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .build()
        .into()
}

/// Returns the required file that the hub lacks, if there is one.
fn fetch_files(
    name: &str,
    again: bool,
    progress: &dyn Fn(Download),
) -> Result<Option<&'static str>, Box<dyn Error + Send + Sync>> {
    let (agent, hub) =
        (agent(), variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()));
    let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(home().join("token")).ok());
    let get = |revision: &str, file: &str, most_redirects| {
        let mut request =
            agent.get(format!("{}/{name}/resolve/{revision}/{file}", hub.trim_end_matches('/')));
        if let Some(token) = &token {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        match request.config().max_redirects(most_redirects).build().call() {
            // To someone who may not see a model, the hub says 401.
            Err(ureq::Error::StatusCode(401 | 404)) => Ok(None),
            response => response.map(Some),
        }
    };
    let pins = pins::of(name);
    let commit = match pins.first() {
        Some(pin) => pin.commit.to_owned(),
        None => {
            // Only the hub's own answer names the commit, and not the one that it redirects to.
            let Some(first) = get("main", CONFIG, 0)? else { return Ok(Some(CONFIG)) };
            let commit = first.headers().get("x-repo-commit").and_then(|it| it.to_str().ok());
            // It becomes a folder's name.
            let commit = commit.filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()));
            commit.unwrap_or("main").to_owned()
        }
    };
    let snapshot = repository(name).join("snapshots").join(&commit);
    for file in recipe::FILES.into_iter().chain(REQUIRED_FILES) {
        let (path, pin) = (snapshot.join(file), pins.iter().find(|pin| pin.file == file));
        let is_settled = match pin {
            Some(pin) => pin.check(&path).is_ok(),
            None => !pins.is_empty() || (!again && path.exists()),
        };
        if is_settled {
            continue;
        }
        let response = match get(&commit, file, 10)? {
            // A mirror may hold only the latest commit, and the checksum shows whether that will do.
            None if pin.is_some() => get("main", file, 10)?,
            response => response,
        };
        let Some(response) = response else {
            if pin.is_some() || REQUIRED_FILES.contains(&file) {
                return Ok(Some(file));
            }
            continue;
        };
        let unfinished = snapshot.join("unfinished");
        fs::create_dir_all(path.parent().unwrap_or(&snapshot))?;
        let (mut done, total) = (0, response.body().content_length().unwrap_or(0));
        let (mut body, mut copy, mut buffer) =
            (response.into_body().into_reader(), File::create(&unfinished)?, vec![0; 1 << 16]);
        while let count @ 1.. = body.read(&mut buffer)? {
            copy.write_all(&buffer[..count])?;
            done += count as u64;
            progress(Download { done, total });
        }
        if pin.is_some_and(|pin| pin.check(&unfinished).is_err()) {
            fs::remove_file(unfinished)?;
            return Err(format!("the {file} that came is not the published one").into());
        }
        fs::rename(unfinished, path)?;
    }
    // Last, so that whoever follows it finds every file.
    fs::create_dir_all(repository(name).join("refs"))?;
    fs::write(repository(name).join("refs").join(OWN_REF), commit)?;
    Ok(None)
}
