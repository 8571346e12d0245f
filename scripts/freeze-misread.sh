#!/usr/bin/env bash
# Files tests/data/sources with a release that misread them, for the tests of an upgrade:
# freeze-misread.sh LOCI OUT.zip. The zip holds the palace, and the sources as they were then.
set -euo pipefail
loci=$(realpath "$1")
out=$(realpath -m "$2")
scratch=$(mktemp -d /tmp/loci.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/../tests/data/sources" "$scratch"
cd "$scratch"
export HOME="$scratch/home" LOCI_PALACE="$scratch/palace" LOCI_NOW=2025-06-01T12:00:00Z TZ=UTC HF_HUB_OFFLINE=1

mkdir palace
echo 'exclude = ["wages"]' >palace/config.toml
python3 -c 'import sqlite3; sqlite3.connect("sources/claude-mem.db").executescript(open("sources/claude-mem.sql").read())'
for source in sources/{claude,codex,gemini,cursor,chatgpt.json,slack.zip,slack,notes,notes/.specstory/history/knots.md}; do
  # Some of them were refused.
  "$loci" mine "$source" --no-embed || true
done
"$loci" import claude-mem sources/claude-mem.db --no-embed
id_of() {
  "$loci" --json list | python3 -c 'import json, sys
print(next(d[sys.argv[1]] for d in json.load(sys.stdin)["drawers"] if d["text"].startswith(sys.argv[2])))' "$@"
}

# A second palace, in which a person has been at work.
cp -r palace tended
export LOCI_PALACE="$scratch/tended"
"$loci" edit "$(id_of id "What is this?")" "What is fault 7?"
"$loci" pin "$(id_of id "Implement the following plan:"$'\n')" "$(id_of id "Unknown skill")"
"$loci" forget --yes --thread "$(id_of thread "Twelve.")"
"$loci" forget --yes --thread queued --before 2025-03-01T10:00:50Z
"$loci" forget --yes "$(id_of id "The margins are wider.")"
"$loci" forget --yes --containing "oak costs"
"$loci" forget --yes --containing "Quarantine" --source sources/notes/flags.md
"$loci" forget --yes --containing "The hull is sound"
rm -rf {palace,tended}/{locks,index}
python3 -m zipfile -c "$out" palace tended sources
