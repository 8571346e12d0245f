-- The search by meaning is exact wherever that is quick enough.

-- Each is WING/ROOM. A list of wings is costly to plan and to check, so null now stands for all.
ALTER TYPE loci.filter ADD ATTRIBUTE places text[];

CREATE OR REPLACE FUNCTION loci.kept(f loci.filter) RETURNS SETOF loci.drawers LANGUAGE sql STABLE AS $$
    SELECT * FROM loci.drawers d
    WHERE (f.wings IS NULL OR d.wing = ANY (f.wings))
      AND (f.rooms IS NULL OR d.room = ANY (f.rooms))
      AND (f.places IS NULL OR d.wing || '/' || d.room = ANY (f.places))
      AND (f.halls IS NULL OR d.hall = ANY (f.halls))
      AND (f.voices IS NULL OR d.voice = ANY (f.voices))
      AND (f.memories IS NULL OR d.memory = ANY (f.memories))
      AND (f.authors IS NULL OR d.author = ANY (f.authors) OR d.teller = ANY (f.authors))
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

-- Asks for nothing if there are none, or more than are worth looking up.
CREATE FUNCTION loci.any_mark(kind text, names text[]) RETURNS tsquery LANGUAGE sql IMMUTABLE SET search_path FROM CURRENT SET client_min_messages = error AS $$
    SELECT coalesce(string_agg(array_to_tsvector(ARRAY[' ' || kind || left(name, 200)])::text, ' | '), '')::tsquery
    FROM unnest(names) AS name WHERE cardinality(names) <= 20
$$;

CREATE OR REPLACE FUNCTION loci.by_words(f loci.filter, q loci.wording, matching tsquery, few loci.key[], size integer, filters_first boolean)
RETURNS loci.key[] LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    is_kept CONSTANT text := 'EXISTS (SELECT FROM loci.kept($1) d WHERE (d.id, d.wing) = (w.id, w.wing) OFFSET 0)';
    worth CONSTANT text := (
        SELECT string_agg(format('%L::real * ts_rank(w.terms, %L::tsquery)', t.worth, array_to_tsvector(ARRAY[t.term])), ' + ')
        FROM unnest(q.terms, q.worths) AS t (term, worth));
    source CONSTANT text := CASE WHEN few IS NULL THEN 'loci.words w'
        ELSE 'unnest($4) k, LATERAL (SELECT * FROM loci.words WHERE (id, wing) = (k.id, k.wing) OFFSET 0) w' END;
    wings CONSTANT text[] := f.wings;
    last_week bigint;
    best loci.key[];
