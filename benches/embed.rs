//! Loading the default model, and embedding with it in 8 bits and in 32.

#![expect(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

use criterion::{Criterion, Throughput};
use loci_models::{Embedder, Model, ModelSpec, Runtime};

fn main() {
    let model = Model::fetch(&ModelSpec::default(), &mut |_| {}).unwrap();
    let manual = concat!(include_str!("../ARCHITECTURE.md"), include_str!("../README.md"));
    let passages: Vec<&str> = manual.split("\n\n").filter(|text| text.len() < 700).collect();

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion
        .bench_function("load", |b| b.iter(|| Embedder::load(&model, Runtime::default()).unwrap()));
    for (name, reference) in [("tuned", false), ("reference", true)] {
        let runtime = Runtime { reference, threads: None };
        let embedder = Embedder::load(&model, runtime).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.bench_function("query", |b| {
            b.iter(|| embedder.embed_query("which port does staging listen on").unwrap())
        });
        group.throughput(Throughput::Bytes(passages.concat().len() as u64));
        group
            .bench_function("passages", |b| b.iter(|| embedder.embed_passages(&passages).unwrap()));
        group.finish();
    }
    criterion.final_summary();
}
