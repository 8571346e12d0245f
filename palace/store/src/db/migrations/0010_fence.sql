-- A server of format 5 that is still running keeps its connection, and never looks at the format
-- again. It would forget without erasing what was derived, and put its own indexes in place of ours.
-- Its every write and search goes by the journal, so under that name it now finds only an error.
ALTER TABLE journal RENAME TO journal_entries;

CREATE VIEW journal AS
SELECT fault AS seq, fault AS origin, fault AS clock, fault AS kind, fault AS key
FROM (SELECT json_extract('{}', 'Loci was upgraded; restart this program') AS fault);

CREATE TRIGGER journal_is_closed INSTEAD OF INSERT ON journal
BEGIN SELECT raise(ABORT, 'Loci was upgraded; restart this program'); END;
