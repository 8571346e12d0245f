//! `loci`: how people and agents get into a palace.

mod address;
mod cite;
mod cli;
mod eval;
mod hooks;
mod hosts;
mod mcp;
mod pool;
mod sources;
mod web;

/// An import frees on one thread what it allocated on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A write past a limit on a file's size then fails as on a full disk, and ends no process.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler, and there is no other thread yet.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    cli::main()
}
