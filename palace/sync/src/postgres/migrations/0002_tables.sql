-- Tables that are quick to fill. No trigger is left on them, since a distributed table can have none.

DROP TRIGGER count_in ON loci.words;
DROP TRIGGER count_out ON loci.words;
DROP FUNCTION loci.count_words();

-- Counts drawers and their terms in, or with negative numbers out. A term that no drawer holds goes.
CREATE FUNCTION loci.count_words(shelf text, more_drawers bigint, more_terms bigint, words text[], counts integer[])
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF shelf <> ALL (loci.my_wings(true)) THEN
        RAISE insufficient_privilege;
    END IF;
    UPDATE loci.wings SET drawers = drawers + more_drawers, terms = terms + more_terms WHERE wing = shelf;
    INSERT INTO loci.vocabulary AS v SELECT shelf, term, count FROM unnest(words, counts) AS changed (term, count)
    ON CONFLICT (term, wing) DO UPDATE SET holders = v.holders + excluded.holders;
    IF more_drawers < 0 THEN
        DELETE FROM loci.vocabulary WHERE wing = shelf AND term = ANY (words) AND holders <= 0;
    END IF;
END $$;

-- Where the caller may COPY rows for a table: into that, or if policies bind it, into a temporary twin.
-- As the owner, since not every role may make temporary tables.
CREATE FUNCTION loci.copy_target(name text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF loci.is_owner() THEN
        RETURN format('loci.%I', name);
    END IF;
    IF to_regclass(format('pg_temp.%I', 'loci_' || name)) IS NULL THEN
        EXECUTE format('CREATE TEMPORARY TABLE %1$I (LIKE loci.%2$I); GRANT SELECT, INSERT, TRUNCATE ON pg_temp.%1$I TO PUBLIC',
                       'loci_' || name, name);
    END IF;
    RETURN format('pg_temp.%I', 'loci_' || name);
END $$;

-- The name of the person in whose palace it was first filed.
ALTER TABLE loci.drawers ADD teller text;

-- A batch is compressed already.
ALTER TABLE loci.batches ALTER body SET STORAGE EXTERNAL;
DO $$
BEGIN
    EXECUTE 'ALTER TABLE loci.records ALTER record SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    NULL;
END $$;

-- A graph costs a millisecond for each vector that joins it. Without one, the commonest filters are
-- answered from this table alone, by looking at every vector that they keep.
DO $$
DECLARE
    name regclass;
BEGIN
    FOR name IN
        SELECT indexrelid FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am am ON am.oid = c.relam
        WHERE indrelid IN ('loci.passages'::regclass, 'loci.words'::regclass) AND amname IN ('hnsw', 'gin')
    LOOP
        EXECUTE format('DROP INDEX %s', name);
    END LOOP;
END $$;
ALTER TABLE loci.passages ADD room text, ADD said_at bigint;
UPDATE loci.passages p SET room = d.room, said_at = d.said_at FROM loci.drawers d WHERE (d.id, d.wing) = (p.id, p.wing);
CREATE INDEX ON loci.passages (wing, room);
CREATE INDEX ON loci.passages (said_at);
CREATE POLICY moving ON loci.passages FOR UPDATE USING (wing = ANY ((SELECT loci.my_wings(true))::text[]));
GRANT UPDATE (room, said_at) ON loci.passages TO PUBLIC;

-- So that the index of words answers the commonest filters too, it has a term for a drawer's wing, its
-- room and its week. Each begins as no other term does.
ALTER TABLE loci.words ADD room text, ADD said_at bigint;
UPDATE loci.words w SET room = d.room, said_at = d.said_at FROM loci.drawers d WHERE (d.id, d.wing) = (w.id, w.wing);
CREATE FUNCTION loci.week(millis bigint) RETURNS bigint LANGUAGE sql IMMUTABLE AS 'SELECT millis / 604800000';
CREATE FUNCTION loci.marked(terms tsvector, wing text, room text, said_at bigint) RETURNS tsvector LANGUAGE sql IMMUTABLE
AS $$ SELECT terms || array_to_tsvector(ARRAY[' w' || left(wing, 200), ' r' || left(coalesce(room, ''), 200), ' t' || loci.week(coalesce(said_at, 0))::text]) $$;
-- Every search reads the list of pending entries in full, so each push ends by emptying it.
CREATE INDEX ON loci.words USING gin (loci.marked(terms, wing, room, said_at)) WITH (gin_pending_list_limit = 32768);

-- The facts, aliases and tunnels in each batch, under the hash of each name that they are found by.
-- They go when the batch does, and whoever reads them merges them.
CREATE TABLE loci.statements (
    wing       text NOT NULL,
    seq        integer NOT NULL,
    other_wing text,
    name       uuid NOT NULL,
    -- A name without whose statements this one could mislead.
    onward     uuid,
    -- A batch of it alone, as JSON in UTF-8.
    record     bytea NOT NULL
) PARTITION BY HASH (wing);
CREATE INDEX ON loci.statements (name);
CREATE INDEX ON loci.statements (wing, seq);

-- How large each partition of the passages was when its lists were last made.
CREATE TABLE loci.tended (part text PRIMARY KEY, bytes bigint NOT NULL);

DO $$
DECLARE
    may CONSTANT text := 'ARRAY[wing, coalesce(other_wing, wing)] <@ (SELECT loci.my_wings(%s))';
    name text;
    grantee text;
BEGIN
    FOR part IN 0..7 LOOP
        EXECUTE format('CREATE TABLE loci.statements_%1$s PARTITION OF loci.statements FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', part);
        -- With room on its page, a count changes without a new entry in the index.
        EXECUTE format('ALTER TABLE loci.vocabulary_%s SET (fillfactor = 50)', part);
    END LOOP;
    -- Default privileges may have handed out the new tables.
    FOR name, grantee IN
        SELECT c.oid::regclass::text, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
        FROM pg_class c, aclexplode(c.relacl) a
        WHERE c.relnamespace = 'loci'::regnamespace AND c.relname ~ '^(statements|tended)' AND a.grantee <> c.relowner
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', name, grantee);
    END LOOP;
    EXECUTE format('CREATE POLICY reading ON loci.statements FOR SELECT USING (%s)', format(may, 'false'));
    EXECUTE format('CREATE POLICY adding ON loci.statements FOR INSERT WITH CHECK (%s)', format(may, 'true'));
    EXECUTE format('CREATE POLICY removing ON loci.statements FOR DELETE USING (%s)', format(may, 'true'));
END $$;
ALTER TABLE loci.statements ENABLE ROW LEVEL SECURITY;
GRANT SELECT, INSERT, DELETE ON loci.statements TO PUBLIC;

-- A role that has been dropped leaves its number behind, which a later one may get.
CREATE FUNCTION loci.drop_stale_grants() RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT
AS $$ DELETE FROM loci.grants g WHERE NOT EXISTS (SELECT FROM pg_roles WHERE oid = g.role) $$;
SELECT loci.drop_stale_grants();

