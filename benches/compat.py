"""Plays one script of tool calls to MemPalace and to `loci mcp --compat mempalace`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from peers import mempalace
from process import Program, loci, table

DATA = Path(__file__).resolve().parent.parent / "tests/data/mempalace"

# Their keys are names that the user chose, or tell of one program's insides.
OPAQUE = {"wings", "rooms", "taxonomy", "rooms_per_wing", "by_source", "metadata"}
OPAQUE |= {"sqlite_integrity", "library_versions", "updates", "item"}


def fields(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}/{key}"
            if key not in OPAQUE:
                yield from fields(inner, f"{path}/{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}/*")


def play(server: Program, calls: list[dict[str, Any]], project: Path) -> Iterator[Any]:
    """Each call's answer, or the code of its protocol error."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        server.command,
        env=server.environment,
        cwd=server.environment["HOME"],
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        def ask(method: str, **params: object) -> Any:
            send(id=1, method=method, params=params)
            return json.loads(cast(IO[str], process.stdout).readline())

        client = {"name": "script", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        kept = {"project": str(project)}
        for call in calls:
            arguments = json.dumps(call["with"])
            for name, value in kept.items():
                arguments = arguments.replace(f'"${name}"', json.dumps(value))
            name = f"mempalace_{call['tool']}"
            reply = ask("tools/call", name=name, arguments=json.loads(arguments))
            if "error" in reply:
                yield reply["error"]["code"]
                continue
            answer = json.loads(reply["result"]["content"][0]["text"])
            kept |= {name: answer[field[1:]] for name, field in call.get("keep", {}).items()}
            yield answer


def shape(answer: Any) -> str:
    return str(answer) if isinstance(answer, int) else " ".join(sorted(set(fields(answer))))


def compare(binary: Path, scratch: Path, program: Path) -> None:
    """Also records MemPalace's fields, which the tests hold Loci to."""
    calls = [json.loads(line) for line in (DATA / "calls.jsonl").read_text().splitlines()]
    project = scratch / "harbour"
    project.mkdir()
    (project / "README.md").write_text("# Harbour\n\nThe office opens when the first boat is in.\n")
    theirs = mempalace(program.with_name("mempalace-mcp"), scratch / "served")
    ours = loci(binary, scratch / "compatible")
    ours.command += ["mcp", "--compat", "mempalace"]

    expected = [shape(answer) for answer in play(theirs, calls, project)]
    (DATA / "fields.txt").write_text("".join(f"{line}\n" for line in expected))
    pairs = zip(calls, expected, map(shape, play(ours, calls, project)), strict=True)
    differing = [(call, one, other) for call, one, other in pairs if one != other]
    rows = [[call["tool"], call.get("differs", f"{a} ≠ {b}")] for call, a, b in differing]
    table([f"{len(calls) - len(rows)} of {len(calls)} calls give the same fields", "But"], rows)
    if any("differs" not in call for call, _, _ in differing):
        sys.exit("some differences are not intended")
