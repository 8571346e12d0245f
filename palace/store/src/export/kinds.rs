//! Each type of line but a drawer's: how it is read from one palace, and added to another.
//!
//! An export may outlive the release that wrote it, so a field is never renamed.

use crate::db::Change;

pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) select: &'static str,
    /// The last of them changes a row if the line is new.
    pub(super) insert: &'static [&'static str],
    /// The field with the id that a tombstone would have, and that the journal records.
    pub(super) key: Option<&'static str>,
    pub(super) change: Option<Change>,
}

const SOURCE: &str = "INSERT INTO sources (path, offset, fingerprint, state, entries)
    SELECT $source, 0, '', '', 0 WHERE $source NOT NULL AND NOT EXISTS (SELECT 1 FROM sources WHERE path = $source)";

macro_rules! entity {
    ($field:literal) => {
        concat!(
            "INSERT OR IGNORE INTO entities (id, key, name) SELECT randomblob(16), $key_of_",
            $field,
            ", $",
            $field,
            " WHERE $",
            $field,
            " NOT NULL"
        )
    };
}

pub(super) const BEFORE_DRAWERS: &[Kind] = &[
    Kind {
        name: "tombstone",
        select: "SELECT key AS id, clock, origin FROM tombstones",
        insert: &["INSERT INTO tombstones VALUES (unhex($id), NULL, $clock, $origin) ON CONFLICT DO NOTHING"],
        key: Some("id"),
        change: Some(Change::Forgotten),
    },
    Kind {
        name: "wing",
        select: "WITH RECURSIVE tree (no, depth) AS (
                     SELECT no, 0 FROM wings WHERE merged_into IS NULL
                     UNION SELECT w.no, depth + 1 FROM wings w JOIN tree ON w.merged_into = tree.no)
                 SELECT w.id, w.name, p.id AS merged_into, w.clock, w.origin
                 FROM tree JOIN wings w USING (no) LEFT JOIN wings p ON p.no = w.merged_into ORDER BY depth, w.no",
        // One whose name is taken here is merged into that wing, which can be undone.
        insert: &[
            "INSERT INTO wings (id, name, label, merged_into, clock, origin)
             SELECT unhex($id), $name, $label_of_name,
                    coalesce((SELECT no FROM wings WHERE id = unhex($merged_into)), (SELECT no FROM wings WHERE label = $label_of_name AND home = no)),
                    $clock, $origin WHERE true ON CONFLICT DO NOTHING",
            "UPDATE wings SET home = coalesce((SELECT home FROM wings p WHERE p.no = wings.merged_into), no) WHERE home IS NULL",
        ],
        key: Some("id"),
        change: Some(Change::Wing),
    },
    Kind {
        name: "locator",
        select: "SELECT w.id AS wing, kind, value, footing FROM locators JOIN wings w ON w.no = wing",
        // The same folder is taken to be the same project on this machine.
        insert: &["INSERT OR IGNORE INTO locators
                   SELECT $kind, iif($kind = 'path', machine, x''), $value, w.no, $footing FROM palace, wings w WHERE w.id = unhex($wing)"],
        key: Some("wing"),
        change: Some(Change::Wing),
    },
    Kind {
        name: "room",
        select: "SELECT r.id, w.id AS wing, r.name, m.id AS merged_into, r.clock, r.origin
                 FROM rooms r JOIN wings w ON w.no = r.wing LEFT JOIN rooms m ON m.no = r.merged_into ORDER BY m.no NOT NULL, r.no",
        insert: &["INSERT INTO rooms (id, wing, name, label, gist, merged_into, clock, origin)
                   SELECT unhex($id), no, $name, $label_of_name, $gist_of_name, (SELECT no FROM rooms WHERE id = unhex($merged_into)), $clock, $origin
                   FROM wings WHERE id = unhex($wing) ON CONFLICT DO NOTHING"],
        key: Some("id"),
        change: Some(Change::Room),
    },
    Kind {
        name: "thread",
        select: "SELECT t.id, key, host, parent, agent, s.path AS source, title, title_kind, folder, branch, topic_branch, topic,
                        r.id AS room, wing_chosen, room_chosen, t.clock, t.origin
                 FROM threads t LEFT JOIN sources s ON s.no = t.source LEFT JOIN rooms r ON r.no = t.room ORDER BY t.no",
        insert: &[
            SOURCE,
            "INSERT INTO threads (id, key, host, parent, agent, source, title, title_kind, folder, branch, topic_branch, topic,
                                  room, wing_chosen, room_chosen, clock, origin)
             VALUES (unhex($id), $key, $host, unhex($parent), $agent, (SELECT no FROM sources WHERE path = $source), $title,
                     iif($title_kind IN ('user', 'final'), $title_kind, iif($title NOT NULL, 'host', NULL)), $folder, $branch, $topic_branch, $topic,
                     (SELECT coalesce(merged_into, no) FROM rooms WHERE id = unhex($room)), $wing_chosen, $room_chosen, $clock, $origin)
             ON CONFLICT DO NOTHING",
        ],
        key: Some("id"),
        change: Some(Change::Thread),
    },
];

