-- Hides parts of values, which the settings under [columns] cannot: all but the end of a card
-- number, the name in an address, and members at any depth of a JSON document.

local SECRET_MEMBERS = { password = true, token = true }

local function scrub(document)
  if type(document) ~= "table" then return document end
  for name, value in pairs(document) do
    if SECRET_MEMBERS[name] then document[name] = nil else scrub(value) end
  end
  return document
end

local MASKS = {
  card = function(number) return "****" .. number:match("%d?%d?%d?%d?$") end,
  email = function(address) return "***@" .. (address:match("@([^@]*)$") or "") end,
  settings = function(json) return JsonEncode(scrub(JsonDecode(json))) end,
}

function Process(op, table, fields, extra, meta)
  local changes, missing, old = { password = REMOVE }, meta.missing, {}
  for column in pairs(meta.old or {}) do old[column] = true end
  for column, mask in pairs(MASKS) do
    -- A column that is named here is left out of `before` too. So NULL is named as well, or the
    -- update that clears a value would show the old one.
    if missing[column] then
      changes[column] = REMOVE
    elseif fields[column] ~= nil then
      changes[column] = mask(fields[column])
    elseif old[column] then
      changes[column] = NULL
    end
  end
  return { ["masked." .. table] = -1 }, changes
end
