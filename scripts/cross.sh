#!/usr/bin/env bash
# Builds Loci for other systems on x86-64 Linux, with zig as the C compiler and the linker.
#   cross.sh build TARGET...   release binaries; prints TARGET=FILE for each
#   cross.sh dist URL          builds all five, and packs a release that is to be served at URL
#   cross.sh test TARGET ARG...  the end-to-end tests, under qemu for ARM64 Linux or under Wine for Windows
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

# with_zig COMMAND TARGET FLAG...: where Rust has no standard library for the target, that is built too.
with_zig() {
  local target=$2 version sources=$tools/rust-src/lib/rustlib/src/rust/library
  local flags=(--locked --target "${target/linux-gnu/linux-gnu.2.17}" "${@:3}")
  # Without a section for each function, as on the other systems, the linker keeps the unused ones.
  [[ $target != *windows* ]] || local -x RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zfunction-sections=yes
  if [ -d "$(rustc --print target-libdir --target "$target")" ]; then
    cargo-zigbuild "$1" "${flags[@]}"
    return
  fi
  read -r _ version _ < <(rustc --version)
  [ -d "$sources" ] ||
    micromamba create --quiet --yes --prefix "$tools/rust-src" --no-deps --override-channels -c conda-forge "rust-src=$version" >&2
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources cargo-zigbuild "$1" -Zbuild-std "${flags[@]}"
}

# stub FILE PATH: tells a linker that macOS has a library at PATH, with the names on standard input.
stub() {
  local names systems='[ x86_64-macos, arm64-macos ]'
  names=$(sort -u | sed 's/^/_/' | paste -sd,)
  install -D -m 644 /dev/stdin "$1" <<END
--- !tapi-tbd
tbd-version: 4
targets: $systems
install-name: $2
exports:
  - targets: $systems
    symbols: [ $names ]
...
END
}

# Apple's SDK is only for Apple's machines. Zig describes the C library, and the crates that bind the frameworks declare their names.
stub_sdk() {
  local crates pair name
  crates=$(cargo metadata --locked --format-version 1 | grep -oP '"manifest_path":"\K[^"]*(?=/Cargo.toml)')
  for pair in CoreFoundation:core-foundation CoreServices:core-services Security:security-framework SystemConfiguration:system-configuration; do
    name=${pair%:*}
    grep -- "${pair#*:}" <<<"$crates" | xargs -d '\n' grep -rohP --include='*.rs' '\b(fn|static) \Kk?[A-Z]\w+' |
      stub "$1/System/Library/Frameworks/$name.framework/$name.tbd" "/System/Library/Frameworks/$name.framework/Versions/A/$name"
  done
  echo iconv | stub "$1/usr/lib/libiconv.tbd" /usr/lib/libiconv.2.dylib
  for name in System c m; do
    cp "$tools"/zig/lib/python3*/site-packages/ziglang/lib/libc/darwin/libSystem.tbd "$1/usr/lib/lib$name.tbd"
  done
  # What mimalloc includes.
  mkdir -p "$1/usr/include/CommonCrypto"
  echo 'enum { kCCSuccess };' >"$1/usr/include/CommonCrypto/CommonCryptoError.h"
  echo 'int CCRandomGenerateBytes(void *, unsigned long);' >"$1/usr/include/CommonCrypto/CommonRandom.h"
}

build() {
  for target; do
    if [[ $target == *darwin ]]; then
      stub_sdk "$tools/macos"
      # Zig's own linker crashes on aws-lc. The functions' names would take 5 MB, and nobody looks them up.
      SDKROOT=$tools/macos with_zig rustc "$target" --release --bin loci -- -C linker=rust-lld -C link-arg=-no_exported_symbols
    else
      with_zig zigbuild "$target" --release
    fi
    local file=$CARGO_TARGET_DIR/$target/release/loci
    [[ $target != *windows* ]] || file+=.exe
    echo "$target=$file"
  done
}

# Prints the file of the end-to-end tests. The libraries are optimised, since emulation is slow enough.
build_tests() {
  local own=profile.release.package.loci-memory
  with_zig zigbuild "$1" --release --test e2e --message-format json-render-diagnostics \
    --config "$own.opt-level=0" --config "$own.debug-assertions=true" --config "$own.codegen-units=16" |
    sed -n 's/.*"executable":"\([^"]*e2e-[^"]*\)".*/\1/p'
}

# It needs Debian's wine and wine64.
under_wine() {
  export WINEPREFIX=$tools/wine WINEDEBUG=-all LC_ALL=C.UTF-8
  local drive=$WINEPREFIX/drive_c cc=(python3 -m ziglang cc -target x86_64-windows-gnu)
  [ -d "$WINEPREFIX" ] || wine wineboot --init
  "${cc[@]}" -shared scripts/wine/random.c -ladvapi32 -o "$drive/windows/system32/bcryptprimitives.dll"
  mkdir -p "$drive"/Git/{cmd,bin}
  "${cc[@]}" -municode scripts/wine/git.c -o "$drive/Git/cmd/git.exe"
  "${cc[@]}" -municode scripts/wine/bash.c -o "$drive/Git/bin/bash.exe"
  # The tests know the program by a path without a drive, so they must work on the drive that it is on.
  wine reg add 'HKCU\Environment' /v TMP /d 'Z:\tmp' /f >/dev/null
  wineserver --wait
  # At random addresses, one start in a few thousand lands on a page that Wine needs.
  WINEPATH='C:\Git\cmd' HF_HUB_CACHE=Z:${HF_HUB_CACHE:-$HOME/.cache/huggingface/hub} setarch -R wine "$@"
}

# It needs Debian's qemu-user and libc6-arm64-cross, and Linux 6.7. Loci starts itself, so the kernel must
# know how to run it, which it is told only within a namespace of the tests' own.
# One test is left out: it allows files of no bytes, and qemu must write one before Loci begins.
under_qemu() {
  printf '#!/bin/sh\nexec /usr/bin/qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu "$@"\n' >"$tools/arm64"
  chmod +x "$tools/arm64"
  mkdir -p "$tools/formats"
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --map-root-user --mount sh -c \
    'mount -t binfmt_misc none "$0/formats" && printf %s ":arm64:M:18:\xb7\x00::$0/arm64:" >"$0/formats/register" && exec "$@"' \
    "$tools" "$@" --skip a_limit_on_a_files_size_kills_no_hook
}

case ${1:-} in
test)
  tests=$(build_tests "${2:?name a target}")
  export INSTA_WORKSPACE_ROOT=$PWD INSTA_UPDATE=no
  if [[ $2 == *windows* ]]; then under_wine "$tests" "${@:3}"; else under_qemu "$tests" "${@:3}"; fi
  ;;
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
