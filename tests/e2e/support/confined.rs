//! Running `loci` under permissions and limits that hold even if the tests run as root.

use std::fs;
use std::io::Seek;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, Rlimit, setrlimit};

use super::{Home, Output};

pub(crate) struct Confined<'a> {
    home: &'a Home,
    largest_file: Option<u64>,
}

impl Home {
    pub(crate) fn confined(&self, largest_file: Option<u64>) -> Confined<'_> {
        Confined { home: self, largest_file }
    }

    /// Of a file, or of a folder and all in it.
    pub(crate) fn set_writable(&self, relative: &str, is_writable: bool) {
        for entry in walkdir::WalkDir::new(self.path(relative)) {
            let entry = entry.unwrap();
            let mode = entry.metadata().unwrap().permissions().mode();
            let mode = if is_writable { mode | 0o200 } else { mode & !0o222 };
            fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode)).unwrap();
        }
    }
}

impl Confined<'_> {
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let (mut command, largest) = (self.home.command(args), self.largest_file);
        let confine = move || {
            // Root keeps its files, and loses CAP_DAC_OVERRIDE. Anyone else lacks it, and is refused.
            #[cfg(target_os = "linux")]
            // SAFETY: it takes no pointers.
            unsafe {
                libc::prctl(libc::PR_CAPBSET_DROP, 1 as libc::c_ulong);
            }
            let limit = Rlimit { current: largest, maximum: largest };
            Ok(largest.map_or(Ok(()), |_| setrlimit(Resource::Fsize, limit))?)
        };
        // SAFETY: `confine` only makes system calls.
        unsafe { command.pre_exec(confine) };
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Output {
        self.run_with_input(args, "")
    }

    /// Panics if a signal ends it.
    pub(crate) fn run_with_input(&self, args: &[&str], input: &str) -> Output {
        let mut file = tempfile::tempfile().unwrap();
        std::io::copy(&mut input.as_bytes(), &mut file).and_then(|_| file.rewind()).unwrap();
        self.home.finish(self.command(args).stdin(file).output().unwrap())
    }
}
