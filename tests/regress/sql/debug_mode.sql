\pset format unaligned
\pset tuples_only
CREATE TABLE "Item" (id int PRIMARY KEY, name varchar(9), price float8, at point, data bytea);
SELECT 'created' FROM pg_create_logical_replication_slot('s', 'pgsluice');

INSERT INTO "Item" VALUES (1, 'é"\', 0.1, '(1,2)', '\x00ff');
DELETE FROM "Item";
BEGIN;
TRUNCATE "Item";
SELECT 'sent' FROM pg_logical_emit_message(true, 'prefix', repeat('x', 1025));
COMMIT;

SELECT regexp_replace(regexp_replace(data, '(transaction_id|commit_time|lsn): \d+', '\1: N', 'g'),
                      'x{255}x{255}x{255}x{255}xxxx', '<1024 of x>')
FROM pg_logical_slot_peek_changes('s', NULL, NULL, 'debug-mode', 'on');

-- Without the option the output is binary, which this function cannot return.
\set VERBOSITY sqlstate
SELECT count(*) FROM pg_logical_slot_peek_changes('s', NULL, NULL);

SELECT pg_drop_replication_slot('s');
DROP TABLE "Item";
