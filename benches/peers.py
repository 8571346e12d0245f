"""Loci beside ONNX Runtime and MemPalace."""

import random
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import corpus
import onnx_graph
from nearest import Passages
from process import Program, loci, percentile, sealed, table

Vectors = NDArray[np.float32]

ONNX = "Xenova/all-MiniLM-L6-v2"
DEFAULT = "models--ibm-granite--granite-embedding-97m-multilingual-r2"
# How many tokens its local layers see on either side.
REACH = 64
PASSAGES = 600
ROUNDS = 3
QUERIES = [
    "which package manager do I want",
    "how do we report corrupted archives",
    "why did the test fail",
    "what is the test coverage",
    "add a dark theme",
]


def on_onnx(
    file: Path, tokenizer: Tokenizer, texts: list[str], batch: int
) -> tuple[float, Vectors]:
    """Tokenises and runs the texts, sorted by length so that little is padding."""
    session = onnxruntime.InferenceSession(file)
    start, vectors = time.perf_counter(), []
    rows = sorted((text.ids for text in tokenizer.encode_batch(texts)), key=len)
    for first in range(0, len(rows), batch):
        [tokens] = session.run(None, onnx_graph.inputs(rows[first : first + batch], REACH))
        vectors.extend(tokens[:, 0].copy())
    return time.perf_counter() - start, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embedding(binary: Path, scratch: Path, source: corpus.Corpus) -> None:
    ours, passages = loci(binary, scratch / "embedded"), scratch / "passages"
    texts = random.Random(1).sample(source.passages(), PASSAGES)
    corpus.write(passages, texts, len(texts), roles=corpus.REPLIES)
    ours.run("mine", passages)
    folder = next(Path(ours.environment["HF_HOME"]).glob(f"hub/{DEFAULT}/snapshots/*"))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokens = sum(len(text) for text in tokenizer.encode_batch(texts))
    full, quantised = scratch / "f32.onnx", scratch / "int8.onnx"
    onnx_graph.export(folder, full, quantised)

    def on_loci() -> tuple[float, Vectors]:
        shutil.rmtree(scratch / "embedded/index/vectors")
        return ours.run("index").seconds, Passages.read(scratch / "embedded").vectors

    runs = {"ONNX Runtime, f32": [on_onnx(full, tokenizer, texts, 8)]}
    exact = runs["ONNX Runtime, f32"][0][1]
    # In turns, so that a busy moment of the machine's is no one's alone.
    for batch in (1, 4, 16):
        runs.setdefault("ONNX Runtime, int8", []).append(
            on_onnx(quantised, tokenizer, texts, batch)
        )
        runs.setdefault("Loci", []).append(on_loci())
    best = {name: min(all, key=lambda run: run[0]) for name, all in runs.items()}
    table(
        [
            f"{len(texts):,} passages, {tokens:,} tokens",
            "Tokens a second",
            "Loci is",
            "Cosine with f32",
        ],
        (
            [
                name,
                f"{tokens / took:,.0f}",
                f"{took / best['Loci'][0]:.2f}×",
                f"{(vectors @ exact.T).max(axis=1).mean():.4f}",
            ]
            for name, (took, vectors) in best.items()
        ),
    )


def mempalace(program: Path, home: Path) -> Program:
    """With its model in place, so that it downloads nothing."""
    model = home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    model.mkdir(parents=True)
    files = ["onnx/model.onnx", "config.json", "tokenizer.json", "vocab.txt"]
    for file in [*files, "tokenizer_config.json", "special_tokens_map.json"]:
        shutil.copy(hf_hub_download(ONNX, file), model / Path(file).name)
    return Program([str(program)], sealed(home) | {"ANONYMIZED_TELEMETRY": "False"})


def beside_mempalace(binary: Path, scratch: Path, program: Path, samples: Path) -> None:
    projects = shutil.copytree(samples / "claude-code/projects", scratch / "projects")
    theirs = mempalace(program, scratch / "mempalace")
    mined = theirs.run("mine", projects, "--mode", "convos", "--include-subagents")

    def mine(name: str, *flags: str) -> list[tuple[float, float]]:
        palaces = (loci(binary, scratch / f"{name}{turn}") for turn in range(ROUNDS))
        runs = (palace.run("mine", projects, *flags) for palace in palaces)
        return sorted((run.seconds, run.megabytes) for run in runs)

    def typical(program: Program, commands: list[list[str]]) -> float:
        return percentile(program.run(*command).seconds for command in commands)

    def row(name: str, own: float, other: float, unit: str = "s") -> list[str]:
        return [name, f"{own:.3g} {unit}", f"{other:.3g} {unit}", f"{other / own:.1f}×"]

    def rows() -> Iterator[list[str]]:
        keywords, _ = mine("keywords", "--no-embed")[ROUNDS // 2]
        seconds, memory = mine("whole")[ROUNDS // 2]
        yield row("Searchable by keyword", keywords, mined.seconds)
        yield row("Fully embedded", seconds, mined.seconds)
        yield row("Peak memory", memory / 1000, mined.megabytes / 1000, "GB")
        ours = loci(binary, scratch / "whole0")
        assert ours.json("status")["pending_vectors"] == 0
        searches = [["search", query] for query in QUERIES]
        yield row("Search", typical(ours, searches), typical(theirs, searches))
        largest = max(ours.json("map")["wings"], key=lambda wing: wing["drawers"])
        own = typical(ours, [["wake-up", "--wing", largest["name"]]] * 5)
        yield row("Wake-up", own, typical(theirs, [["wake-up"]] * 5))

    table(["On the sample transcripts", "Loci", "MemPalace 3.11.0", "Ratio"], rows())
