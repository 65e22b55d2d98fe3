\pset format unaligned
SELECT pgsluice.hash('123456789'), pgsluice.hash(123456789),
       hashtext('123456789')::bigint & 4294967295 AS hashtext;

-- The zero byte keeps columns apart, and NULL counts as empty text.
SELECT pgsluice.hash('a', 'bc') <> pgsluice.hash('ab', 'c') AS apart,
       pgsluice.hash('a', NULL) = pgsluice.hash('a', '') AS null_is_empty,
       pgsluice.hash(VARIADIC ARRAY['a', 'bc']) = pgsluice.hash('a', 'bc') AS from_array,
       pgsluice.hash(VARIADIC NULL::text[]) IS NULL AS no_array;

-- The session's settings neither change the hash nor are changed by it.
SET TimeZone = 'Asia/Kathmandu';
SET DateStyle = German;
SELECT pgsluice.hash(t) = pgsluice.hash('2024-03-04 00:00:00+00') AS in_utc, t::text
FROM (VALUES (timestamptz '2024-03-04 00:00Z')) AS v (t);

CREATE TABLE h (a bigint, b text) PARTITION BY HASH (a, b);
SELECT bool_and(satisfies_hash_partition('h'::regclass, 7,
                                         (pgsluice.partition_hash(a, b) % 7)::int, a, b))
FROM generate_series(-50::bigint, 50) a, (VALUES ('x'), (''), (NULL)) AS v (b);
SELECT pgsluice.partition_hash(NULL::int) AS of_null,
       pgsluice.partition_hash(1::int2) = pgsluice.partition_hash(1::int8) AS any_width;
SELECT pgsluice.partition_hash(point '(1,2)');
DROP TABLE h;
