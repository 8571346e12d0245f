"""Each hook does its own work: that is done while it is wired, and undone when it is not.

The worker goes on saving for a while after any hook. So where a save is in question, the model
waits for the worker to leave before it says what is to be saved.
"""

from dataclasses import replace

import pytest

from . import ferry
from .model import Script
from .story import holding, texts
from .wires import Say

# All of these but `stop` make up for a `stop` that never ran.
SAVING_EVENTS = ["stop", "session-end", "pre-compact"]

GREETING = "Good morning."
SUMMARY = "So far they have looked at the berths."


def test_without_its_hook_there_is_no_wake_up(host):
    host.wire(without=host.waking_events)
    turn = Script(ferry.QUESTION, Say(ferry.REPLY))
    host.converse(turn)
    assert turn.opening.count(ferry.PINNED) == 0


def test_without_its_hook_there_is_no_hint(host):
    host.wire(without=["prompt"])
    turn = Script(ferry.QUESTION, Say(ferry.REPLY))
    host.converse(turn)
    assert turn.opening.count(ferry.PORT) == 0


@pytest.fixture(scope="module")
def small_talk(new_host, name):
    """A turn that needs no hint, and that only `stop` can save."""
    host = new_host(name)
    host.wire(without=["session-end", "pre-compact"])
    turn = Script(ferry.SMALL_TALK, host.sandbox.settle, Say(ferry.REPLY))
    host.converse(turn)
    return turn, host.sandbox.settled_drawers()


def test_hints_answer_the_prompt_and_not_the_wake_up(small_talk):
    turn, _ = small_talk
    assert [note for note in ferry.NOTES if note in turn.opening] == []


def test_stop_saves_the_turn(small_talk):
    _, filed = small_talk
    assert texts(filed, "user") == [ferry.SMALL_TALK]
    assert texts(filed, "assistant") == [ferry.REPLY]


def delegate(host):
    """Returns what is filed after a turn in which a subagent works."""
    settle = host.sandbox.settle
    subagent = Script(ferry.TASK, settle, host.shell("cat boats.txt"), host.report(ferry.REPORT))
    turn = Script(ferry.SMALL_TALK, *host.delegate(ferry.TASK), settle, Say(ferry.REPLY))
    host.converse(turn, subagent)
    assert subagent.is_done, "the subagent did not work"
    return host.sandbox.settled_drawers()


def test_its_hook_saves_a_subagent(host):
    host.wire(without=set(SAVING_EVENTS) - {host.subagent_event})
    assert holding(delegate(host), ferry.BOATS)


def test_without_their_hooks_neither_a_turn_nor_a_subagent_is_saved(host):
    host.wire(without=[*SAVING_EVENTS, host.subagent_event])
    filed = delegate(host)
    assert holding(filed, ferry.REPLY) == holding(filed, ferry.BOATS) == []


def compact(host):
    """Fills the context, and returns what was filed when the host asked for a summary."""
    if not host.compacts_first_turn:
        host.converse(Script(GREETING, Say(GREETING)))
    filed = []
    summary = Script(
        host.summary_request,
        lambda: filed.extend(host.sandbox.drawers()),
        # Gemini asks for it again, corrected.
        *[Say(SUMMARY)] * 2,
    )
    turn = Script(
        ferry.SMALL_TALK,
        host.sandbox.settle,
        host.shell("cat berths.txt"),
        # A host writes its transcript a moment late.
        replace(host.shell("sleep 1"), tokens=host.full_context),
        Say(ferry.REPLY),
    )
    host.converse(turn, summary, resume=not host.compacts_first_turn)
    assert summary.requests, "the host did not compact"
    return filed


def test_a_compaction_is_preceded_by_a_save_and_doubles_nothing(host):
    host.wire()
    assert holding(compact(host), ferry.BERTH)
    filed = [drawer for drawer in host.sandbox.settled_drawers() if drawer["text"] != GREETING]
    assert len(holding(filed, ferry.BERTH)) == 1
    assert texts(filed, "user") == [ferry.SMALL_TALK]
    assert texts(filed, "assistant") == [ferry.REPLY]


def test_without_its_hook_a_compaction_is_not_preceded_by_a_save(host):
    host.wire(without=["pre-compact"])
    assert holding(compact(host), ferry.BERTH) == []
