//! Running BERT over many texts: on the tuned encoder where it fits the model, and else on candle.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::architecture::{Architecture, Network};
use crate::encoder::{Encoder, Scratch};
use crate::error::{ModelError, Result};
use crate::model::{Model, WEIGHTS};

/// Short texts are packed together up to this many tokens.
const PACK_TOKENS: usize = 256;

/// Beyond this, more threads mostly wait for memory, and the machine's owner waits for them.
const MOST_THREADS: usize = 8;

/// How to run a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Runtime {
    /// At most this many threads; by default one for each core, up to eight.
    pub threads: Option<NonZero<usize>>,
    /// Use candle in 32 bits throughout. It is many times slower, and what the tuned path is tested against.
    pub reference: bool,
}

impl Runtime {
    pub(crate) fn thread_count(self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        self.threads.map_or(MOST_THREADS, NonZero::get).min(cores)
    }
}

/// A text's tokens, or a pair's.
pub(crate) struct Sequence {
    pub(crate) ids: Vec<u32>,
    /// How many of them belong to the first of a pair.
    pub(crate) first_part: usize,
}

enum Engine {
    Tuned(Encoder),
    Candle(Network),
}

/// A thread with its buffers. Its pool is that one thread, or the kernels would split every small
/// product among all of them.
struct Lane {
    pool: ThreadPool,
    scratch: Mutex<Scratch>,
}

pub(crate) struct Bert {
    engine: Engine,
    lanes: Vec<Lane>,
    width: usize,
}

impl Bert {
    pub(crate) fn load(model: &Model, runtime: Runtime) -> Result<Self> {
        let path = model.folder.join(WEIGHTS);
        let tuned = match &model.architecture {
            Architecture::Bert(config) if !runtime.reference => Encoder::load(&path, config),
            _ => None,
        };
        let candle = || {
            let network = model.architecture.load(tensors(model)?);
            network.map(Engine::Candle).map_err(|cause| ModelError::damaged(&path, cause))
        };
        let lane = |_| {
            let pool =
                ThreadPoolBuilder::new().num_threads(1).build().map_err(ModelError::inference)?;
            Ok(Lane { pool, scratch: Mutex::default() })
        };
        Ok(Self {
            engine: tuned.map_or_else(candle, |encoder| Ok(Engine::Tuned(encoder)))?,
            lanes: (0..runtime.thread_count()).map(lane).collect::<Result<_>>()?,
            width: model.architecture.width(),
        })
    }

    pub(crate) fn threads(&self) -> usize {
        self.lanes.len()
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// Has `tokenize` turn each text into a sequence, and `read` turn its tokens' vectors into a result.
    pub(crate) fn run<T: Send>(
        &self,
        texts: &[&str],
        tokenize: impl Fn(&str) -> Result<Sequence> + Sync,
        read: impl Fn(&[f32]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        // The longest first, so that the lanes end together.
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|at| texts[*at].len());
        let waiting = Mutex::new(order);
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let work = |lane: &Lane| -> Result<Vec<(usize, T)>> {
            let mut scratch = lane.scratch.lock().unwrap_or_else(PoisonError::into_inner);
            let mut results = Vec::new();
            loop {
                let (mut places, mut pack, mut tokens) = (Vec::new(), Vec::new(), 0);
                while tokens < PACK_TOKENS / 2
                    && let Some(at) = next()
                {
                    tokens += pack.push_mut(tokenize(texts[at])?).ids.len();
                    places.push(at);
                }
                if pack.is_empty() {
                    return Ok(results);
                }
                results.extend(places.into_iter().zip(self.forward(&pack, &mut scratch, &read)?));
            }
        };
        let (own, others) = self.lanes[..texts.len().clamp(1, self.lanes.len())].split_at(1);
        let mut results = std::thread::scope(|scope| {
            let others: Vec<_> = others
                .iter()
                .map(|lane| scope.spawn(|| lane.pool.install(|| work(lane))))
                .collect();
            let mut results = own[0].pool.install(|| work(&own[0]))?;
            for other in others {
                results
                    .extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(results)
        })?;
        results.sort_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn forward<T>(
        &self,
        pack: &[Sequence],
        scratch: &mut Scratch,
        read: impl Fn(&[f32]) -> Result<T>,
    ) -> Result<Vec<T>> {
        if pack.iter().any(|text| text.ids.is_empty()) {
            return Err(ModelError::inference("its tokenizer gives no tokens"));
        }
        match &self.engine {
            Engine::Tuned(encoder) => {
                let misfit = || ModelError::inference("its tokenizer does not fit its weights");
                let mut vectors = encoder.forward(pack, scratch).ok_or_else(misfit)?;
                let mut take = |text: &Sequence| {
                    vectors.split_off(..text.ids.len() * self.width).ok_or_else(misfit)
                };
                pack.iter().map(|text| read(take(text)?)).collect()
            }
            Engine::Candle(network) => pack
                .iter()
                .map(|text| read(&network.forward(text).map_err(ModelError::inference)?))
                .collect(),
        }
    }
}

pub(crate) fn tensors(model: &Model) -> Result<VarBuilder<'static>> {
    let path = model.folder.join(WEIGHTS);
    // SAFETY: the mapping is only read while tensors are copied out of it, and the hub's cache
    // replaces files by renaming, never in place.
    let tensors =
        unsafe { VarBuilder::from_mmaped_safetensors(&[&path], DType::F32, &Device::Cpu) };
    tensors.map_err(|cause| ModelError::damaged(&path, cause))
}
