#!/usr/bin/env bash
# Installs the last commit from git outside the checkout and tries it, then builds each crate from its package.
# It takes a release build, so it is not part of .ci/run. Set CARGO_TARGET_DIR to reuse one.
set -euo pipefail

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$scratch/target}"

loci() {
  env -i HOME="$scratch/home" HF_HUB_CACHE="${HF_HUB_CACHE:-$HOME/.cache/huggingface/hub}" "$scratch/bin/loci" "$@"
}

cd "$scratch"
cargo install --locked --git "file://$repository" --root "$scratch" loci-memory
mkdir -p home/.claude
loci demo | grep "daylight saving"
loci setup --yes | grep "Loci is set up"
echo "The binary has $(wc -c <bin/loci) bytes."

git clone --quiet "$repository" clone
cd clone
cargo package --workspace --locked
