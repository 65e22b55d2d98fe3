\pset format unaligned
CREATE SCHEMA shop;
CREATE TABLE shop.fine (id int PRIMARY KEY, secret text);
CREATE TABLE shop.bare (a int);
CREATE TABLE shop.bare_but_full (a int);
ALTER TABLE shop.bare_but_full REPLICA IDENTITY FULL;
CREATE TABLE shop."Has Unique" (a int UNIQUE, b int NOT NULL, UNIQUE (b) INCLUDE (a));
CREATE TABLE shop.deferred (a int PRIMARY KEY DEFERRABLE);
CREATE TABLE shop.nothing (a int PRIMARY KEY);
ALTER TABLE shop.nothing REPLICA IDENTITY NOTHING;
CREATE TABLE shop.lost_index (a int NOT NULL CONSTRAINT lost UNIQUE);
ALTER TABLE shop.lost_index REPLICA IDENTITY USING INDEX lost;
ALTER TABLE shop.lost_index DROP CONSTRAINT lost;
CREATE TABLE shop.root (a int PRIMARY KEY, b int NOT NULL, CONSTRAINT wide UNIQUE (b, a))
    PARTITION BY LIST (a);
ALTER TABLE shop.root REPLICA IDENTITY USING INDEX wide;
CREATE TABLE shop.leaf PARTITION OF shop.root DEFAULT;
CREATE UNLOGGED TABLE shop.unlogged (a int);
CREATE TABLE shop.hidden (a int);

SET client_min_messages = warning;
SELECT pgsluice.set_option('s', 'exclude-tables', 'shop.hidden');
SELECT pgsluice.set_option('s', 'exclude-columns', '*.secret');

-- Stored exclusions hold whatever the reader asks for.
SELECT * FROM pgsluice.captured_tables('s', 'partition-names', 'root', 'exclude-columns', '')
ORDER BY table_name::text COLLATE "C";
SELECT table_name FROM pgsluice.captured_tables('s', 'include-tables', 'shop.hidden,shop.f*');
SELECT * FROM pgsluice.captured_tables('s', 'include-tables');

SELECT * FROM pgsluice.missing_keys('s', 'partition-names', 'root');
\set ECHO none
SELECT fix FROM pgsluice.missing_keys('s', 'partition-names', 'root') \gexec
\set ECHO all
SELECT * FROM pgsluice.missing_keys('s', 'partition-names', 'root');

DROP SCHEMA shop CASCADE;
TRUNCATE pgsluice.stored_options;
