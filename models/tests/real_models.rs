//! Real models, downloaded into the Hugging Face cache on the first run.
#![cfg(test)]

use std::fs;
use std::path::Path;

use loci_models::{Embedder, Model, ModelError, ModelSpec};

fn fetch(name: &str) -> Model {
    Model::fetch(&ModelSpec::new(name, Path::new("")), &mut |_| {}).unwrap()
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn passage(embedder: &Embedder, text: &str) -> Vec<f32> {
    embedder.embed_passages(&[text]).unwrap().remove(0)
}

/// The default model's required files in a folder of their own.
fn bare_copy() -> (tempfile::TempDir, ModelSpec) {
    let folder = tempfile::tempdir().unwrap();
    let model = fetch("default");
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        fs::copy(model.folder().join(file), folder.path().join(file)).unwrap();
    }
    let spec = ModelSpec::new(folder.path().to_str().unwrap(), Path::new(""));
    (folder, spec)
}

/// The expected cosines are those printed in the sentence-transformers quickstart.
#[test]
fn the_default_model_agrees_with_sentence_transformers() {
    let embedder = fetch("default").load().unwrap();
    let texts =
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."];
    let vectors = embedder.embed_passages(&texts).unwrap();
    for (a, b, expected) in [(0, 0, 1.0), (0, 1, 0.6660), (0, 2, 0.1046), (1, 2, 0.1411)] {
        assert!((cosine(&vectors[a], &vectors[b]) - expected).abs() < 1e-3, "{a} and {b}");
    }
}

#[test]
fn the_last_word_within_reach_is_seen() {
    let embedder = fetch("default").load().unwrap();
    let text = "tea ".repeat(1000);
    let reach = embedder.reach(&text).unwrap();
    assert!((240 * 4..256 * 4).contains(&reach), "{reach}");
    let ending_in = |word| passage(&embedder, &format!("{}{word}", &text[..reach - 4]));
    assert_ne!(ending_in("cat"), ending_in("dog"));
}

#[test]
fn the_multilingual_preset_crosses_languages() {
    let embedder = fetch("multilingual").load().unwrap();
    let query = embedder.embed_query("Where does the cat sleep?").unwrap();
    let related = cosine(&query, &passage(&embedder, "Кошка спит на диване."));
    let unrelated = cosine(&query, &passage(&embedder, "Поезд отправляется в семь."));
    assert!(related > unrelated + 0.3, "{related} against {unrelated}");
}

#[test]
fn a_folder_is_used_with_its_own_pooling_and_prefixes() {
    let (folder, spec) = bare_copy();
    let mean = Model::locate(&spec).unwrap();
    let plain = mean.load().unwrap();
    assert_eq!(
        passage(&plain, "green tea"),
        passage(&fetch("default").load().unwrap(), "green tea")
    );

    let prompts = r#"{"prompts": {"query": "ask: ", "passage": "tell: "}}"#;
    fs::write(folder.path().join("config_sentence_transformers.json"), prompts).unwrap();
    let prefixed = Model::locate(&spec).unwrap();
    let embedder = prefixed.load().unwrap();
    assert_eq!(embedder.embed_query("tea").unwrap(), passage(&plain, "ask: tea"));
    assert_eq!(passage(&embedder, "tea"), passage(&plain, "tell: tea"));

    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    fs::write(folder.path().join("1_Pooling/config.json"), r#"{"pooling_mode_cls_token": true}"#)
        .unwrap();
    let first = Model::locate(&spec).unwrap();
    assert!(cosine(&passage(&first.load().unwrap(), "tea"), &passage(&embedder, "tea")) < 0.95);

    assert_ne!(mean.fingerprint(), prefixed.fingerprint());
    assert_ne!(prefixed.fingerprint(), first.fingerprint());
}

#[test]
fn truncated_weights_are_named() {
    let (folder, spec) = bare_copy();
    let weights = folder.path().join("model.safetensors");
    for length in [1_000_000, 100, 0] {
        fs::File::options().write(true).open(&weights).unwrap().set_len(length).unwrap();
        assert!(
            matches!(Model::locate(&spec), Err(ModelError::Damaged { path, .. }) if path == weights)
        );
    }
}
