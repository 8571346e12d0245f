-- The key of the fingerprints below, made by the first forgetting. It is in no export or batch.
CREATE TABLE fingerprint_key (
    one    INTEGER PRIMARY KEY CHECK (one = 1),
    secret BLOB NOT NULL
) STRICT;

-- Keyed hashes of what was forgotten in a document or a chat without ids, as JSON. The row whose
-- thread is all zeros has those of the texts that were forgotten everywhere.
CREATE TABLE remnants (
    no     INTEGER PRIMARY KEY,
    thread BLOB NOT NULL UNIQUE,
    body   TEXT NOT NULL
) STRICT;

-- The sentences by which a renamed file leads to its remnant.
CREATE TABLE probes (
    sentence INTEGER NOT NULL,
    thread   BLOB NOT NULL,
    PRIMARY KEY (sentence, thread)
) STRICT, WITHOUT ROWID;

-- The last version of the readers that has been over every source.
CREATE TABLE readers (
    one     INTEGER PRIMARY KEY CHECK (one = 1),
    version INTEGER NOT NULL
) STRICT;
INSERT INTO readers VALUES (1, 0);

-- Sources to read again: now, or once a conversation opens with a prompt of this short hash.
CREATE TABLE rereads (
    source INTEGER PRIMARY KEY REFERENCES sources,
    awaits INTEGER
) STRICT;

-- The parts of a drawer's texts that are secret only together with a neighbour's, as JSON.
CREATE TABLE seams (
    drawer INTEGER PRIMARY KEY REFERENCES drawers,
    parts  TEXT NOT NULL
) STRICT;

-- The drawers up to `last` have been searched for those.
CREATE TABLE seam_search (
    one  INTEGER PRIMARY KEY CHECK (one = 1),
    last INTEGER NOT NULL
) STRICT;
INSERT INTO seam_search VALUES (1, 0);
