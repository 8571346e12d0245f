//! The Hugging Face cache, which Loci shares with other tools, and downloads into it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};

use crate::error::{ModelError, Result};
use crate::model::{REQUIRED_FILES, WEIGHTS};
use crate::recipe;

/// hf-hub sets no timeouts, and a network that drops packets must not hang an import.
const STALL: Duration = Duration::from_secs(60);

/// How far the download of one of a model's files has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Download {
    /// Bytes received.
    pub done: u64,
    /// Bytes in all.
    pub total: u64,
}

fn cache() -> PathBuf {
    let configured = ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME"];
    match std::env::home_dir() {
        // hf-hub looks only at `HOME`, which Windows does not set.
        Some(home) if configured.iter().all(|name| std::env::var_os(name).is_none()) => {
            home.join(".cache").join("huggingface").join("hub")
        }
        _ => hf_hub::resolve_cache_dir(),
    }
}

fn repository(name: &str) -> PathBuf {
    cache().join(format!("models--{}", name.replace('/', "--")))
}

/// The folder of a model that is wholly downloaded. Reads the cache directly, since building a
/// client costs more than a search.
pub(crate) fn cached(name: &str) -> Option<PathBuf> {
    let repository = repository(name);
    let commit = fs::read_to_string(repository.join("refs").join("main")).ok()?;
    let folder = repository.join("snapshots").join(commit.trim());
    REQUIRED_FILES.iter().all(|file| folder.join(file).exists()).then_some(folder)
}

pub(crate) fn is_offline() -> bool {
    std::env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on"))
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

enum Message {
    Progress(Download),
    Done(std::result::Result<(), HFError>),
}

struct Relay(Sender<Message>);

impl ProgressHandler for Relay {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.first().map_or((0, 0), |file| (file.bytes_completed, file.total_bytes))
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            _ => return,
        };
        // The receiver is gone only if it gave up waiting.
        let _ = self.0.send(Message::Progress(Download { done, total }));
    }
}

/// Downloads a model; `again` replaces files that the cache already has.
pub(crate) fn download(name: &str, again: bool, progress: &mut dyn FnMut(Download)) -> Result<()> {
    let (sender, receiver) = mpsc::channel();
    let owned_name = name.to_owned();
    std::thread::spawn(move || {
        let outcome = download_files(&owned_name, again, &sender);
        let _ = sender.send(Message::Done(outcome));
    });
    let cause = loop {
        match receiver.recv_timeout(STALL) {
            Ok(Message::Progress(download)) => progress(download),
            Ok(Message::Done(Ok(()))) => return Ok(()),
            Ok(Message::Done(Err(HFError::EntryNotFound { path, .. }))) => {
                let cause = format!("the hub has no such model, or it lacks {path}");
                return Err(ModelError::Unsupported { name: name.to_owned(), cause });
            }
            Ok(Message::Done(Err(error))) => break error.to_string(),
            Err(RecvTimeoutError::Timeout) => {
                break format!("no answer in {} seconds", STALL.as_secs());
            }
            Err(RecvTimeoutError::Disconnected) => break "the download stopped".to_owned(),
        }
    };
    Err(ModelError::Download { name: name.to_owned(), cause })
}

fn download_files(
    name: &str,
    again: bool,
    sender: &Sender<Message>,
) -> std::result::Result<(), HFError> {
    let client = HFClient::builder().cache_dir(cache()).retry_max_attempts(2).build_sync()?;
    let (owner, model) = hf_hub::split_id(name);
    let repository = client.model(owner, model);
    let get = |file: &str| {
        let relay = (file == WEIGHTS).then(|| Relay(sender.clone()));
        repository.download_file().filename(file).force_download(again).maybe_progress(relay).send()
    };
    // The weights come last, so that their presence means the download is whole.
    for file in recipe::FILES {
        match get(file) {
            Ok(_) | Err(HFError::EntryNotFound { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    REQUIRED_FILES.into_iter().try_for_each(|file| get(file).map(drop))
}
