-- Whose each drawer is that came from a remote, and each fact about "the user". What has no row, or
-- no `teammate`, is this palace's user's. `mark` is the same in all of one person's palaces.
CREATE TABLE tellers (
    key      BLOB NOT NULL UNIQUE,
    teammate TEXT,
    mark     BLOB
) STRICT;
