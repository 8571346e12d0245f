//! All of `doctor`, in the order that loses least. It opens the palace itself, which may not open.

use std::path::{Path, PathBuf};

use loci_core::{Error, Progress, Result, Time};
use loci_store::Folder;
use loci_sync::Keys;

use super::{Check, Doctor, Verdict};
use crate::context::Context;
use crate::hook_state::HookState;
use crate::indexes::Indexed;
use crate::salvage::{self, Replacement};
use crate::sources::{Audit, Gap, Sources};

#[derive(Debug, Clone, Default)]
pub struct DoctorRequest {
    /// Repair first, and then check.
    pub fix: bool,
    /// Salvage the database even if it does not seem damaged.
    pub salvage: bool,
    /// The folders that hooks should have filed all of.
    pub transcripts: Vec<PathBuf>,
    /// The present, if the clock was stopped.
    pub now: Option<Time>,
}

#[derive(Debug)]
pub struct Diagnosis {
    pub repairs: Option<Repairs>,
    pub checks: Vec<Check>,
    /// None if one of the checks says why the transcripts could not be compared.
    pub capture: Option<(Verdict, Audit)>,
}

#[derive(Debug)]
pub struct Repairs {
    pub salvaged: Option<Replacement>,
    /// Drawers that the spool and the transcripts added or mended.
    pub filed: u64,
    /// Salvaged texts that no transcript gave a place to.
    pub strays: u64,
    pub indexed: Indexed,
}

pub(crate) fn diagnose(
    folder: &Path,
    request: &DoctorRequest,
    progress: &mut dyn FnMut(Progress),
) -> Result<Diagnosis> {
    let repairs = if request.fix { fix(folder, request, progress)? } else { None };
    let (mut checks, mut capture) = (examine(folder, request)?, None);
    if is_readable(&checks) {
        match Sources(&open(folder, request)?).audit(&request.transcripts) {
            Err(fault @ Error::Config { .. }) => {
                let message = format!("nothing is filed, since {fault}");
                checks.push(Check::new(Check::CAPTURE, Verdict::Failed, message));
            }
            audit => capture = Some(audit.map(|audit| (verdict(&audit), audit))?),
        }
    }
    let unconfirmed = Keys::read(&Folder::new(folder)?)
        .map_or_else(|fault| vec![fault.to_string()], |it| it.unconfirmed());
    checks.extend(
        (!unconfirmed.is_empty())
            .then(|| Check::new("keys", Verdict::Warning, unconfirmed.join(". "))),
    );
    Ok(Diagnosis { repairs, checks, capture })
}

fn open(folder: &Path, request: &DoctorRequest) -> Result<Context> {
    let mut cx = Context::open(folder)?;
    cx.store.stopped_at = request.now;
    Ok(cx)
}

fn examine(folder: &Path, request: &DoctorRequest) -> Result<Vec<Check>> {
    match open(folder, request).and_then(|cx| Doctor(&cx).examine()) {
        Err(Error::Damaged(cause)) => Ok(vec![Check::of_damage(&cause)]),
        checks => checks,
    }
}

fn is_readable(checks: &[Check]) -> bool {
    !checks.iter().any(|check| check.name == Check::DATABASE && check.verdict == Verdict::Failed)
}

/// The end of a live conversation is on its way, and not lost.
fn verdict(audit: &Audit) -> Verdict {
    let of = |gap: &Gap| {
        if gap.is_fresh && gap.unread == 0 { Verdict::Warning } else { Verdict::Failed }
    };
    audit.gaps.iter().map(of).max().unwrap_or(Verdict::Ok)
}

/// None if there is no palace, and nothing to make one of.
fn fix(
    folder: &Path,
    request: &DoctorRequest,
    progress: &mut dyn FnMut(Progress),
) -> Result<Option<Repairs>> {
    let is_damaged = request.salvage || !is_readable(&examine(folder, request)?);
    let salvaged = is_damaged.then(|| salvage::run(folder)).transpose()?;
    if !request.transcripts.is_empty() || HookState::of(folder)?.has_spool() {
        Folder::new(folder)?.create()?;
    }
    let cx = &open(folder, request)?;
    if !cx.store.exists() {
        return Ok(None);
    }
    let filed =
        Sources(cx).unspool()?.added + Sources(cx).catch_up(&request.transcripts, progress)?;
    // After the transcripts, which may bring a stray text back in its own place.
    let strays = salvaged.as_ref().map_or(Ok(0), |salvaged| Doctor(cx).keep_strays(salvaged))?;
    Ok(Some(Repairs { salvaged, filed, strays, indexed: Doctor(cx).repair(progress)? }))
}
