//! Opening only regular files. Opening or reading a named pipe waits for a writer that may never come.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

use loci_core::{Result, at};

pub const IRREGULAR: &str = "it is not a regular file";

/// Opens a file to read it.
pub fn open(path: &Path) -> io::Result<File> {
    open_with(File::options().read(true), path)
}

pub fn open_with(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    // It changes nothing for a regular file.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    let file = options.open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other(IRREGULAR)) }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// Whether it is a pipe, a socket or a device.
pub fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// For files that a library is about to open.
pub(crate) fn ensure(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let special = paths.into_iter().find(|path| is_special(path.as_ref()));
    special.map_or(Ok(()), |path| Err(at(path.as_ref())(io::Error::other(IRREGULAR))))
}

/// The same, for all that lies directly in a folder.
pub fn ensure_in(folder: &Path) -> Result<()> {
    ensure(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()))
}
