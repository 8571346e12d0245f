//! Taking over a MemPalace installation from its files, which stay as they are.

mod drawers;
mod facts;

use std::path::Path;

use anyhow::Result;
use loci_core::{Calendar, Error, brief};
use loci_sources::{Fields, Layout, json};
use serde_json::Value;

pub use self::facts::end_of;
use super::Imported;
use crate::context::Context;
use crate::places::Places;

/// A file that cannot be read is reported, and the others are imported all the same.
pub(crate) fn import(layout: &Layout, cx: &Context, calendar: &Calendar) -> Result<Imported> {
    type Step<'a> = &'a dyn Fn(&Path, &mut Imported) -> Result<()>;
    // Drawers first, since facts cite them and tunnels join their rooms.
    let steps: [(&[_], Step); 4] = [
        (&layout.stores, &|file, imported| {
            drawers::import(file, &layout.collection, cx, calendar, &mut imported.report)
        }),
        (&layout.graphs, &|file, imported| facts::import(file, cx, calendar, imported)),
        (&layout.tunnels, &|file, imported| tunnels(file, cx, imported)),
        (layout.identity.as_slice(), &|file, imported| identity(file, cx, imported)),
    ];
    let mut imported = Imported::default();
    layout.faults.iter().for_each(|fault| imported.report.fail(fault.clone()));
    for (files, step) in steps {
        for file in files {
            match step(file, &mut imported) {
                Ok(()) => imported.report.files += 1,
                Err(error) if error.is::<Error>() => return Err(error),
                Err(error) => imported.report.fail(format!("{error:#}")),
            }
        }
    }
    Ok(imported)
}

/// Whether only the one thing was at fault, and the palace is sound.
fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Invalid(_) | Error::NotFound(_) | Error::Graph(_))
}

fn tunnels(file: &Path, cx: &Context, imported: &mut Imported) -> Result<()> {
    let listed = json::file(file)?;
    let place =
        |end: &Value| format!("{}/{}", json::spelled(&end["wing"]), json::spelled(&end["room"]));
    // MemPalace generates those of other kinds from names, as Loci does its implicit ones.
    for tunnel in listed
        .as_array()
        .into_iter()
        .flatten()
        .filter(|tunnel| matches!(tunnel.text("kind"), None | Some("explicit")))
    {
        let (from, to) = (place(&tunnel["source"]), place(&tunnel["target"]));
        let label = tunnel.text("label").map(|label| brief(label, 199));
        match Places(cx).adopt_tunnel(&from, &to, label.as_deref()) {
            Ok(is_new) => imported.tunnels += u64::from(is_new),
            Err(error) if is_refusal(&error) => imported
                .report
                .warnings
                .push(format!("left out the tunnel from {from} to {to}: {error}")),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn identity(file: &Path, cx: &Context, imported: &mut Imported) -> Result<()> {
    let text = json::text_of(file)?;
    match cx.adopt_identity(&text)? {
        None => imported.identity = !text.trim().is_empty(),
        Some(present) if present.contains(text.trim()) => {}
        Some(_) => imported.report.warnings.push(format!(
            "this palace has an identity.md of its own, which stays; copy what you want from {}",
            file.display()
        )),
    }
    Ok(())
}
