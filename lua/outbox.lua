-- Turns the rows of an outbox table into CloudEvents. For events that need no reshaping, the
-- settings under [outbox] do the same without a script.
--
--   outbox (id uuid PRIMARY KEY, aggregatetype text, aggregateid text, type text, payload jsonb)

local INSERT = 0

function Process(op, table, fields, extra, meta)
  -- Applications delete an event's row once it is written.
  if table ~= "public.outbox" or op ~= INSERT then return nil end

  return { ["events." .. fields.aggregatetype] = -1 }, nil, {
    key = fields.aggregateid, -- keeps one aggregate's events in order
    headers = { ["content-type"] = "application/cloudevents+json" },
    value = {
      specversion = "1.0",
      id = fields.id,
      source = "/" .. fields.aggregatetype,
      type = fields.type,
      time = os.date("!%Y-%m-%dT%H:%M:%SZ", math.floor(meta.commit_time / 1e6)),
      data = fields.payload and JsonDecode(fields.payload),
    },
  }
end
