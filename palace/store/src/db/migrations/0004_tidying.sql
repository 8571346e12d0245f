-- A note that says what another does is folded under it by expiring. The fold holds for as long
-- as its expiry is still `at`.
CREATE TABLE folds (
    drawer INTEGER PRIMARY KEY REFERENCES drawers,
    under  BLOB NOT NULL,
    at     INTEGER NOT NULL
) STRICT;

-- How to undo each tidying: the cells that it changed, never a text. Local to this machine.
CREATE TABLE tidyings (
    no      INTEGER PRIMARY KEY,
    tidying INTEGER NOT NULL,
    cell    TEXT NOT NULL,
    key     BLOB NOT NULL,
    was     INTEGER,
    became  INTEGER
) STRICT;
