"""Syncing, and searching a team's palace on PostgreSQL. The server shares this machine's cores."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

import corpus
import synthetic
from process import Program, megabytes, serve, spread, table
from scale import Palaces

CENTRES = 10_000
CLIENTS = 8
DRAWERS = 200_000
MANY = 1_000_000
MANY_WINGS = 50
QUESTIONS = 50
SCRIPT = str(Path(__file__).resolve().parent.parent / "scripts/postgres.sh")
DATABASE_SIZE = "SELECT pg_database_size(current_database())"
os.environ["PGPASSWORD"] = "throwaway"


@contextmanager
def server() -> Iterator[str]:
    """Gives its address. Its settings are PostgreSQL's own, but for the cache."""
    with tempfile.TemporaryDirectory() as folder:
        port = subprocess.check_output([SCRIPT, "start", folder, "-c", "shared_buffers=6GB"])
        try:
            yield f"postgres://postgres@127.0.0.1:{int(port)}/postgres"
        finally:
            subprocess.run([SCRIPT, "crash", folder], check=True)


def sql(address: str, statement: str) -> str:
    psql = f"{os.environ['LOCI_POSTGRES']}/bin/psql"
    return subprocess.check_output([psql, "-XAt", address, "-c", statement], text=True).strip()


def fresh(palaces: Palaces, name: str) -> Program:
    shutil.rmtree(palaces.scratch / name, ignore_errors=True)
    return palaces.at(name)


def clients(palaces: Palaces, drawers: int = DRAWERS, wings: int = corpus.WINGS) -> list[Program]:
    """Each has an eighth of every wing, with stand-in vectors. They are kept for later runs."""
    done, transcripts = palaces.scratch / f"clients{drawers}", palaces.scratch / "transcripts"
    centres, names = palaces.scratch / "team-centres", [f"{done.name}-{n}" for n in range(CLIENTS)]
    if not done.exists():
        if not centres.exists():
            palaces.file(centres.name, palaces.passages, CENTRES, corpus.THREAD, corpus.REPLIES)
        palaces.at(centres.name).run("index")
        shutil.rmtree(transcripts, ignore_errors=True)
        corpus.write(transcripts, palaces.passages, drawers, roles=corpus.REPLIES, wings=wings)
        files = sorted(transcripts.rglob("*.jsonl"))
        share = len(files) // CLIENTS
        for number, name in enumerate(names):
            client = fresh(palaces, name)
            client.run("mine", "--no-embed", *files[number * share : (number + 1) * share])
            synthetic.scatter(centres, palaces.scratch / name, seed=number)
            client.run("index")
        done.touch()
    return [palaces.at(name) for name in names]


def push(pushers: list[Program], address: str) -> float:
    def one(client: Program) -> None:
        client.run("sync", address, "--all-wings", "--own", "--no-pull")
        client.run("remote", "remove", address)

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(one, pushers))
    return time.perf_counter() - start


def texts(palace: Program) -> list[tuple[str, str]]:
    lines = map(json.loads, filter(None, palace.run("export", "--reveal").output.split("\n")))
    return [(line["id"], line["text"]) for line in lines if line["type"] == "drawer"]


def fill(palaces: Palaces, address: str) -> list[str]:
    return [f"{CLIENTS} clients push at once", f"{push(clients(palaces), address):.0f} s"]


def take(palaces: Palaces, address: str) -> Iterator[list[str]]:
    mirror = fresh(palaces, "mirror")
    mirror.run("remote", "add", "team", address, "--all-wings", "--own")
    taken = mirror.run("sync", "--no-embed")
    yield ["A new palace takes it all, and indexes its words", f"{taken.seconds:.0f} s"]
    sent = sorted(drawer for client in clients(palaces) for drawer in texts(client))
    assert len(sent) == DRAWERS and sorted(texts(mirror)) == sent
    # It knows that the stand-ins were not made from its texts, and would embed them all.
    shutil.rmtree(palaces.scratch / "mirror/index/vectors")
    synthetic.scatter(palaces.scratch / "team-centres", palaces.scratch / "mirror")
    mirror.run("index")
    assert not mirror.json("sync")["synced"][0]["sent"]["vectors"]
    yield ["A sync with no changes", spread(mirror.run("sync").seconds for _ in range(21))[0]]


