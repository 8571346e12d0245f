//! Running BERT over many texts, on several threads.

use std::num::NonZero;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::architecture::Architecture;
use crate::encoder::{Encoder, Scratch, Sequence, Tokens};
use crate::error::{ModelError, Result};
use crate::prepared::Prepared;

/// Short texts are packed together up to this many tokens.
const PACK_TOKENS: usize = 256;

/// Beyond this, more threads mostly wait for memory, and the machine's owner waits for them.
const MOST_THREADS: usize = 8;

/// How to run a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Runtime {
    /// At most this many threads; by default one for each core, up to eight.
    pub threads: Option<NonZero<usize>>,
    /// Compute in 32 bits throughout. It is many times slower, and what the tuned path is tested against.
    pub reference: bool,
}

impl Runtime {
    fn thread_count(self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        self.threads.map_or(MOST_THREADS, NonZero::get).min(cores)
    }
}

/// A thread with its buffers. Its pool is that one thread, or the kernels would split every small
/// product among all of them.
struct Lane {
    pool: ThreadPool,
    scratch: Mutex<Scratch>,
}

pub(crate) struct Bert {
    encoder: Encoder,
    lanes: Vec<Lane>,
    width: usize,
}

impl Bert {
    pub(crate) fn load(
        weights: &Path,
        architecture: &Architecture,
        prepared: &Prepared,
        runtime: Runtime,
    ) -> Result<Self> {
        let lane = |_| {
            let pool =
                ThreadPoolBuilder::new().num_threads(1).build().map_err(ModelError::inference)?;
            Ok(Lane { pool, scratch: Mutex::default() })
        };
        Ok(Self {
            encoder: Encoder::load(
                weights,
                architecture,
                (!runtime.reference).then_some(prepared),
            )?,
            lanes: (0..runtime.thread_count()).map(lane).collect::<Result<_>>()?,
            width: architecture.width,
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
        wanted: Tokens,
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
                results.extend(places.into_iter().zip(self.forward(
                    &pack,
                    wanted,
                    &mut scratch,
                    &read,
                )?));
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
        wanted: Tokens,
        scratch: &mut Scratch,
        read: impl Fn(&[f32]) -> Result<T>,
    ) -> Result<Vec<T>> {
        if pack.iter().any(|text| text.ids.is_empty()) {
            return Err(ModelError::inference("its tokenizer gives no tokens"));
        }
        let misfit = || ModelError::inference("its tokenizer does not fit its weights");
        let mut vectors = self.encoder.forward(pack, wanted, scratch).ok_or_else(misfit)?;
        let mut take = |text: &Sequence| {
            let tokens = if wanted == Tokens::First { 1 } else { text.ids.len() };
            vectors.split_off(..tokens * self.width).ok_or_else(misfit)
        };
        pack.iter().map(|text| read(take(text)?)).collect()
    }
}
