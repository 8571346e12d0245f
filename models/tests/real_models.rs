//! Real models, downloaded into the Hugging Face cache on the first run.
#![cfg(test)]

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use loci_models::{Embedder, Model, ModelError, ModelSpec, Reranker, Runtime};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;

fn fetch(name: &str) -> Model {
    Model::fetch(&ModelSpec::new(name, Path::new("")), &mut |_| {}).unwrap()
}

fn reference() -> Runtime {
    Runtime { reference: true, threads: None }
}

/// Short and long, prose and code, in several scripts.
fn varied() -> Vec<String> {
    let short = [
        "",
        "ok",
        "?!",
        "Кошка спит на диване.",
        "明日の会議は三時からです。",
        "ERR_GAUGE_7731 at 0x7ffe",
        "🚢 🚢 🚢",
    ];
    let source = include_str!("real_models.rs");
    let code = [30, 200, 900].map(|length| source[..length].to_owned());
    let prose = (1..6).map(|times| {
        "We moved the night sailing to the north berth because of the tide. ".repeat(times)
    });
    short.map(str::to_owned).into_iter().chain(code).chain(prose).collect()
}

fn assert_agrees_with_the_reference(model: &Model) {
    assert_agrees_on(model, &varied(), 0.99);
}

fn assert_agrees_on(model: &Model, texts: &[String], least_mean: f32) {
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let tuned = Embedder::load(model, Runtime::default()).unwrap().embed_passages(&texts).unwrap();
    let exact = Embedder::load(model, reference()).unwrap().embed_passages(&texts).unwrap();
    assert_ne!(tuned, exact);
    let cosines: Vec<f32> = tuned.iter().zip(&exact).map(|(a, b)| cosine(a, b)).collect();
    let mean = cosines.iter().sum::<f32>() / cosines.len() as f32;
    let least = cosines.iter().copied().fold(1.0, f32::min);
    println!("{} texts: mean cosine {mean:.4}, least {least:.4}", texts.len());
    assert!(mean >= least_mean && least >= 0.97);
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn passage(embedder: &Embedder, text: &str) -> Vec<f32> {
    embedder.embed_passages(&[text]).unwrap().remove(0)
}

/// The English model's required files in a folder of their own.
fn bare_copy() -> (tempfile::TempDir, ModelSpec) {
    let folder = tempfile::tempdir().unwrap();
    let model = fetch("english");
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        fs::copy(model.folder().join(file), folder.path().join(file)).unwrap();
    }
    let spec = ModelSpec::new(folder.path().to_str().unwrap(), Path::new(""));
    (folder, spec)
}

/// The expected cosines are those printed in the sentence-transformers quickstart.
#[test]
fn the_english_model_agrees_with_sentence_transformers() {
    let embedder = Embedder::load(&fetch("english"), reference()).unwrap();
    let texts =
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."];
    let vectors = embedder.embed_passages(&texts).unwrap();
    for (a, b, expected) in [(0, 0, 1.0), (0, 1, 0.6660), (0, 2, 0.1046), (1, 2, 0.1411)] {
        assert!((cosine(&vectors[a], &vectors[b]) - expected).abs() < 1e-3, "{a} and {b}");
    }
}

const PARAPHRASE: &str = "paraphrase-multilingual-MiniLM-L12-v2";

/// The texts and cosines are those of the model's card (IBM, Apache-2.0).
#[test]
fn modernbert_agrees_with_sentence_transformers() {
    let embedder = Embedder::load(&fetch("default"), reference()).unwrap();
    let mountain =
        "富士山は、静岡県と山梨県にまたがる活火山で、標高3776.12 mで日本最高峰の独立峰である。";
    for (query, expected) in
        [("What is the tallest mountain in Japan?", 0.8869), ("ドイツの首都はどこですか？", 0.7534)]
    {
        let found = cosine(&embedder.embed_query(query).unwrap(), &passage(&embedder, mountain));
        assert!((found - expected).abs() < 4e-3, "{query}: {found}");
    }
}

