#!/usr/bin/env bash
# Builds Loci for other systems on x86-64 Linux, with zig as the C compiler and the linker.
#   cross.sh build TARGET...   release binaries; prints TARGET=FILE for each
#   cross.sh dist URL          builds all five, and packs a release that is to be served at URL
# It needs python3, and micromamba unless rustup has the targets. Its tools go into the target folder.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=({x86_64,aarch64}-unknown-linux-gnu x86_64-pc-windows-gnu {x86_64,aarch64}-apple-darwin)
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
tools=$CARGO_TARGET_DIR/cross
export CARGO_TARGET_DIR PATH=$tools/zig/bin:$PATH MACOSX_DEPLOYMENT_TARGET=13.0

if [ ! -x "$tools/zig/bin/cargo-zigbuild" ]; then
  python3 -m venv "$tools/zig"
  "$tools/zig/bin/pip" install --quiet --disable-pip-version-check cargo-zigbuild==0.24.1 ziglang==0.15.2
fi

# zigbuild TARGET FLAG...: where Rust has no standard library for the target, that is built too.
zigbuild() {
  local target=$1 version sources=$tools/rust-src/lib/rustlib/src/rust/library
  local flags=(--locked --target "${target/linux-gnu/linux-gnu.2.17}" "${@:2}")
  if [ -d "$(rustc --print target-libdir --target "$target")" ]; then
    cargo zigbuild "${flags[@]}"
    return
  fi
  read -r _ version _ < <(rustc --version)
  [ -d "$sources" ] ||
    micromamba create --quiet --yes --prefix "$tools/rust-src" --no-deps --override-channels -c conda-forge "rust-src=$version" >&2
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources cargo zigbuild -Zbuild-std "${flags[@]}"
}

build() {
  for target; do
    zigbuild "$target" --release
    local file=$CARGO_TARGET_DIR/$target/release/loci
    [[ $target != *windows* ]] || file+=.exe
    echo "$target=$file"
  done
}

case ${1:-} in
build) build "${@:2}" ;;
dist)
  url=${2:?name the address that the release is to be served at}
  build "${targets[@]}" >"$tools/built"
  xargs -d '\n' -a "$tools/built" python3 packaging/pack.py "$CARGO_TARGET_DIR/dist" --url "$url"
  echo "The release is in $CARGO_TARGET_DIR/dist."
  ;;
*)
  sed -n '2,/^set/s/^# //p' scripts/cross.sh >&2
  exit 2
  ;;
esac
