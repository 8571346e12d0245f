"""Questions for `loci eval transcripts` that paste a line of tool traffic, or a few of its words.

The other sets ask about prose, and weights that were fitted to them alone would bury an exact match.

    loci --palace SCRATCH --json list | python3 benches/pasted.py > pasted.jsonl
"""

import json
import random
import re
import sys

COUNT = 200
# A line that more drawers hold has no one right answer.
MOST_HOLDERS = 3


def main() -> None:
    drawers = sorted(json.load(sys.stdin)["drawers"], key=lambda drawer: str(drawer["id"]))
    results = [drawer for drawer in drawers if drawer["voice"] == "tool_result"]
    chance, asked = random.Random(1), 0
    for drawer in chance.sample(results, len(results)):
        line = chance.choice(drawer["text"].splitlines() or [""]).split("→")[-1].strip()
        words = re.findall(r"[A-Za-z]{4,}", line)
        if not 5 <= len(words) <= 15:
            continue
        holders = [other for other in drawers if line in other["text"]]
        if len(holders) > MOST_HOLDERS:
            continue
        is_whole = asked % 2 == 0
        question = {
            "question": line if is_whole else " ".join(chance.sample(words, 4)).lower(),
            "type": "line" if is_whole else "words",
            "threads": sorted({holder["thread"] for holder in holders}),
            "messages": [holder["id"] for holder in holders],
        }
        print(json.dumps(question))
        asked += 1
        if asked == COUNT:
            return


if __name__ == "__main__":
    main()