#[test]
fn modernbert_in_bytes_agrees_with_the_reference() {
    assert_agrees_with_the_reference(&fetch("default"));
}

#[test]
fn the_default_model_reads_every_script_and_the_english_one_does_not() {
    let [default, english] = ["default", "english"].map(|name| fetch(name).load().unwrap());
    for text in
        ["Кошка спит на диване", "明天的会议三点开始", "내일 회의는 세 시입니다", "बिल्ली सो रही है"]
    {
        assert!(default.legibility(text).unwrap().script > 0.9, "{text}");
        assert!(english.legibility(text).unwrap().script < 0.6, "{text}");
    }
    assert_eq!(default.legibility("the night ferry leaves").unwrap().words, 1.0);
}

#[test]
fn the_last_word_within_reach_is_seen() {
    let embedder = Embedder::load(&fetch("english"), Runtime::default()).unwrap();
    let text = "tea ".repeat(1000);
    let reach = embedder.reach(&text).unwrap();
    assert!((240 * 4..256 * 4).contains(&reach), "{reach}");
    let ending_in = |word| passage(&embedder, &format!("{}{word}", &text[..reach - 4]));
    assert_ne!(ending_in("cat"), ending_in("dog"));
}

#[test]
fn a_model_with_another_kind_of_vocabulary_crosses_languages() {
    let embedder = Embedder::load(&fetch(PARAPHRASE), Runtime::default()).unwrap();
    let query = embedder.embed_query("Where does the cat sleep?").unwrap();
    let related = cosine(&query, &passage(&embedder, "Кошка спит на диване."));
    let unrelated = cosine(&query, &passage(&embedder, "Поезд отправляется в семь."));
    assert!(related > unrelated + 0.3, "{related} against {unrelated}");
}

