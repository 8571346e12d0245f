"""Loci on its own, in large palaces."""

import json
import random
import re
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

import corpus
from process import Program, loci, megabytes, percentile, serve, spread, table

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SIZES = (100_000, 1_000_000)
ONE_BY_ONE = 20_000


class Palaces:
    """Makes each palace once, and keeps it in the scratch folder for later parts and runs."""

    def __init__(self, binary: Path, scratch: Path, source: corpus.Corpus) -> None:
        self.binary, self.scratch, self.source = binary, scratch, source
        self.passages = source.passages()

    def at(self, name: str) -> Program:
        return loci(self.binary, self.scratch / name)

    def file(self, name: str, texts: list[str], count: int, thread: int) -> list[str]:
        transcripts = self.scratch / "transcripts"
        for folder in (transcripts, self.scratch / name):
            shutil.rmtree(folder, ignore_errors=True)
        size = corpus.write(transcripts, texts, count, thread) / 1e6
        run = self.at(name).run("mine", transcripts, "--no-embed")
        shutil.rmtree(transcripts)
        disk = megabytes(self.scratch / name)
        figures = [f"{run.seconds:.1f} s", f"{size / run.seconds:.1f}"]
        return [f"{size:.0f} MB", *figures, f"{run.megabytes:.0f} MB", f"{disk:.0f} MB"]

    def with_vectors(self, count: int) -> Program:
        """The real model would take an hour over a million passages. So they are embedded with its
        layers left out, which gives the mean of their words' vectors, and then pass for its own."""
        name, done = str(count), self.scratch / f"{count}/embedded"
        palace, vectors = self.at(name), self.scratch / name / "index/vectors"
        if done.exists():
            return warmed(palace, done.parent)
        if not done.parent.exists():
            self.file(name, self.passages, count, corpus.THREAD)
        probe = self.at("probe")
        probe.run("add", "x", "--wing", "w")
        probe.run("index")
        real = Path(snapshot_download(DEFAULT_MODEL, allow_patterns="config.json"))
        shallow = shutil.copytree(real, self.scratch / "shallow", dirs_exist_ok=True)
        config = json.loads((real / "config.json").read_text())
        (shallow / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 0}))
        palace.run("model", shallow)
        (self.scratch / name / "config.toml").unlink()
        fingerprint = next((self.scratch / "probe/index/vectors").iterdir()).name
        next(vectors.iterdir()).rename(vectors / fingerprint)
        done.touch()
        return warmed(palace, done.parent)


def warmed(palace: Program, folder: Path) -> Program:
    """Reads its files into the page cache, so that the disk is not what is measured."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
    return palace


def filing(palaces: Palaces) -> None:
    def rows() -> Iterator[list[str]]:
        messages = palaces.source.messages
        yield ["100,000 whole messages", *palaces.file("whole", messages, 100_000, 20)]
        yield ["400,000 in one file", *palaces.file("whole", messages, 400_000, 400_000)]
        shutil.rmtree(palaces.scratch / "whole")
        for count in SIZES:
            figures = palaces.file(str(count), palaces.passages, count, corpus.THREAD)
            yield [f"{count:,} passages", *figures]

    table(["`mine --no-embed`", "Text", "Time", "MB a second", "Peak memory", "Disk"], rows())


def growth(palaces: Palaces) -> None:
    """Indexing follows every fifty writes, as a hook's worker would have it."""
    texts = palaces.source.sentences()[:ONE_BY_ONE]
    palaces.file("bulk", texts, ONE_BY_ONE, corpus.THREAD)
    palaces.at("bulk").run("index")
    shutil.rmtree(palaces.scratch / "single", ignore_errors=True)
    single = palaces.at("single")
    with serve(single) as server:
        for number, text in enumerate(texts, 1):
            server.call("remember", text=text)
            if number % 50 == 0:
                single.run("index")
        sizes = [megabytes(palaces.scratch / name) for name in ("single", "bulk")]
    table(
        [f"Disk for {ONE_BY_ONE:,} drawers", "One at a time, indexed every 50", "In bulk"],
        [["With both indexes", *(f"{size:.1f} MB" for size in sizes)]],
    )


