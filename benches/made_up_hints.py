"""Turns the hint tests' tuning sets into transcripts and labels for `loci eval hints`.

Each set is a project of its own. Its prompts all come at one moment, so that none is another's past.

    python3 benches/made_up_hints.py FOLDER > labels.jsonl
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SETS = Path(__file__).parents[1] / "tests/data/hints"


def write(path: Path, project: str, day: int, turns: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, turn in enumerate(turns):
            record = {
                "type": turn["role"],
                "uuid": f"{path.stem}-{number}",
                "parentUuid": f"{path.stem}-{number - 1}" if number else None,
                "sessionId": path.stem,
                "cwd": f"/projects/{project}",
                "timestamp": f"2025-01-0{day}T00:{number:02}:00Z",
                "message": {"role": turn["role"], "content": turn["content"]},
            }
            print(json.dumps(record), file=file)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    answers: dict[str, list[str]] = {}
    for path in sorted(SETS.glob("tuning-*.json")):
        name, data = path.stem, json.loads(path.read_text(encoding="utf-8"))
        texts = {
            turn["id"]: turn["content"] for it in data["conversations"] for turn in it["turns"]
        }
        for number, conversation in enumerate(data["conversations"]):
            write(folder / f"{name}-past-{number}.jsonl", name, 1, conversation["turns"])
        cases = data["related"] + [{"prompt": it, "answers": []} for it in data["unrelated"]]
        for number, case in enumerate(cases):
            file = folder / f"{name}-prompt-{number}.jsonl"
            write(file, name, 2, [{"role": "user", "content": case["prompt"]}])
            answers[file.name] = [texts[answer] for answer in case["answers"]]

    with tempfile.TemporaryDirectory() as palace:
        loci = ["loci", "--palace", palace, "--json"]
        subprocess.check_output([*loci, "mine", str(folder), "--no-embed"])
        drawers = json.loads(subprocess.check_output([*loci, "list"]))["drawers"]
    for prompt in drawers:
        wanted = answers.get(Path(prompt["source"]).name)
        if wanted is not None:
            useful = {it["id"]: it["thread"] for it in drawers if it["text"] in wanted}
            related = [it["id"] for it in drawers if it["thread"] in useful.values()]
            print(json.dumps({"prompt": prompt["id"], "useful": list(useful), "related": related}))


if __name__ == "__main__":
    main()
