# Builds a release, and tests it on each system. It publishes nothing: the release is the artifact `dist`.
name: release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { target: x86_64-pc-windows-gnu, os: ubuntu-24.04 }
          - { target: x86_64-apple-darwin, os: macos-15 }
          - { target: aarch64-apple-darwin, os: macos-15 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
      - if: runner.os == 'Linux'
        run: scripts/cross.sh build ${{ matrix.target }}
      - if: runner.os == 'macOS'
        run: MACOSX_DEPLOYMENT_TARGET=13.0 cargo rustc --locked --release --bin loci --target ${{ matrix.target }} -- -C link-arg=-Wl,-no_exported_symbols
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/loci
            target/${{ matrix.target }}/release/loci.exe

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { path: built }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: |
          chmod +x built/*/loci
          binaries=()
          for file in built/x86_64-unknown-linux-gnu/loci built/*/loci*; do
            binaries+=("$(basename "$(dirname "$file")")=$file")
          done
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          python3 packaging/pack.py dist --url "$url" "${binaries[@]}"
      - uses: actions/upload-artifact@v4
        with: { name: dist, path: dist }

  test:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: dist, path: dist }
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # It also downloads the model that the installed binaries use.
      - run: cargo test --workspace --locked
      - run: pip install pytest && LOCI_DIST=dist pytest tests/packages