pub(super) const AFTER_DRAWERS: &[Kind] = &[
    Kind {
        name: "title",
        select: "SELECT drawer, title FROM waiting_titles",
        insert: &["INSERT INTO waiting_titles VALUES (unhex($drawer), $title) ON CONFLICT DO NOTHING"],
        key: Some("drawer"),
        change: None,
    },
    Kind {
        name: "tunnel",
        select: "SELECT t.id, a.id AS one, b.id AS other, t.label, removed, t.clock, t.origin
                 FROM tunnels t JOIN rooms a ON a.no = t.one JOIN rooms b ON b.no = t.other ORDER BY t.clock",
        insert: &["INSERT INTO tunnels SELECT unhex($id), coalesce(a.merged_into, a.no), coalesce(b.merged_into, b.no), $label, $removed, $clock, $origin
                   FROM rooms a, rooms b WHERE a.id = unhex($one) AND b.id = unhex($other) ON CONFLICT DO NOTHING"],
        key: Some("id"),
        change: Some(Change::Tunnel),
    },
    Kind {
        name: "assertion",
        select: "SELECT a.id, s.name AS subject, predicate, o.name AS object, valid_from, valid_to, confidence, scope AS wing, recorded_at, clock, origin
                 FROM assertions a JOIN entities s ON s.no = a.subject JOIN entities o ON o.no = a.object ORDER BY a.no",
        insert: &[
            entity!("subject"),
            entity!("object"),
            "INSERT INTO assertions
             VALUES (NULL, unhex($id), (SELECT no FROM entities WHERE key = $key_of_subject), $predicate, (SELECT no FROM entities WHERE key = $key_of_object),
                     $valid_from, $valid_to, $confidence, unhex($wing), $recorded_at, $clock, $origin) ON CONFLICT DO NOTHING",
        ],
        key: Some("id"),
        change: Some(Change::Fact),
    },
    Kind {
        name: "evidence",
        select: "SELECT a.id AS assertion, drawer, quote FROM evidence e JOIN assertions a ON a.no = e.assertion ORDER BY e.rowid",
        insert: &["INSERT INTO evidence SELECT no, unhex($drawer), $quote FROM assertions WHERE id = unhex($assertion)
                   AND NOT EXISTS (SELECT 1 FROM evidence WHERE assertion = no AND drawer = unhex($drawer) AND quote IS $quote)"],
        key: None,
        change: None,
    },
    Kind {
        name: "closure",
        select: "SELECT c.id, a.id AS assertion, ends_at, s.id AS successor, c.recorded_at, c.clock, c.origin
                 FROM closures c JOIN assertions a ON a.no = c.assertion LEFT JOIN assertions s ON s.no = c.successor",
        insert: &["INSERT INTO closures SELECT no, unhex($id), $ends_at, (SELECT no FROM assertions WHERE id = unhex($successor)), $recorded_at, $clock, $origin
                   FROM assertions WHERE id = unhex($assertion) ON CONFLICT DO NOTHING"],
        key: Some("id"),
        change: Some(Change::Fact),
    },
    Kind {
        name: "cardinality",
        select: "SELECT id, predicate, is_single, recorded_at, clock, origin FROM cardinalities WHERE clock > 0",
        insert: &["INSERT INTO cardinalities VALUES ($predicate, $clock, $origin, unhex($id), $is_single, $recorded_at) ON CONFLICT DO NOTHING"],
        key: Some("id"),
        change: Some(Change::Fact),
    },
    Kind {
        name: "alias",
        select: "SELECT a.id, n.name, e.name AS entity, recorded_at, clock, origin
                 FROM entity_aliases a JOIN entities n ON n.no = a.name LEFT JOIN entities e ON e.no = a.entity ORDER BY clock",
        insert: &[
            entity!("name"),
            entity!("entity"),
            "INSERT INTO entity_aliases
             VALUES ((SELECT no FROM entities WHERE key = $key_of_name), $clock, $origin, unhex($id), (SELECT no FROM entities WHERE key = $key_of_entity), $recorded_at)
             ON CONFLICT DO NOTHING",
        ],
        key: Some("id"),
        change: Some(Change::Fact),
    },
    Kind {
        name: "stamp",
        select: "SELECT key AS id, field, by_person, clock, origin FROM stamps",
        insert: &["INSERT INTO stamps VALUES (unhex($id), $field, $by_person, $clock, $origin) ON CONFLICT DO NOTHING"],
        key: Some("id"),
        change: None,
    },
];
