-- Forgetting raises `owed` in the transaction that deletes. `done` follows once no trace is left in
-- the indexes, the free pages or the log.
CREATE TABLE purges (
    one  INTEGER PRIMARY KEY CHECK (one = 1),
    owed INTEGER NOT NULL,
    done INTEGER NOT NULL
) STRICT;

-- Earlier formats only deleted.
INSERT INTO purges VALUES (1, EXISTS (SELECT 1 FROM tombstones), 0);
