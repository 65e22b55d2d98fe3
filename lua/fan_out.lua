-- Sends each order to the topic of all orders and to its region's, and a change of status to an
-- audit topic too. An order's region never changes.
--
-- The table needs REPLICA IDENTITY FULL, so that a delete knows its region and an update its old
-- status.

local UPDATE = 1

function Process(op, table, fields, extra, meta)
  if table ~= "public.orders" then return nil end

  -- A value that is part of a topic's name must be one that Kafka allows.
  local region = (fields.region or ""):lower():match("^%l+$") or "other"
  local topics = { orders = -1, ["orders." .. region] = -1 }

  if op == UPDATE and meta.old.status ~= fields.status then
    topics.audit = 0 -- one partition keeps all of them in order
  end
  return topics
end
