//! Kilo Code, which was built on Roo Code until version 7, and since then on OpenCode.

use super::{Host, opencode, roo_code};

pub(super) const HOST: Host = Host::plain("kilo-code", "Kilo Code", || {
    let mut own = opencode::place("kilo", &["kilo*.db"])?;
    // Given settings before its first start, it takes its user for an old one, and lets the shell run unasked.
    own.settings.retain(|_| own.folder.is_dir());
    Ok([own].into_iter().chain(roo_code::places("kilocode.kilo-code")?).collect())
});
