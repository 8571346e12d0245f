"""Made-up vectors, since the real model would take hours over a million passages."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

BATCH = 10_000
# It leaves a vector at a cosine of about 0.7 from its centre.
NOISE = 0.05


def scatter(centres: Path, palace: Path, seed: int = 1) -> None:
    """Gives each drawer of `palace` a vector near one of the real ones in the palace `centres`."""
    folder = shutil.copytree(centres / "index/vectors", palace / "index/vectors")
    with closing(sqlite3.connect(next(folder.glob("*/vectors.db")))) as db, db:
        db.execute("ATTACH ? AS palace", [str(palace / "palace.db")])
        rows = db.execute("SELECT numbers FROM vectors")
        real = np.array([np.frombuffer(numbers, np.float16) for (numbers,) in rows])
        db.executescript("DELETE FROM vectors; DELETE FROM passages")
        db.execute(
            """INSERT INTO passages (drawer, start, end, vector)
               SELECT drawer, 0, length(body), drawer FROM texts"""
        )
        # In place of a text's hash, which is also the same in every palace, so that none is sent twice.
        hashes = dict(db.execute("SELECT no, id FROM drawers"))
        last = max(hashes)
        chance = np.random.default_rng(seed)
        for first in range(1, last + 1, BATCH):
            vectors = chance.choice(real, BATCH) + chance.normal(0, NOISE, (BATCH, real.shape[1]))
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            numbered = zip(range(first, last + 1), vectors.astype(np.float16))
            db.executemany(
                "INSERT INTO vectors VALUES (?, ?, ?)",
                ((no, hashes[no], vector.tobytes()) for no, vector in numbered),
            )
        incarnation, seq, clock = db.execute(
            "SELECT incarnation, seq, journal_entries.clock FROM journal_entries, palace ORDER BY seq DESC LIMIT 1"
        ).fetchone()
        state = json.loads(db.execute("SELECT json FROM state").fetchone()[0])
        state["mark"] = {"incarnation": list(incarnation), "seq": seq, "clock": clock}
        db.execute("UPDATE state SET json = ?", [json.dumps(state | {"last_drawer": last})])
