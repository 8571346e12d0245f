//! From findings to the graph's derived facts, less those that were retracted or forgotten.

use loci_core::{DrawerNo, Finding, Relation, Result, ThreadNo, Time, Triple, WingNo, label};
use loci_extract::{Held, declared_windows, timeline};
use loci_graph::{Derivation, EvidenceId};
use loci_store::{
    Store, ThreadRow, cards, declarations, findings, fingerprints, key_of_triple, threads,
    tombstones, wings,
};

use crate::main_line::MainLine;

/// A file that was edited all day is cited by its first few edits.
const MOST_EVIDENCE: usize = 14;

/// With a thread's short id, its name in the graph. A title would not do, since titles change.
pub(crate) const CONVERSATION: &str = "conversation ";

pub(super) fn of_thread(
    store: &Store,
    thread: &ThreadRow,
    findings: &[Finding],
) -> Result<Vec<Derivation>> {
    let facts = findings.iter().cloned().filter_map(|finding| {
        let subject = subject_of(thread, &finding)?;
        let Finding { relation, object, at: from, evidence, .. } = finding;
        let commit = (relation == Relation::Committed).then(|| object.clone());
        Some((
            subject,
            Held {
                relation,
                object,
                version: None,
                from,
                to: None,
                replaced_by: None,
                commit,
                evidence,
            },
        ))
    });
    derivations(store, facts.collect())
}

/// None for a finding that is the project's, or gives no fact.
fn subject_of(thread: &ThreadRow, finding: &Finding) -> Option<String> {
    match finding.relation {
        Relation::Changed | Relation::Committed => {
            Some(format!("{CONVERSATION}{}", thread.id.short()))
        }
        Relation::FixedBy => finding.detail.clone(),
        _ => None,
    }
}

/// Less those whose facts a person has retracted.
pub(crate) fn unretracted(
    store: &Store,
    findings: Vec<(ThreadNo, Finding)>,
) -> Result<Vec<(ThreadNo, Finding)>> {
    let (graph, mut kept) = (store.graph(None), Vec::new());
    for (thread, finding) in findings {
        let subject = subject_of(&threads::require(store, thread)?, &finding).unwrap_or_default();
        if !graph.derived().is_retracted(
            &Triple::new(subject, finding.relation.as_str(), &finding.object),
            finding.at,
        )? {
            kept.push((thread, finding));
        }
    }
    Ok(kept)
}

pub(super) fn of_wing(store: &Store, wing: WingNo) -> Result<Vec<Derivation>> {
    let (declared, state) = declarations::of_wing(store, wing)?.unwrap_or_default();
    let main = MainLine::in_bookmark(&state);
    let (graph, names, mut counted) = (store.graph(None), wings::names(store, wing)?, Vec::new());
    for (thread, finding) in findings::of_wing(store, wing, &Relation::OF_A_PROJECT)? {
        // Where the main line's manifests have a say, only work on top of them can add to it.
        let is_declared = declared.iter().any(|it| it.declared.relation == finding.relation);
        let is_of_manifests = is_declared
            || (main.is_some()
                && matches!(finding.relation, Relation::DependsOn | Relation::DependsIndirectlyOn));
        let is_told = match main.as_ref().filter(|_| is_of_manifests) {
            Some(_) if finding.relation == Relation::WrittenIn => {
                declared.iter().any(|it| it.declared.name == finding.object)
            }
            Some(_) if finding.relation == Relation::PackageManager => true,
            Some(main) => {
                finding.at <= main.landed_at
                    || threads::require(store, thread)?
                        .facts
                        .branch
                        .is_some_and(|branch| branch != main.name)
            }
            None => false,
        };
        // Taken out before the windows are made, so that what it had replaced holds on.
        let mut is_retracted = false;
        for name in &names {
            is_retracted |= graph.derived().is_retracted(
                &Triple::new(name, finding.relation.as_str(), &finding.object),
                finding.at,
            )?;
        }
        counted.extend((!is_told && !is_retracted).then_some(finding));
    }
    // What a person has ended begins again only with later evidence, also when the wing has a new name.
    for name in &names {
        for fact in store.graph(None).stated().about(name, None)? {
            let is_of_it = |it: &&Finding| {
                it.relation.as_str() == fact.triple.predicate && it.object == fact.triple.object
            };
            let end = counted
                .iter()
                .find(is_of_it)
                .zip(fact.valid_to)
                .filter(|_| label(&fact.triple.subject) == label(name));
            counted.extend(end.map(|(finding, at)| Finding { at, weight: 0, ..finding.clone() }));
        }
    }
    let subject = wings::name(store, wing)?;
    let held = timeline(declared_windows(&declared), counted);
    derivations(store, held.into_iter().map(|held| (subject.clone(), held)).collect())
}

fn derivations(store: &Store, facts: Vec<(String, Held)>) -> Result<Vec<Derivation>> {
    let forgotten = if facts.is_empty() { None } else { fingerprints::forgotten_names(store)? };
    let mut all = Vec::new();
    for (subject, Held { relation, object, version, from, to, replaced_by, commit, evidence }) in
        facts
    {
        let triple = Triple::new(subject, relation.as_str(), object);
        let (evidence, filed): (Vec<EvidenceId>, Vec<Time>) =
            citations(store, &evidence)?.into_iter().unzip();
        let is_forgotten = tombstones::is_forgotten(store, key_of_triple(&triple))?
            || forgotten.as_ref().is_some_and(|names| names.cover(&triple.to_string()));
        if let Some(recorded_at) = filed.into_iter().min().filter(|_| !is_forgotten) {
            let is_exclusive = relation.is_exclusive();
            all.push(Derivation {
                triple,
                from,
                to,
                replaced_by,
                version,
                commit,
                is_exclusive,
                recorded_at,
                evidence,
            });
        }
    }
    Ok(all)
}

fn citations(store: &Store, drawers: &[DrawerNo]) -> Result<Vec<(EvidenceId, Time)>> {
    let cited =
        drawers.iter().take(MOST_EVIDENCE).filter_map(|no| cards::citation(store, *no).transpose());
    cited.map(|cited| cited.map(|(id, filed_at)| (EvidenceId(id.0), filed_at))).collect()
}