def search(palaces: Palaces) -> None:
    count, questions, pick = SIZES[-1], palaces.source.questions, random.Random(1).randrange
    palace = palaces.with_vectors(count)
    assert palace.json("status")["pending_vectors"] == 0

    def wing() -> dict[str, str]:
        return {"wing": f"wing{pick(corpus.WINGS)}"}

    def room() -> dict[str, str]:
        return {"room": f"room{pick(corpus.ROOMS)}"}

    def month() -> dict[str, str]:
        first = 2 + pick(9)
        return {"since": f"2024-{first:02}", "before": f"2024-{first + 1:02}-05"}

    filters: dict[str, Callable[[], dict[str, str]]] = {
        "all": dict,
        "a tenth (a wing)": wing,
        "a tenth (35 days)": month,
        "a hundredth (a room's name)": room,
        "a thousandth (a room)": lambda: wing() | room(),
        "20 (a thread)": lambda: {"thread": f"s{pick(count // corpus.THREAD):07}"},
    }

    def rows() -> Iterator[list[str]]:
        with serve(palace) as server:
            for question in questions[:10]:
                server.call("search", query=question)
            for name, chosen in filters.items():
                warmed(palace, palaces.scratch / str(count))
                calls = [server.call("search", query=query, **chosen()) for query in questions]
                assert all(text.count("\n[") == 10 for _, text in calls)
                yield [f"Warm search, keeping {name}", *spread(took for took, _ in calls)]
        with serve(palace, "/work/wing3") as server:
            calls = [server.call("search", query=query) for query in questions]
            yield ["Warm search, all, the current wing first", *spread(took for took, _ in calls)]
        cold = (palace.run("search", query).seconds for query in questions[:40])
        yield ["`loci search`", *spread(cold)]
        yield ["`loci status`", *spread(palace.run("status").seconds for _ in range(40))]
        for name, into in (
            ("`loci add`", palace),
            ("`loci add`, in an empty palace", palaces.at(f"empty{time.time()}")),
        ):
            adds = [into.run("add", f"note {time.time()}", "--wing", "w") for _ in range(40)]
            yield [name, *spread(add.seconds for add in adds)]
        palace.run("index")

    table([f"{count:,} drawers, each with a stand-in vector", "Median", "95th percentile"], rows())


def hooks(palaces: Palaces) -> None:
    """Each waits for the last one's worker to finish, as it would between a person's turns."""
    palace, questions = palaces.with_vectors(SIZES[0]), palaces.source.questions
    # The hardest case for a prompt: every drawer is in its wing.
    for wing in palace.json("map")["wings"]:
        if wing["name"] != "wing0":
            palace.run("wing", "merge", wing["name"], "wing0")
    session = f"long{time.time():.0f}"
    transcript = palaces.scratch / session / f"{session}.jsonl"
    transcript.parent.mkdir()
    tool = {"type": "tool_result", "content": "\n".join(palaces.source.messages[:20])}
    with transcript.open("w") as file:
        number = 0
        while file.tell() < 75e6:
            record = json.loads(corpus.record(session, number, questions[number % 200]))
            if number % 10 > 1:
                record |= {"type": "user", "message": {"content": [tool]}}
            print(json.dumps(record), file=file)
            number += 1
    palace.run("mine", transcript)

    def fire(event: str, **fields: str) -> float:
        payload = {"session_id": session, "transcript_path": str(transcript), "cwd": "/work/wing0"}
        seconds = palace.run("hook", event, stdin=json.dumps(payload | fields)).seconds
        time.sleep(1)
        return seconds

    def stop(turn: int) -> float:
        with transcript.open("a") as file:
            for at in (number + 2 * turn, number + 2 * turn + 1):
                file.write(corpus.record(session, at, palaces.source.messages[at]))
        return fire("stop")

    table(
        [f"With {SIZES[0]:,} drawers in one wing", "Median", "95th percentile"],
        [
            ["`stop`, one new turn on a 75 MB transcript", *spread(map(stop, range(21)))],
            [
                "`session-start`",
                *spread(fire("session-start", source="startup") for _ in range(21)),
            ],
            ["`prompt`", *spread(fire("prompt", prompt=query) for query in questions[:21])],
        ],
    )
    assert not palace.json("status")["capture"]["faults"]


def stored_vectors(palace: Path) -> tuple[list[str], NDArray[np.float32]]:
    """Each passage's drawer, by its short id, and its vector."""
    db = sqlite3.connect(next(palace.glob("index/vectors/*/vectors.db")))
    db.execute("ATTACH ? AS palace", [str(palace / "palace.db")])
    rows = db.execute(
        """SELECT lower(substr(hex(d.id), 1, 10)), v.numbers FROM passages p
           JOIN vectors v ON v.no = p.vector JOIN drawers d ON d.no = p.drawer ORDER BY d.no"""
    ).fetchall()
    numbers = np.frombuffer(b"".join(row[1] for row in rows), np.float16)
    return [row[0] for row in rows], numbers.reshape(len(rows), -1).astype(np.float32)


def recall(palaces: Palaces, count: int) -> None:
    """The vector leg against an exact scan, on real sentences and the real model."""
    questions = list(dict.fromkeys(palaces.source.questions))
    if not (palaces.scratch / "real").exists():
        palaces.file("real", palaces.source.sentences(), count, corpus.THREAD)
    palaces.file("questions", questions, len(questions), len(questions))
    for name in ("real", "questions"):
        palaces.at(name).run("index")
    ids, vectors = stored_vectors(palaces.scratch / "real")
    _, queries = stored_vectors(palaces.scratch / "questions")
    shares, times = [], []
    with serve(palaces.at("real")) as server:
        for question, query in zip(questions, queries, strict=True):
            exact = {ids[at] for at in np.argsort(vectors @ -query)[:10]}
            took, text = server.call("search", query=question, mode="vector")
            shares.append(len(exact & set(re.findall(r"^\[(\w+)\]", text, re.MULTILINE))) / 10)
            times.append(took)
    figures = [f"{100 * np.mean(shares):.1f}%", f"{1000 * percentile(times):.1f} ms"]
    table(
        ["Vector leg", "Of the exact top 10", "Median"],
        [[f"{len(ids):,} real vectors, {len(questions)} questions", *figures]],
    )
