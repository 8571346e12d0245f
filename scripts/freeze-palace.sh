#!/usr/bin/env bash
# Makes the small palace that the tests open for a released format: freeze-palace.sh LOCI OUT.zip
set -euo pipefail
loci=$(realpath "$1")
out=$(realpath -m "$2")
scratch=$(mktemp -d /tmp/loci.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LOCI_PALACE="$scratch/palace" LOCI_NOW=2025-06-01T12:00:00Z TZ=UTC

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
rm -rf palace/locks palace/index/keywords/.*.lock
python3 -m zipfile -c "$out" palace
