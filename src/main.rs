//! `loci`: how people and agents get into a palace.

mod address;
mod cite;
mod cli;
mod eval;
mod hooks;
mod hosts;
mod mcp;
mod sources;

fn main() -> std::process::ExitCode {
    cli::main()
}
