-- Filtered hybrid search. Each leg nominates drawers, and both judge all of them.

-- A field that is null asks for nothing. Within a list, any one value will do.
CREATE TYPE loci.filter AS (
    wings          text[],
    rooms          text[],
    halls          text[],
    voices         text[],
    memories       text[],
    authors        text[],
    hosts          text[],
    tools          text[],
    todos          text[],
    files          text[],
    absolute_files text[],
    first_thread   uuid,
    last_thread    uuid,
    since          bigint,
    before         bigint,
    unexpired_at   bigint,
    expires_before bigint,
    min_confidence double precision,
    max_confidence double precision,
    failed         boolean,
    pinned         boolean,
    conditional    boolean
);

-- It is inlined into its callers, whose plans are made for the filter at hand, so that only the
-- conditions that are set remain.
CREATE FUNCTION loci.kept(f loci.filter) RETURNS SETOF loci.drawers LANGUAGE sql STABLE AS $$
    SELECT * FROM loci.drawers d
    WHERE d.wing = ANY (f.wings)
      AND (f.rooms IS NULL OR d.room = ANY (f.rooms))
      AND (f.halls IS NULL OR d.hall = ANY (f.halls))
      AND (f.voices IS NULL OR d.voice = ANY (f.voices))
      AND (f.memories IS NULL OR d.memory = ANY (f.memories))
      AND (f.authors IS NULL OR d.author = ANY (f.authors))
      AND (f.hosts IS NULL OR d.host = ANY (f.hosts))
      AND (f.tools IS NULL OR d.tool = ANY (f.tools))
      AND (f.todos IS NULL OR d.todo = ANY (f.todos))
      AND (f.files IS NULL OR d.paths <> '{}' AND EXISTS (
          SELECT FROM unnest(d.paths) AS path, unnest(f.files) AS file
          WHERE strpos(path, file) > 0 OR file = ANY (f.absolute_files) AND right(file, length(path)) = path))
      AND (f.first_thread IS NULL OR d.thread BETWEEN f.first_thread AND f.last_thread)
      AND (f.since IS NULL OR d.said_at >= f.since)
      AND (f.before IS NULL OR d.said_at < f.before)
      AND (f.unexpired_at IS NULL OR d.expires_at IS NULL OR d.expires_at > f.unexpired_at)
      AND (f.expires_before IS NULL OR d.expires_at < f.expires_before)
      AND (f.min_confidence IS NULL OR coalesce(d.confidence, 1) >= f.min_confidence)
      AND (f.max_confidence IS NULL OR d.confidence <= f.max_confidence)
      AND (f.failed IS NULL OR d.is_error)
      AND (f.pinned IS NULL OR d.pinned)
      AND (f.conditional IS NULL OR d.is_conditional)
$$;

CREATE TYPE loci.key AS (wing text, id uuid);

-- A query's terms, what each is worth, and BM25's damping as a base and a share of a text's length.
CREATE TYPE loci.wording AS (terms text[], worths real[], base real, slope real, likely tsquery, any_term tsquery);

CREATE FUNCTION loci.held(terms tsvector, wanted text[]) RETURNS TABLE (at integer, count integer)
LANGUAGE sql IMMUTABLE AS $$
    SELECT array_position(wanted, lexeme), cardinality(positions)
    FROM unnest(ts_filter(setweight(terms, 'A', wanted), '{a}'))
$$;

-- The best by BM25 of the drawers that match, or of these few.
CREATE FUNCTION loci.by_words(f loci.filter, q loci.wording, matching tsquery, few loci.key[], size integer)
RETURNS loci.key[] LANGUAGE sql STABLE SET search_path FROM CURRENT SET enable_seqscan = off AS $$
    SELECT ARRAY(
        SELECT (w.wing, w.id)::loci.key
        FROM (
            (SELECT w.* FROM loci.words w
             WHERE few IS NULL AND w.wing = ANY (f.wings) AND w.terms @@ matching
               AND EXISTS (SELECT FROM loci.kept(f) d WHERE (d.id, d.wing) = (w.id, w.wing))
             LIMIT 5000 + 10 * size)
            UNION ALL
            SELECT w.* FROM unnest(few) k JOIN loci.words w USING (id, wing) WHERE w.terms @@ matching
        ) w
        ORDER BY w.weight * (SELECT sum(q.worths[at] * count / (count + q.base + q.slope * w.length))
                             FROM loci.held(w.terms, q.terms)) DESC
        LIMIT size)
$$;

