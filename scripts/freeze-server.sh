#!/usr/bin/env bash
# Makes the database that the tests take over for a released schema: freeze-server.sh LOCI FROZEN.zip OUT.sql.zst
# That release syncs the palace that freeze-palace.sh made. It needs LOCI_POSTGRES.
set -euo pipefail
postgres=$(realpath "$(dirname "$0")/postgres.sh")
scratch=$(mktemp -d /tmp/loci.XXXXXX)
trap '"$postgres" crash "$scratch/server"; rm -rf "$scratch"' EXIT
chmod a+x "$scratch"
export PGPASSWORD=throwaway
address="postgres://postgres@127.0.0.1:$("$postgres" start "$scratch/server")/postgres"
python3 -m zipfile -e "$2" "$scratch"
"$1" sync "$address" --all-wings --own --palace "$scratch/palace"
"$LOCI_POSTGRES/bin/pg_dump" "$address" --schema loci --no-owner --compress zstd:19 --file "$3"
