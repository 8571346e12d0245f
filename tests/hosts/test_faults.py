"""Whatever is wrong with Loci, the host completes its turn."""

import shutil
import sqlite3
from contextlib import closing

from . import ferry
from .model import Script
from .wires import Say


def assert_completes_a_turn(host):
    look = host.shell("cat berths.txt")
    turn = Script(ferry.QUESTION, look, Say(ferry.REPLY))
    host.converse(turn)
    # A hook can also refuse a tool's result, or send the agent back to work.
    assert ferry.BERTH in turn.result_of(look)
    assert len(turn.requests) == 2


def test_with_the_palace_locked(host):
    host.wire()
    with closing(sqlite3.connect(host.sandbox.palace / "palace.db")) as database:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert_completes_a_turn(host)


def test_with_the_palace_corrupt(host):
    host.wire()
    (host.sandbox.palace / "palace.db").write_text("This is no database. " * 1000)
    assert_completes_a_turn(host)


def test_with_the_palace_missing(host):
    host.wire()
    shutil.rmtree(host.sandbox.palace)
    assert_completes_a_turn(host)


def test_with_the_binary_gone(host):
    host.wire()
    host.sandbox.binary.unlink()
    assert_completes_a_turn(host)
