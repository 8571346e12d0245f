"""How often a search puts an amendment before what it amends. Usage: amendments.py LOCI"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

CASES = Path(__file__).with_name("amendments.jsonl")
START = datetime(2026, 1, 1, 10, tzinfo=UTC)


def write(path: Path, turns: list[str], day: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for nth, text in enumerate(turns):
            at = START + timedelta(days=day, minutes=nth)
            role = "assistant" if nth % 2 else "user"
            print(
                json.dumps({"role": role, "content": text, "timestamp": at.isoformat()}), file=file
            )


def measure(program: str, folder: Path) -> Counter[str]:
    def loci(*words: str) -> Any:
        command = [program, "--palace", str(folder / "palace"), "--json", *words]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    cases = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    (chats := folder / "chats").mkdir()
    for nth, case in enumerate(cases):
        write(chats / f"{nth}.old.jsonl", case["old"], nth)
        write(chats / f"{nth}.new.jsonl", case["new"], nth + 20 + nth * 7 % 30)
    loci("mine", str(chats), "--wing", "project")
    chat_of = {
        it["id"]: Path(it["source"]).stem for it in loci("list", "--limit", "9999")["drawers"]
    }

    counts: Counter[str] = Counter()
    for nth, case in enumerate(cases):
        old, new = f"{nth}.old", f"{nth}.new"
        hits = loci("search", case["now"])["hits"]
        marks = {
            (chat_of[it["id"]], chat_of[it["revisited_by"]["id"]])
            for it in hits
            if "revisited_by" in it
        }
        is_first = chat_of[hits[0]["id"]] == new
        kind = "amended" if case["is_amended"] else "left standing"
        counts[kind] += 1
        counts[f"{kind}: the later is first"] += is_first
        counts[f"{kind}: the later is first, or marked on the earlier"] += (
            is_first or (old, new) in marks
        )
        counts["marks"] += len(marks)
        counts["marks: of another matter"] += sum(
            Path(one).stem != Path(other).stem for one, other in marks
        )
        if case["is_amended"]:
            past = loci("search", case["past"])["hits"][0]
            counts["amended: a question about the past finds the earlier"] += (
                chat_of[past["id"]] == old
            )
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, count in sorted(measure(sys.argv[1], Path(scratch)).items()):
            print(f"{count:4} {name}")
