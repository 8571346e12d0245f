#!/usr/bin/env bash
# Installs the last commit outside the checkout, in both ways that a user can, and runs the demo.
# It takes a release build, so it is not part of .ci/run. Set CARGO_TARGET_DIR to reuse one.
set -euo pipefail

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$scratch/target}"

check_demo() {
  # The sources are gone by now, so the binary must carry all that it needs.
  "$scratch/$1/bin/loci" --palace "$scratch/unused" demo | tee "$scratch/demo.txt"
  grep -q "daylight saving" "$scratch/demo.txt"
  echo "ok: installed from $1"
}

cd "$scratch"
cargo install --locked --git "file://$repository" --root "$scratch/git" loci-memory
check_demo git

git clone --quiet "$repository" clone
(cd clone && cargo package --workspace --no-verify --target-dir "$scratch/packed")
mkdir unpacked
patches=()
for crate in packed/package/*.crate; do
  tar -xzf "$crate" -C unpacked
  folder=$(basename "$crate" .crate)
  # The libraries come from their own packages, as they would from a registry.
  [[ $folder == loci-memory-* ]] || patches+=(--config "patch.crates-io.${folder%-*}.path='$scratch/unpacked/$folder'")
done
rm -rf clone
cargo install --path unpacked/loci-memory-* --root "$scratch/packages" "${patches[@]}"
rm -rf unpacked
check_demo packages
