-- Keeps all of a tenant's changes, from every table, in one partition and so in order. Large
-- tenants get a topic of their own.
--
-- tenant_id must be part of each table's primary key, so that deletes carry it.

local OWN_TOPIC = { ["42"] = "tenant.42", ["9007199254740993"] = "tenant.giant" }

function Process(op, table, fields, extra, meta)
  local tenant = fields.tenant_id
  if tenant == nil then error(table .. " has no tenant_id") end

  -- As text, an id of any size can be a table's key.
  local topic = OWN_TOPIC[tostring(tenant)] or "tenants"

  -- In SQL, this hash is hashtext(tenant_id::text), read as unsigned. Tables share the topic, so
  -- the key names the table too: compaction would otherwise merge their rows.
  return { [topic] = PgHashBytes(tenant) % Partitions(topic) },
    nil,
    { key = { table = table, tenant_id = tenant, id = fields.id }, headers = { tenant = tenant } }
end
