-- What rules have worked out from the drawers. None of it is journalled, exported or synced, and
-- but for the last three tables, all of it can be worked out again.

-- How far the rules of this `version` have followed the journal, and one model's passages.
CREATE TABLE derived (
    one     INTEGER PRIMARY KEY CHECK (one = 1),
    version INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    model   TEXT NOT NULL,
    passage INTEGER NOT NULL
) STRICT;
INSERT INTO derived VALUES (1, 0, 0, '', 0);

-- What must be worked out again: a thread's number, or a wing's, negated. Derived facts have the same owners.
CREATE TABLE stale (owner INTEGER PRIMARY KEY) STRICT;

-- What the extractors saw in each thread. `evidence` is a JSON list of drawers' numbers.
CREATE TABLE findings (
    thread   INTEGER NOT NULL,
    wing     INTEGER NOT NULL,
    relation TEXT NOT NULL,
    object   TEXT NOT NULL,
    key      TEXT NOT NULL,
    detail   TEXT,
    weight   INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    evidence TEXT NOT NULL
) STRICT;
CREATE INDEX findings_by_thread ON findings (thread);
CREATE INDEX findings_by_wing ON findings (wing, relation);
CREATE INDEX findings_by_key ON findings (key, relation);

-- The mean of the vectors of a thread's first messages, in 32-bit floats. Rooms are found with it.
CREATE TABLE gists (thread INTEGER PRIMARY KEY, vector BLOB NOT NULL) STRICT;

-- The messages with which a person settled something, and the words that did.
CREATE TABLE decisions (
    drawer   INTEGER PRIMARY KEY,
    thread   INTEGER NOT NULL,
    wing     INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    quote    TEXT NOT NULL,
    sureness REAL NOT NULL,
    said_at  INTEGER NOT NULL,
    answers  INTEGER
) STRICT;
CREATE INDEX decisions_by_thread ON decisions (thread);
CREATE INDEX decisions_by_wing ON decisions (wing, kind, said_at);

-- Each drawer that such a message turned down or amended.
CREATE TABLE corrections (
    drawer   INTEGER PRIMARY KEY,
    decision INTEGER NOT NULL
) STRICT;
CREATE INDEX corrections_by_decision ON corrections (decision);

-- What the manifests on a repository's main line declared, and for how long. It is read from git.
CREATE TABLE declarations (
    source      INTEGER NOT NULL REFERENCES sources,
    path        TEXT NOT NULL,
    relation    TEXT NOT NULL,
    name        TEXT NOT NULL,
    version     TEXT,
    since       INTEGER NOT NULL,
    until       INTEGER,
    commit_hash TEXT NOT NULL,
    drawer      INTEGER NOT NULL REFERENCES drawers,
    wing        INTEGER NOT NULL REFERENCES wings
) STRICT;
CREATE INDEX declarations_by_source ON declarations (source, path);
CREATE INDEX declarations_by_drawer ON declarations (drawer);

-- Facts that an LLM proposed, which wait for a person's review, and how far it has read each thread.
CREATE TABLE proposals (
    drawer    INTEGER NOT NULL REFERENCES drawers,
    subject   TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object    TEXT NOT NULL,
    quote     TEXT NOT NULL,
    UNIQUE (drawer, subject, predicate, object)
) STRICT;
CREATE TABLE dreamt (
    thread INTEGER PRIMARY KEY REFERENCES threads,
    drawer INTEGER NOT NULL
) STRICT;

-- A search asks who has spoken.
CREATE INDEX speakers ON drawers (author) WHERE voice = 'user' AND author NOT NULL;
