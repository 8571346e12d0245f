-- What this palace knows of each place that it syncs with. `state` is JSON, and holds no text.
CREATE TABLE remotes (
    no      INTEGER PRIMARY KEY,
    address TEXT NOT NULL UNIQUE,
    state   TEXT NOT NULL
) STRICT;

-- The batches that it has written or taken there, and those that it knows to have been replaced.
CREATE TABLE batches (
    no          INTEGER PRIMARY KEY,
    remote      INTEGER NOT NULL REFERENCES remotes,
    lane        TEXT NOT NULL,
    seq         INTEGER NOT NULL,
    tag         TEXT NOT NULL,
    -- Whom it is for, as JSON; null once it has been replaced.
    envelope    TEXT,
    UNIQUE (remote, lane, seq, tag)
) STRICT;

-- Which of them speak of what, so that forgetting finds them.
CREATE TABLE carried (
    key    BLOB NOT NULL,
    remote INTEGER NOT NULL,
    batch  INTEGER NOT NULL,
    PRIMARY KEY (key, remote, batch)
) STRICT, WITHOUT ROWID;

-- The same, for what has been forgotten since and is yet to be taken out.
CREATE TABLE tainted (
    remote INTEGER NOT NULL,
    batch  INTEGER NOT NULL,
    key    BLOB NOT NULL,
    PRIMARY KEY (remote, batch, key)
) STRICT, WITHOUT ROWID;

-- The wing that a forgotten drawer lay in. Its tombstone goes where that wing goes.
CREATE TABLE graves (
    key  BLOB PRIMARY KEY,
    wing BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- The ends of facts that came before the assertions that they name as successors.
CREATE TABLE awaited (
    successor BLOB NOT NULL,
    closure   BLOB NOT NULL,
    assertion BLOB NOT NULL,
    PRIMARY KEY (successor, closure, assertion)
) STRICT, WITHOUT ROWID;