def idle(palaces: Palaces, address: str) -> list[str]:
    small = fresh(palaces, "small")
    small.run("add", "The only drawer.", "--wing", "w")
    small.run("remote", "add", "team", address, "--all-wings")
    small.run("sync")
    times = (small.run("sync").seconds for _ in range(21))
    return ["The same with one drawer", spread(times)[0]]


def folder(palaces: Palaces) -> None:
    with tempfile.TemporaryDirectory() as full, tempfile.TemporaryDirectory() as empty:
        rows = [fill(palaces, full), ["Disk", f"{megabytes(Path(full)):.0f} MB"]]
        rows += [*take(palaces, full), idle(palaces, empty)]
    table([f"{DRAWERS:,} drawers and their vectors", "Folder"], rows)


def postgres(palaces: Palaces) -> None:
    with server() as address, server() as empty:
        rows = [fill(palaces, address)]
        assert sql(address, "SELECT count(*) FROM loci.drawers") == str(DRAWERS)
        rows.append(["Disk", f"{int(sql(address, DATABASE_SIZE)) / 1e6:.0f} MB"])
        rows += [*take(palaces, address), idle(palaces, empty)]
        table([f"{DRAWERS:,} drawers and their vectors", "PostgreSQL"], rows)


def large(palaces: Palaces) -> None:
    with server() as address:
        seconds = push(clients(palaces, MANY, MANY_WINGS), address)
        print(f"{MANY:,} drawers in {MANY_WINGS} wings were pushed in {seconds:.0f} s.\n")
        # As autovacuum would have by the next minute.
        sql(address, "VACUUM ANALYZE")
        search(palaces, address)


def vectors_of(palaces: Palaces, texts: list[str]) -> list[str]:
    """As PostgreSQL reads an array."""
    palaces.file("questions", texts, len(texts), corpus.THREAD, corpus.REPLIES)
    palaces.at("questions").run("index")
    [path] = (palaces.scratch / "questions/index/vectors").glob("*/vectors.db")
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT numbers FROM vectors").fetchall()
    return [
        f"'{{{','.join(map(str, np.frombuffer(row, np.float16)))}}}'::real[]" for (row,) in rows
    ]


def found_of_ten(address: str, vector: str, asked: dict[str, str]) -> int:
    """How many of the ten nearest by an exact scan the server's search puts forward."""
    wings = [asked["wing"]] if "wing" in asked else [f"wing{n}" for n in range(MANY_WINGS)]
    kept: dict[str, Any] = {"wings": wings}
    kept |= {f"{name}s": [asked[name]] for name in ("room", "voice") if name in asked}
    for end in {"since", "before"} & set(asked):
        kept[end] = int(datetime.fromisoformat(asked[end]).timestamp() * 1000)
    wanted, model = f"'{json.dumps(kept)}'::json", "(SELECT model FROM loci.passages LIMIT 1)"
    # As a constant, or it would be parsed for each row.
    parsed = sql(
        address, f"SELECT quote_literal(json_populate_record(NULL::loci.filter, {wanted}))"
    )
    exact = f"""SELECT id FROM loci.kept({parsed}) d,
                LATERAL (SELECT embedding FROM loci.passages p WHERE (p.id, p.wing) = (d.id, d.wing) OFFSET 0) p
                ORDER BY embedding <#> {vector}::halfvec LIMIT 10"""
    if not asked:
        exact = f"SELECT id FROM loci.passages ORDER BY embedding <#> {vector}::halfvec LIMIT 10"
    found = f"SELECT id FROM loci.search({wanted}, NULL, {model}, {vector}, 50)"
    return int(sql(address, f"SELECT count(*) FROM (({exact}) INTERSECT {found}) shared"))


