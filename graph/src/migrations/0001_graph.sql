-- A released migration is never edited. Rows in these tables are never updated.
--
-- Each statement has an `id` that means the same on every machine, the time it was recorded, and
-- the (clock, origin) that orders it. Times are milliseconds since 1970.

-- A name as it was first spelled. Aliases are resolved when asked, never when written.
CREATE TABLE entities (
    no   INTEGER PRIMARY KEY,
    id   BLOB NOT NULL,
    key  TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
) STRICT;

-- `valid_from` is null if the start is unknown. `scope` is the caller's, and opaque here.
CREATE TABLE assertions (
    no          INTEGER PRIMARY KEY AUTOINCREMENT,
    id          BLOB NOT NULL UNIQUE,
    subject     INTEGER NOT NULL REFERENCES entities,
    predicate   TEXT NOT NULL,
    object      INTEGER NOT NULL REFERENCES entities,
    valid_from  INTEGER,
    valid_to    INTEGER,
    confidence  REAL,
    scope       BLOB,
    recorded_at INTEGER NOT NULL,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL
) STRICT;
-- Both hold all that a query reads. An entity's rows lie far apart, and would cost a page each.
CREATE INDEX assertions_by_subject
    ON assertions (subject, predicate, object, valid_from, valid_to, confidence, recorded_at, clock, origin);
CREATE INDEX assertions_by_object
    ON assertions (object, subject, predicate, valid_from, valid_to, confidence, recorded_at, clock, origin);
CREATE INDEX assertions_by_scope ON assertions (scope);

CREATE TABLE evidence (
    assertion INTEGER NOT NULL REFERENCES assertions,
    drawer    BLOB NOT NULL,
    quote     TEXT
) STRICT;
CREATE INDEX evidence_by_assertion ON evidence (assertion);
CREATE INDEX evidence_by_drawer ON evidence (drawer);

-- An end, or if `ends_at` is null a retraction, with a row for each assertion that it saw. An end
-- that a single-valued predicate implies is never stored.
CREATE TABLE closures (
    assertion   INTEGER NOT NULL REFERENCES assertions,
    id          BLOB NOT NULL,
    ends_at     INTEGER,
    successor   INTEGER REFERENCES assertions,
    recorded_at INTEGER NOT NULL,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL,
    PRIMARY KEY (assertion, id)
) STRICT, WITHOUT ROWID;

-- For each predicate, the highest (clock, origin) holds.
CREATE TABLE cardinalities (
    predicate   TEXT NOT NULL,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL,
    id          BLOB NOT NULL,
    is_single   INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    PRIMARY KEY (predicate, clock, origin)
) STRICT, WITHOUT ROWID;

-- Here rather than in code, so that a later release cannot change what a palace's facts mean.
INSERT INTO cardinalities
SELECT column1, 0, 0, zeroblob(16), 1, -62135596800000
FROM (VALUES ('lives_in'), ('born_in'), ('born_on'), ('married_to'));

-- For each name, the highest (clock, origin) holds. A null `entity` undoes the alias.
CREATE TABLE entity_aliases (
    name        INTEGER NOT NULL REFERENCES entities,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL,
    id          BLOB NOT NULL,
    entity      INTEGER REFERENCES entities,
    recorded_at INTEGER NOT NULL,
    PRIMARY KEY (name, clock, origin)
) STRICT, WITHOUT ROWID;
CREATE INDEX entity_aliases_by_entity ON entity_aliases (entity);
