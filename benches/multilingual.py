"""Turns `multilingual.tsv` into transcripts and questions for `loci eval transcripts`.

A line has a language and a message. One that is asked about also has a query's language, and the query.

    python3 benches/multilingual.py FOLDER > multilingual.jsonl
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    table = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8")
    lines = [line.split("\t") for line in table.splitlines()]
    for number, (_, text, *_) in enumerate(lines):
        message = {"role": "user", "content": text, "timestamp": "2025-01-01T00:00:00Z"}
        (folder / f"{number}.jsonl").write_text(json.dumps(message) + "\n")

    with tempfile.TemporaryDirectory() as palace:
        loci = ["loci", "--palace", palace, "--json"]
        subprocess.check_output([*loci, "mine", str(folder), "--no-embed"])
        drawers = json.loads(subprocess.check_output([*loci, "list"]))["drawers"]
    by_text = {drawer["text"]: drawer for drawer in drawers}
    for language, text, asked_in, query in (line for line in lines if len(line) == 4):
        question = {
            "question": query,
            "type": "same language" if asked_in == language else "across languages",
            "threads": [by_text[text]["thread"]],
            "messages": [by_text[text]["id"]],
        }
        print(json.dumps(question))


if __name__ == "__main__":
    main()
