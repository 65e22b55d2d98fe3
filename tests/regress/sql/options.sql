\pset format unaligned
SELECT name, valid_values, row_default, batch_default, storable FROM pgsluice.option_definitions();

SELECT 'created' FROM pg_create_logical_replication_slot('s', 'pgsluice');
CREATE TABLE orders (id int PRIMARY KEY, tenant int);

-- Setting, replacing and resetting.
SELECT pgsluice.set_option('s', 'hints', 'off');
SELECT pgsluice.set_option('s', 'hints', 'on');
SELECT pgsluice.set_option('s', 'batch-size', '1MB');
SELECT pgsluice.set_option('later', 'exclude-columns', '*.password, "public.a b.c"');
SELECT * FROM pgsluice.options ORDER BY 1, 2;
SELECT pgsluice.reset_option('s', 'hints'), pgsluice.reset_option('s', 'hints');
SELECT pgsluice.reconnect('s');

-- Values are checked when they are set.
\set SHOW_CONTEXT never
SELECT pgsluice.set_option('s', 'hint', 'on');
SELECT pgsluice.reset_option('s', 'hint');
SELECT pgsluice.set_option('s', 'hints', 'perhaps');
SELECT pgsluice.set_option('s', 'hints', NULL);
SELECT pgsluice.set_option(NULL, 'hints', 'on');
SELECT pgsluice.set_option('s', 'batch-size', '17MB');
SELECT pgsluice.set_option('s', 'max-row-size', '0');
SELECT pgsluice.set_option('s', 'operations', 'insert,upsert');
SELECT pgsluice.set_option('s', 'partition-names', 'parent');
SELECT pgsluice.set_option('s', 'include-tables', 'public.a b');
SELECT pgsluice.set_option('s', 'include-tables', 'public.a\');
SELECT pgsluice.set_option('s', 'include-tables', 're:a)|(b');
SELECT pgsluice.set_option('s', 'batch-protocol', '1');
SELECT pgsluice.set_option('s', 'hash-columns', 'public.orders.tenant');
SELECT pgsluice.set_option('Bad Name', 'hints', 'on');
SELECT pgsluice.reconnect('missing');
SELECT 'created' FROM pg_create_logical_replication_slot('foreign', 'pgoutput');
SELECT pgsluice.set_option('foreign', 'hints', 'on');
SELECT * FROM pgsluice.options ORDER BY 1, 2;

-- A pattern that matches nothing is probably a slip.
SELECT pgsluice.set_option('s', 'exclude-columns', 'public.orders.tenant, public.orders.tennant');
SELECT pgsluice.set_option('s', 'exclude-tables', 'orders');

-- A stored option that this version does not know stops the reader, and can be removed.
INSERT INTO pgsluice.stored_options VALUES ('s', 'from-the-future', 'on');
\set VERBOSITY terse
SELECT count(*) FROM pg_logical_slot_peek_binary_changes('s', NULL, NULL);
SELECT pgsluice.reset_option('s', 'from-the-future');

-- Only a role that was granted the right may change options, whatever its search_path.
CREATE ROLE regress_dba;
CREATE SCHEMA trap AUTHORIZATION regress_dba;
SET ROLE regress_dba;
SELECT pgsluice.set_option('s', 'hints', 'off');
SELECT pgsluice.reset_option('s', 'batch-size');
SELECT pgsluice.reconnect('s');
DELETE FROM pgsluice.stored_options;
RESET ROLE;
GRANT EXECUTE ON FUNCTION pgsluice.set_option, pgsluice.reset_option TO regress_dba;
SET ROLE regress_dba;
CREATE FUNCTION trap.equal(text, text) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
CREATE OPERATOR trap.= (FUNCTION = trap.equal, LEFTARG = text, RIGHTARG = text);
SET search_path = trap, pg_catalog;
SELECT pgsluice.set_option('s', 'hints', 'off');
SELECT pgsluice.reset_option('s', 'batch-size');
RESET search_path;
SELECT * FROM pgsluice.options ORDER BY 1, 2;
RESET ROLE;

-- Every function pins its search_path.
SELECT proname FROM pg_proc WHERE pronamespace = 'pgsluice'::regnamespace
    AND proconfig IS DISTINCT FROM '{"search_path=pg_catalog, pg_temp"}' ORDER BY 1;

SET client_min_messages = warning;
DROP OWNED BY regress_dba;
DROP ROLE regress_dba;
DROP TABLE orders;
TRUNCATE pgsluice.stored_options;
SELECT pg_drop_replication_slot('s'), pg_drop_replication_slot('foreign');
