"""Loci on its own, in large palaces."""

import json
import os
import random
import re
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import corpus
import synthetic
from process import Program, loci, megabytes, serve, spread, table

CENTRES = 500
SIZES = (100_000, 1_000_000)
MANY_WINGS = 1000
ONE_BY_ONE = 20_000


class Palaces:
    """Makes each palace once, and keeps it in the scratch folder for later parts and runs."""

    def __init__(self, binary: Path, scratch: Path, source: corpus.Corpus) -> None:
        self.binary, self.scratch, self.source = binary, scratch, source
        self.passages = source.passages()

    def at(self, name: str) -> Program:
        return loci(self.binary, self.scratch / name)

    def file(
        self,
        name: str,
        texts: list[str],
        count: int,
        thread: int,
        roles: corpus.Roles = corpus.IN_TURN,
    ) -> list[str]:
        transcripts = self.scratch / "transcripts"
        for folder in (transcripts, self.scratch / name):
            shutil.rmtree(folder, ignore_errors=True)
        size = corpus.write(transcripts, texts, count, thread, roles) / 1e6
        run = self.at(name).run("mine", transcripts, "--no-embed")
        shutil.rmtree(transcripts)
        disk = megabytes(self.scratch / name)
        figures = [f"{run.seconds:.1f} s", f"{size / run.seconds:.1f}"]
        return [f"{size:.0f} MB", *figures, f"{run.megabytes:.0f} MB", f"{disk:.0f} MB"]

    def with_vectors(self, count: int) -> Program:
        name, done = str(count), self.scratch / f"{count}/embedded"
        if not done.exists():
            if not done.parent.exists():
                self.file(name, self.passages, count, corpus.THREAD)
            self.file("centres", self.passages[:: len(self.passages) // CENTRES], CENTRES, CENTRES)
            self.at("centres").run("index")
            synthetic.scatter(self.scratch / "centres", done.parent)
            self.at(name).run("index")
            done.touch()
        return warmed(self.at(name), done.parent)


def warmed(palace: Program, folder: Path) -> Program:
    """Reads its files into the page cache, so that the disk is not what is measured."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
    return palace


def evicted(palace: Program, folder: Path) -> Program:
    """Drops its files from the page cache."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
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


def importing(palaces: Palaces) -> None:
    """New processes search while another files."""
    name, questions = "importing", palaces.source.questions
    shutil.rmtree(palaces.scratch / name, ignore_errors=True)
    with ThreadPoolExecutor() as pool:
        filed = pool.submit(palaces.file, name, palaces.passages, SIZES[0], corpus.THREAD)
        times: list[float] = []
        while not filed.done():
            if (palaces.scratch / name / "index").exists():
                query = questions[len(times) % len(questions)]
                times.append(palaces.at(name).run("search", query).seconds)
            time.sleep(0.1)
        filed.result()
    table(
        [f"While {SIZES[0]:,} passages are imported", "Median", "95th percentile"],
        [[f"`loci search`, {len(times)} times", *spread(times)]],
    )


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
    count, questions, pick = SIZES[-1], palaces.source.questions[:100], random.Random(1).randrange
    palace = palaces.with_vectors(count)
    assert palace.json("status")["pending_vectors"] == 0
    # So that a question about last week is about something.
    palace.environment["LOCI_NOW"] = (corpus.START + count * corpus.PACE).isoformat()

    def wing() -> dict[str, str]:
        return {"wing": f"wing{pick(corpus.WINGS)}"}

    def room() -> dict[str, str]:
        return {"room": f"room{pick(corpus.ROOMS)}"}

    def month() -> dict[str, str]:
        since = corpus.START + timedelta(minutes=pick(310 * 24 * 60))
        return {"since": since.isoformat(), "before": (since + timedelta(35)).isoformat()}

    filters: dict[str, Callable[[], dict[str, str]]] = {
        "all": dict,
        "a tenth (one of ten wings)": wing,
        "a tenth (35 days, never the same)": month,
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
                assert all("\n[" in text for _, text in calls)
                yield [f"Warm search, keeping {name}", *spread(took for took, _ in calls)]
        palace.run("search", "this fetches the cross-encoder", "--rerank")
        with serve(palace) as server:
            calls = [server.call("search", query=query, rerank=True) for query in questions[:61]]
            yield ["Warm search, all, reranked", *spread(took for took, _ in calls[1:])]
        with serve(palace, "/work/wing3") as server:
            calls = [server.call("search", query=query) for query in questions]
            yield ["Warm search, all, the current wing first", *spread(took for took, _ in calls)]
        cold = (palace.run("search", query).seconds for query in questions[:40])
        yield ["`loci search`", *spread(cold)]
        small = palaces.with_vectors(SIZES[0])
        cold = (small.run("search", query).seconds for query in questions[:60])
        yield [f"`loci search`, in {SIZES[0]:,} drawers", *spread(cold)]
        yield ["`loci status`", *spread(palace.run("status").seconds for _ in range(40))]
        for name, into in (
            ("`loci add`", palace),
            ("`loci add`, in an empty palace", palaces.at(f"empty{time.time()}")),
        ):
            adds = [into.run("add", f"note {time.time()}", "--wing", "w") for _ in range(40)]
            yield [name, *spread(add.seconds for add in adds)]
        palace.run("index")
        folder = palaces.scratch / str(count)
        cold = (evicted(palace, folder).run("search", query).seconds for query in questions[:10])
        yield ["`loci search`, with the palace read from disk", *spread(cold)]

    table([f"{count:,} drawers, each with a synthetic vector", "Median", "95th percentile"], rows())


def keywords(palaces: Palaces) -> None:
    """FTS5 only ranks by BM25, in this process. Loci also answers over MCP, with excerpts."""
    count, questions = SIZES[0], palaces.source.questions[:100]
    file = palaces.scratch / "fts5.db"
    file.unlink(missing_ok=True)
    with closing(sqlite3.connect(file)) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = porter)")
        texts, start = list(corpus.varied(palaces.passages, count)), time.perf_counter()
        with db:
            db.executemany("INSERT INTO texts VALUES (?)", zip(texts))
        filed = f"{time.perf_counter() - start:.1f} s"

        def ask(question: str) -> float:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
            start = time.perf_counter()
            db.execute("SELECT text FROM texts(?) ORDER BY rank LIMIT 10", [words]).fetchall()
            return time.perf_counter() - start

        rows = [["SQLite FTS5", filed, *spread(map(ask, questions))]]
    filed = palaces.file("keywords", palaces.passages, count, corpus.THREAD)[1]
    with serve(palaces.at("keywords")) as server:
        calls = (server.call("search", query=query, mode="keyword") for query in questions)
        rows.append(["Loci", filed, *spread(took for took, _ in calls)])
    table([f"Keywords alone, {count:,} passages", "Filing", "Median", "95th percentile"], rows)


def tunnels(palaces: Palaces) -> None:
    transcripts, palace = palaces.scratch / "wings-transcripts", palaces.at("wings")
    if not (palaces.scratch / "wings").exists():
        corpus.write(transcripts, palaces.passages, 10 * MANY_WINGS, 2, wings=MANY_WINGS)
        palace.run("mine", transcripts, "--no-embed")
    commands = [
        "tunnel list",
        "--json tunnel list",
        "tunnel walk wing7/room1 --hops 3",
        "list --wing wing7 --tunnels",
        "export --format markdown pages",
    ]

    def row(palace: Program, command: str) -> list[str]:
        shutil.rmtree(Path(palace.environment["HOME"]) / "pages", ignore_errors=True)
        run = palace.run(*command.split())
        return [f"`{command}`", f"{run.seconds:.2f} s", f"{run.megabytes:.0f} MB"]

    columns = ["Time", "Peak memory"]
    rows = (row(palace, command) for command in commands)
    table([f"{MANY_WINGS:,} wings, each with the same five rooms", *columns], rows)
    whole = row(palaces.with_vectors(SIZES[0]), "--json list")
    table([f"{SIZES[0]:,} drawers", *columns], [whole])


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
