//! Each type of line but a drawer's: how it is read from one palace, and added to another.
//!
//! An export may outlive the release that wrote it, so a field is never renamed.

use loci_core::Result;

use super::merging::{self, Line};
use crate::db::Change;
use crate::replication::Merger;

pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) select: &'static str,
    /// Which of those rows go with a [`super::Part`].
    pub(super) in_part: &'static str,
    /// The field with the id that a tombstone would have.
    pub(super) key: Option<&'static str>,
    pub(super) import: Intake,
}

pub(super) enum Intake {
    /// It becomes a record, and is merged as a sync would merge it. Returns whether it was new.
    Merge(fn(&mut Merger, Line) -> Result<bool>),
    /// It is put back as the row that it was, unless that is there. A sync knows places by their names
    /// and has its own clocks for them, but an export must come out of its import as it went in.
    /// The last statement changes a row if the line is new, and that is then journalled.
    Row(&'static [&'static str], Option<Change>),
}

pub(super) const BEFORE_DRAWERS: &[Kind] = &[
    Kind {
        name: "tombstone",
        select: "SELECT key AS id, clock, origin FROM tombstones",
        in_part: "false",
        key: Some("id"),
        import: Intake::Row(&["INSERT INTO tombstones VALUES (unhex($id), NULL, $clock, $origin) ON CONFLICT DO NOTHING"], Some(Change::Forgotten)),
    },
    Kind {
        name: "wing",
        select: "WITH RECURSIVE tree (no, depth) AS (
                     SELECT no, 0 FROM wings WHERE merged_into IS NULL
                     UNION SELECT w.no, depth + 1 FROM wings w JOIN tree ON w.merged_into = tree.no)
                 SELECT w.id, w.name, p.id AS merged_into, w.clock, w.origin
                 FROM tree JOIN wings w USING (no) LEFT JOIN wings p ON p.no = w.merged_into ORDER BY depth, w.no",
        in_part: "id IN ours",
        key: Some("id"),
        // One whose name is taken here is merged into that wing, which can be undone.
        import: Intake::Row(&[
            "INSERT INTO wings (id, name, label, merged_into, clock, origin)
             SELECT unhex($id), $name, $label_of_name,
                    coalesce((SELECT no FROM wings WHERE id = unhex($merged_into)), (SELECT no FROM wings WHERE label = $label_of_name AND home = no)),
                    $clock, $origin WHERE true ON CONFLICT DO NOTHING",
            "UPDATE wings SET home = coalesce((SELECT home FROM wings p WHERE p.no = wings.merged_into), no) WHERE home IS NULL",
        ], Some(Change::Wing)),
    },
    Kind {
        name: "locator",
        select: "SELECT w.id AS wing, kind, value, footing FROM locators JOIN wings w ON w.no = wing",
        in_part: "wing IN ours",
        key: Some("wing"),
        // The same folder is taken to be the same project on this machine.
        import: Intake::Row(&["INSERT OR IGNORE INTO locators
                   SELECT $kind, iif($kind = 'path', machine, x''), $value, w.no, $footing FROM palace, wings w WHERE w.id = unhex($wing)"], Some(Change::Wing)),
    },
    Kind {
        name: "room",
        select: "SELECT r.id, w.id AS wing, r.name, m.id AS merged_into, r.clock, r.origin
                 FROM rooms r JOIN wings w ON w.no = r.wing LEFT JOIN rooms m ON m.no = r.merged_into ORDER BY m.no NOT NULL, r.no",
        in_part: "id IN ours",
        key: Some("id"),
        import: Intake::Row(&["INSERT INTO rooms (id, wing, name, label, gist, merged_into, clock, origin)
                   SELECT unhex($id), no, $name, $label_of_name, $gist_of_name, (SELECT no FROM rooms WHERE id = unhex($merged_into)), $clock, $origin
                   FROM wings WHERE id = unhex($wing) ON CONFLICT DO NOTHING"], Some(Change::Room)),
    },
    Kind {
        name: "thread",
        select: "SELECT t.id, key, host, parent, agent, s.path AS source, title, title_kind, folder, branch, topic_branch, topic,
                        r.id AS room, wing_chosen, room_chosen, t.clock, t.origin
                 FROM threads t LEFT JOIN sources s ON s.no = t.source LEFT JOIN rooms r ON r.no = t.room ORDER BY t.no",
        in_part: "id IN ours",
        key: Some("id"),
        import: Intake::Merge(merging::thread),
    },
];

pub(super) const AFTER_DRAWERS: &[Kind] = &[
    Kind {
        name: "title",
        select: "SELECT drawer, title FROM waiting_titles",
        in_part: "drawer IN ours",
        key: Some("drawer"),
        import: Intake::Row(&["INSERT INTO waiting_titles VALUES (unhex($drawer), $title) ON CONFLICT DO NOTHING"], None),
    },
    Kind {
        name: "tunnel",
        select: "SELECT t.id, a.id AS one, b.id AS other, t.label, removed, t.clock, t.origin
                 FROM tunnels t JOIN rooms a ON a.no = t.one JOIN rooms b ON b.no = t.other ORDER BY t.clock",
        in_part: "one IN ours AND other IN ours",
        key: Some("id"),
        import: Intake::Merge(merging::tunnel),
    },
    Kind {
        name: "assertion",
        select: "SELECT a.id, s.name AS subject, predicate, o.name AS object, valid_from, valid_to, confidence, scope AS wing, recorded_at, clock, origin
                 FROM assertions a JOIN entities s ON s.no = a.subject JOIN entities o ON o.no = a.object ORDER BY a.no",
        in_part: "id IN ours",
        key: Some("id"),
        import: Intake::Merge(merging::assertion),
    },
    Kind {
        name: "evidence",
        select: "SELECT a.id AS assertion, drawer, quote FROM evidence e JOIN assertions a ON a.no = e.assertion ORDER BY e.rowid",
        in_part: "assertion IN ours AND drawer IN ours",
        key: None,
        import: Intake::Merge(merging::evidence),
    },
    Kind {
        name: "closure",
        select: "SELECT c.id, a.id AS assertion, ends_at, s.id AS successor, c.recorded_at, c.clock, c.origin
                 FROM closures c JOIN assertions a ON a.no = c.assertion LEFT JOIN assertions s ON s.no = c.successor",
        in_part: "assertion IN ours",
        key: Some("id"),
        import: Intake::Merge(merging::closure),
    },
    Kind {
        name: "cardinality",
        select: "SELECT id, predicate, is_single, recorded_at, clock, origin FROM cardinalities WHERE clock > 0",
        in_part: "predicate IN (SELECT predicate FROM our_facts)",
        key: Some("id"),
        import: Intake::Merge(merging::cardinality),
    },
    Kind {
        name: "alias",
        select: "SELECT a.id, n.name, e.name AS entity, recorded_at, clock, origin
                 FROM entity_aliases a JOIN entities n ON n.no = a.name LEFT JOIN entities e ON e.no = a.entity ORDER BY clock",
        in_part: "name IN (SELECT name FROM our_names) OR entity IN (SELECT name FROM our_names)",
        key: Some("id"),
        import: Intake::Merge(merging::alias),
    },
    Kind {
        name: "stamp",
        select: "SELECT key AS id, field, by_person, clock, origin FROM stamps",
        in_part: "id IN ours",
        key: Some("id"),
        import: Intake::Row(&["INSERT INTO stamps VALUES (unhex($id), $field, $by_person, $clock, $origin) ON CONFLICT DO NOTHING"], None),
    },
];
