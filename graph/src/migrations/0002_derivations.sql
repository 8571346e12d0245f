-- Facts that a rule has worked out. They are no statements: they never travel, and all those of one
-- `owner` are replaced whenever its rule runs again. `evidence` is drawers' ids, end to end.
CREATE TABLE derivations (
    no           INTEGER PRIMARY KEY,
    owner        INTEGER NOT NULL,
    scope        BLOB NOT NULL,
    subject      INTEGER NOT NULL REFERENCES entities,
    predicate    TEXT NOT NULL,
    object       INTEGER NOT NULL REFERENCES entities,
    valid_from   INTEGER NOT NULL,
    valid_to     INTEGER,
    replaced_by  TEXT,
    version      TEXT,
    commit_hash  TEXT,
    is_exclusive INTEGER NOT NULL,
    recorded_at  INTEGER NOT NULL,
    evidence     BLOB NOT NULL,
    -- The object's own letter case: the package `typescript` and the language are one entity.
    spelling     TEXT NOT NULL
) STRICT;
CREATE INDEX derivations_by_owner ON derivations (owner);
CREATE INDEX derivations_by_subject ON derivations (subject, predicate);
CREATE INDEX derivations_by_object ON derivations (object);
