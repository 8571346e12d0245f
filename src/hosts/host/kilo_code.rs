//! Kilo Code, which was built on Roo Code until version 7, and since then on OpenCode.

use super::{Host, opencode, roo_code};

pub(super) const HOST: Host = Host::plain("kilo-code", "Kilo Code", || {
    let own = opencode::place("kilo", &["kilo*.db"])?;
    Ok([own].into_iter().chain(roo_code::places("kilocode.kilo-code")?).collect())
});
