#!/bin/sh
# Installs Loci @version@ under ~/.local, or under LOCI_PREFIX. It changes none of your settings.
set -eu

fail() {
  echo "error: $1" >&2
  exit 1
}

# In a function, so that a download that was cut short runs nothing.
main() {
  url=${LOCI_DOWNLOAD_URL:-@url@}
  prefix=${LOCI_PREFIX:-$HOME/.local}
  system="$(uname -s) $(uname -m)"
  case $system in
  "Linux x86_64") target=x86_64-unknown-linux-gnu sum=@x86_64-unknown-linux-gnu@ ;;
  "Linux aarch64") target=aarch64-unknown-linux-gnu sum=@aarch64-unknown-linux-gnu@ ;;
  "Darwin x86_64") target=x86_64-apple-darwin sum=@x86_64-apple-darwin@ ;;
  "Darwin arm64") target=aarch64-apple-darwin sum=@aarch64-apple-darwin@ ;;
  MINGW* | MSYS* | CYGWIN*) fail "on Windows, run install.ps1 in PowerShell" ;;
  *) sum= ;;
  esac
  [ -n "$sum" ] || fail "this release has no Loci for $system; build it with cargo"

  # Beside its place, so that it can be moved there in one step, under hooks and servers that run.
  mkdir -p "$prefix/bin" || fail "cannot write to $prefix; name another folder in LOCI_PREFIX"
  scratch=$(mktemp -d "$prefix/bin/.loci.XXXXXX") || fail "cannot write to $prefix; name another folder in LOCI_PREFIX"
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' INT TERM HUP

  archive=$url/loci-$target.tar.gz
  if command -v curl >/dev/null; then curl -fsSL "$archive"; else wget -qO- "$archive"; fi >"$scratch/archive" ||
    fail "cannot download $archive; check the network, and that curl or wget is there"
  found=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$scratch/archive")
  [ "${found%% *}" = "$sum" ] || fail "$archive has the wrong checksum, so nothing was installed; try again"

  tar -xzf "$scratch/archive" -C "$scratch"
  unpacked=$scratch/loci-$target
  "$unpacked/bin/loci" --version >/dev/null ||
    fail "Loci does not run here; it needs glibc 2.17 or macOS 13, so build it with cargo"
  cp -R "$unpacked/share" "$prefix/"
  mv -f "$unpacked/bin/loci" "$prefix/bin/loci"

  echo "Installed Loci @version@ in $prefix/bin."
  case :$PATH: in
  *":$prefix/bin:"*) ;;
  *) echo "That folder is not on your PATH; add it in your shell's profile." ;;
  esac
  echo "Try \`loci demo\`, then \`loci setup\`. After an upgrade, restart your agents."
}

main
