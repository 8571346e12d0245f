# The routine jobs. `just` alone lists them.

[private]
list:
    @just --list --unsorted

# Format the Rust code, including the modules that macros declare
fmt:
    git ls-files -z --cached --others --exclude-standard '*.rs' | xargs -0 cargo fmt --

# Run the tests that need nothing but Rust, or those whose names hold a word
test *words:
    cargo test --workspace {{ words }}

# Write docs/reference.md again from the code
reference:
    page=$(cargo run --quiet -- man --markdown) && printf '%s\n' "$page" > docs/reference.md

# Run all tests, and take their output as the snapshots; then read the diff
bless: reference
    INSTA_UPDATE=always cargo test --workspace

# Run all that a change must pass, or some steps: install lint test postgres clients packages hosts hosts_latest avx2 data
ci *steps:
    .ci/run {{ steps }}

# Fit the probes for halls, decisions and changes to their training text again
train:
    cargo run --release -p loci-core --example train_probes

# Open the crates' documentation
doc:
    cargo doc --workspace --no-deps --document-private-items --open

# Measure recall on a benchmark's file: longmemeval or locomo
recall benchmark file *flags:
    cargo run --release -- eval {{ benchmark }} {{ quote(file) }} {{ flags }}

# Fit the ranking's weights to runs that `loci eval` saved with --out and --explain
fit +runs:
    table=$(cargo run --quiet --release -- eval fit {{ runs }}) && printf '%s\n' "$table" > palace/search/src/rank/weights.tsv

# The same for hints, from runs of `loci eval hints` with --labels
fit-hints +runs:
    table=$(cargo run --quiet --release -- eval fit --hints {{ runs }}) && printf '%s\n' "$table" > palace/search/src/hints/odds.tsv

# Measure speed, memory and disk, and print the tables of the benchmarks page
bench scratch *flags:
    cargo build --release
    python3 benches/measure.py {{ quote(scratch) }} {{ flags }}

# Fuzz `readers` or `dates`; needs cargo-fuzz and a nightly toolchain
fuzz target:
    cargo +nightly fuzz run --dev -s none {{ target }}

# Build for all five systems, and pack a release that is to be served at an address
dist url:
    scripts/cross.sh dist {{ quote(url) }}

# Before a release: install from git and try that, and build each crate from its package
check-install:
    scripts/check-install.sh

# After a release that changes a format: freeze what it writes, for later builds to open
freeze zip:
    cargo build --release
    scripts/freeze-palace.sh "${CARGO_TARGET_DIR:-target}/release/loci" {{ quote(zip) }}
