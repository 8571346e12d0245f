//! From a project's findings and its manifests' history to the windows in which each thing held.

use std::collections::{BTreeMap, BTreeSet};

use loci_core::{Declaration, DrawerNo, Finding, Relation, Time};

/// Besides what first showed it, a fact cites what last did.
const FIRST_EVIDENCE: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Held {
    pub relation: Relation,
    pub object: String,
    pub version: Option<String>,
    pub from: Time,
    pub to: Option<Time>,
    pub replaced_by: Option<String>,
    pub commit: Option<String>,
    pub evidence: Vec<DrawerNo>,
}

/// What any of a project's manifests declared. A new window begins where the versions change.
pub fn declared_windows(declarations: &[Declaration]) -> Vec<Held> {
    let mut by_name: BTreeMap<_, Vec<&Declaration>> = BTreeMap::new();
    for it in declarations {
        by_name.entry((it.declared.relation, &it.declared.name)).or_default().push(it);
    }
    let mut windows: Vec<Held> = Vec::new();
    for ((relation, name), all) in by_name {
        let mut times: Vec<Time> =
            all.iter().flat_map(|it| [Some(it.since), it.until]).flatten().collect();
        times.sort();
        times.dedup();
        let mut open: Option<Held> = None;
        for time in times {
            let holding = || {
                all.iter().filter(|it| it.since <= time && it.until.is_none_or(|end| time < end))
            };
            let mut versions: Vec<&str> =
                holding().filter_map(|it| it.declared.version.as_deref()).collect();
            versions.sort_unstable();
            versions.dedup();
            let version = Some(versions.join(", ")).filter(|it| !it.is_empty());
            let latest = holding().max_by_key(|it| it.since);
            let ended = open.take_if(|open| latest.is_none() || open.version != version);
            windows.extend(ended.map(|held| Held { to: Some(time), ..held }));
            open = open.or(latest.map(|it| Held {
                relation,
                object: name.clone(),
                version,
                from: time,
                to: None,
                replaced_by: None,
                commit: Some(it.commit.clone()),
                evidence: vec![it.drawer],
            }));
        }
        windows.extend(open);
    }
    // One lock file gave way to another.
    let managers: Vec<Held> =
        windows.iter().filter(|it| it.relation == Relation::PackageManager).cloned().collect();
    for held in windows.iter_mut().filter(|it| it.relation == Relation::PackageManager) {
        held.replaced_by =
            managers.iter().find(|next| Some(next.from) == held.to).map(|next| next.object.clone());
    }
    windows
}

/// Most managers take these signs, and either case, for the same.
pub(crate) fn package_key(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

/// Goes on from `windows` with what conversations showed.
pub fn timeline(mut windows: Vec<Held>, mut findings: Vec<Finding>) -> Vec<Held> {
    // A command for part of a project stands in only while none is known for more of it.
    let mut broadest: BTreeMap<Relation, u32> = BTreeMap::new();
    for finding in &findings {
        let known = broadest.entry(finding.relation).or_default();
        *known = finding.weight.max(*known);
    }
    findings.retain(|it| {
        !it.relation.is_exclusive() || it.weight == 0 || it.weight == broadest[&it.relation]
    });
    // What works at the top was only run from a folder by chance.
    let at_top: BTreeSet<String> =
        findings.iter().filter(|it| it.key == ".").map(|it| it.object.clone()).collect();
    findings.retain(|it| {
        it.object.split_once(" && ").is_none_or(|(_, command)| !at_top.contains(command))
    });
    findings.sort_by_key(|finding| finding.at);

    // Where each open window stands: under its object, or for one value at a time, under its key.
    let mut open: BTreeMap<(Relation, String), usize> = BTreeMap::new();
    for (at, held) in windows.iter().enumerate().filter(|(_, held)| held.to.is_none()) {
        open.insert((held.relation, package_key(&held.object)), at);
    }
    for Finding { relation, object, key, detail, weight, at, evidence } in findings {
        let slot = (relation, if relation.is_exclusive() { key } else { package_key(&object) });
        if let Some(held) = open.get(&slot).map(|at| &mut windows[*at]) {
            let is_same = !relation.is_exclusive() || held.object == object;
            if weight == 0 && !is_same {
                continue;
            }
            // Installing it again may have changed a version that only a command told of.
            let keeps_version =
                detail == held.version || (detail.is_none() && held.commit.is_some());
            if weight > 0 && is_same && keeps_version {
                held.evidence.truncate(FIRST_EVIDENCE);
                held.evidence.extend(evidence.into_iter().filter(|_| held.commit.is_none()));
                continue;
            }
            (held.to, held.replaced_by) =
                (Some(at.max(held.from)), (!is_same).then(|| object.clone()));
            open.remove(&slot);
        }
        if weight > 0 {
            open.insert(slot, windows.len());
            windows.push(Held {
                relation,
                object,
                version: detail,
                from: at,
                to: None,
                replaced_by: None,
                commit: None,
                evidence,
            });
        }
    }
    windows.retain(|held| held.to != Some(held.from));
    windows
}
