"""Times the web app's pages on a large palace: python benches/pages.py LOCI FOLDER

It needs Playwright, and Chromium on PATH. A screenshot of each page is left in FOLDER.
"""

import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from playwright.sync_api import sync_playwright

WINGS, MESSAGES, FACTS = 500, 20_000, 100_000
TOPICS = ["deploys", "billing", "login", "search", "reports", "caching", "alerts", "exports"]
HALLS = ["facts", "events", "discoveries", "preferences", "advice"]


def write(path: Path, lines: Iterable[dict[str, str]]) -> Path:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def export(dice: random.Random) -> Iterable[dict[str, str]]:
    def when() -> str:
        return f"{dice.randint(2015, 2025)}-{dice.randint(1, 12):02}-01T00:00:00Z"

    for number in range(20 * WINGS):
        yield {
            "type": "drawer",
            "id": f"{dice.getrandbits(128):032x}",
            "text": f"Note {number} on {dice.choice(TOPICS)}",
            "wing": f"project-{number % WINGS}",
            "room": dice.choice(TOPICS[: 2 + number % WINGS % 7]),
            "hall": dice.choice(HALLS),
            "voice": "note",
            "memory": "semantic",
            "said_at": when(),
        }
    for number in range(FACTS):
        # One entity is in a fifth of them.
        yield {
            "type": "assertion",
            "id": f"{dice.getrandbits(128):032x}",
            "subject": "hub" if number % 5 == 0 else f"service {dice.randrange(20_000)}",
            "predicate": dice.choice(["calls", "depends_on", "uses"]),
            "object": f"service {dice.randrange(20_000)}",
            "valid_from": when(),
            "recorded_at": when(),
            "clock": str(number + 1),
            "origin": "1",
        }


def main(loci: str, folder: Path) -> None:
    command = [loci, "--palace", str(folder / "palace")]

    def run(*args: str | Path) -> bytes:
        return subprocess.run([*command, *args], check=True, stdout=subprocess.PIPE).stdout

    if not folder.exists():
        folder.mkdir(parents=True)
        run(
            "import", "loci", write(folder / "export.jsonl", export(random.Random(1))), "--no-embed"
        )
        chat = (
            {
                "role": ["user", "assistant"][number % 2],
                "content": f"Message **{number}** on {TOPICS[number % 8]}.",
            }
            for number in range(MESSAGES)
        )
        run("mine", write(folder / "long.jsonl", chat), "--wing", "long")
    thread = json.loads(run("threads", "--json"))["threads"][0]["id"]

    pages = [
        ("map", "", ".building"),
        ("wing", "place?wing=project-6", ".room"),
        ("search", "search?q=billing", ".hit"),
        ("thread", f"thread?id={thread}&from={MESSAGES - 200}", ".drawer"),
        ("facts", "facts?entity=hub", ".bar"),
        ("activity", "activity", ".columns"),
        ("tidy", "tidy", ".toolbar"),
    ]
    serve = [*command, "serve", "--port", "0", "--no-open"]
    with (
        subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout
            link = server.stdout.readline().strip()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for name, route, ready in pages:
                times = []
                for _ in range(5):
                    page, start = browser.new_page(), time.perf_counter()
                    page.goto(f"{link}#/{route}")
                    page.wait_for_selector(ready)
                    times.append(time.perf_counter() - start)
                    page.screenshot(path=folder / f"{name}.png")
                    page.close()
                print(f"{name}: {sorted(times)[2]:.2f} s")
        finally:
            server.kill()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
