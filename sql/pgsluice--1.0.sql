\echo Use "CREATE EXTENSION pgsluice" to load this file. \quit

CREATE SCHEMA pgsluice;
GRANT USAGE ON SCHEMA pgsluice TO PUBLIC;

-- Options

-- The plugin reads these columns by position, and never streams this table.
CREATE TABLE pgsluice.stored_options (
    slot_name text NOT NULL,
    name text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (slot_name, name)
);
SELECT pg_extension_config_dump('pgsluice.stored_options', '');
-- pg_dump reads it under whichever role dumps the database.
GRANT SELECT ON pgsluice.stored_options TO PUBLIC;

CREATE FUNCTION pgsluice.option_definitions(
    OUT name text, OUT valid_values text, OUT row_default text, OUT batch_default text,
    OUT storable boolean, OUT description text)
RETURNS SETOF record STABLE ROWS 20
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_option_definitions';
COMMENT ON FUNCTION pgsluice.option_definitions IS 'every option of the plugin';

CREATE VIEW pgsluice.options AS
SELECT o.slot_name, o.name, o.value, s.slot_name IS NOT NULL AS slot_exists
FROM pgsluice.stored_options o
LEFT JOIN pg_replication_slots s
    ON s.slot_name = o.slot_name AND s.database = current_database();
COMMENT ON VIEW pgsluice.options IS 'the options that are stored for each slot';
GRANT SELECT ON pgsluice.options TO PUBLIC;

CREATE FUNCTION pgsluice.check_option(slot text, name text, value text) RETURNS void
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_check_option';
COMMENT ON FUNCTION pgsluice.check_option IS 'internal';

CREATE FUNCTION pgsluice.lock_options() RETURNS void
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_lock_options';
COMMENT ON FUNCTION pgsluice.lock_options IS 'internal';

CREATE FUNCTION pgsluice.replaces_decoderbufs() RETURNS boolean
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_replaces_decoderbufs';
COMMENT ON FUNCTION pgsluice.replaces_decoderbufs IS 'internal';

-- Whether the slot exists. One that this database's options cannot reach is an error.
CREATE FUNCTION pgsluice.check_slot(slot text) RETURNS boolean
SET search_path = pg_catalog, pg_temp
LANGUAGE plpgsql AS $$
DECLARE
    existing record;
BEGIN
    SELECT plugin, database INTO existing FROM pg_replication_slots WHERE slot_name = slot;
    IF NOT FOUND THEN
        RETURN false;
    ELSIF existing.plugin IS NULL OR existing.plugin NOT IN ('pgsluice', 'decoderbufs') THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('replication slot "%s" does not use the pgsluice plugin', slot);
    ELSIF existing.plugin = 'decoderbufs' AND NOT pgsluice.replaces_decoderbufs() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('replication slot "%s" uses the original decoderbufs', slot),
            DETAIL = 'It would ignore the options, exclusions included.',
            HINT = 'Install pgsluice under that name with "make install-decoderbufs".';
    ELSIF existing.database <> current_database() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('replication slot "%s" belongs to another database', slot),
            HINT = format('Connect to database "%s".', existing.database);
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION pgsluice.check_slot IS 'internal';

CREATE FUNCTION pgsluice.set_option(slot text, name text, value text) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
LANGUAGE plpgsql AS $$
BEGIN
    IF value IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'the value of an option must not be null',
            HINT = 'Use pgsluice.reset_option to remove an option.';
    END IF;
    PERFORM pgsluice.check_option(slot, name, value);
    -- Allowed, so that an exclusion can be in place before the reader creates its slot.
    IF NOT pgsluice.check_slot(slot) THEN
        RAISE NOTICE 'replication slot "%" does not exist yet', slot;
    END IF;
    PERFORM pgsluice.lock_options();
    INSERT INTO pgsluice.stored_options VALUES (slot, name, value)
    ON CONFLICT ON CONSTRAINT stored_options_pkey DO UPDATE SET value = excluded.value;
END
$$;
COMMENT ON FUNCTION pgsluice.set_option IS 'store an option for every reader of a slot';

CREATE FUNCTION pgsluice.reset_option(slot text, name text) RETURNS boolean
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgsluice.lock_options();
    DELETE FROM pgsluice.stored_options o WHERE o.slot_name = slot AND o.name = reset_option.name;
    IF FOUND THEN
        RETURN true;
    END IF;
    -- Only now, so that an option that this version does not know can still be removed.
    PERFORM pgsluice.check_option(slot, name, NULL);
    RETURN false;
END
$$;
COMMENT ON FUNCTION pgsluice.reset_option IS 'remove a stored option; false if it was not set';

