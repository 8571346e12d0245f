-- Who may do what. Every role may use the tables, and policies leave it only its own wings. The
-- partitions, which have no policies, are granted to nobody. The schema's owner may do anything.

CREATE TABLE loci.grants (
    role      regrole NOT NULL,
    wing      text NOT NULL,
    can_write boolean NOT NULL,
    PRIMARY KEY (role, wing)
);

-- What `current_user` is outside the functions that run as the owner.
CREATE FUNCTION loci.caller() RETURNS name LANGUAGE sql STABLE SET search_path FROM CURRENT
AS $$ SELECT coalesce(nullif(current_setting('role'), 'none')::name, session_user) $$;

CREATE FUNCTION loci.is_owner() RETURNS boolean LANGUAGE sql STABLE SET search_path FROM CURRENT
AS $$ SELECT pg_has_role(loci.caller(), nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'loci' $$;

CREATE FUNCTION loci.my_wings(to_write boolean) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF loci.is_owner() THEN
        RETURN ARRAY(SELECT wing FROM loci.wings);
    END IF;
    RETURN ARRAY(SELECT DISTINCT wing FROM loci.grants
                 WHERE (can_write OR NOT to_write) AND pg_has_role(loci.caller(), role::oid, 'USAGE'));
END $$;

-- Locks a wing, and numbers its next batch; null if the caller may not write to it and to `other`.
CREATE FUNCTION loci.next_batch(shelf text, other text, new_name text, new_label text) RETURNS integer
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    INSERT INTO loci.wings AS w (wing, name, label, head)
    SELECT shelf, coalesce(new_name, shelf), coalesce(new_label, shelf), 1
    WHERE loci.is_owner() OR ARRAY[shelf, coalesce(other, shelf)] <@ loci.my_wings(true)
    ON CONFLICT (wing) DO UPDATE
    SET head = w.head + 1, name = coalesce(new_name, w.name), label = coalesce(new_label, w.label)
    RETURNING head
$$;

-- As the owner, since a policy would keep the index from being used.
CREATE FUNCTION loci.holding(wanted uuid[]) RETURNS TABLE (wing text, seq integer, tag text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT wing, seq, tag FROM loci.batches
    WHERE keys && wanted AND ARRAY[wing, coalesce(other_wing, wing)] <@ (SELECT loci.my_wings(false))
$$;

GRANT USAGE ON SCHEMA loci TO PUBLIC;

DO $$
DECLARE
    name text;
    may text;
BEGIN
    -- Default privileges may have handed out the partitions, or the grants themselves.
    FOR name, may IN
        SELECT c.oid::regclass::text, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
        FROM pg_class c, aclexplode(c.relacl) a
        WHERE c.relnamespace = 'loci'::regnamespace AND a.grantee <> c.relowner
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', name, may);
    END LOOP;

    FOREACH name IN ARRAY '{wings, vocabulary, batches, tombstones, drawers, records, words, passages}'::text[] LOOP
        may := 'wing = ANY ((SELECT loci.my_wings(%1$s))::text[])';
        IF name = 'batches' THEN
            may := may || ' AND coalesce(other_wing, wing) = ANY ((SELECT loci.my_wings(%1$s))::text[])';
        END IF;
        EXECUTE format('ALTER TABLE loci.%I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY reading ON loci.%I FOR SELECT USING (%s)', name, format(may, 'false'));
        EXECUTE format('CREATE POLICY adding ON loci.%I FOR INSERT WITH CHECK (%s)', name, format(may, 'true'));
        EXECUTE format('CREATE POLICY removing ON loci.%I FOR DELETE USING (%s)', name, format(may, 'true'));
    END LOOP;
END $$;

ALTER TABLE loci.grants ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON loci.grants FOR SELECT USING (pg_has_role(role::oid, 'USAGE'));

GRANT SELECT ON loci.meta, loci.grants, loci.wings, loci.vocabulary TO PUBLIC;
GRANT SELECT, INSERT ON loci.tombstones TO PUBLIC;
GRANT SELECT, INSERT, DELETE ON loci.batches, loci.drawers, loci.records, loci.words, loci.passages TO PUBLIC;