def search(palaces: Palaces, address: str) -> None:
    guest = fresh(palaces, "guest")
    guest.run("remote", "add", "team", address, "--no-pull")
    guest.environment["LOCI_NOW"] = (corpus.START + MANY * corpus.PACE).isoformat()
    questions, pick = palaces.source.questions[:100], random.Random(1).randrange
    vectors = vectors_of(palaces, questions[:20])

    def days(count: int) -> dict[str, str]:
        since = corpus.START + timedelta(minutes=pick(60 * 24 * 300))
        return {"since": since.isoformat(), "before": (since + timedelta(count)).isoformat()}

    def wing() -> dict[str, str]:
        return {"wing": f"wing{pick(MANY_WINGS)}"}

    def room() -> dict[str, str]:
        return {"room": f"room{pick(corpus.ROOMS)}"}

    filters: dict[str, Callable[[], dict[str, str]]] = {
        "A wing (a fiftieth)": wing,
        "A wing, and a voice": lambda: wing() | {"voice": "assistant"},
        "A wing, and 35 days": lambda: wing() | days(35),
        "A room": lambda: wing() | room(),
        "A room's name in every wing (a hundredth)": room,
        "A week in every wing (a fiftieth)": lambda: days(7),
        "35 days in every wing (a tenth)": lambda: days(35),
        "All": dict,
    }

    def ids(answer: str) -> set[str]:
        return {line[1:11] for line in answer.split("\n") if line.startswith("[")}

    def rows() -> Iterator[list[str]]:
        with serve(guest) as far:
            for question in questions[:10]:
                far.call("search", query=question, remote=True)
            for name, choose in filters.items():
                asked = [choose() | {"query": question} for question in questions]
                calls = [far.call("search", remote=True, **arguments) for arguments in asked]
                assert all(ids(answer) for _, answer in calls)
                found = sum(found_of_ten(address, vector, choose()) for vector in vectors)
                yield [name, *spread(took for took, _ in calls), f"{found / 10 / len(vectors):.1%}"]

    table(["The filter keeps", "Median", "95th percentile", "Of an exact scan's ten"], rows())


def moment(date: str) -> datetime:
    return datetime.strptime(date[:10] + date[-6:], "%Y/%m/%d %H:%M").replace(tzinfo=UTC)


def file_haystacks(palace: Program, transcripts: Path, cases: list[Any]) -> None:
    """Each in a wing. A thread's key says where its session stands, and no more."""
    shutil.rmtree(transcripts, ignore_errors=True)
    transcripts.mkdir()
    for wing, case in enumerate(cases):
        for at, (turns, date) in enumerate(zip(case["haystack_sessions"], case["haystack_dates"])):
            key = f"q{wing}s{at}"
            with (transcripts / f"{key}.jsonl").open("w") as file:
                for number, turn in enumerate(turns):
                    line = corpus.record(key, number, turn["content"], wing, (turn["role"],))
                    said_at = (moment(date) + timedelta(seconds=number)).isoformat()
                    print(json.dumps(json.loads(line) | {"timestamp": said_at}), file=file)
    palace.run("mine", transcripts)


def recall(palaces: Palaces, longmemeval: Path) -> None:
    """Questions are taken evenly from the file, which is sorted by their kind."""
    cases = [case for case in corpus.cases(longmemeval) if not case["question_id"].endswith("_abs")]
    cases = [cases[number * len(cases) // QUESTIONS] for number in range(QUESTIONS)]
    owner, guest = palaces.at("haystacks"), fresh(palaces, "guest")
    file_haystacks(owner, palaces.scratch / "transcripts", cases)
    partial = palaces.at("some-haystacks")
    partial.run("mine", *sorted((palaces.scratch / "transcripts").iterdir())[::4])
    keys = {thread["id"]: thread["key"] for thread in owner.json("threads")["threads"]}

    def count(palace: Program, by_wing: bool, *flags: str) -> str:
        found = 0
        for wing, case in enumerate(cases):
            sessions = enumerate(case["haystack_session_ids"])
            evidence = {f"q{wing}s{at}" for at, id in sessions if id in case["answer_session_ids"]}
            now = moment(case["question_date"]).isoformat()
            words = [case["question"], "--by-thread", "--limit", "5", "--now", now]
            words += ["--wing", f"wing{wing}"] if by_wing else []
            answer = palace.json("search", *words, *flags)
            assert not answer["warnings"], answer["warnings"]
            found += any(keys[hit["thread"]] in evidence for hit in answer["hits"])
        return str(found)

    with server() as address:
        push([owner], address)
        sql(address, "VACUUM ANALYZE")
        for palace in (guest, partial):
            palace.run("remote", "add", "team", address, "--no-pull")
        searchers = [(owner, []), (guest, ["--remote"]), (partial, ["--remote"])]
        scopes = {"In the question's own wing": True, "In all the wings at once": False}
        rows = (
            [name, *(count(palace, by_wing, *flags) for palace, flags in searchers)]
            for name, by_wing in scopes.items()
        )
        table(
            [f"any@5, of {QUESTIONS} questions", "Local", "Remote", "A quarter local, merged"], rows
        )
