-- Runs before the user's script: defines its globals and takes away what it was not granted.
-- Returns the helpers that the shipper calls.
local host, allow_files, allow_processes, allow_ffi, chunk_name, integers = ...

local getinfo, getmetatable, setmetatable = debug.getinfo, debug.getmetatable, setmetatable
local concat, find, gsub = table.concat, string.find, string.gsub
local select, tostring, type = select, tostring, type
local raw_next, raw_pairs, raw_load = next, pairs, load

-- Rows and meta are empty tables that fetch a value when it is read. Iterating makes a copy.
local lazy_metatable = { __index = host.index, __newindex = host.assign, __metatable = false }
local copies = setmetatable({}, { __mode = "k" })

local function solid(t)
  if getmetatable(t) ~= lazy_metatable then return t end
  return (host.copy(t))
end

function pairs(t)
  return raw_pairs(solid(t))
end

function next(t, key)
  if getmetatable(t) ~= lazy_metatable then return raw_next(t, key) end
  if key == nil or not copies[t] then copies[t] = solid(t) end
  return raw_next(copies[t], key)
end

function Print(...)
  local parts = { ... }
  for i = 1, select("#", ...) do parts[i] = tostring(parts[i]) end
  host.log(concat(parts, " "))
end

print = Print
Partitions, PgHashBytes, Murmur3, Crc32 = host.partitions, host.pg_hash_bytes, host.murmur3, host.crc32
NULL, REMOVE = host.null, host.remove

-- The metatable tells [] from {}. For noted_digits, see json.h.
local array_metatable, noted_digits = {}, setmetatable({}, { __mode = "k" })
local protected_setmetatable = _G.setmetatable
JsonDecode, JsonEncode = host.json_decode, host.json_encode

function JsonArray(items)
  return (protected_setmetatable(items or {}, array_metatable))
end

local function withdraw(library, names)
  for name in names:gmatch("%S+") do library[name] = nil end
end

withdraw(os, "exit setlocale")
-- Finalizers would run outside the limits.
newproxy = nil

if not allow_processes then
  withdraw(os, "execute getenv")
  io.popen = nil
end

if not allow_ffi then
  -- Crafted bytecode, the debug library and C modules each escape as surely as the FFI.
  withdraw(package.loaded, "debug ffi jit jit.opt")
  withdraw(package.preload, "ffi jit.util jit.profile string.buffer")
  package.loadlib, package.loaders[3], package.loaders[4] = nil, nil, nil
  debug, jit = { traceback = debug.traceback }, nil
  function load(chunk, name, _, environment) return raw_load(chunk, name, "t", environment) end
  loadstring = load
end

if not allow_files then
  withdraw(os, "remove rename tmpname")
  table.remove(package.loaders, 2)
  package.searchpath = nil
  io = allow_processes and { popen = io.popen } or nil
  package.loaded.io, dofile, loadfile = io, nil, nil
end

return {
  lazy_metatable = lazy_metatable,
  digits = integers.digits,
  int64 = integers.int64,
  uint64 = integers.uint64,
  array_metatable = array_metatable,
  noted_digits = noted_digits,

  note_digits = function(container, key, text)
    noted_digits[container] = noted_digits[container] or {}
    noted_digits[container][key] = text
  end,

  wants_meta = function(process)
    local info = getinfo(process, "u")
    return info.isvararg or info.nparams >= 5
  end,

  -- Gives an error the script's line, if it has none.
  locate = function(problem)
    local message = tostring(problem)
    local level, frame = 2, getinfo(2, "Sl")
    while frame and frame.source ~= chunk_name do
      level = level + 1
      frame = getinfo(level, "Sl")
    end
    if not frame or find(message, frame.short_src .. ":", 1, true) then return message end
    return frame.short_src .. ":" .. frame.currentline .. ": " .. gsub(message, "^prelude:%d+: ", "")
  end,
}
