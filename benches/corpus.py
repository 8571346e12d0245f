"""Transcripts of any size, made of LongMemEval's real messages."""

import json
import lzma
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

WINGS = 10
ROOMS = 100
THREAD = 20
START = datetime(2024, 1, 1, tzinfo=UTC)
PACE = timedelta(seconds=30)

Roles = tuple[str, ...]
IN_TURN: Roles = ("user", "assistant")
# A reply has one vector for each passage, where a prompt has more for its sentences.
REPLIES: Roles = ("assistant",)


def cases(path: Path) -> list[Any]:
    data = path.read_bytes()
    return list(json.loads(lzma.decompress(data) if path.suffix == ".xz" else data))


@dataclass
class Corpus:
    messages: list[str]
    # Who said each.
    roles: Roles
    questions: list[str]

    @classmethod
    def read(cls, path: Path) -> "Corpus":
        asked = cases(path)
        sessions = (session for case in asked for session in case["haystack_sessions"])
        turns = (turn for session in sessions for turn in session if turn["content"].strip())
        roles = {turn["content"]: turn["role"] for turn in turns}
        return cls(list(roles), tuple(roles.values()), [case["question"] for case in asked])

    def passages(self) -> list[str]:
        """Paragraphs and runs of them, each short enough for one vector."""
        passages = []
        for message in self.messages:
            passage = ""
            for paragraph in message.split("\n\n"):
                if passage and len(passage) + len(paragraph) > 700:
                    passages.append(passage)
                    passage = ""
                passage = f"{passage}\n\n{paragraph[:700]}".strip()
            passages.append(passage)
        return [passage for passage in dict.fromkeys(passages) if passage]

    def sentences(self) -> list[str]:
        pieces = (re.split(r"(?<=[.?!])\s+|\n+", text) for text in self.messages)
        sentences = (piece.strip() for message in pieces for piece in message)
        return [text for text in dict.fromkeys(sentences) if 40 <= len(text) <= 160]


def varied(texts: list[str], count: int) -> Iterator[str]:
    """The texts, and then the same again and again with a fifth of their words changed."""
    chance = random.Random(1)
    words = " ".join(chance.sample(texts, min(len(texts), 20_000))).split()
    for number in range(count):
        text = texts[number % len(texts)]
        if number >= len(texts):
            parts = text.split(" ")
            for _ in range(len(parts) // 5 + 1):
                parts[chance.randrange(len(parts))] = chance.choice(words)
            text = " ".join(parts)
        yield text


def record(session: str, number: int, text: str, wing: int = 0, roles: Roles = IN_TURN) -> str:
    role = roles[number % len(roles)]
    fields = {
        "type": role,
        "uuid": f"{session}-{number}",
        "sessionId": session,
        "cwd": f"/work/wing{wing}",
        "timestamp": (START + number * PACE).isoformat(),
        "message": {"role": role, "content": text},
    }
    return json.dumps(fields) + "\n"


def write(
    folder: Path,
    texts: list[str],
    count: int,
    thread: int = THREAD,
    roles: Roles = IN_TURN,
    wings: int = WINGS,
) -> int:
    """Writes Claude Code transcripts, spread evenly over wings and rooms. Returns the bytes of text."""
    size = 0
    stream = varied(texts, count)
    for index, first in enumerate(range(0, count, thread)):
        wing, room, session = index % wings, index // wings % ROOMS, f"s{index:07}"
        path = folder / f"{index // 1000:03}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            title = {"type": "custom-title", "customTitle": f"room{room}"}
            file.write(json.dumps(title | {"sessionId": session}) + "\n")
            for number, text in zip(range(first, min(count, first + thread)), stream):
                size += len(text.encode())
                file.write(record(session, number, text, wing, roles))
    return size
