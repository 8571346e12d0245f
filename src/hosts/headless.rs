//! Having a host's model answer one prompt, with nothing to act with and nothing to see.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use loci_palace::brief;

use super::host::Host;

/// Set for the host, so that a hook of Loci's which it runs all the same does nothing.
pub(crate) const HEADLESS: &str = "LOCI_HEADLESS";

impl Host {
    pub(crate) fn can_be_asked(&self) -> bool {
        self.headless.is_some()
    }

    pub(crate) fn ask(&self, prompt: &str) -> Result<String> {
        let (program, title) = (self.program.unwrap_or(self.name), self.title);
        let ready = self.headless.with_context(|| {
            format!("{title} cannot be run without its tools; name another host")
        })?;
        let scratch = tempfile::Builder::new().prefix("loci-dream-").tempdir()?;
        let (empty, mut input) = (scratch.path().join("loci-dream"), tempfile::tempfile()?);
        std::fs::create_dir(&empty)?;
        input.write_all(prompt.as_bytes()).and_then(|()| input.rewind())?;

        let mut command = Command::new(program);
        ready(&mut command, scratch.path())
            .with_context(|| format!("{title} cannot be readied to run without its tools; check that `{program}` works and is up to date"))?;
        let output =
            command.current_dir(&empty).env("PWD", &empty).env(HEADLESS, "1").stdin(input).output();
        let output = output
            .with_context(|| format!("`{program}` could not be started; put it on your PATH"))?;
        let [answer, complaint] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let last = complaint.lines().chain(answer.lines()).rfind(|line| !line.trim().is_empty());
        ensure!(
            output.status.success(),
            "`{program}` failed ({}); check that it works when you run it",
            brief(last.unwrap_or_default(), 300)
        );
        Ok(answer.into_owned())
    }
}
