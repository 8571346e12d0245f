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

-- All that a filter keeps, or null if those are more than `most`. Only a plain index scan can stop early.
CREATE FUNCTION loci.few_kept(f loci.filter, most integer) RETURNS loci.key[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_bitmapscan = off SET enable_seqscan = off AS $$
DECLARE
    few CONSTANT loci.key[] := ARRAY(SELECT (d.wing, d.id)::loci.key FROM loci.kept(f) d LIMIT most + 1);
BEGIN
    RETURN CASE WHEN cardinality(few) <= most THEN few END;
END $$;

-- A query's terms, what each is worth, and BM25's damping as a base and a share of a text's length.
CREATE TYPE loci.wording AS (terms text[], worths real[], base real, slope real, likely tsquery, any_term tsquery);

CREATE FUNCTION loci.held(terms tsvector, wanted text[]) RETURNS TABLE (at integer, count integer)
LANGUAGE sql IMMUTABLE AS $$
    SELECT array_position(wanted, lexeme), cardinality(positions)
    FROM unnest(ts_filter(setweight(terms, 'A', wanted), '{a}'))
$$;

-- Each `OFFSET 0` below makes a lookup for each row, where the planner would join whole tables.

-- The best of the drawers that match, or of these few. The score is BM25's but for how fast repeats
-- of a term wear off, since `ts_rank` is several times as quick as counting them.
--
-- Only so many matches are scored. They are filtered afterwards, from the best down, which saves
-- most lookups; or else first, so that a selective filter cannot be left with none.
CREATE FUNCTION loci.by_words(f loci.filter, q loci.wording, matching tsquery, few loci.key[], size integer, filters_first boolean)
RETURNS loci.key[] LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    is_kept CONSTANT text := 'EXISTS (SELECT FROM loci.kept($1) d WHERE (d.id, d.wing) = (w.id, w.wing) OFFSET 0)';
    worth CONSTANT text := (
        SELECT string_agg(format('%L::real * ts_rank(w.terms, %L::tsquery)', t.worth, array_to_tsvector(ARRAY[t.term])), ' + ')
        FROM unnest(q.terms, q.worths) AS t (term, worth));
    source CONSTANT text := CASE WHEN few IS NULL THEN 'loci.words w'
        ELSE 'unnest($4) k, LATERAL (SELECT * FROM loci.words WHERE (id, wing) = (k.id, k.wing) OFFSET 0) w' END;
    best loci.key[];
BEGIN
    EXECUTE format(
        'SELECT ARRAY(
             SELECT (wing, id)::loci.key
             FROM (SELECT * FROM (SELECT w.wing, w.id, w.weight * (%s) / (1 + ($2).base + ($2).slope * w.length) AS score
                                  FROM %s WHERE w.wing = ANY (($1).wings) AND w.terms @@ $3 AND %s LIMIT $6) w
                   ORDER BY score DESC OFFSET 0) w
             WHERE %s LIMIT $5)',
        worth,
        source,
        CASE WHEN few IS NULL AND filters_first THEN is_kept ELSE 'true' END,
        CASE WHEN few IS NULL AND NOT filters_first THEN is_kept ELSE 'true' END)
    INTO best USING f, q, matching, few, size,
        CASE WHEN few IS NOT NULL THEN NULL WHEN filters_first AND q.likely IS NOT NULL THEN 10 * size ELSE 3000 + 10 * size END;
    RETURN best;
END $$;

-- Through the index, which goes on until the filter has let `size` through, or it has met `reach` passages, or gives up.
CREATE FUNCTION loci.by_index(f loci.filter, wanted_model text, query halfvec, size integer, reach integer)
RETURNS loci.key[] LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_sort = off AS $$
DECLARE
    nearest loci.key[];
BEGIN
    PERFORM set_config('hnsw.iterative_scan', 'relaxed_order', true);
    EXECUTE format(
        'SELECT ARRAY(SELECT (p.wing, p.id)::loci.key
                      FROM (SELECT wing, id FROM loci.passages WHERE width = %1$s AND model = $2 AND wing = ANY (($1).wings)
                            ORDER BY embedding::halfvec(%1$s) <#> $3 LIMIT $5) p
                      WHERE EXISTS (SELECT FROM loci.kept($1) d WHERE (d.id, d.wing) = (p.id, p.wing) OFFSET 0)
                      LIMIT $4)',
        vector_dims(query))
    INTO nearest USING f, wanted_model, query, size, reach;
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
    most CONSTANT integer := 2500;
    -- A leg that has found this many does not try a slower way. The caller asks again if it needs more.
    enough CONSTANT integer := size / 5 + 1;
    f loci.filter := json_populate_record(NULL::loci.filter, filter);
    q loci.wording := json_populate_record(NULL::loci.wording, wording);
    query halfvec := numbers;
    few loci.key[];
    worded loci.key[] := '{}';
    nearest loci.key[] := '{}';
    has_more boolean := false;
BEGIN
    f.wings := ARRAY(SELECT unnest(f.wings) INTERSECT SELECT unnest(loci.my_wings(false)));
    -- Whole wings have been counted already.
    IF jsonb_strip_nulls(filter::jsonb) - '{wings, unexpired_at}'::text[] <> '{}'
        OR (SELECT coalesce(sum(w.drawers), 0) FROM loci.wings w WHERE w.wing = ANY (f.wings)) <= most THEN
        few := loci.few_kept(f, most);
    END IF;

    IF few IS NULL THEN
        IF query IS NOT NULL THEN
            -- Twice the size, since a drawer may have several passages among them.
            nearest := loci.by_index(f, wanted_model, query, 2 * size, greatest(5 * size, 250));
        END IF;
        IF q.likely IS NOT NULL THEN
            worded := loci.by_words(f, q, q.likely, NULL, size, false);
        END IF;
        -- The filter may be so selective that looking at each is the quicker way to go on.
        IF (query IS NOT NULL AND cardinality(nearest) < enough) OR (q.likely IS NOT NULL AND cardinality(worded) < enough) THEN
            few := loci.few_kept(f, 4 * most);
        END IF;
    END IF;

    has_more := cardinality(worded) >= enough;
    IF q.any_term IS NOT NULL AND NOT has_more THEN
        worded := worded || loci.by_words(f, q, q.any_term, few, size, true);
        has_more := cardinality(worded) >= size;
    END IF;

    IF query IS NOT NULL AND few IS NULL AND cardinality(nearest) < enough THEN
        nearest := loci.by_index(f, wanted_model, query, enough, NULL);
    END IF;
    IF cardinality(nearest) >= enough THEN
        has_more := true;
    ELSIF query IS NOT NULL THEN
        nearest := ARRAY(
            SELECT (k.wing, k.id)::loci.key
            FROM (SELECT * FROM unnest(few) UNION ALL SELECT d.wing, d.id FROM loci.kept(f) d WHERE few IS NULL) k,
            LATERAL (SELECT p.embedding <#> query AS distance FROM loci.passages p
                     WHERE (p.id, p.wing) = (k.id, k.wing) AND p.model = wanted_model AND p.width = vector_dims(query) OFFSET 0) p
            ORDER BY distance LIMIT 2 * size);
        has_more := has_more OR cardinality(nearest) = 2 * size;
    END IF;

    -- No filter bears on this plan, so it is made once. The setting ends with the function.
    SET LOCAL plan_cache_mode = force_generic_plan;
    RETURN QUERY
    SELECT k.wing, k.id, d.voice, d.register, d.hall, d.thread, d.position, d.said_at,
           w.length, w.terms, w.counts, best.cosine, best.start, best.stop, NOT has_more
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