-- Through the index, which goes on until the filter has let enough through, or gives up.
CREATE FUNCTION loci.by_index(f loci.filter, wanted_model text, query halfvec, size integer)
RETURNS loci.key[] LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_sort = off AS $$
DECLARE
    nearest loci.key[];
BEGIN
    PERFORM set_config('hnsw.iterative_scan', 'relaxed_order', true);
    EXECUTE format(
        'SELECT ARRAY(SELECT (p.wing, p.id)::loci.key FROM loci.passages p
                      WHERE p.width = %1$s AND p.model = $2 AND p.wing = ANY (($1).wings)
                        AND EXISTS (SELECT FROM loci.kept($1) d WHERE (d.id, d.wing) = (p.id, p.wing) OFFSET 0)
                      ORDER BY p.embedding::halfvec(%1$s) <#> $3 LIMIT $4)',
        vector_dims(query))
    INTO nearest USING f, wanted_model, query, size;
    RETURN nearest;
END $$;

-- As the owner, since a policy would keep the text index from being used. So it narrows the filter
-- to the caller's wings itself, before anything else.
CREATE FUNCTION loci.search(filter json, wording json, wanted_model text, numbers real[], size integer)
RETURNS TABLE (
    wing text, id uuid, voice text, register text, hall text, thread uuid, "position" bigint, said_at bigint,
    length integer, terms integer[], counts integer[], cosine real, start integer, stop integer, is_complete boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off SET max_parallel_workers_per_gather = 0
AS $$
#variable_conflict use_column
DECLARE
    -- Up to this many drawers, looking at each is as quick as an index, and exact.
    most CONSTANT integer := 1500;
    f loci.filter := json_populate_record(NULL::loci.filter, filter);
    q loci.wording := json_populate_record(NULL::loci.wording, wording);
    query halfvec := numbers;
    few loci.key[];
    worded loci.key[];
    nearest loci.key[];
BEGIN
    f.wings := ARRAY(SELECT unnest(f.wings) INTERSECT SELECT unnest(loci.my_wings(false)));
    few := ARRAY(SELECT (d.wing, d.id)::loci.key FROM loci.kept(f) d LIMIT most + 1);
    IF cardinality(few) > most THEN
        few := NULL;
    END IF;

    IF q.likely IS NOT NULL AND few IS NULL THEN
        worded := loci.by_words(f, q, q.likely, NULL, size);
    END IF;
    IF q.any_term IS NOT NULL AND coalesce(cardinality(worded), 0) < size THEN
        worded := worded || loci.by_words(f, q, q.any_term, few, size);
    END IF;

    IF query IS NOT NULL AND few IS NULL THEN
        -- A drawer may have several passages among them.
        nearest := loci.by_index(f, wanted_model, query, 2 * size);
    END IF;
    IF query IS NOT NULL AND coalesce(cardinality(nearest), 0) < 2 * size THEN
        nearest := ARRAY(
            SELECT (p.wing, p.id)::loci.key
            FROM (SELECT * FROM unnest(few) UNION ALL SELECT d.wing, d.id FROM loci.kept(f) d WHERE few IS NULL) k
            JOIN loci.passages p USING (id, wing)
            WHERE p.model = wanted_model AND p.width = vector_dims(query)
            ORDER BY p.embedding <#> query LIMIT 2 * size);
    END IF;

    RETURN QUERY
    SELECT k.wing, k.id, d.voice, d.register, d.hall, d.thread, d.position, d.said_at,
           w.length, w.terms, w.counts, best.cosine, best.start, best.stop,
           coalesce(cardinality(worded), 0) < size AND coalesce(cardinality(nearest), 0) < 2 * size
    FROM (SELECT DISTINCT * FROM unnest(worded || nearest)) k
    CROSS JOIN LATERAL (SELECT * FROM loci.drawers d WHERE (d.id, d.wing) = (k.id, k.wing) OFFSET 0) d
    CROSS JOIN LATERAL (
        SELECT max(w.length) AS length, array_remove(array_agg(h.at), NULL) AS terms, array_remove(array_agg(h.count), NULL) AS counts
        FROM loci.words w LEFT JOIN loci.held(w.terms, q.terms) h ON true WHERE (w.id, w.wing) = (k.id, k.wing)) w
    LEFT JOIN LATERAL (
        SELECT -(p.embedding <#> query)::real AS cosine, p.start, p.stop FROM loci.passages p
        WHERE (p.id, p.wing) = (k.id, k.wing) AND p.model = wanted_model AND p.width = vector_dims(query)
        ORDER BY 1 DESC LIMIT 1) best ON true;
END $$;

GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA loci TO PUBLIC;
