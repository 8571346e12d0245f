"""Loci beside ONNX Runtime and MemPalace."""

import json
import random
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import corpus
from process import Program, loci, percentile, sealed, table

ONNX = "Xenova/all-MiniLM-L6-v2"
PASSAGES = 1500
ROUNDS = 3
QUERIES = [
    "which package manager do I want",
    "how do we report corrupted archives",
    "why did the test fail",
    "what is the test coverage",
    "add a dark theme",
]


def on_onnx(file: str, tokenizer: Tokenizer, texts: list[str], batch: int) -> float:
    """Seconds to tokenise and run the texts, sorted by length so that little is padding."""
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX, f"onnx/{file}"))
    start = time.perf_counter()
    rows = sorted((text.ids for text in tokenizer.encode_batch(texts)), key=len)
    for first in range(0, len(rows), batch):
        group = rows[first : first + batch]
        ids = np.array([row + [0] * (len(group[-1]) - len(row)) for row in group])
        mask = (ids > 0).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        session.run(None, inputs)
    return time.perf_counter() - start


def embedding(binary: Path, scratch: Path, source: corpus.Corpus) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(ONNX, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    texts = random.Random(1).sample(source.passages(), PASSAGES)
    texts = [text for text in texts if len(tokenizer.encode(text)) < 250]
    tokens = sum(len(text) for text in tokenizer.encode_batch(texts))
    corpus.write(scratch / "passages", texts, len(texts), roles=corpus.REPLIES)
    ours = loci(binary, scratch / "embedded")
    ours.run("model", "english")
    ours.run("mine", scratch / "passages")

    def on_loci() -> float:
        shutil.rmtree(scratch / "embedded/index/vectors")
        run = ours.run("--json", "index")
        assert json.loads(run.output)["embedded"] == len(texts)
        return run.seconds

    # In turns, so that a busy moment of the machine's is no one's alone.
    best: dict[str, float] = {}
    for batch in (1, 8, 32):
        times = {
            "Loci": on_loci(),
            "ONNX Runtime f32": on_onnx("model.onnx", tokenizer, texts, batch),
            "ONNX Runtime int8": on_onnx("model_quantized.onnx", tokenizer, texts, batch),
        }
        best = {name: min(took, best.get(name, took)) for name, took in times.items()}
    table(
        [f"{len(texts):,} passages, {tokens:,} tokens", "Tokens a second", "Loci is"],
        (
            [name, f"{tokens / took:,.0f}", f"{took / best['Loci']:.1f}×"]
            for name, took in best.items()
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
