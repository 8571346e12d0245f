//! Reading in a process of its own. No thread can be stopped, or outlive its stack's overflow.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::part::Part;
use crate::readers;
use crate::unreadable::{MEMORY_MB, SECONDS_FOR_A_PART, TEXT_MB, Unreadable};

pub const COMMAND: &str = "read-document";

const WATCH_EVERY: Duration = Duration::from_millis(10);

/// Some part of what it returns has text.
pub fn read(path: &Path) -> Result<Vec<Part>, Unreadable> {
    let run = |program| Command::new(program).arg(COMMAND).arg(path).stdin(Stdio::null()).output();
    // Once an upgrade has replaced the file, the path that Linux gives for it leads nowhere.
    let is_linux = cfg!(target_os = "linux");
    let program = if is_linux { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
    let output =
        program.and_then(run).map_err(|cause| Unreadable::NotStarted(cause.to_string()))?;
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| Err(crashed()))
}

/// Prints what [`read`] waits for. The process must then exit, since its reader may still be running.
pub fn answer(path: &Path) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, &within_limits(path))?;
    out.flush()
}

fn within_limits(path: &Path) -> Result<Vec<Part>, Unreadable> {
    let ((sender, receiver), path) = (mpsc::channel(), path.to_owned());
    let reader = thread::spawn(move || readers::read(&path, &mut |part| _ = sender.send(part)));
    let (mut parts, mut bytes, mut last_part) = (Vec::<Part>::new(), 0, Instant::now());
    loop {
        match receiver.recv_timeout(WATCH_EVERY) {
            Ok(part) => {
                (bytes, last_part) = (bytes + part.text.len() as u64, Instant::now());
                parts.push(part);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if bytes > TEXT_MB << 20 {
            return Err(Unreadable::TooMuchText);
        }
        if memory_stats::memory_stats().is_some_and(|it| it.physical_mem as u64 > MEMORY_MB << 20) {
            return Err(Unreadable::TooMuchMemory);
        }
        if last_part.elapsed().as_secs() >= SECONDS_FOR_A_PART {
            return Err(Unreadable::Stalled);
        }
    }
    reader.join().map_err(|_| crashed())??;
    match bytes {
        0 if parts.is_empty() => Err(Unreadable::Blank),
        0 => Err(Unreadable::Scanned),
        _ => Ok(parts),
    }
}

fn crashed() -> Unreadable {
    Unreadable::damaged("its reader crashed on it")
}
