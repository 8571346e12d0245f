//! `loci`: how people and agents get into a palace.

mod cite;
mod cli;
mod eval;
mod history_text;
mod hooks;
mod hosts;
mod location;
mod mcp;
mod pool;
mod spelling;
mod times;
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
    log_if_asked();
    cli::main()
}

/// `LOCI_LOG` takes a level, such as `debug`. Only Loci's own events are shown, and none holds stored text.
fn log_if_asked() {
    use tracing_subscriber::prelude::*;

    if let Some(level) = std::env::var("LOCI_LOG").ok().filter(|level| !level.is_empty()) {
        let level = level.parse().unwrap_or(tracing::Level::DEBUG);
        let own = tracing_subscriber::filter::Targets::new().with_target("loci", level);
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        tracing_subscriber::registry()
            .with(lines.with_timer(tracing_subscriber::fmt::time::uptime()))
            .with(own)
            .init();
    }
}
