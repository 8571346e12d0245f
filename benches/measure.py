"""Measures Loci, alone and beside its peers, and prints the tables of docs/benchmarks.md.

    cargo build --release
    python3 benches/measure.py SCRATCH --longmemeval FILE --samples FOLDER [--only PART]...

It runs on Linux, and installs the peers in SCRATCH, which needs about 20 GB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PARTS = ["embedding", "mempalace", "compat"]
PARTS += [
    "filing",
    "keywords",
    "search",
    "vectors",
    "importing",
    "hooks",
    "tunnels",
    "recall",
    "growth",
]
# These run only when they are asked for, or if there is a LOCI_POSTGRES.
TEAM = ["sync-folder", "sync-postgres", "remote-search", "remote-recall"]


def enter(environment: Path) -> None:
    """Goes on in an environment that has the peers."""
    if Path(sys.prefix).resolve() == environment.resolve():
        return
    python = environment / "bin/python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*map(str, pip), "-r", str(ROOT / "benches/requirements.txt")], check=True)
    os.execv(python, [str(python), *sys.argv])


def main() -> None:
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--loci", type=Path, default=target / "release/loci")
    parser.add_argument(
        "--longmemeval", type=Path, required=True, help="LongMemEval-S, as .json or .json.xz"
    )
    parser.add_argument(
        "--samples",
        type=Path,
        default=os.environ.get("LOCI_SAMPLES"),
        help="holds claude-code/projects",
    )
    parser.add_argument("--only", choices=PARTS + TEAM, action="append")
    parser.add_argument("--real-messages", type=int, default=100_000, metavar="N")
    args = parser.parse_args()
    parts = args.only or PARTS + (TEAM if "LOCI_POSTGRES" in os.environ else [])
    if "mempalace" in parts and not args.samples:
        parser.error("the comparison with MemPalace needs --samples")
    binary, scratch = args.loci.resolve(), args.scratch.resolve()
    enter(scratch / "venv")

    import compat
    import corpus
    import nearest
    import peers
    import scale
    import team

    source = corpus.Corpus.read(args.longmemeval)
    palaces = scale.Palaces(binary, scratch, source)
    with tempfile.TemporaryDirectory(dir=scratch) as fresh:
        program = scratch / "venv/bin/mempalace"
        measures = {
            "embedding": lambda: peers.embedding(binary, Path(fresh), source),
            "mempalace": lambda: peers.beside_mempalace(binary, Path(fresh), program, args.samples),
            "compat": lambda: compat.compare(binary, Path(fresh), program),
            "filing": lambda: scale.filing(palaces),
            "search": lambda: scale.search(palaces),
            "keywords": lambda: scale.keywords(palaces),
            "vectors": lambda: nearest.vector_leg(palaces),
            "tunnels": lambda: scale.tunnels(palaces),
            "importing": lambda: scale.importing(palaces),
            "hooks": lambda: scale.hooks(palaces),
            "recall": lambda: nearest.recall(palaces, args.real_messages),
            "growth": lambda: scale.growth(palaces),
            "sync-folder": lambda: team.folder(palaces),
            "sync-postgres": lambda: team.postgres(palaces),
            "remote-search": lambda: team.large(palaces),
            "remote-recall": lambda: team.recall(palaces, args.longmemeval),
        }
        for part in parts:
            measures[part]()


if __name__ == "__main__":
    main()
