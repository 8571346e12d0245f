//! A model's files: finding them, checking them and telling one model from another.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::architecture::Architecture;
use crate::bert::{Bert, Runtime};
use crate::error::{ModelError, Result};
use crate::hub::{self, CONFIG, Download, REQUIRED_FILES, TOKENIZER, WEIGHTS};
use crate::pins::{self, Pin};
use crate::prepared::Prepared;
use crate::recipe::{self, Recipe, read_json};
use crate::spec::{ModelSpec, Origin};
use crate::tokenizer::{self, Tokenizer};

/// Some models read whole books. One vector for so much would find nothing in it, and take minutes.
const WIDEST_WINDOW: usize = 512;

/// A model whose files are on this machine. Cheap to make: the weights are not loaded.
#[derive(Debug, Clone)]
pub struct Model {
    spec: ModelSpec,
    pub(crate) folder: PathBuf,
    pub(crate) architecture: Architecture,
    pub(crate) recipe: Recipe,
    pub(crate) prepared: Prepared,
    pins: Vec<Pin>,
    fingerprint: String,
}

impl Model {
    /// Finds a model without touching the network.
    pub fn locate(spec: &ModelSpec) -> Result<Self> {
        let folder = match &spec.origin {
            Origin::Folder(folder) => folder.clone(),
            Origin::Hub(name) => hub::cached(name).ok_or_else(|| {
                let name = name.clone();
                if hub::is_offline() {
                    ModelError::Offline { name }
                } else {
                    ModelError::NotDownloaded { name }
                }
            })?,
        };
        let settings: Map<String, Value> = read_json(&folder.join(CONFIG))?;
        let own_name = match &spec.origin {
            Origin::Hub(name) => name.into(),
            Origin::Folder(folder) => folder.file_name().unwrap_or_default().to_string_lossy(),
        };
        let saved_name = settings.get("_name_or_path").and_then(Value::as_str).unwrap_or_default();
        let recipe = Recipe::read(spec, &folder, &format!("{own_name} {saved_name}"))?;
        let architecture = Architecture::read(settings)
            .map_err(|cause| ModelError::Unsupported { name: spec.name(), cause })?;

        let weights = folder.join(WEIGHTS);
        check_length(&weights).map_err(|cause| ModelError::damaged(&weights, cause))?;
        let fingerprint = fingerprint(&folder, &recipe)?;
        let prepared = Prepared { folders: hub::prepared(spec), stamp: stamp(&folder) };
        let pins = if spec.is_on_hub() { pins::of(&spec.name()) } else { Vec::new() };
        Ok(Self { spec: spec.clone(), folder, architecture, recipe, prepared, pins, fingerprint })
    }

    /// Like [`Model::locate`], but downloads a model that is missing or damaged, unless
    /// `HF_HUB_OFFLINE` is set.
    pub fn fetch(spec: &ModelSpec, progress: &mut dyn FnMut(Download)) -> Result<Self> {
        let usable = || {
            Self::locate(spec).and_then(|model| model.load_parts(Runtime::default()).map(|_| model))
        };
        let curable = |error: &ModelError| {
            matches!(error, ModelError::NotDownloaded { .. } | ModelError::Damaged { .. })
        };
        let name = match (usable(), &spec.origin) {
            (Err(error), Origin::Hub(name)) if curable(&error) && !hub::is_offline() => name,
            (outcome, _) => return outcome,
        };
        let _lock = hub::lock(name)?;
        // Whoever held the lock may have done the work.
        match usable() {
            Err(error) if curable(&error) => {
                hub::download(name, matches!(error, ModelError::Damaged { .. }), progress)?;
                Self::locate(spec)
            }
            outcome => outcome,
        }
    }

    /// Differs between any two models whose vectors must not be compared.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    pub fn spec(&self) -> &ModelSpec {
        &self.spec
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The most tokens that it reads at once.
    pub(crate) fn window(&self) -> usize {
        let positions = self.architecture.positions().min(WIDEST_WINDOW);
        self.recipe.window.map_or(positions, |window| window.min(positions)).max(2)
    }

    /// Fails if a model that Loci chose is not as published. It reads the files only when they have changed.
    pub fn verify(&self) -> Result<()> {
        let check = || {
            self.pins.iter().try_for_each(|pin| pin.check(&self.folder.join(pin.file)))?;
            Ok(b"yes".into())
        };
        self.prepared.map("checked", check).map(drop)
    }

    pub(crate) fn load_parts(&self, runtime: Runtime) -> Result<(Tokenizer, Bert)> {
        self.verify()?;
        std::thread::scope(|scope| {
            let bert = scope.spawn(|| {
                Bert::load(&self.folder.join(WEIGHTS), &self.architecture, &self.prepared, runtime)
            });
            let tokenizer = tokenizer::load(&self.folder.join(TOKENIZER), &self.prepared)?;
            Ok((tokenizer, bert.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        })
    }
}

/// Each file's length and last change.
fn stamp(folder: &Path) -> String {
    let files = REQUIRED_FILES.into_iter().chain(recipe::FILES);
    let files = files.filter_map(|name| std::fs::metadata(folder.join(name)).ok());
    files.map(|file| format!("{} {:?} ", file.len(), file.modified().ok())).collect()
}

/// Notices an interrupted copy from the header alone.
fn check_length(weights: &Path) -> io::Result<()> {
    let mut file = File::open(weights)?;
    let mut size = [0; 8];
    file.read_exact(&mut size)?;
    let size = u64::from_le_bytes(size);
    let header: Map<String, Value> =
        serde_json::from_reader(io::BufReader::new((&file).take(size)))?;
    let data = header.values().filter_map(|tensor| tensor["data_offsets"][1].as_u64()).max();
    let expected = size.saturating_add(8).saturating_add(data.unwrap_or(0));
    match file.metadata()?.len() {
        length if length == expected => Ok(()),
        length => Err(io::Error::other(format!("it has {length} of {expected} bytes"))),
    }
}

/// Samples the large files, because every search asks and training changes weights throughout.
fn fingerprint(folder: &Path, recipe: &Recipe) -> Result<String> {
    const SAMPLES: u64 = 64;
    const SAMPLE_BYTES: u64 = 1024;

    let mut hasher = blake3::Hasher::new();
    let Recipe { pooling, pools_prefix, window, lowercase, query_prefix, passage_prefix } = recipe;
    let usage =
        json!([*pooling as u8, pools_prefix, window, lowercase, query_prefix, passage_prefix]);
    hasher.update(usage.to_string().as_bytes());
    for name in REQUIRED_FILES {
        let path = folder.join(name);
        let mut sample = || -> io::Result<()> {
            let mut file = File::open(&path)?;
            let length = file.metadata()?.len();
            hasher.update(&length.to_le_bytes());
            for step in 0..SAMPLES {
                file.seek(SeekFrom::Start(length / SAMPLES * step))?;
                io::copy(&mut (&file).take(SAMPLE_BYTES), &mut hasher)?;
            }
            Ok(())
        };
        sample().map_err(|cause| ModelError::damaged(&path, cause))?;
    }
    Ok(hasher.finalize().to_hex()[..16].to_owned())
}
