"""The vector leg against an exact scan, on real messages and the real model."""

import random
import re
import sqlite3
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import corpus
from process import serve, table
from scale import Palaces

SENTENCES = 265_000
MIXED = 10_000_000
FILTERS: list[dict[str, str]] = [{}, {"wing": "wing3"}, {"room": "room3"}]


@dataclass
class Passages:
    """For each passage: its drawer's short id, its place, and its vector."""

    ids: list[str]
    places: dict[str, NDArray[np.str_]]
    vectors: NDArray[np.float32]

    @classmethod
    def read(cls, palace: Path) -> "Passages":
        db = sqlite3.connect(next(palace.glob("index/vectors/*/vectors.db")))
        db.execute("ATTACH ? AS palace", [str(palace / "palace.db")])
        rows = db.execute(
            """SELECT lower(substr(hex(d.id), 1, 10)), w.name, r.name, v.numbers FROM passages p
               JOIN vectors v ON v.no = p.vector JOIN drawers d ON d.no = p.drawer
               JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing ORDER BY d.no"""
        )
        ids, wings, rooms, numbers = zip(*rows)
        vectors = np.frombuffer(b"".join(numbers), np.float16).reshape(len(ids), -1)
        places = {"wing": np.array(wings), "room": np.array(rooms)}
        return cls(list(ids), places, vectors.astype(np.float32))

    def nearest(self, queries: NDArray[np.float32], place: dict[str, str]) -> list[set[str]]:
        """For each query, the ten drawers in that place with the nearest passages."""
        distances = -queries @ self.vectors.T
        for kind, name in place.items():
            distances[:, self.places[kind] != name] = np.inf
        passages = np.argsort(distances)[:, :1000]
        return [set(list(dict.fromkeys(self.ids[at] for at in row))[:10]) for row in passages]


def recall(palaces: Palaces, most: int) -> None:
    questions = list(dict.fromkeys(palaces.source.questions))
    palaces.file("questions", questions, len(questions), len(questions), corpus.REPLIES)
    palaces.at("questions").run("index")
    queries = Passages.read(palaces.scratch / "questions").vectors

    def shares(name: str, stored: Passages) -> Iterator[str]:
        with serve(palaces.at(name)) as server:
            for place in FILTERS:
                found = 0
                for question, exact in zip(questions, stored.nearest(queries, place), strict=True):
                    _, text = server.call("search", query=question, mode="vector", **place)
                    found += len(exact & set(re.findall(r"^\[(\w+)\]", text, re.MULTILINE)))
                yield f"{10 * found / len(questions):.1f}%"

    def row(count: int) -> list[str]:
        name = f"real{count}"
        if not (palaces.scratch / name).exists():
            source = palaces.source
            palaces.file(name, source.messages, count, corpus.THREAD, source.roles)
        palaces.at(name).run("index")
        stored = Passages.read(palaces.scratch / name)
        return [f"{count:,} messages, {len(stored.ids):,} vectors", *shares(name, stored)]

    table(["Of the exact top 10", "All", "A tenth", "A hundredth"], map(row, (most // 5, most)))


def vector_leg(palaces: Palaces) -> None:
    """Short sentences embed quickly enough to fill two segments."""
    questions = list(dict.fromkeys(palaces.source.questions))
    palaces.file("questions", questions, len(questions), len(questions), corpus.REPLIES)
    if not (palaces.scratch / "sentences").exists():
        short = [text for text in palaces.source.sentences() if len(text) <= 100]
        chosen = short.copy()
        random.Random(1).shuffle(chosen)
        texts = list(filter(set(chosen[:SENTENCES]).__contains__, short))
        palaces.file("sentences", texts, len(texts), corpus.THREAD, corpus.REPLIES)
    files = []
    for name in ("sentences", "questions"):
        palaces.at(name).run("index")
        files.append(str(next((palaces.scratch / name).glob("index/vectors/*/vectors.db"))))
    bench = ["cargo", "bench", "--quiet", "--workspace", "--bench", "nearest", "--", *files]
    for count in (SENTENCES, MIXED):
        subprocess.run(
            [*bench, str(count), str(palaces.scratch)], cwd=Path(__file__).parent, check=True
        )