#[test]
fn a_folder_is_used_with_its_own_pooling_and_prefixes() {
    let (folder, spec) = bare_copy();
    let mean = Model::locate(&spec).unwrap();
    let plain = Embedder::load(&mean, Runtime::default()).unwrap();
    assert_eq!(
        passage(&plain, "green tea"),
        passage(&Embedder::load(&fetch("english"), Runtime::default()).unwrap(), "green tea")
    );

    let prompts = r#"{"prompts": {"query": "ask: ", "passage": "tell: "}}"#;
    fs::write(folder.path().join("config_sentence_transformers.json"), prompts).unwrap();
    let prefixed = Model::locate(&spec).unwrap();
    let embedder = Embedder::load(&prefixed, Runtime::default()).unwrap();
    assert_eq!(embedder.embed_query("tea").unwrap(), passage(&plain, "ask: tea"));
    assert_eq!(passage(&embedder, "tea"), passage(&plain, "tell: tea"));

    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    fs::write(folder.path().join("1_Pooling/config.json"), r#"{"pooling_mode_cls_token": true}"#)
        .unwrap();
    let first = Model::locate(&spec).unwrap();
    assert!(
        cosine(
            &passage(&Embedder::load(&first, Runtime::default()).unwrap(), "tea"),
            &passage(&embedder, "tea")
        ) < 0.95
    );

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

#[test]
fn the_reference_gives_the_vector_that_sentence_transformers_gives() {
    let embedder = Embedder::load(&fetch("english"), reference()).unwrap();
    let vector = passage(&embedder, "This is an example sentence");
    let published = [0.067_657, 0.063_496, 0.048_713, 0.079_305, 0.037_448];
    assert!(vector.iter().zip(published).all(|(a, b)| (a - b).abs() < 1e-4), "{:?}", &vector[..5]);
}

#[test]
fn the_tuned_encoder_agrees_with_the_reference() {
    assert_agrees_with_the_reference(&fetch("english"));
}

#[test]
fn so_it_does_for_a_deeper_model() {
    assert_agrees_with_the_reference(&fetch(PARAPHRASE));
}

#[test]
fn so_it_does_for_weights_in_half_precision_and_other_activations() {
    let (folder, spec) = bare_copy();
    rewrite_weights(folder.path(), Dtype::F16, |_| {});
    let config = fs::read_to_string(folder.path().join("config.json")).unwrap();
    for activation in ["\"gelu_new\"", "\"relu\""] {
        fs::write(folder.path().join("config.json"), config.replace("\"gelu\"", activation))
            .unwrap();
        // Weights that were trained for another activation bear rounding less well.
        assert_agrees_on(&Model::locate(&spec).unwrap(), &varied(), 0.98);
    }
}

#[test]
fn a_shape_that_the_tuned_encoder_cannot_take_runs_in_floats() {
    let (folder, spec) = bare_copy();
    let path = folder.path().join("config.json");
    let heads = fs::read_to_string(&path)
        .unwrap()
        .replace("attention_heads\": 12", "attention_heads\": 64");
    fs::write(path, heads).unwrap();
    let model = Model::locate(&spec).unwrap();
    assert_eq!(
        passage(&Embedder::load(&model, Runtime::default()).unwrap(), "tea"),
        passage(&Embedder::load(&model, reference()).unwrap(), "tea")
    );
}

#[test]
fn a_vector_depends_on_neither_its_company_nor_the_threads() {
    let (model, texts) = (fetch("english"), varied());
    let one_thread = Runtime { threads: std::num::NonZero::new(1), reference: false };
    let alone = Embedder::load(&model, one_thread).unwrap();
    let together = Embedder::load(&model, Runtime::default())
        .unwrap()
        .embed_passages(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(
        together.unwrap(),
        texts.iter().map(|text| passage(&alone, text)).collect::<Vec<_>>()
    );
}

#[test]
fn a_cross_encoder_scores_pairs_as_the_reference_does() {
    let model = fetch("cross-encoder/ms-marco-MiniLM-L6-v2");
    let long = "The harbour office is closed on Sundays. ".repeat(200);
    let passages = ["The night ferry leaves at eleven.", "Lentils take twenty minutes.", &long];
    let score = |runtime| {
        Reranker::load(&model, runtime)
            .unwrap()
            .score("when does the night ferry leave", &passages)
            .unwrap()
    };
    let (tuned, exact) = (score(Runtime::default()), score(reference()));
    assert!(exact[0] > 5.0 && exact[1] < -5.0, "{exact:?}");
    assert!(
        tuned.iter().zip(&exact).all(|(a, b)| (a - b).abs() < 0.5),
        "{tuned:?} against {exact:?}"
    );
    assert!(matches!(
        Reranker::load(&fetch("english"), reference()),
        Err(ModelError::Unsupported { .. })
    ));
}

/// Small enough for an emulator.
#[test]
fn a_short_text_agrees_with_the_reference_too() {
    let (model, text) = (
        fetch("english"),
        "We moved the night sailing to the north berth because of the spring tide.",
    );
    let [tuned, exact] = [Runtime::default(), reference()]
        .map(|runtime| passage(&Embedder::load(&model, runtime).unwrap(), text));
    assert!(cosine(&tuned, &exact) >= 0.99);
}

#[test]
#[ignore = "reads LongMemEval from the file that LOCI_LONGMEMEVAL names, and takes minutes"]
fn both_presets_agree_with_the_reference_on_real_passages() {
    let file = fs::read(std::env::var_os("LOCI_LONGMEMEVAL").unwrap()).unwrap();
    let cases: Vec<serde_json::Value> = serde_json::from_slice(&file).unwrap();
    let list = |value: &serde_json::Value| value.as_array().unwrap().clone();
    let messages = cases
        .iter()
        .flat_map(|case| list(&case["haystack_sessions"]))
        .flat_map(|session| list(&session));
    let texts: Vec<String> = messages
        .step_by(201)
        .take(500)
        .map(|message| message["content"].as_str().unwrap().to_owned())
        .collect();
    for preset in ["default", "english"] {
        assert_agrees_on(&fetch(preset), &texts, 0.99);
    }
}

/// Each with its shape.
type Tensors = HashMap<String, (Vec<usize>, Vec<f32>)>;

fn rewrite_weights(folder: &Path, dtype: Dtype, rewrite: impl Fn(&mut Tensors)) {
    let path = folder.join("model.safetensors");
    let file = fs::read(&path).unwrap();
    let mut tensors = Tensors::new();
    for (name, view) in SafeTensors::deserialize(&file).unwrap().tensors() {
        if view.dtype() == Dtype::F32 {
            tensors
                .insert(name, (view.shape().to_vec(), bytemuck::pod_collect_to_vec(view.data())));
        }
    }
    rewrite(&mut tensors);
    let bytes = |numbers: &[f32]| -> Vec<u8> {
        match dtype {
            Dtype::F16 => {
                numbers.iter().flat_map(|x| half::f16::from_f32(*x).to_le_bytes()).collect()
            }
            _ => bytemuck::cast_slice(numbers).to_vec(),
        }
    };
    let packed: Vec<_> =
        tensors.iter().map(|(name, (shape, numbers))| (name, shape, bytes(numbers))).collect();
    let views = packed
        .iter()
        .map(|(name, shape, bytes)| (name, TensorView::new(dtype, shape.to_vec(), bytes).unwrap()));
    safetensors::serialize_to_file(views, None, &path).unwrap();
}

/// The English model, rewritten as the same function in another architecture's terms.
fn assert_same_in_disguise(config: serde_json::Value, rewrite: impl Fn(&mut Tensors)) {
    let (folder, spec) = bare_copy();
    rewrite_weights(folder.path(), Dtype::F32, rewrite);
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();

    let disguised = Embedder::load(&Model::locate(&spec).unwrap(), Runtime::default()).unwrap();
    let text = "We moved the night sailing to the north berth because of the spring tide.";
    let original = passage(&Embedder::load(&fetch("english"), reference()).unwrap(), text);
    assert!(cosine(&passage(&disguised, text), &original) > 0.9999);
    assert_eq!(passage(&disguised, &"tea ".repeat(1000)).len(), 384);
}

const POSITIONS: &str = "embeddings.position_embeddings.weight";

#[test]
fn roberta_runs_in_floats() {
    let config = json!({
        "model_type": "xlm-roberta", "hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12,
        "intermediate_size": 1536, "hidden_act": "gelu", "vocab_size": 30522, "max_position_embeddings": 514,
        "pad_token_id": 1,
    });
    assert_same_in_disguise(config, |tensors| {
        let (shape, numbers) = tensors.get_mut(POSITIONS).unwrap();
        shape[0] += 2;
        numbers.splice(..0, [0.0; 2 * 384]);
    });
}

#[test]
fn distilbert_runs_in_floats() {
    let config = json!({
        "model_type": "distilbert", "dim": 384, "n_layers": 6, "n_heads": 12, "hidden_dim": 1536,
        "activation": "gelu", "vocab_size": 30522, "max_position_embeddings": 512,
    });
    assert_same_in_disguise(config, |tensors| {
        let (_, segments) = tensors.remove("embeddings.token_type_embeddings.weight").unwrap();
        let (_, positions) = tensors.get_mut(POSITIONS).unwrap();
        positions.iter_mut().zip(segments[..384].iter().cycle()).for_each(|(a, b)| *a += b);
        let names = [
            ("encoder", "transformer"),
            ("self.query", "q_lin"),
            ("self.key", "k_lin"),
            ("self.value", "v_lin"),
            ("attention.output.dense", "attention.out_lin"),
            ("attention.output.LayerNorm", "sa_layer_norm"),
            ("intermediate.dense", "ffn.lin1"),
            ("output.dense", "ffn.lin2"),
            ("output.LayerNorm", "output_layer_norm"),
        ];
        let rename =
            |name| names.iter().fold(name, |name: String, (old, new)| name.replace(old, new));
        *tensors = tensors.drain().map(|(name, tensor)| (rename(name), tensor)).collect();
    });
}
