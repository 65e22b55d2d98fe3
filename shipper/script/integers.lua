-- Makes LuaJIT's 64-bit integers behave like other numbers. Returns the helpers for them.
-- The functions below must keep `ffi` itself alive: LuaJIT frees its table of types along with it.
local ffi = require("ffi")
local abs, gsub, tonumber, type = math.abs, string.gsub, tonumber, type

local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")
local cdata = debug.getmetatable(int64(0))
local cdata_tostring, cdata_concat = cdata.__tostring, cdata.__concat

local function is_wide(value)
  return type(value) == "cdata" and (ffi.istype(int64, value) or ffi.istype(uint64, value))
end

local function digits(value)
  if is_wide(value) then return (gsub(cdata_tostring(value), "U?LL$", "")) end
end

-- They print and concatenate as their digits.
function cdata.__tostring(value)
  return digits(value) or cdata_tostring(value)
end

function cdata.__concat(a, b)
  local left, right = digits(a), digits(b)
  if not left and not right then return cdata_concat(a, b) end
  return (left or a) .. (right or b)
end

-- Left to C's rules, they would cut 0.5 to 0, take
-- math.huge for the least integer, and give remainders that are negative or useless as keys.
local FIRST_INEXACT_TEXT = 1e14

local function needs_doubles(wide, other)
  if type(other) ~= "number" or not is_wide(wide) then return false end
  if ffi.istype(uint64, wide) then return other % 1 ~= 0 or other < 0 or other >= 2 ^ 64 end
  return other % 1 ~= 0 or other < -2 ^ 63 or other >= 2 ^ 63
end

local function narrow(wide)
  local number = tonumber(wide)
  return abs(number) < FIRST_INEXACT_TEXT and number or wide
end

local truncated_quotient, truncated_remainder = cdata.__div, cdata.__mod

local function floored_division(a, b)
  local quotient, remainder = truncated_quotient(a, b), truncated_remainder(a, b)
  if remainder ~= 0 and (tonumber(remainder) < 0) ~= (tonumber(b) < 0) then
    return quotient - 1, remainder + b
  end
  return quotient, remainder
end

function cdata.__mod(a, b)
  if b == 0 then return 0 / 0 end
  local _, remainder = floored_division(a, b)
  return narrow(remainder)
end

function cdata.__div(a, b)
  if b == 0 then return tonumber(a) / 0 end
  local quotient, remainder = floored_division(a, b)
  quotient = narrow(quotient)
  if type(quotient) ~= "number" then return quotient end
  -- The fraction must not round up to the next whole number, so that math.floor stays exact.
  local sum, next_whole = quotient + tonumber(remainder) / tonumber(b), quotient + 1
  return sum < next_whole and sum or next_whole - (abs(next_whole) + 1) * 2 ^ -52
end

for name, on_doubles in pairs({
  __add = function(a, b) return a + b end,
  __sub = function(a, b) return a - b end,
  __mul = function(a, b) return a * b end,
  __div = function(a, b) return a / b end,
  __mod = function(a, b) return a % b end,
  __lt = function(a, b) return a < b end,
  __le = function(a, b) return a <= b end,
}) do
  local on_integers = cdata[name]
  cdata[name] = function(a, b)
    if needs_doubles(a, b) or needs_doubles(b, a) then return on_doubles(tonumber(a), tonumber(b)) end
    return (on_integers(a, b))
  end
end

local function also_for_wide(name, on_wide)
  local on_numbers = math[name]
  math[name] = function(value)
    if is_wide(value) then return on_wide(value) end
    return (on_numbers(value))
  end
end

also_for_wide("floor", narrow)
also_for_wide("ceil", narrow)
also_for_wide("abs", function(wide) return wide < 0 and -wide or wide end)

return {
  digits = digits,
  int64 = function(high, low) return int64(high) * 2 ^ 32 + low end,
  uint64 = function(high, low) return uint64(high) * 2 ^ 32 + low end,
}
