//! Fits the probes' weights to the text in `probes/training`, and writes them beside it.
//! A tenth of the text is first held out, to print how well each does.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use loci_core::probe::{BUCKETS, HEAD_BYTES, MODELS, Meaning, STEP, features, softmax};
use loci_core::{Voice, changes, decisions, halls};
use loci_models::{Embedder, Model, ModelSpec, Runtime};

const ROUNDS: usize = 400;
const RATE: f32 = 2.0;
const MOMENTUM: f32 = 0.95;
const DECAY: f32 = 1e-4;

struct Line {
    class: usize,
    speaker: &'static str,
    text: String,
}

/// A class, and the features of a text of that class.
type Example = (usize, Vec<(usize, f32)>);

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("probes");
    let halls = halls::CLASSES.map(|hall| hall.map_or("none", |it| it.as_str()));
    let acts = decisions::CLASSES.map(|kind| kind.map_or("none", |it| it.as_str()));
    let models = MODELS.iter().map(|(name, _)| {
        let model = Model::fetch(&ModelSpec::new(name, Path::new("")), &mut |_| {})?;
        Ok(Some((*name, Embedder::load(&model, Runtime::default())?)))
    });
    for (set, embedder) in
        std::iter::once(Ok(None)).chain(models).collect::<Result<Vec<_>>>()?.iter().enumerate()
    {
        let by_words = embedder.is_none().then_some(("changes", &changes::CLASSES[..]));
        for (probe, classes) in
            [("halls", &halls[..]), ("acts", &acts[..])].into_iter().chain(by_words)
        {
            let examples =
                examples(&read(&folder.join("training"), probe, classes)?, embedder.as_ref())?;
            let shape =
                (BUCKETS + embedder.as_ref().map_or(0, |(_, it)| it.dimensions()), classes.len());
            println!(
                "{probe}-{set}: {:.1}% of a held-out tenth of {} right",
                100.0 * trial(&examples, shape),
                examples.len()
            );
            let weights = fit(&examples.iter().collect::<Vec<_>>(), shape);
            let bytes: Vec<u8> = weights
                .iter()
                .map(|weight| ((weight / STEP).round() as i8).cast_unsigned())
                .collect();
            fs::write(folder.join(format!("{probe}-{set}.i8")), bytes)?;
        }
    }
    Ok(())
}

/// The lines of the files whose names begin with `probe`: a label, a tab and a text.
fn read(folder: &Path, probe: &str, classes: &[&str]) -> Result<Vec<Line>> {
    let mut names = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().display().to_string()))
        .collect::<Result<Vec<_>>>()?;
    names.sort();
    let mut lines = Vec::new();
    for name in names.iter().filter(|name| name.starts_with(probe)) {
        let voice = if name.contains("agent") { Voice::Assistant } else { Voice::User };
        for line in fs::read_to_string(folder.join(name))?.lines() {
            let labelled = line.split_once('\t').and_then(|(label, text)| {
                Some((classes.iter().position(|it| *it == label)?, text))
            });
            let (class, text) = labelled
                .with_context(|| format!("{name} has a line without a known label: {line}"))?;
            lines.push(Line {
                class,
                speaker: halls::speaker(voice).unwrap_or_default(),
                text: text.replace("\\n", "\n"),
            });
        }
    }
    Ok(lines)
}

fn examples(lines: &[Line], embedder: Option<&(&str, Embedder)>) -> Result<Vec<Example>> {
    let heads: Vec<&str> =
        lines.iter().map(|line| &line.text[..line.text.floor_char_boundary(HEAD_BYTES)]).collect();
    let vectors = match embedder {
        Some((model, embedder)) => {
            let scaled = |vector| Meaning { model, vector }.scaled().unwrap_or_default().1;
            embedder.embed_passages(&heads)?.into_iter().map(scaled).collect()
        }
        None => vec![Vec::new(); lines.len()],
    };
    Ok(lines
        .iter()
        .zip(vectors)
        .map(|(line, vector)| (line.class, features(&line.text, line.speaker, &vector)))
        .collect())
}

fn chances(weights: &[f32], classes: usize, features: &[(usize, f32)]) -> Vec<f32> {
    let mut scores = vec![0.0; classes];
    for (feature, value) in features {
        scores
            .iter_mut()
            .zip(&weights[feature * classes..])
            .for_each(|(score, weight)| *score += value * weight);
    }
    softmax(&mut scores);
    scores
}

/// Logistic regression, by gradient descent on all examples at once, so that it needs no seed.
fn fit(examples: &[&Example], (features, classes): (usize, usize)) -> Vec<f32> {
    let (mut weights, mut pace) = (vec![0.0; features * classes], vec![0.0; features * classes]);
    let leeway = leeway(examples, (features, classes));
    for _ in 0..ROUNDS {
        for ((pace, weight), leeway) in pace.iter_mut().zip(&weights).zip(&leeway) {
            *pace = MOMENTUM * *pace + DECAY * weight / leeway;
        }
        for (class, features) in examples {
            let mut errors = chances(&weights, classes, features);
            errors[*class] -= 1.0;
            for (feature, value) in features {
                let share = value / examples.len() as f32;
                pace[feature * classes..]
                    .iter_mut()
                    .zip(&errors)
                    .for_each(|(pace, error)| *pace += share * error);
            }
        }
        for ((weight, pace), leeway) in weights.iter_mut().zip(&pace).zip(&leeway) {
            *weight -= RATE * pace * leeway;
        }
    }
    weights
}

/// How freely each weight may grow: more for a word that naive Bayes finds telling of its class.
fn leeway(examples: &[&Example], (features, classes): (usize, usize)) -> Vec<f32> {
    let (mut counts, mut totals) = (vec![1.0f32; BUCKETS * classes], vec![BUCKETS as f32; classes]);
    for (class, features) in examples {
        for (feature, _) in features.iter().filter(|(feature, _)| *feature < BUCKETS) {
            counts[feature * classes + class] += 1.0;
            totals[*class] += 1.0;
        }
    }
    let total: f32 = totals.iter().sum();
    let of_words = counts.chunks(classes).flat_map(|row| {
        let count: f32 = row.iter().sum();
        let odds = row
            .iter()
            .zip(&totals)
            .map(move |(own, all)| own / all * (total - all) / (count - own));
        odds.map(|odds| (odds.ln().abs() + 0.3).powi(2))
    });
    of_words.chain(std::iter::repeat(1.0)).take(features * classes).collect()
}

/// The share of every tenth example that weights fitted to the others get right.
fn trial(examples: &[Example], shape: (usize, usize)) -> f32 {
    let others =
        examples.iter().enumerate().filter(|(nth, _)| nth % 10 != 0).map(|(_, example)| example);
    let weights = fit(&others.collect::<Vec<_>>(), shape);
    let right = examples.iter().step_by(10).filter(|(class, features)| {
        let chances = chances(&weights, shape.1, features);
        chances.iter().all(|chance| *chance <= chances[*class])
    });
    right.count() as f32 / examples.len().div_ceil(10) as f32
}