CREATE FUNCTION pgsluice.reconnect(slot text) RETURNS boolean
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pgsluice.check_slot(slot) THEN
        RAISE undefined_object USING
            MESSAGE = format('replication slot "%s" does not exist', slot);
    END IF;
    -- A session that reads through the SQL functions gets the options anew with each call.
    RETURN coalesce((SELECT pg_terminate_backend(s.active_pid)
                     FROM pg_replication_slots s
                     JOIN pg_stat_replication r ON r.pid = s.active_pid
                     WHERE s.slot_name = slot), false);
END
$$;
COMMENT ON FUNCTION pgsluice.reconnect IS
    'disconnect the reader of a slot, so that it comes back with the current options';

REVOKE ALL ON FUNCTION pgsluice.check_option, pgsluice.lock_options, pgsluice.check_slot,
    pgsluice.replaces_decoderbufs, pgsluice.set_option, pgsluice.reset_option, pgsluice.reconnect
FROM PUBLIC;

-- Slots and tables

CREATE VIEW pgsluice.slots AS
SELECT s.slot_name, s.plugin, s.database, s.active, s.active_pid, s.confirmed_flush_lsn,
       greatest(wal.lsn - s.confirmed_flush_lsn, 0)::bigint AS lag_bytes,
       r.flush_lag AS lag_time,
       (wal.lsn - s.restart_lsn)::bigint AS retained_bytes,
       s.safe_wal_size AS headroom_bytes,
       s.wal_status
FROM pg_replication_slots s
CROSS JOIN (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
                        ELSE pg_current_wal_lsn() END) AS wal (lsn)
LEFT JOIN pg_stat_replication r ON r.pid = s.active_pid
WHERE s.slot_type = 'logical';
COMMENT ON VIEW pgsluice.slots IS 'lag, retained WAL and headroom of each logical slot';
GRANT SELECT ON pgsluice.slots TO PUBLIC;

CREATE FUNCTION pgsluice.captured_tables(
    slot text, VARIADIC reader_options text[] DEFAULT '{}',
    OUT table_name regclass, OUT sent_as regclass, OUT columns text[], OUT key text[],
    OUT identifies_old_rows boolean, OUT hint_problem text)
RETURNS SETOF record STRICT
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_captured_tables';
COMMENT ON FUNCTION pgsluice.captured_tables IS
    'the tables and columns that a reader of the slot gets with these options';

CREATE FUNCTION pgsluice.missing_keys(
    slot text, VARIADIC reader_options text[] DEFAULT '{}',
    OUT table_name regclass, OUT problem text, OUT fix text)
RETURNS SETOF record STRICT
SET search_path = pg_catalog, pg_temp
LANGUAGE sql AS $$
    SELECT t.table_name,
           CASE WHEN c.relreplident = 'n' THEN 'its replica identity is NOTHING'
                WHEN c.relreplident = 'i' THEN 'its replica identity index was dropped'
                WHEN t.key = '{}' THEN 'it has no primary key'
                WHEN NOT pk.indimmediate THEN 'its primary key is deferrable'
                ELSE format('its replica identity lacks the key of %s', t.sent_as) END,
           format('ALTER TABLE %s REPLICA IDENTITY %s;', t.table_name,
                  CASE WHEN pk.indimmediate AND c.relreplident <> 'd' THEN 'DEFAULT'
                       ELSE coalesce('USING INDEX ' || quote_ident(candidate.relname), 'FULL') END)
    FROM pgsluice.captured_tables(slot, VARIADIC reader_options) t
    JOIN pg_class c ON c.oid = t.table_name
    LEFT JOIN pg_index pk ON pk.indrelid = c.oid AND pk.indisprimary
    -- The narrowest index that can be a replica identity, if that changes no existing key.
    LEFT JOIN LATERAL (
        SELECT ic.relname
        FROM pg_index i JOIN pg_class ic ON ic.oid = i.indexrelid
        WHERE i.indrelid = c.oid AND t.key = '{}'
          AND i.indisunique AND i.indimmediate AND i.indisvalid
          AND i.indpred IS NULL AND i.indexprs IS NULL
          AND NOT EXISTS (SELECT FROM pg_attribute a
                          WHERE a.attrelid = c.oid AND NOT a.attnotnull
                            AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1]))
        ORDER BY i.indnkeyatts, ic.relname LIMIT 1) candidate ON true
    WHERE NOT t.identifies_old_rows
    ORDER BY t.table_name::text
$$;
COMMENT ON FUNCTION pgsluice.missing_keys IS
    'captured tables whose updates and deletes would lack a key, each with its fix';

-- Hints

CREATE FUNCTION pgsluice.hash(VARIADIC "any") RETURNS bigint STABLE
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_hash';
COMMENT ON FUNCTION pgsluice.hash IS 'the hint "hash" of a row with this key';

CREATE FUNCTION pgsluice.partition_hash(VARIADIC "any") RETURNS numeric IMMUTABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
LANGUAGE c AS 'MODULE_PATHNAME', 'pgsluice_partition_hash';
COMMENT ON FUNCTION pgsluice.partition_hash IS 'the hint "partition_hash" of a row with this key';
