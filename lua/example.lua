-- A tour of the script interface, for a shop with three tables. docs/script.md is the reference.
--
--   orders   (id bigint PRIMARY KEY, region text, total numeric, status text, card text, note text)
--   users    (id bigint PRIMARY KEY, email text, password text, phone text)
--   sessions (token text PRIMARY KEY, user_id bigint)
--
-- To run it:
--
--   [script]
--   name = "example.lua"
--   [script.extra]
--   site = "eu-1"
--   large_total = 1000
--   ignored = { "public.migrations" = true }

-- The top level runs once, before the first row. Keep constants and counters here.
local INSERT, UPDATE = 0, 1 -- and 2 is a delete
local ANY_PARTITION = -1 -- leaves the choice to kafka.partitioner
local reported = {}

Print("example.lua is loaded") -- one line in the shipper's log

-- Orders go to one topic, and some also to a second and a third.
local function route_order(op, fields, extra, meta)
  -- meta.hash is the plugin's hash of the key, so all of an order's changes share a partition.
  -- Partitions() is answered from a cache, and follows a topic that grows: call it for each row.
  local topics = { orders = meta.hash % Partitions("orders") }

  -- A delete usually carries only its key, and an update leaves out a large value that it did not
  -- change. Reading such a column stops the stream, since nil would pass for NULL. So ask first.
  if not meta.missing.total then
    -- NULL is nil. A numeric is text, so that no digit is lost.
    if fields.total and tonumber(fields.total) >= extra.large_total then
      topics["orders.large"] = ANY_PARTITION
    end
  end

  -- The second result changes the row, in every topic that it goes to. Fields that are not named
  -- here pass through untouched.
  local changes = {
    site = extra.site, -- adds a field
    card = REMOVE, -- appears nowhere, not even in `before`
    note = NULL, -- stays, as null
  }

  -- meta.old is the row before an update. All of it is logged under REPLICA IDENTITY FULL; without
  -- that, meta.old is nil. (A change of key arrives as a delete and an insert.)
  if op == UPDATE and meta.old and meta.old.status ~= fields.status then
    changes.previous_status = meta.old.status or NULL
    topics.audit = 0
  end

  -- Integers of 15 digits and more are 64-bit values. They stay exact when they are compared,
  -- concatenated, hashed or returned.
  changes.reference = extra.site .. "-" .. fields.id

  return topics, changes
end

-- Users lose their secrets on the way.
local function route_user(op, fields, meta)
  local changes = { password = REMOVE, phone = REMOVE }

  -- Under REPLICA IDENTITY FULL a delete has the address too, so mask it whenever it is there.
  if not meta.missing.email and fields.email then
    -- These hashes spread and group values. They are too short to hide one.
    changes.cohort = Murmur3(fields.email:lower(), 42) % 100
    changes.email = "***@" .. (fields.email:match("@(.*)") or "")
  end

  -- Rows of the initial copy arrive as inserts too.
  if op == INSERT and not meta.snapshot then
    changes.signed_up_us = meta.commit_time -- microseconds since 1970
  end

  -- With as many Kafka partitions as the table has under PARTITION BY HASH, partition N gets
  -- exactly the rows of the table's partition N.
  return { users = meta.partition_hash % Partitions("users") }, changes
end

-- Overwriting a key column changes the record's key too, and a delete's tombstone. Removing one
-- is an error.
local function route_session(fields)
  -- PgHashBytes(s) is hashtext(s) in SQL, read as unsigned.
  local partition = PgHashBytes(fields.token) % Partitions("sessions")
  -- Crc32 can go on from an earlier result, as if the two texts were one.
  local checksum = Crc32(fields.token, Crc32("session:"))
  return { sessions = partition }, { token = "session:" .. fields.token, checksum = checksum }
end

-- Called for each insert, update and delete. A truncate goes, without a call, to every topic that
-- its table's rows have gone to.
--
-- After a crash the last rows are processed again, so the same row must give the same topics.
function Process(op, table, fields, extra, meta)
  if extra.ignored and extra.ignored[table] then
    return nil -- skips the row, which is counted
  end

  if table == "public.orders" then return route_order(op, fields, extra, meta) end
  if table == "public.users" then return route_user(op, fields, meta) end
  if table == "public.sessions" then return route_session(fields) end

  -- Any other table gets a topic of its own, which is created if it is missing.
  if not reported[table] then
    reported[table] = true
    Print("first row of", table, "in transaction", meta.xid)
  end
  local changes = { lsn = meta.lsn }
  for name in pairs(fields) do -- the columns that are logged and not NULL
    if name:find("secret") then changes[name] = REMOVE end
  end
  return { ["other." .. meta.schema .. "." .. meta.name] = ANY_PARTITION }, changes
end
