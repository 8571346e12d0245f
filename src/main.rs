//! `loci`: how people and agents get into a palace.

mod cli;
mod sources;

fn main() -> std::process::ExitCode {
    cli::main()
}
