"""Runs the example agents. LOCI_EXAMPLES names the folder in which their packages are installed."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

TOLD = '  The night boat leaves from berth 7, at "Tromsø" \\ 北 ⛴\t'
RULE = "Never deploy on a Friday."
ASKED = "Which berth has the night boat?"


def python(folder):
    return [sys.executable, EXAMPLES / "agent.py"]


def typescript(folder):
    packages = Path(os.environ["LOCI_EXAMPLES"]).resolve() / "node_modules"
    (folder / "node_modules").symlink_to(packages)
    for name in ["agent.ts", "package.json"]:
        shutil.copy(EXAMPLES / name, folder)
    return [shutil.which("node"), packages / ".bin/tsx", "agent.ts"]


@pytest.fixture(params=[python, typescript])
def agent(request, home):
    """Holds one conversation, and returns the process that has ended."""
    folder = home.folder / "agent"
    folder.mkdir()
    (folder / "loci").symlink_to(Path(os.environ["LOCI"]).resolve())
    command = request.param(folder)
    # The examples go by the real clock, and far from UTC a time without its zone would show.
    del home.env["LOCI_NOW"]
    home.env |= {"PATH": str(folder), "TZ": "Asia/Tokyo", "LANG": "C.UTF-8"}

    def converse(wing, *lines, status=0):
        done = subprocess.run(
            [*command, wing],
            env=home.env,
            cwd=folder,
            input="".join(f"{line}\n" for line in lines),
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done

    return converse


def given(conversation):
    """The wake-up and the recall that the model had for the first prompt."""
    shown = conversation.stdout.split("WAKE-UP\n")[1].split("\nREPLY\n")[0]
    return shown.split("\nRECALLED\n")


def filed(home):
    return home.json("list")["drawers"]


def test_the_second_run_recalls_what_the_first_was_told(agent):
    first = agent("orchard", TOLD, f"/note {RULE}")
    assert "berth 7" not in first.stdout

    wake_up, recalled = given(agent("orchard", ASKED))
    assert RULE in wake_up
    assert "berth 7" in wake_up
    assert "berth 7" in recalled
    assert ASKED not in recalled


def test_another_wing_is_not_recalled(agent):
    agent("orchard", TOLD, f"/note {RULE}")
    elsewhere = agent("harbour", ASKED).stdout
    assert "berth 7" not in elsewhere
    assert RULE not in elsewhere


def test_each_message_is_filed_once_and_word_for_word(agent, home):
    began = datetime.now(UTC) - timedelta(seconds=1)
    agent("orchard", TOLD, "", f"/note {RULE}", "yes", "yes")
    agent("orchard", ASKED, f"/note {RULE}")

    drawers = filed(home)
    assert sorted((drawer["voice"], drawer["text"]) for drawer in drawers) == [
        ("assistant", "I heard 1 words."),
        ("assistant", "I heard 1 words."),
        ("assistant", "I heard 12 words."),
        ("assistant", "I heard 6 words."),
        ("note", RULE),
        ("user", TOLD),
        ("user", ASKED),
        ("user", "yes"),
        ("user", "yes"),
    ]
    for drawer in drawers:
        assert drawer["wing"] == "orchard"
        assert began <= datetime.fromisoformat(drawer["said_at"]) <= datetime.now(UTC)
    assert [drawer["author"] for drawer in drawers if drawer["voice"] == "note"] == ["my-agent"]
    assert home.json("threads")["total"] == 2

    again = home.json("mine", str(home.folder / "agent-chats"), "--wing", "orchard")
    assert (again["files"], again["added"]) == (2, 0)
    assert filed(home) == drawers


def test_a_refusal_is_not_taken_for_an_answer(agent):
    assert "empty" in agent("orchard", "/note  ", status=1).stderr
