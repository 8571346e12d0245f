-- A released migration is never edited; a change is the next numbered file.
--
-- `wing` is a wing's label when it was first shared. It is in every key, so that the tables can be
-- partitioned, or spread over machines, by it. Times are milliseconds since 1970.

CREATE SCHEMA loci;

CREATE TABLE loci.meta (
    format   integer NOT NULL,
    instance uuid NOT NULL
);
INSERT INTO loci.meta VALUES (0, gen_random_uuid());

CREATE TABLE loci.wings (
    wing    text PRIMARY KEY,
    -- What it is called now, and that folded for comparison.
    name    text NOT NULL,
    label   text NOT NULL,
    -- The number of its last batch. A writer holds this row until it commits, so batches commit in
    -- the order of their numbers, and a reader that has seen one has missed none before it.
    head    integer NOT NULL DEFAULT 0,
    drawers bigint NOT NULL DEFAULT 0,
    terms   bigint NOT NULL DEFAULT 0
);

-- What palaces exchange. Every table below is derived from it.
CREATE TABLE loci.batches (
    wing       text NOT NULL,
    seq        integer NOT NULL,
    tag        text NOT NULL,
    -- Set if it joins two wings, and so is only for those who may read both.
    other_wing text,
    -- The ids of all that it speaks of.
    keys       uuid[] NOT NULL,
    body       bytea NOT NULL,
    PRIMARY KEY (wing, seq)
) PARTITION BY HASH (wing);
CREATE INDEX ON loci.batches USING gin (keys);
CREATE INDEX ON loci.batches (other_wing) WHERE other_wing IS NOT NULL;

CREATE TABLE loci.tombstones (
    wing text NOT NULL,
    id   uuid NOT NULL,
    PRIMARY KEY (wing, id)
) PARTITION BY HASH (wing);

-- What filters ask about, in narrow rows. Names are folded for comparison.
CREATE TABLE loci.drawers (
    wing           text NOT NULL,
    id             uuid NOT NULL,
    room           text NOT NULL,
    hall           text,
    voice          text NOT NULL,
    register       text NOT NULL,
    author         text,
    host           text,
    tool           text,
    thread         uuid,
    position       bigint,
    said_at        bigint NOT NULL,
    memory         text NOT NULL,
    confidence     double precision,
    expires_at     bigint,
    is_error       boolean NOT NULL,
    is_conditional boolean NOT NULL,
    pinned         boolean NOT NULL,
    todo           text,
    -- Each between slashes.
    paths          text[] NOT NULL,
    PRIMARY KEY (id, wing)
) PARTITION BY HASH (wing);
CREATE INDEX ON loci.drawers (wing, room, said_at);
CREATE INDEX ON loci.drawers (thread, position);
CREATE INDEX ON loci.drawers (said_at);
CREATE INDEX ON loci.drawers (hall) WHERE hall IS NOT NULL;

-- The whole drawer, as JSON in UTF-8. `jsonb` could not hold every text.
CREATE TABLE loci.records (
    wing   text NOT NULL,
    id     uuid NOT NULL,
    record bytea NOT NULL,
    PRIMARY KEY (id, wing)
) PARTITION BY HASH (wing);

-- Terms as Loci cuts and stems them, so that a query matches here what it matches at home. A term
-- has as many positions as it has occurrences. `weight` is what the drawer's voice counts for.
CREATE TABLE loci.words (
    wing   text NOT NULL,
    id     uuid NOT NULL,
    weight real NOT NULL,
    length integer NOT NULL,
    terms  tsvector NOT NULL,
    PRIMARY KEY (id, wing)
) PARTITION BY HASH (wing);
ALTER TABLE loci.words ALTER terms SET STORAGE MAIN;
-- A list of pending entries would be read in full by every search.
CREATE INDEX ON loci.words USING gin (terms) WITH (fastupdate = off);

-- How many drawers hold each term, which BM25 needs and PostgreSQL does not keep.
CREATE TABLE loci.vocabulary (
    wing    text NOT NULL,
    term    text COLLATE "C" NOT NULL,
    holders integer NOT NULL,
    PRIMARY KEY (term, wing)
) PARTITION BY HASH (wing);

-- An index needs a fixed width, so a vector is padded with zeros to the next of a few.
CREATE TABLE loci.passages (
    wing      text NOT NULL,
    id        uuid NOT NULL,
    -- Its fingerprint. Vectors of different models are never compared.
    model     text NOT NULL,
    start     integer NOT NULL,
    stop      integer NOT NULL,
    width     integer NOT NULL,
    embedding halfvec NOT NULL
) PARTITION BY HASH (wing);
ALTER TABLE loci.passages ALTER embedding SET STORAGE PLAIN;
CREATE INDEX ON loci.passages (id, wing);

DO $$
DECLARE
    name text;
    width integer;
BEGIN
    FOREACH name IN ARRAY '{batches, tombstones, drawers, records, words, vocabulary, passages}'::text[] LOOP
        FOR part IN 0..7 LOOP
            EXECUTE format('CREATE TABLE loci.%I PARTITION OF loci.%I FOR VALUES WITH (MODULUS 8, REMAINDER %s)',
                           name || '_' || part, name, part);
        END LOOP;
    END LOOP;
    FOREACH width IN ARRAY '{384, 768, 1024, 2048}'::integer[] LOOP
        EXECUTE format('CREATE INDEX ON loci.passages USING hnsw ((embedding::halfvec(%1$s)) halfvec_ip_ops) WHERE width = %1$s', width);
    END LOOP;
END $$;

-- Counts the rows in `changed` in, or with an argument of -1 out. A term that no drawer holds goes.
CREATE FUNCTION loci.count_words() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    UPDATE loci.wings w SET drawers = w.drawers + sign * c.drawers, terms = w.terms + sign * c.terms
    FROM (SELECT wing, count(*) AS drawers, sum(length) AS terms FROM changed GROUP BY wing) c
    WHERE w.wing = c.wing;
    INSERT INTO loci.vocabulary AS v
    SELECT wing, term COLLATE "C", sign * count(*) FROM changed, unnest(tsvector_to_array(terms)) AS term GROUP BY 1, 2
    ON CONFLICT (term, wing) DO UPDATE SET holders = v.holders + excluded.holders;
    IF sign < 0 THEN
        DELETE FROM loci.vocabulary v USING changed c, unnest(tsvector_to_array(c.terms)) AS gone
        WHERE v.wing = c.wing AND v.term = gone AND v.holders <= 0;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER count_in AFTER INSERT ON loci.words REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION loci.count_words('1');
CREATE TRIGGER count_out AFTER DELETE ON loci.words REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION loci.count_words('-1');