BEGIN
    IF few IS NULL THEN
        last_week := loci.week(coalesce(f.before, CASE WHEN f.since IS NOT NULL THEN (SELECT max(said_at) FROM loci.drawers) END));
        matching := matching && loci.any_mark('w', f.wings) && loci.any_mark('r', f.rooms)
            && loci.any_mark('t', ARRAY(SELECT generate_series(loci.week(f.since), least(loci.week(f.since) + 20, last_week))::text));
    END IF;
    -- Wings are checked once, and in a way that no index answers, since the planner would prefer that.
    f.wings := NULL;
    EXECUTE format(
        'SELECT ARRAY(
             SELECT (wing, id)::loci.key
             FROM (SELECT * FROM (SELECT w.wing, w.id, w.weight * (%s) / (1 + ($2).base + ($2).slope * w.length) AS score
                                  FROM %s WHERE ($7 IS NULL OR w.wing || '''' = ANY ($7)) AND %s @@ $3 AND %s LIMIT $6) w
                   ORDER BY score DESC OFFSET 0) w
             WHERE %s LIMIT $5)',
        worth,
        source,
        CASE WHEN few IS NULL THEN 'loci.marked(w.terms, w.wing, w.room, w.said_at)' ELSE 'w.terms' END,
        CASE WHEN few IS NULL AND filters_first THEN is_kept ELSE 'true' END,
        CASE WHEN few IS NULL AND NOT filters_first THEN is_kept ELSE 'true' END)
    INTO best USING f, q, matching, few, size,
        CASE WHEN few IS NOT NULL THEN NULL WHEN filters_first AND q.likely IS NOT NULL THEN 10 * size ELSE 3000 + 10 * size END, wings;
    RETURN best;
END $$;

DROP FUNCTION loci.by_index;

-- Up to this many drawers, every vector is compared.
CREATE FUNCTION loci.most_scanned() RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT 120000';

-- About how many drawers a filter's wings, rooms and times keep. Ids are hashes, so the lowest are a sample.
CREATE FUNCTION loci.estimate(f loci.filter) RETURNS bigint LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT 1024 * count(*)
    FROM (SELECT wing, room, said_at FROM loci.drawers WHERE id < '00400000-0000-0000-0000-000000000000' OFFSET 0) d
    WHERE coalesce(d.wing = ANY (f.wings), true) AND coalesce(d.room = ANY (f.rooms), true)
      AND coalesce(d.said_at >= f.since, true) AND coalesce(d.said_at < f.before, true)
$$;

-- Goes through the `reach` nearest passages until the filter has let `size` through. Only the cast
-- lets the lists be used.
CREATE FUNCTION loci.by_meaning(f loci.filter, wanted_model text, query halfvec, size integer, reach integer, is_exact boolean)
RETURNS loci.key[] LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    wings CONSTANT text[] := f.wings;
    nearest loci.key[];
BEGIN
    f.wings := NULL;
    PERFORM set_config('ivfflat.probes', '24', true), set_config('enable_sort', is_exact::text, true);
    EXECUTE format(
        'SELECT ARRAY(SELECT (p.wing, p.id)::loci.key
                      FROM (SELECT wing, id FROM loci.passages
                            WHERE width = %1$s AND model = $2 AND ($6 IS NULL OR wing = ANY ($6))
                              AND (($1).rooms IS NULL OR room = ANY (($1).rooms))
                              AND (($1).since IS NULL OR said_at >= ($1).since) AND (($1).before IS NULL OR said_at < ($1).before)
                            ORDER BY embedding%2$s <#> $3 LIMIT $5 OFFSET 0) p
                      WHERE EXISTS (SELECT FROM loci.kept($1) d WHERE (d.id, d.wing) = (p.id, p.wing) OFFSET 0)
                      LIMIT $4)',
        vector_dims(query),
        CASE WHEN NOT is_exact THEN format('::halfvec(%s)', vector_dims(query)) END)
    INTO nearest USING f, wanted_model, query, size, reach, wings;
    PERFORM set_config('enable_sort', 'on', true);
    RETURN nearest;
END $$;

CREATE OR REPLACE FUNCTION loci.search(filter json, wording json, wanted_model text, numbers real[], size integer)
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
    in_wings bigint;
    is_exact boolean;
    asked CONSTANT jsonb := jsonb_strip_nulls(filter::jsonb) - '{wings, unexpired_at}'::text[];
    -- Both legs can answer such a filter without looking at its drawers.
    is_indexed CONSTANT boolean := asked - '{rooms, since, before}'::text[] = '{}'
        AND coalesce(cardinality(f.rooms), 0) <= 20 AND (f.since IS NOT NULL OR f.before IS NULL);
BEGIN
    f.wings := ARRAY(SELECT unnest(f.wings) INTERSECT SELECT unnest(loci.my_wings(false)));
    in_wings := (SELECT coalesce(sum(w.drawers), 0) FROM loci.wings w WHERE w.wing = ANY (f.wings));
    IF f.wings @> ARRAY(SELECT w.wing FROM loci.wings w) THEN
        f.wings := NULL;
    END IF;
    is_exact := query IS NULL OR in_wings <= loci.most_scanned() OR loci.estimate(f) <= loci.most_scanned();
    -- Whole wings have been counted already.
    IF asked <> '{}' OR in_wings <= most THEN
        few := loci.few_kept(f, most);
    END IF;

    IF few IS NULL THEN
        IF query IS NOT NULL THEN
            -- Twice the size, since a drawer may have several passages among them.
            nearest := loci.by_meaning(f, wanted_model, query, 2 * size, greatest(10 * size, 500), is_exact);
        END IF;
        IF q.likely IS NOT NULL THEN
            worded := loci.by_words(f, q, q.likely, NULL, size, false);
        END IF;
        -- The filter may be so selective that looking at each is the quicker way to go on.
        IF (query IS NOT NULL AND cardinality(nearest) < enough) OR (q.likely IS NOT NULL AND cardinality(worded) < enough AND NOT is_indexed) THEN
            few := loci.few_kept(f, 4 * most);
        END IF;
    END IF;

    has_more := cardinality(worded) >= enough;
    IF q.any_term IS NOT NULL AND NOT has_more THEN
        worded := worded || loci.by_words(f, q, q.any_term, few, size, NOT is_indexed);
        has_more := cardinality(worded) >= size;
    END IF;

    IF query IS NOT NULL AND few IS NULL AND cardinality(nearest) < enough THEN
        nearest := loci.by_meaning(f, wanted_model, query, enough, NULL, true);
    END IF;
    IF cardinality(nearest) >= enough THEN
        has_more := true;
    ELSIF query IS NOT NULL AND few IS NOT NULL THEN
        nearest := ARRAY(
            SELECT (k.wing, k.id)::loci.key
            FROM unnest(few) k,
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

-- What is cheaper done once after a push than for each row. Returns whether there may be more to do: it
-- lists one partition's vectors at a time, so that searches and writers wait for no more than that.
CREATE FUNCTION loci.tend() RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    due text;
    old regclass[];
    name regclass;
    widths integer[];
    wide integer;
BEGIN
    IF loci.my_wings(true) = '{}' THEN
        RETURN false;
    END IF;
    PERFORM pg_advisory_xact_lock(1819239274);
    SELECT relid::text INTO due FROM pg_partition_tree('loci.passages') LEFT JOIN loci.tended t ON t.part = relid::text
    WHERE isleaf AND pg_relation_size(relid) > greatest(3 * t.bytes, 8000000)
      -- Until then lists would save a few tens of milliseconds, and miss some.
      AND (SELECT sum(drawers) FROM loci.wings) > 2 * loci.most_scanned();
    IF due IS NULL THEN
        PERFORM gin_clean_pending_list(indexrelid)
        FROM pg_partition_tree('loci.words') JOIN pg_index ON indrelid = relid WHERE isleaf AND indexprs IS NOT NULL;
        RETURN false;
    END IF;
    old := ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = due::regclass AND indexprs IS NOT NULL);
    EXECUTE format('SELECT ARRAY(SELECT width FROM %s GROUP BY 1 HAVING count(*) > 5000)', due) INTO widths;
    FOREACH wide IN ARRAY widths LOOP
        EXECUTE format('CREATE INDEX ON %1$s USING ivfflat ((embedding::halfvec(%2$s)) halfvec_ip_ops) WITH (lists = 128) WHERE width = %2$s',
                       due, wide);
    END LOOP;
    FOREACH name IN ARRAY old LOOP
        EXECUTE format('DROP INDEX %s', name);
    END LOOP;
    INSERT INTO loci.tended VALUES (due, pg_relation_size(due)) ON CONFLICT (part) DO UPDATE SET bytes = excluded.bytes;
    RETURN true;
END $$;

GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA loci TO PUBLIC;
