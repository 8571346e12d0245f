#!/usr/bin/env bash
# Makes the small palace that the tests open for a released format: freeze-palace.sh LOCI OUT.zip
# With it go its backup, export and sync folder, a spool, and what that release said the palace holds.
set -euo pipefail
loci=$(realpath "$1")
out=$(realpath -m "$2")
scratch=$(mktemp -d /tmp/loci.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LOCI_PALACE="$scratch/palace" LOCI_NOW=2025-06-01T12:00:00Z TZ=UTC
LOCI_NEW_PHRASE="$(printf 'zoo %.0s' {1..23})vote"
export LOCI_NEW_PHRASE

say() { printf '{"role": "%s", "content": "%s", "timestamp": "2025-03-01T10:0%s:00Z"}\n' "$@"; }
{
  say user "Which berth does the night boat use?" 0
  say assistant "The north berth. $(printf 'It lies by the old crane. %.0s' {1..60})" 1
  say user "The kiosk has DB_PASSWORD=opensesame set." 2
} >boats.jsonl
add() { "$loci" add "$@" --json | python3 -c 'import json, sys; print(json.load(sys.stdin)["id"])'; }

"$loci" mine boats.jsonl --wing ferry --room berths
note=$(add "Bicycles pay two coins." --wing tram --room fares --pin)
"$loci" edit "$note" "Bicycles travel free."
gone=$(add "A walrus took the gangway." --wing ferry)
"$loci" index
"$loci" forget "$gone" --yes
"$loci" todo add "Paint the hull" --wing ferry
"$loci" diary write pilot "Fog all morning." --wing ferry
"$loci" tunnel add ferry/berths tram/fares --label "One ticket"
"$loci" kg add Ferry runs_on diesel --from 2020-01-01 --evidence "$note"
"$loci" kg supersede Ferry runs_on diesel batteries --at 2024-04-01
"$loci" index
"$loci" backup backup.db
"$loci" export --reveal >export.jsonl
"$loci" sync ./shared --all-wings --own --no-embed
"$loci" list --reveal --json >list.json
"$loci" kg timeline --json >facts.json
"$loci" tunnel list --json >tunnels.json

# A hook spools what it cannot file.
mkdir -p spooled/palace.db
printf '{"transcript_path": "%s", "cwd": "/gone/ferry"}' "$scratch/boats.jsonl" |
  HOME="$scratch" "$loci" hook stop --palace spooled
sleep 5
rm -rf spooled/{palace.db,hooks,locks} palace/locks palace/index/keywords/.*.lock
python3 -m zipfile -c "$out" palace backup.db export.jsonl shared spooled ./*.json
