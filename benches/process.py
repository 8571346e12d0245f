"""Running programs in a scratch home, and timing them whole."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str


@dataclass
class Program:
    command: list[str]
    environment: dict[str, str]

    def run(self, *arguments: str | Path, stdin: str = "") -> Run:
        """Memory is the peak resident size, which GNU time reads apart from this script's own."""
        line = [*self.command, *map(str, arguments)]
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "--format=\n%M", *line],
            env=self.environment,
            cwd=self.environment["HOME"],
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{line} failed:\n{done.stderr[-2000:]}")
        return Run(seconds, int(done.stderr.split()[-1]) / 1000, done.stdout)

    def json(self, *arguments: str | Path) -> Any:
        return json.loads(self.run("--json", *arguments).output)


def sealed(home: Path) -> dict[str, str]:
    """This environment with another home, but the same model cache."""
    home.mkdir(parents=True, exist_ok=True)
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("LOCI_", "CLAUDE_", "XDG_", "MEMPAL"))
    }
    cache = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
    phrases = dict.fromkeys(("LOCI_PHRASE", "LOCI_NEW_PHRASE"), "zoo " * 23 + "vote")
    return kept | phrases | {"HOME": str(home), "HF_HOME": cache}


def loci(binary: Path, palace: Path) -> Program:
    return Program([str(binary), "--palace", str(palace)], sealed(palace.parent / "home"))


class Server:
    """`loci mcp`, which keeps its model and its caches warm."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.requests = cast(IO[str], process.stdin)
        self.replies = cast(IO[str], process.stdout)

    def call(self, tool: str, **arguments: object) -> tuple[float, str]:
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        params = {"_meta": meta, "name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        start = time.perf_counter()
        print(json.dumps(request), file=self.requests, flush=True)
        reply = self.replies.readline()
        seconds = time.perf_counter() - start
        result = json.loads(reply)["result"]
        if result["isError"]:
            sys.exit(f"{tool} failed: {reply}")
        return seconds, result["content"][0]["text"]


@contextmanager
def serve(program: Program, project: str = "/nowhere") -> Iterator[Server]:
    with subprocess.Popen(
        [*program.command, "mcp"],
        env=program.environment | {"CLAUDE_PROJECT_DIR": project},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield Server(process)


def percentile(seconds: Iterable[float], share: float = 0.5) -> float:
    ordered = sorted(seconds)
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def spread(seconds: Iterable[float]) -> list[str]:
    """The median and the 95th percentile."""
    seconds = list(seconds)
    return [f"{1000 * percentile(seconds, share):.1f} ms" for share in (0.5, 0.95)]


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def table(header: list[str], rows: Iterable[list[str]]) -> None:
    """Prints Markdown, a row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
